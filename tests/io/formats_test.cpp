#include <png.h>
#include <zlib.h>

#include <cmath>
#include <future>

#include "io/discovery/open_stack.hpp"
#include "io/disk/hash.hpp"
#include "tests/support/program.hpp"
#include "tests/support/trial.hpp"

namespace tomoprep::test {

namespace {

std::string npy(const std::string& header, const std::string& data) {
  return concat("\x93NUMPY\x01", '\0', static_cast<char>(header.size()), '\0', header, data);
}

std::string deflated(const std::string& bytes) {
  uLongf length = compressBound(bytes.size());
  std::string packed(length, '\0');
  REQUIRE(compress(reinterpret_cast<Bytef*>(packed.data()), &length,
                   reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()) == Z_OK);
  return packed.substr(0, length);
}

/// Of one row.
template <class T>
void save_png(const Path& path, png_uint_32 format, const std::vector<T>& samples) {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = samples.size() / PNG_IMAGE_PIXEL_CHANNELS(format);
  image.height = 1;
  image.format = format;
  REQUIRE(png_image_write_to_file(&image, path.c_str(), 0, samples.data(), 0, nullptr) != 0);
}

}  // namespace

TEST_CASE("each format reads back what it wrote") {
  const std::string name = GENERATE("a.tif", "a.H5", "a.npy", "a.mha");
  const DType type = GENERATE(DType::uint8, DType::uint16, DType::int16, DType::float32);
  const Size size = GENERATE(Size{1, 1}, Size{13, 7});
  const Scratch folder;
  const Frames frames =
      random_counts(size, size.width == 1 ? 1 : 3, type == DType::int16 ? -200 : 0, 200);
  save(folder / name, frames, type);
  std::filesystem::rename(folder / name, folder / "by content");
  CHECK(open_file(folder / "by content")->info().type == type);
  CHECK((load(folder / "by content") == frames));
}

TEST_CASE("frames are written and read in any order from several threads") {
  const std::string name = GENERATE("a.tif", "a.h5", "a.npy", "a.mha", "series/");
  const Scratch folder;
  const Frames frames = random_frames({33, 20}, 24, 0, 1);
  const auto backwards_in_threads = [&](const std::function<void(int)>& work) {
    std::vector<std::future<void>> done;
    for (int view = 23; view >= 0; --view)
      done.push_back(std::async(std::launch::async, work, view));
    for (auto& one : done) one.get();
  };
  const Path path = folder / name;
  const auto writer = create_stack(path, path, {frames[0].size, 24});
  CHECK_FAILS(std::logic_error, "never written", writer->finish());
  backwards_in_threads(
      [&](int view) { writer->write(view, to_samples(frames[view], DType::float32)); });
  writer->finish();
  const auto stack = open_stack({&path, 1}, {}, {}, {});
  Frames read(frames.size());
  backwards_in_threads([&](int view) { read[view] = stack->read_frame(view); });
  CHECK((read == frames));
}

TEST_CASE("half-precision frames are written as they are") {
  const Scratch folder;
  const Path path = folder / GENERATE("a.tif", "a.h5", "a.npy");
  const std::array<std::uint16_t, 2> halves = {0x3c00, 0xc100};
  create_stack(path, path, {{2, 1}, 1, DType::float16})->write(0, std::as_bytes(std::span(halves)));
  CHECK(open_file(path)->info().type == DType::float16);
  CHECK(load(path)[0].pixels == std::vector<float>{1, -2.5F});
  CHECK_FAILS(UsageError, "MetaImage, which cannot hold a stack of float16",
              check_output_name("a.mha", DType::float16));
}

TEST_CASE("a file cut short anywhere is an error that names it and never a shorter stack") {
  const std::string name = GENERATE("a.tif", "a.h5", "a.npy", "a.mha");
  const Scratch folder;
  const Frames frames = random_frames({6, 5}, 3, 0, 1);
  save(folder / name, frames);
  CHECK(misread_cuts(folder / name) == 0);
}

TEST_CASE("a PNG or a reported raw file that is cut short anywhere is an error") {
  const Scratch folder;
  save_png<std::uint8_t>(folder / "a.png", PNG_FORMAT_GRAY, {1, 2, 3, 4, 5});
  CHECK(misread_cuts(folder / "a.png") == 0);
  save(folder / "a.tif", random_frames({6, 5}, 3, 0, 1));
  must(folder, "run a.tif --preset none --backend cpu -o a.raw");
  CHECK(misread_cuts(folder / "a.raw") == 0);
}

TEST_CASE("MetaImage reads wherever its pixels are") {
  const Scratch folder;
  const std::string head =
      "NDims = 3\r\nDimSize = 1 1 2\r\nElementType = MET_SHORT\r\nElementSpacing = 0.1 0.2 5\r\n"
      "ElementByteOrderMSB = True\r\n";
  const std::string pixels = "\x01\x02\xff\xfe";
  save_bytes(folder / "p 1.raw", "junk" + pixels);
  save_bytes(folder / "p.zraw", deflated(pixels));
  save_bytes(folder / "v08", pixels.substr(0, 2));
  save_bytes(folder / "v10", pixels.substr(2));
  for (const std::string& rest : std::vector<std::string>{
           "ElementDataFile = LOCAL\r\n" + pixels, "HeaderSize = 4\nElementDataFile = p 1.raw\n",
           "HeaderSize = -1\nElementDataFile = p 1.raw",
           "CompressedData = True\nElementDataFile = p.zraw\n",
           "ElementDataFile = LIST\nv08\nv10\n", "ElementDataFile = v%02d 8 10 2\n",
           "ElementNumberOfChannels = 2\nElementDataFile = LOCAL\n\x01\x02\x01\x02\xff\xfe\xff\xfe",
           "CompressedData = True\nElementDataFile = LOCAL\n" + deflated(pixels)}) {
    CAPTURE(rest);
    save_bytes(folder / "a.mhd", head + rest);
    CHECK((load(folder / "a.mhd") == Frames{FloatFrame({1, 1}, 258), FloatFrame({1, 1}, -2)}));
    CHECK((open_file(folder / "a.mhd")->info().statements.at(0).value ==
           Value(std::vector{0.1, 0.2})));
  }
  CHECK(misread_cuts(folder / "a.mhd") == 0);

  for (const Texts& row : std::vector<Texts>{
           {"ElementDataFile = gone.raw\n", "gone.raw, which is missing"},
           {"ElementDataFile = v08\n", "v08: is cut short"},
           {"ElementDataFile = v%02d 8 10 0\n", "ElementDataFile = 'v%02d 8 10 0'"},
           {"BinaryData = False\nElementDataFile = LOCAL\n1 2 3", "BinaryData"},
           {"DimSize = 30000 30000 900\nCompressedData = True\nElementDataFile = p.zraw\n",
            "cut short"},
           {"DimSize = 1 1 3\nCompressedData = True\nElementDataFile = p.zraw\n", "fewer pixels"},
           {"ElementNumberOfChannels = 2\nElementDataFile = LOCAL\n12345678", "channels differ"}}) {
    save_bytes(folder / "a.mhd", head + row.first);
    CHECK_FAILS(DataError, row.second, load(folder / "a.mhd"));
  }
}

TEST_CASE("a spacing that cannot be is blamed on its file unless it is overridden") {
  const Scratch folder;
  save_bytes(folder / "a.mha",
             "NDims = 2\nDimSize = 1 1\nElementType = MET_CHAR\nElementSpacing = 1e-40 1\n"
             "ElementDataFile = LOCAL\n1");
  const Exit exit = tomoprep(folder, "info a.mha");
  CHECK(exit.status == 1);
  CHECK_HAS(exit.err, "a.mha: its header gives geometry.pixel_mm");
  must(folder, "info a.mha --set geometry.pixel_mm=1");
}

TEST_CASE("a compressed stream serves frames in any order") {
  const Scratch folder;
  std::string pixels;
  for (char value = 0; value < 100; ++value) pixels += value;
  save_bytes(folder / "a",
             "NDims = 3\nDimSize = 1 1 100\nElementType = MET_UCHAR\nCompressedData = "
             "True\nElementDataFile = LOCAL\n" +
                 deflated(pixels));
  const auto stack = open_file(folder / "a");
  for (const int frame : {50, 99, 0, 17, 15, 64})
    CHECK(stack->read_frame(frame).pixels[0] == frame);
}

TEST_CASE("PNG reads as stored and in colour only if its channels are equal") {
  const Scratch folder;
  const Path path = folder / "a.png";
  save_png<std::uint16_t>(path, PNG_FORMAT_LINEAR_Y, {1, 258, 65535});
  CHECK(load(path)[0].pixels == std::vector<float>{1, 258, 65535});
  CHECK(misread_cuts(path) == 0);
  save_png<std::uint8_t>(path, PNG_FORMAT_RGBA, {7, 7, 7, 100, 200, 200, 200, 255});
  CHECK(load(path)[0].pixels == std::vector<float>{7, 200});
  save_png<std::uint8_t>(path, PNG_FORMAT_RGB, {7, 7, 8});
  CHECK_FAILS(DataError, "channels differ", load(path));
}

TEST_CASE("NPY reads in either byte order and in Fortran order") {
  using namespace std::string_literals;
  const Scratch folder;
  save_bytes(folder / "a",
             npy("{'descr': '>i2', 'fortran_order': False, 'shape': (1, 2)}", "\x01\x02\xff\xfe"));
  CHECK(load(folder / "a")[0].pixels == std::vector<float>{258, -2});
  save_bytes(folder / "a", npy("{'descr': '<f2', 'fortran_order': False, 'shape': (3,)}",
                               "\x00\x3c\x01\x00\x00\xc1"s));
  CHECK(load(folder / "a")[0].pixels == std::vector<float>{1, 0x1p-24F, -2.5F});
  save_bytes(folder / "a", npy("{'shape': (2, 2, 3), 'fortran_order': True, 'descr': '|u1'}",
                               "\0\1\2\3\4\5\6\7\10\11\12\13"s));
  const Frames frames = load(folder / "a");
  CHECK(frames[0].pixels == std::vector<float>{0, 4, 8, 2, 6, 10});
  CHECK(frames[1].pixels == std::vector<float>{1, 5, 9, 3, 7, 11});
}

TEST_CASE("NPY that is no stack is refused") {
  const Scratch folder;
  const auto read = [&](const std::string& type, const std::string& shape) {
    save_bytes(folder / "a",
               npy("{'descr': '" + type + "', 'fortran_order': False, 'shape': " + shape + "}",
                   "0123456789abcdef"));
    return load(folder / "a");
  };
  CHECK_FAILS(DataError, "'<c8'", read("<c8", "(1, 1)"));
  CHECK_FAILS(DataError, "4 dimensions", read("|u1", "(1, 1, 1, 1)"));
  CHECK_FAILS(DataError, "no pixels", read("|u1", "(0, 1, 1)"));
  CHECK_FAILS(DataError, "the limits", read("|u1", "(1, 99999, 1)"));
  CHECK_FAILS(DataError, "damaged", read("|u1", "(1, x)"));
}

TEST_CASE("a hash is that of xxh128sum") {
  const Scratch folder;
  save_bytes(folder / "a", std::string(300000, 'a'));
  CHECK(hash_file(folder / "a") == "72cdd349f0822318992858186c1e2e2a");
}

TEST_CASE("all public samples read as other libraries read them", "[data]") {
  const Json samples = load_json(public_data() / "formats/expected.json");
  int checked = 0;
  for (const auto& sample : samples.items()) {
    CAPTURE(sample.key());
    const Frames frames = load(public_data() / "formats" / sample.key());
    double sum = 0;
    double weighted = 0;
    int index = 0;
    for (const FloatFrame& frame : frames) {
      for (const double value : frame.pixels) {
        sum += value;
        weighted += value * ((index++ % 251) + 1);
      }
    }
    const Json& expected = sample.value();
    CHECK(expected["shape"] == Json{frames.size(), frames[0].size.height, frames[0].size.width});
    CHECK(std::abs(sum - expected["sum"].get<double>()) <= 1e-9 * std::abs(sum));
    CHECK(std::abs(weighted - expected["weighted_sum"].get<double>()) <= 1e-9 * std::abs(weighted));
    ++checked;
  }
  CHECK(checked >= 64);
}

TEST_CASE("a MetaImage gives the foot and the pitch where somebody has set them") {
  const Scratch folder;
  const auto described = [&](const char* lines, const char* options = "") {
    save_bytes(folder / "a.mha", concat("NDims = 3\nDimSize = 1 1 9\nElementType = MET_UCHAR\n",
                                        lines, "\nElementDataFile = LOCAL\n123456789"));
    return Described(folder, concat("a.mha ", options));
  };
  CHECK(described("ElementSpacing = 2 4 1\nOffset = -3 -10 7").setting("geometry.source_foot_px") ==
        "[1.5,2.5] (file)");
  CHECK_HAS(described("ElementSpacing = 2 4 1\nOffset = 0 0 0").setting("geometry.source_foot_px"),
            "assumed");
  CHECK(described("ElementSpacing = 1 1 1").setting("geometry.pixel_mm") == "[1,1] (assumed)");
  CHECK(
      described("ElementSpacing = 1 1 1",
                "--scanner ge-essential --set geometry.sweep_axis=y --set geometry.chest_wall=left")
          .setting("geometry.pixel_mm") == "0.1 (scanner preset)");
}

}  // namespace tomoprep::test
