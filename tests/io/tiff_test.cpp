#include <tiffio.h>

#include <functional>
#include <future>

#include "io/formats/formats.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"
#include "tests/support/tiff.hpp"

namespace tomoprep::test {

namespace {

/// An 8-bit page of one row.
struct Page {
  std::string bytes;
  int samples = 1;
  std::function<void(TIFF*)> tags = [](TIFF*) {};
};

void write_tiff(const Path& path, std::vector<Page> pages) {
  TIFF* tiff = TIFFOpen(path.c_str(), "w");
  REQUIRE(tiff != nullptr);
  for (Page& page : pages) {
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, static_cast<int>(page.bytes.size()) / page.samples);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, 1);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 8);
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, page.samples);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC,
                 page.samples == 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
    page.tags(tiff);
    TIFFWriteEncodedStrip(tiff, 0, page.bytes.data(), std::ssize(page.bytes));
    TIFFWriteDirectory(tiff);
  }
  TIFFClose(tiff);
}

}  // namespace

TEST_CASE("a colour TIFF reads only if its channels are equal") {
  const Scratch folder;
  write_tiff(folder / "a", {{"\1\1\1\7\7\7", 3}});
  CHECK(load(folder / "a")[0].pixels == std::vector<float>{1, 7});
  write_tiff(folder / "a", {{"\1\1\1\7\7\6", 3}});
  CHECK_FAILS(DataError, "channels differ", load(folder / "a"));
}

TEST_CASE("a small page with no flag is a thumbnail wherever it lies") {
  const Scratch folder;
  const std::vector<int> sides = GENERATE(std::vector{8, 2, 8}, std::vector{2, 8, 8});
  TIFF* tiff = TIFFOpen((folder / "a").c_str(), "w");
  for (const int side : sides) {
    std::string bytes(side * side, static_cast<char>(side));
    for (const auto tag : {TIFFTAG_IMAGEWIDTH, TIFFTAG_IMAGELENGTH}) TIFFSetField(tiff, tag, side);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 8);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    TIFFWriteEncodedStrip(tiff, 0, bytes.data(), std::ssize(bytes));
    TIFFWriteDirectory(tiff);
  }
  TIFFClose(tiff);
  CHECK(first_pixels(folder / "a") == Values{8, 8});
}

TEST_CASE("ImageJ's calibration gives the values that ImageJ shows") {
  const Scratch folder;
  const auto read = [&](const char* calibration) {
    save_bytes(folder / "a", tiff::file_of({{tiff::kBits, 16}}, "\xfb\x7f\x01\x81",
                                           concat("ImageJ=1.54\n", calibration)));
    return load(folder / "a").at(0).pixels;
  };
  CHECK(read("cf=0\nc0=-32768.0\nc1=1.0\n") == Values{-5, 257});
  CHECK(open_file(folder / "a")->info().type == DType::int16);
  CHECK(read("cf=0\nc0=1\nc1=2\n") == Values{65527, 66051});
  CHECK(read("cf=1\nc0=1\nc1=2\nc2=3\n") == Values{32763, 33025});
  CHECK_HAS(join(open_file(folder / "a")->info().warnings), "not applied");
}

TEST_CASE("an OME header's images are held against the pages") {
  const Scratch folder;
  const auto open = [&](int planes, int images) {
    std::string xml;
    for (int i = 0; i < images; ++i)
      xml += concat(R"(<Pixels DimensionOrder="XYZCT" SizeZ=")", planes, "\"/>");
    write_tiff(folder / "a", std::vector<Page>(4, {"\1", 1, [&](TIFF* tiff) {
                                                     TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION,
                                                                  xml.c_str());
                                                   }}));
    return open_file(folder / "a")->info().mixture;
  };
  CHECK(open(4, 1).empty());
  CHECK_HAS(open(2, 2), "several OME images");
  CHECK_FAILS(DataError, "has 4 pages but its OME header lists 9", open(9, 1));
}

TEST_CASE("a TIFF output has the pitch as its resolution") {
  const Scratch folder;
  const Path path = folder / "a.tif";
  const auto writer = create_stack(
      path, path,
      {.size = {1, 1}, .frames = 1, .type = DType::float32, .pixel_mm = {{0.085, 0.2}}});
  writer->write(0, to_samples(FloatFrame({1, 1}), DType::float32));
  writer->finish();
  TIFF* tiff = TIFFOpen(path.c_str(), "r");
  float x = 0;
  float y = 0;
  std::uint16_t unit = 0;
  TIFFGetField(tiff, TIFFTAG_XRESOLUTION, &x);
  TIFFGetField(tiff, TIFFTAG_YRESOLUTION, &y);
  TIFFGetField(tiff, TIFFTAG_RESOLUTIONUNIT, &unit);
  TIFFClose(tiff);
  CHECK(unit == RESUNIT_CENTIMETER);
  CHECK(std::abs((10 / x) - 0.085) < 1e-7);
  CHECK(y == 50);
}

