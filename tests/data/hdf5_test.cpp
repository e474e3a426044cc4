#include <hdf5.h>

#include <cmath>
#include <numeric>

#include "data/formats/hdf5/handle.hpp"
#include "tests/support/bytes.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"
#include "tests/support/program.hpp"

namespace tomoprep::test {

namespace {

using hdf5::Id;

/// A file under construction, whose datasets are float64 unless a type is given.
class Maker {
 public:
  explicit Maker(const Path& path)
      : file_(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT)) {
    H5Pset_create_intermediate_group(*links_, 1);
  }

  Id add(const char* name, std::vector<hsize_t> shape, const std::vector<double>& values,
         hid_t creation = H5P_DEFAULT, hid_t type = H5T_IEEE_F64BE) {
    const Id space(H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr));
    Id dataset(H5Dcreate2(*file_, name, type, *space, *links_, creation, H5P_DEFAULT));
    REQUIRE(dataset);
    if (!values.empty())
      H5Dwrite(*dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data());
    return dataset;
  }

  /// Frames of one pixel.
  void add_frames(const char* name, const std::vector<double>& values) {
    add(name, {values.size(), 1, 1}, values);
  }

  void link(const char* name, const char* file, const char* target) {
    H5Lcreate_external(file, target, *file_, name, *links_, H5P_DEFAULT);
  }

 private:
  Id file_;
  Id links_{H5Pcreate(H5P_LINK_CREATE)};
};

std::vector<float> values_of(const std::unique_ptr<Stack>& stack) {
  REQUIRE(stack != nullptr);
  std::vector<float> values(stack->info().frames);
  for (int i = 0; i < stack->info().frames; ++i) values[i] = stack->read_frame(i).pixels[0];
  return values;
}

using Values = std::vector<float>;

}  // namespace

TEST_CASE("Data Exchange gives its darks and flats and honours the angles' unit") {
  const Scratch folder;
  {
    Maker file(folder / "a.h5");
    file.add_frames("exchange/data", {5, 6});
    file.add_frames("exchange/data_dark", {1});
    file.add_frames("exchange/data_white", {8, 9, 10});
    const Id theta = file.add("exchange/theta", {2}, {0, std::acos(-1.0)});
    const Id type(H5Tcopy(H5T_C_S1));
    H5Tset_size(*type, 3);
    H5Awrite(*Id(H5Acreate2(*theta, "units", *type, *Id(H5Screate(H5S_SCALAR)), H5P_DEFAULT,
                            H5P_DEFAULT)),
             *type, "rad");
  }
  const auto stack = open_file(folder / "a.h5");
  CHECK(stack->info().type == DType::float64);
  CHECK(values_of(stack) == Values{5, 6});
  CHECK(values_of(stack->darks()) == Values{1});
  CHECK(values_of(stack->flats()) == Values{8, 9, 10});
  CHECK(std::abs(stack->info().angles_deg.at(1) - 180) < 1e-12);
}

TEST_CASE("NeXus is sorted by its image key through external links") {
  const Scratch folder;
  Maker(folder / "frames.h5").add_frames("raw", {10, 11, 12, 13, 14, 15, 16});
  {
    Maker file(folder / "a.nxs");
    file.link("entry/data/data", "frames.h5", "/raw");
    file.link("entry/instrument/detector/data", "frames.h5", "/raw");
    file.link("entry/monitor/log", "gone.h5", "/log");
    file.add("entry/instrument/key/image_key", {7}, {2, 1, 0, 3, 0, 1, 2});
    file.add("entry/sample/rotation_angle", {7}, {0, 0, 30, 0, -30, 0, 0});
  }
  {
    const auto stack = open_file(folder / "a.nxs");
    CHECK(values_of(stack) == Values{12, 14});
    CHECK(values_of(stack->darks()) == Values{10, 16});
    CHECK(values_of(stack->flats()) == Values{11, 15});
    CHECK(stack->info().angles_deg == std::vector{30.0, -30.0});
    CHECK(stack->info().files.size() == 2);
  }
  std::filesystem::remove(folder / "frames.h5");
  CHECK_FAILS(DataError, "frames.h5, which is missing", open_file(folder / "a.nxs"));
}

