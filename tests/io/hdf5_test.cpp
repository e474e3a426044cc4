#include <cmath>
#include <numeric>

#include "tests/support/bytes.hpp"
#include "tests/support/hdf5.hpp"
#include "tests/support/program.hpp"
#include "tests/support/trial.hpp"

namespace tomoprep::test {

TEST_CASE("Data Exchange gives its darks and flats and honours the angles' unit") {
  const Scratch folder;
  {
    Maker file(folder / "a.h5");
    file.add_frames("exchange/data", {5, 6});
    file.add_frames("exchange/data_dark", {1});
    file.add_frames("exchange/data_white", {8, 9, 10});
    Maker::label(file.add("exchange/theta", {2}, {0, std::acos(-1.0)}), "units", "rad");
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

TEST_CASE("alignment views are no projections") {
  const Scratch folder;
  {
    Maker file(folder / "a.nx");
    file.add_frames("entry/detector/data", {10, 11, 12, 13});
    file.add("entry/detector/image_key", {4}, {1, 0, 0, 0});
    file.add("entry/detector/image_key_control", {4}, {1, 0, 0, -1});
    file.add("entry/sample/rotation_angle", {4}, {0, 10, 20, 10});
  }
  const auto stack = open_file(folder / "a.nx");
  CHECK(values_of(stack) == Values{11, 12});
  CHECK(stack->info().angles_deg == std::vector{10.0, 20.0});
}

TEST_CASE("a scan of flats alone is calibration and no study") {
  const Scratch folder;
  const bool is_nexus = GENERATE(false, true);
  {
    Maker file(folder / "in/flats.h5");
    file.add_frames(is_nexus ? "entry/data" : "exchange/data_white", {39, 41});
    if (is_nexus) file.add("entry/image_key", {2}, {1, 1});
  }
  save(folder / "in/p.npy", Frames(2, FloatFrame({1, 1}, 10)));
  save_bytes(folder / "c.toml", one_stage("flat_field"));
  must(folder, "run in/p.npy -c c.toml --flat in/flats.h5 -o a.npy");
  CHECK(first_pixels(folder / "a.npy") == Values{0.25, 0.25});
  CHECK_FAILS(DataError, "has only frames for --flat", open_file(folder / "in/flats.h5"));
  CHECK_HAS(must(folder, "batch in --preset none -o out").out, "1 done, 0 skipped, 0 failed");
}

TEST_CASE("a scan in parts has the darks and flats and angles of them all") {
  const Scratch folder;
  for (const double part : {1, 2}) {
    Maker file(folder / concat("in/part", part, ".h5"));
    file.add_frames("exchange/data", {20 + (10 * part), 70});
    file.add("exchange/theta", {2}, {20 * part, (20 * part) + 10});
    file.add_frames(part == 1 ? "exchange/data_dark" : "exchange/data_white",
                    {part == 1 ? 20.0 : 100.0});
  }
  save_bytes(folder / "c.toml", one_stage("flat_field"));
  CHECK_FALSE(has(must(folder, "run in -c c.toml -o a.npy --quiet").err, "HDF5"));
  CHECK(first_pixels(folder / "a.npy") == Values{0.125, 0.625, 0.25, 0.625});
  CHECK(load_json(folder / "a.npy.json")["views"].at(3)["angle_deg"] == 50);
}

TEST_CASE("two scans of the same angles are not one scan in parts") {
  const Scratch folder;
  for (const char* name : {"in/scan1.h5", "in/scan2.h5"}) {
    Maker file(folder / name);
    file.add_frames("exchange/data", {1, 2, 3});
    file.add("exchange/theta", {3}, {-10, 0, 10});
  }
  CHECK_HAS(tomoprep(folder, "run in --preset none -o a.npy").err, "its angles come again in");
}

TEST_CASE("an invalid frame is a gap and angles that mean nothing are left out") {
  const Scratch folder;
  const bool is_written = GENERATE(false, true);
  {
    Maker file(folder / "a.nx");
    file.add_frames("entry/data", {1, 2, 3, 4});
    file.add("entry/image_key", {4, 1}, {2, 0, 3, 0});
    Maker::label(file.add("entry/rotation_angle", {4},
                          is_written ? std::vector<double>{0, 1, 2, 3} : std::vector<double>()),
                 "units", is_written ? "counts" : "deg");
  }
  const StackInfo info = open_file(folder / "a.nx")->info();
  CHECK(info.gaps.places == std::vector{0, 2});
  CHECK(info.angles_deg.empty());
  CHECK_HAS(info.warnings.at(0), is_written ? "in 'counts'" : "never written");
}

TEST_CASE("a master file whose later part is missing is no shorter stack") {
  const Scratch folder;
  Maker(folder / "1.h5").add_frames("raw", {1, 2});
  {
    Maker file(folder / "master.h5");
    file.link("entry/data/data_000001", "1.h5", "/raw");
    file.link("entry/data/data_000002", "2.h5", "/raw");
  }
  CHECK_FAILS(DataError, "2.h5, which is missing", open_file(folder / "master.h5"));
}

TEST_CASE("frames are read along the axis that the file names") {
  const auto [axes, first, second] =
      GENERATE(table<std::string, Values, Values>({{"theta:y:x", {0, 1, 2, 3}, {4, 5, 6, 7}},
                                                   {"y:theta:x", {0, 1, 4, 5}, {2, 3, 6, 7}},
                                                   {"y:x:theta", {0, 2, 4, 6}, {1, 3, 5, 7}}}));
  const Id creation(H5Pcreate(H5P_DATASET_CREATE));
  if (GENERATE(false, true)) H5Pset_chunk(*creation, 3, std::array<hsize_t, 3>{1, 2, 2}.data());
  const Scratch folder;
  Maker::label(
      Maker(folder / "a.h5").add("exchange/data", {2, 2, 2}, {0, 1, 2, 3, 4, 5, 6, 7}, *creation),
      "axes", axes);
  CHECK(load(folder / "a.h5") == Frames{frame_of({2, 2}, first), frame_of({2, 2}, second)});
}

TEST_CASE("a file that a scan links to is an input") {
  const Scratch folder;
  Maker(folder / "angles.h5").add("list", {2}, {0, 30});
  {
    Maker file(folder / "a.h5");
    file.add_frames("exchange/data", {5, 6});
    file.link("exchange/theta", "angles.h5", "/list");
  }
  CHECK_HAS(tomoprep(folder, "run a.h5 --preset none -o angles.h5 --overwrite").err,
            "would replace the input");
  const auto batch = [&] { return must(folder, "batch a.h5 --preset none -o out").out; };
  batch();
  CHECK(load_json(folder / "out/a.tif.json")["inputs"].back()["role"] == "linked");
  CHECK_HAS(batch(), "1 skipped");
  Maker(folder / "angles.h5").add("list", {2}, {0, 31});
  CHECK_HAS(batch(), "1 done");
}

TEST_CASE("an HDF5 output has the pitch where viewers look for it") {
  const Scratch folder;
  save(folder / "p.npy", numbered(2));
  must(folder, "run p.npy --preset none --set 'geometry.pixel_mm=[0.25, 0.5]' -o a.h5");
  const Id file(H5Fopen((folder / "a.h5").c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
  std::array<double, 3> micrometres{};
  H5Aread(*Id(H5Aopen_by_name(*file, "exchange/data", "element_size_um", H5P_DEFAULT, H5P_DEFAULT)),
          H5T_NATIVE_DOUBLE, micrometres.data());
  CHECK(micrometres[1] == 500);
  CHECK(micrometres[2] == 250);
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
