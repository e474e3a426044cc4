// Inputs at the limits of docs/limits.md, past them, and with headers that claim too much.

#include <hdf5.h>
#include <zlib.h>

#include <algorithm>

#include "io/formats/hdf5/handle.hpp"
#include "tests/support/dicom.hpp"
#include "tests/support/tiff.hpp"
#include "tests/support/trial.hpp"
#include "tests/support/workplace.hpp"

namespace tomoprep::test {

namespace {

using namespace std::string_literals;

/// Less memory than the largest frame of bytes takes, and seconds of the CPU, not of the clock.
Launch capped() {
#ifdef TOMOPREP_SANITIZED
  // A sanitizer reserves terabytes of addresses, and is several times slower.
  return {"ulimit -t 60; export ASAN_OPTIONS=$ASAN_OPTIONS:max_allocation_size_mb=500"};
#else
  return {"ulimit -t 10; ulimit -v 1000000; export MALLOC_ARENA_MAX=1 OPENBLAS_NUM_THREADS=1"};
#endif
}

constexpr const char* kRun = "run --backend cpu --threads 1 --overwrite -o earlier.tif ";

std::string repeated(const std::string& text, std::size_t times) {
  std::string all;
  for (std::size_t i = 0; i < times; ++i) all += text;
  return all;
}

template <class T>
std::string big_endian(T value) {
  std::string bytes = bytes_of(value);
  std::ranges::reverse(bytes);
  return bytes;
}

std::string npy(const std::string& shape) {
  const std::string header = "{'descr': '|u1', 'fortran_order': False, 'shape': (" + shape + ")}";
  return "\x93NUMPY\x01\0"s + bytes_of<std::uint16_t>(header.size()) + header;
}

std::string metaimage(const std::string& shape, const std::string& rest) {
  return concat("NDims = 3\nElementType = MET_UCHAR\nDimSize = ", shape, '\n', rest, "\n1234");
}

std::string png(std::uint32_t width, std::uint32_t height) {
  const auto chunk = [](const std::string& bytes) {
    const uLong sum = crc32(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
    return big_endian<std::uint32_t>(bytes.size() - 4) + bytes + big_endian<std::uint32_t>(sum);
  };
  return "\x89PNG\r\n\x1a\n" +
         chunk("IHDR" + big_endian(width) + big_endian(height) + "\x08\0\0\0\0"s) +
         chunk("IDAT1234") + chunk("IEND");
}

/// One deflated chunk of four bytes stands for all of it, or for its first pixel.
std::string hdf5_file(std::array<hsize_t, 3> shape, bool is_one_chunk) {
  using hdf5::Id;
  const Scratch folder;
  {
    const Id file(H5Fcreate((folder / "a").c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    const Id creation(H5Pcreate(H5P_DATASET_CREATE));
    H5Pset_chunk(*creation, 3, (is_one_chunk ? shape : std::array<hsize_t, 3>{1, 1, 1}).data());
    H5Pset_deflate(*creation, 1);
    const Id data(H5Dcreate2(*file, "data", H5T_STD_U8LE,
                             *Id(H5Screate_simple(3, shape.data(), nullptr)), H5P_DEFAULT,
                             *creation, H5P_DEFAULT));
    REQUIRE(H5Dwrite_chunk(*data, H5P_DEFAULT, 0, std::array<hsize_t, 3>{}.data(), 4, "1234") >= 0);
  }
  return load_bytes(folder / "a");
}

dicom::Item dicom_frames(int frames, int side) {
  using namespace dicom;
  return view(1) |
         Item{{0x00280008, integer(frames)}, {0x00280010, word(side)}, {0x00280011, word(side)}};
}

/// Up to the end of its start-of-frame segment.
std::string jpeg_start(char kind, std::uint16_t side) {
  return "\xff\xd8\xff"s + kind + "\0\x0b\x10"s + repeated(big_endian(side), 2) + "\1\1\x11\0"s;
}

/// What the file is, its bytes, and part of its refusal.
using Row = std::tuple<std::string, std::string, std::string>;

void check_refusals(const std::vector<Row>& rows, const std::string& arguments, int status) {
  const Workplace place;
  for (const auto& [what, bytes, part] : rows) {
    CAPTURE(what);
    save_bytes(place.folder / "given", bytes);
    const std::string message = place.fails(kRun + arguments, status, capped());
    CHECK_HAS(message, "error: given:");
    CHECK_HAS(message, part);
    CHECK(message.size() < 20000);
  }
}

}  // namespace

TEST_CASE("the cap on memory stops a frame that is truly of the largest size", "[large]") {
  const Scratch folder;
  save_bytes(folder / "a.npy", npy("32768, 32768"));
  std::filesystem::resize_file(folder / "a.npy", (1 << 30) + 100);
  CHECK_HAS(must(folder, "info a.npy", capped()).out, "32768 x 32768");
  const Exit exit = tomoprep(folder, kRun + "--preset none a.npy"s, capped());
  CHECK(exit.status == 1);
  CHECK_HAS(exit.err, "memory");
}

TEST_CASE("a stack past the limits is refused in every format") {
  const std::string limits = "the limits are 1000000 frames and 32768 pixels a side";
  const std::string local = "ElementDataFile = LOCAL";
  check_refusals({{"wide NPY", npy("1, 32769") + std::string(32769, '\0'), limits},
                  {"long NPY", npy("1000001, 1, 1") + std::string(1000001, '\0'), limits},
                  {"NPY whose size wraps", npy("4294967297, 4294967296, 1"), limits},
                  {"tall MetaImage", metaimage("1 32769 1", local), limits},
                  {"long MetaImage", metaimage("1 1 1000001", local), limits},
                  {"wide TIFF", tiff::file_of({{tiff::kWidth, 32769}}, "12"), limits},
                  {"long TIFF", tiff::file_of({}, "12", "ImageJ=1\nimages=1000001"), limits},
                  {"large PNG", png(32769, 32769), limits},
                  {"wide HDF5", hdf5_file({1, 1, 32769}, false), limits},
                  {"long HDF5", hdf5_file({1000001, 1, 1}, false), limits},
                  {"large DICOM", dicom::file_of(dicom_frames(1, 32769)), limits},
                  {"long DICOM", dicom::file_of(dicom_frames(1000001, 1)), limits}},
                 "--preset none given", 1);
  check_refusals({{"long raw", std::string(1000001, '\1'), limits}},
                 "--preset none given --set 'input.raw={width=1, height=1, dtype=\"uint8\"}'", 1);
}

TEST_CASE("an option past the limits is refused") {
  const Workplace place;
  for (const Texts& row : std::vector<Texts>{{"info p.tif --set input.raw.width=32769", "32768"},
                                             {"phantom -o new --size 32769x1", "32768"},
                                             {"phantom -o new --views 1000001", "1000000"}}) {
    CHECK_HAS(place.fails(row.first, 2, capped()), row.second);
  }
}

TEST_CASE("a header that claims more than its file holds is refused before it is believed") {
  using namespace tiff;
  const std::string cut = "cut short";
  const std::string claim = "its header claims";
  const std::string no_frame = "are no frame of 32768 x 32768";
  const std::string largest = "32768 32768 1000000";
  const dicom::Item image = dicom_frames(1, 32768);
  const std::string rle = bytes_of(2) + bytes_of(64) + bytes_of(66) + std::string(56, '\0');
  std::vector<Row> rows = {
      {"NPY", npy("1000000, 32768, 32768"), cut},
      {"NPY's header", "\x93NUMPY\x02\0\xff\xff\xff\xff"s, "limit of 1 MiB"},
      {"MetaImage's header", "NDims = 3\n" + repeated("Comment = a\n", 100000), "limit of 1 MiB"},
      {"MetaImage", metaimage(largest, "ElementDataFile = LOCAL"), cut},
      {"deflated MetaImage", metaimage(largest, "CompressedData = T\nElementDataFile = LOCAL"),
       cut},
      {"MetaImage's files", metaimage(largest, "ElementDataFile = %d"), "missing"},
      {"PNG", png(32768, 32768), cut},
      {"ImageJ", file_of({}, "12", "ImageJ=1\nimages=1000000"), cut},
      {"TIFF's strip", file_of({{kCompression, 8}, {kStripBytes, 0xfffffff0}}, "12"), cut},
      {"TIFF's tile", file_of({{kCompression, 8}, {kTileWidth, 65536}, {kTileHeight, 65536}}, "12"),
       claim},
      {"TIFF's channels", file_of({{kCompression, 8}, {kWidth, 32768}, {kSamples, 65535}}, "12"),
       claim},
      {"HDF5's chunk", hdf5_file({1, 32768, 32768}, true), claim},
      {"HDF5's chunks", hdf5_file({1000000, 32768, 32768}, false), "were ever written"},
      {"DICOM", dicom::file_of(image), "its Pixel Data has 4 bytes"},
      {"DICOM's attribute",
       dicom::file_of(
           {{0x00080016, dicom::uid(dicom::kMammography)}, {0x00280010, dicom::word(1)}}) +
           bytes_of(0x000e0020) + "OB\0\0"s + bytes_of(0x7ffffff0) + "1234",
       "damaged"},
      {"RLE", dicom::compressed_file_of(image, dicom::kRle, rle), no_frame},
      {"JPEG", dicom::compressed_file_of(image, dicom::kLosslessJpeg, jpeg_start('\xc3', 32768)),
       no_frame},
      {"JPEG-LS", dicom::compressed_file_of(image, dicom::kJpegLs, jpeg_start('\xf7', 1)),
       no_frame},
      {"JPEG 2000", dicom::compressed_file_of(image, dicom::kJpeg2000, "\xff\x4f\xff\x51"),
       no_frame}};
  // None, LZW, JPEG, deflate and PackBits.
  for (const std::uint32_t compression : {1, 5, 7, 8, 32773}) {
    rows.emplace_back(
        concat("TIFF of compression ", compression),
        file_of({{kCompression, compression}, {kWidth, 32768}, {kHeight, 32768}}, "12"), cut);
  }
  check_refusals(rows, "--preset none given", 1);
}

TEST_CASE("DICOM sequences that nest without end are refused") {
  const std::string opening = "\x40\0\x30\xa7SQ\0\0\xff\xff\xff\xff\xfe\xff\0\xe0\xff\xff\xff\xff"s;
  dicom::Item header = dicom::view(1);
  header.erase(0x7fe00010);
  check_refusals({{"nested", dicom::file_of(header) + repeated(opening, 100000), "damaged"}},
                 "--preset none given", 1);
}

TEST_CASE("a configuration past the limits is refused") {
  check_refusals(
      {{"stages", repeated("[[stage]]\ntype = 'transpose'\n", 257), "at most 256 stages"},
       {"tables", repeated("[[stage]]\n", 1000000), "65536 keys, lists and tables"},
       {"deep key", repeated("a.", 1000000) + "a = 1", "8 parts in a key"},
       {"deep table", concat('[', repeated("'a'.", 1000000), "a]"), "8 parts in a key"},
       {"deep list", "a = " + repeated("[", 60000), "not valid TOML"},
       {"long list", "a = [" + repeated("1,", 1000001) + "1]", "1000000 values"},
       {"long key", "input." + repeated("a", 1000000) + " = 1", "unknown key"}},
      "p.tif -c given", 2);
}

TEST_CASE("text past 16 MiB is refused even if it never ends") {
  const Workplace place;
  save_bytes(place.folder / "long", std::string(kMaxTextBytes + 1, ' '));
  for (const char* option : {"-c long", "--angles long", "--bad-pixels long", "-c /dev/zero"}) {
    CHECK_HAS(place.fails(concat(kRun, "p.tif --flat 1 ", option), 1, capped()),
              "is over the limit of 16 MiB");
  }
  CHECK_FAILS(UsageError, "over the limit of 16 MiB",
              Configuration::parse(std::string(kMaxTextBytes + 1, ' ')));
}

TEST_CASE("the worst lists of 16 MiB are refused within the caps", "[large]") {
  const auto full_of = [](const std::string& text) {
    return repeated(text, kMaxTextBytes / text.size());
  };
  const std::string limit = "over the limit of 1000000 entries";
  check_refusals({{"lines", full_of("1\n"), limit},
                  {"one line", full_of("1 "), limit},
                  {"units", full_of("1deg "), limit},
                  {"units alone", full_of("deg"), "no angles"},
                  {"remarks", full_of("#a\n"), "no angles"}},
                 "p.tif --flat 1 --angles given", 1);
  check_refusals({{"lines", full_of("1\n"), "over the limit"}}, "p.tif --flat 1 --bad-pixels given",
                 1);
}

TEST_CASE("the longest side and the most stages are taken") {
  const Scratch folder;
  const Frames frames = random_counts({kMaxSide, 1}, 1, 0, 200);
  save(folder / "a.tif", frames, DType::uint8);
  save_bytes(folder / "a.toml", repeated("[[stage]]\ntype = 'transpose'\n", 256));
  must(folder, kRun + "a.tif -c a.toml"s, capped());
  CHECK((load(folder / "earlier.tif") == frames));
}

TEST_CASE("a million views and their angles are taken", "[large]") {
  const Scratch folder;
  save_bytes(folder / "a.npy", npy("1000000, 1, 1") + std::string(kMaxViews, '\1'));
  save_bytes(folder / "angles", repeated("-12.3456789 deg\n", kMaxViews));
  save_bytes(folder / "a.toml",
             "geometry.angles_deg = [" + repeated("-12.3456789, ", kMaxViews) + "]");
  for (const char* option : {"--angles angles", "-c a.toml"}) {
    const std::string table = must(folder, concat("info a.npy ", option), capped()).out;
    CHECK_HAS(table, "1000000");
    CHECK_HAS(table, "..., -12.3457]");
  }
}

}  // namespace tomoprep::test