TEST_CASE("compressed pages decode in several threads at once") {
  const Scratch folder;
  std::vector<Page> pages(
      16, {"", 1, [](TIFF* tiff) { TIFFSetField(tiff, TIFFTAG_COMPRESSION, COMPRESSION_LZW); }});
  for (std::size_t i = 0; i < pages.size(); ++i) pages[i].bytes.assign(20000, static_cast<char>(i));
  write_tiff(folder / "a", pages);
  const auto stack = open_file(folder / "a");
  std::vector<std::future<FloatFrame>> frames(pages.size());
  for (int i = 0; i < std::ssize(frames); ++i)
    frames[i] = std::async(std::launch::async, [&, i] { return stack->read_frame(i); });
  for (int i = 0; i < std::ssize(frames); ++i)
    CHECK((frames[i].get() == FloatFrame({20000, 1}, i)));
}

TEST_CASE("a TIFF's thumbnail is no frame and any other odd page is an error") {
  const Scratch folder;
  write_tiff(folder / "a",
             {{"\1\2"},
              {"\3", 1,
               [](TIFF* tiff) { TIFFSetField(tiff, TIFFTAG_SUBFILETYPE, FILETYPE_REDUCEDIMAGE); }},
              {"\4\5"}});
  CHECK(load(folder / "a").at(1).pixels == std::vector<float>{4, 5});
  write_tiff(folder / "a", {{"\1\2"}, {"\3"}});
  CHECK_FAILS(DataError, "page 2 is 1 x 1 uint8 but the first is 2 x 1", load(folder / "a"));
}

TEST_CASE("a stack with one directory has the frames that it announces") {
  const Scratch folder;
  const auto write = [&](const char* description) {
    write_tiff(folder / "a", {{"\1\2\3\4\5\6", 1, [&](TIFF* tiff) {
                                 TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, 2);
                                 TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, description);
                               }}});
  };
  write("ImageJ=1.54\nimages=3\nslices=3\n");
  CHECK(load(folder / "a").at(2).pixels == std::vector<float>{5, 6});
  write(R"({"shape": [3, 1, 2], "truncated": true})");
  CHECK(load(folder / "a").at(2).pixels == std::vector<float>{5, 6});
  write("ImageJ=1.54\nimages=3000\n");
  CHECK_FAILS(DataError, "cut short", load(folder / "a"));
}

TEST_CASE("a TIFF of any layout that is cut short anywhere is an error") {
  const Scratch folder;
  const int compression = GENERATE(COMPRESSION_NONE, COMPRESSION_LZW, COMPRESSION_ADOBE_DEFLATE);
  const auto compress = [&](TIFF* tiff) { TIFFSetField(tiff, TIFFTAG_COMPRESSION, compression); };
  write_tiff(folder / "pages.tif", std::vector<Page>(3, {"projection", 1, compress}));
  CHECK(misread_cuts(folder / "pages.tif") == 0);

  using namespace tiff;
  save_bytes(folder / "imagej.tif",
             file_of({{kStripBytes, 2}}, "123456", "ImageJ=1.54\nimages=3\n"));
  CHECK(misread_cuts(folder / "imagej.tif") == 0);
  save_bytes(folder / "tile.tif",
             file_of({{kTileWidth, 16}, {kTileHeight, 16}}, std::string(256, '\1')));
  CHECK(misread_cuts(folder / "tile.tif") == 0);
}

TEST_CASE("a large blank page is read however well it is compressed") {
  const int compression = GENERATE(COMPRESSION_PACKBITS, COMPRESSION_LZW, COMPRESSION_ADOBE_DEFLATE,
                                   COMPRESSION_ZSTD, COMPRESSION_LZMA);
  CAPTURE(compression);
  const Scratch folder;
  constexpr int kSide = 4224;
  static_assert(kSide * kSide > kSmallClaim);
  const auto square = [&](TIFF* tiff) {
    for (const int tag : {TIFFTAG_IMAGEWIDTH, TIFFTAG_IMAGELENGTH}) TIFFSetField(tiff, tag, kSide);
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, compression);
  };
  write_tiff(folder / "a", {{std::string(kSide * kSide, '\0'), 1, square}});
  CHECK(open_file(folder / "a")->info().size == Size{kSide, kSide});
}

}  // namespace tomoprep::test