TEST_CASE("several stacks in one HDF5 file need a choice") {
  const Scratch folder;
  {
    Maker file(folder / "a.h5");
    file.add_frames("first", {1});
    file.add_frames("group/second", {2});
  }
  CHECK_FAILS(UsageError, "(/first, /group/second); choose one with --set input.dataset",
              open_file(folder / "a.h5"));
  CHECK(values_of(open_file(folder / "a.h5", {"group/second"})) == Values{2});
  CHECK_FAILS(UsageError, "did you mean '/first'", open_file(folder / "a.h5", {"/frist"}));
}

TEST_CASE("a virtual dataset with a missing source is an error and not zeros") {
  const Scratch folder;
  Maker(folder / "source.h5").add_frames("raw", {3, 4});
  const std::vector<hsize_t> shape = {2, 1, 1};
  const Id space(H5Screate_simple(3, shape.data(), nullptr));
  const Id creation(H5Pcreate(H5P_DATASET_CREATE));
  H5Pset_virtual(*creation, *space, "source.h5", "/raw", *space);
  Maker(folder / "a.h5").add("stack", shape, {}, *creation);
  CHECK(values_of(open_file(folder / "a.h5")) == Values{3, 4});
  std::filesystem::remove(folder / "source.h5");
  CHECK_FAILS(DataError, "source.h5, which is missing", open_file(folder / "a.h5"));
}

