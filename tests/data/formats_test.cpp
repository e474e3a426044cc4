#include <cmath>
#include <future>

#include "data/formats/hash.hpp"
#include "data/formats/open_stack.hpp"
#include "tests/support/program.hpp"
#include "tests/support/trial.hpp"

namespace tomoprep::test {

namespace {

std::string npy(const std::string& header, const std::string& data) {
  return concat("\x93NUMPY\x01", '\0', static_cast<char>(header.size()), '\0', header, data);
}

}  // namespace

TEST_CASE("each format reads back what it wrote") {
  const std::string name = GENERATE("a.tif", "a.H5", "a.npy");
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
  const std::string name = GENERATE("a.tif", "a.h5", "a.npy", "series/");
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
}

TEST_CASE("a file cut short anywhere is an error that names it and never a shorter stack") {
  const std::string name = GENERATE("a.tif", "a.h5", "a.npy");
  const Scratch folder;
  const Frames frames = random_frames({6, 5}, 3, 0, 1);
  save(folder / name, frames);
  const std::string bytes = load_bytes(folder / name);
  std::size_t misread = 0;
  for (std::size_t length = 0; length < bytes.size(); length += name == "a.h5" ? 37 : 1) {
    save_bytes(folder / name, bytes.substr(0, length));
    misread += has(message_of<DataError>([&] { load(folder / name); }), name) ? 0 : 1;
  }
  CHECK(misread == 0);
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

TEST_CASE("the public TIFF and NPY samples read as other libraries read them", "[data]") {
  const nlohmann::json samples = load_json(public_data() / "formats/expected.json");
  int checked = 0;
  for (const auto& sample : samples.items()) {
    if (format_named_by(sample.key()) == nullptr) continue;
    CAPTURE(sample.key());
    const Frames frames = load(public_data() / "formats" / sample.key());
    double sum = 0;
    double weighted = 0;
    int index = 0;
    for (const Frame& frame : frames) {
      for (const double value : frame.pixels) {
        sum += value;
        weighted += value * ((index++ % 251) + 1);
      }
    }
    const nlohmann::json& expected = sample.value();
    CHECK(expected["shape"] ==
          nlohmann::json{frames.size(), frames[0].size.height, frames[0].size.width});
    CHECK(std::abs(sum - expected["sum"].get<double>()) <= 1e-9 * std::abs(sum));
    CHECK(std::abs(weighted - expected["weighted_sum"].get<double>()) <= 1e-9 * std::abs(weighted));
    ++checked;
  }
  CHECK(checked >= 40);
}

}  // namespace tomoprep::test