TEST_CASE("a virtual dataset may draw only on the written part of its source") {
  const Scratch folder;
  const std::array<hsize_t, 3> one = {1, 1, 1};
  const std::array<hsize_t, 3> origin{};
  const Id whole(H5Screate_simple(3, std::array<hsize_t, 3>{2, 1, 1}.data(), nullptr));
  {
    const Id file(
        H5Fcreate((folder / "source.h5").c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    const Id chunked(H5Pcreate(H5P_DATASET_CREATE));
    H5Pset_chunk(*chunked, 3, one.data());
    const Id raw(
        H5Dcreate2(*file, "raw", H5T_STD_U8LE, *whole, H5P_DEFAULT, *chunked, H5P_DEFAULT));
    REQUIRE(H5Dwrite_chunk(*raw, H5P_DEFAULT, 0, origin.data(), 1, "\7") >= 0);
  }
  const Id all(H5Pcreate(H5P_DATASET_CREATE));
  H5Pset_virtual(*all, *whole, "source.h5", "/raw", *whole);
  Maker(folder / "all.h5").add("stack", {2, 1, 1}, {}, *all);
  CHECK_FAILS(DataError, "only 1 of the 2 chunks", open_file(folder / "all.h5"));

  const Id first(H5Pcreate(H5P_DATASET_CREATE));
  H5Sselect_hyperslab(*whole, H5S_SELECT_SET, origin.data(), nullptr, one.data(), nullptr);
  H5Pset_virtual(*first, *Id(H5Screate_simple(3, one.data(), nullptr)), "source.h5", "/raw",
                 *whole);
  Maker(folder / "first.h5").add("stack", {1, 1, 1}, {}, *first);
  CHECK(values_of(open_file(folder / "first.h5")) == Values{7});
}

TEST_CASE("chunks that span several frames read in order") {
  const Scratch folder;
  const std::vector<hsize_t> chunk = {3, 1, 1};
  const Id creation(H5Pcreate(H5P_DATASET_CREATE));
  H5Pset_chunk(*creation, 3, chunk.data());
  H5Pset_deflate(*creation, 1);
  Maker(folder / "a.h5").add("stack", {4, 1, 2}, {1, 0, 2, 0, 3, 0, 4, 0}, *creation);
  CHECK(values_of(open_file(folder / "a.h5")) == Values{1, 2, 3, 4});

  H5Pset_filter(*creation, 511, H5Z_FLAG_OPTIONAL, 0, nullptr);
  Maker(folder / "b.h5").add("stack", {4, 1, 2}, {}, *creation);
  CHECK_FAILS(DataError, "the filter 511", open_file(folder / "b.h5"));
}

TEST_CASE("shuffled and deflated chunks that overhang the frame read in place") {
  const Scratch folder;
  const std::vector<hsize_t> chunk = {1, 2, 3};
  const Id creation(H5Pcreate(H5P_DATASET_CREATE));
  H5Pset_chunk(*creation, 3, chunk.data());
  H5Pset_shuffle(*creation);
  H5Pset_deflate(*creation, 1);
  std::vector<double> values(2 * 5 * 7);
  std::iota(values.begin(), values.end(), 250);
  Maker(folder / "a.h5").add("stack", {2, 5, 7}, values, *creation, H5T_STD_U16LE);
  CHECK(load(folder / "a.h5").at(1).pixels == Values(values.begin() + 35, values.end()));
}

TEST_CASE("LZF reads and a chunk that was never written is an error") {
  const Scratch folder;
  const std::vector<hsize_t> chunk = {1, 1, 1};
  const Id creation(H5Pcreate(H5P_DATASET_CREATE));
  H5Pset_chunk(*creation, 3, chunk.data());
  H5Pset_filter(*creation, 32000, H5Z_FLAG_OPTIONAL, 0, nullptr);
  // A run of 8 literal bytes: 2.0, which HDF5 itself decodes only if it is big-endian.
  const bool big_endian = GENERATE(false, true);
  std::array<unsigned char, 9> packed = {7};
  packed.at(big_endian ? 1 : 8) = 0x40;
  const std::array<hsize_t, 3> start{};
  for (const hsize_t frames : {1, 2}) {
    Maker file(folder / concat(frames, ".h5"));
    REQUIRE(H5Dwrite_chunk(*file.add("stack", {frames, 1, 1}, {}, *creation,
                                     big_endian ? H5T_IEEE_F64BE : H5T_IEEE_F64LE),
                           H5P_DEFAULT, 0, start.data(), packed.size(), packed.data()) >= 0);
  }
  CHECK(values_of(open_file(folder / "1.h5")) == Values{2});
  CHECK_FAILS(DataError, "only 1 of the 2 chunks", open_file(folder / "2.h5"));
}

TEST_CASE("compressed chunks that are cut short anywhere are an error") {
  const Scratch folder;
  const Id creation(H5Pcreate(H5P_DATASET_CREATE));
  H5Pset_chunk(*creation, 3, std::array<hsize_t, 3>{1, 1, 2}.data());
  H5Pset_deflate(*creation, 1);
  Maker(folder / "a.h5").add("stack", {3, 1, 2}, {1, 2, 3, 4, 5, 6}, *creation);
  CHECK(misread_cuts(folder / "a.h5") == 0);
}

TEST_CASE("raw values are looked for where HDF5_EXTFILE_PREFIX says") {
  const Scratch folder;
  save_bytes(folder / "scan/values", bytes_of(5.0));
  const Id creation(H5Pcreate(H5P_DATASET_CREATE));
  H5Pset_external(*creation, "values", 0, H5F_UNLIMITED);
  Maker(folder / "scan/a.h5").add("stack", {1, 1, 1}, {}, *creation, H5T_IEEE_F64LE);
  must(folder, "run scan/a.h5 --preset none --backend cpu -o a.tif",
       {"export HDF5_EXTFILE_PREFIX='${ORIGIN}'"});
  CHECK(load(folder / "a.tif").at(0).pixels == Values{5});
}

TEST_CASE("values in a raw file beside an HDF5 file are an input and must all be there") {
  const Scratch folder;
  const Id creation(H5Pcreate(H5P_DATASET_CREATE));
  H5Pset_external(*creation, (folder / "values").c_str(), 0, H5F_UNLIMITED);
  Maker(folder / "a.h5").add("stack", {2, 1, 1}, {1, 2}, *creation);
  CHECK(values_of(open_file(folder / "a.h5")) == Values{1, 2});
  CHECK(open_file(folder / "a.h5")->info().files.back() == folder / "values");
  std::filesystem::resize_file(folder / "values", 15);
  CHECK_FAILS(DataError, "values: is cut short", open_file(folder / "a.h5"));
}

}  // namespace tomoprep::test
