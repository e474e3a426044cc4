#include <array>
#include <numeric>

#include "tests/support/hdf5.hpp"
#include "tests/support/program.hpp"

namespace tomoprep::test {
namespace {

using Triple = std::array<hsize_t, 3>;

/// The mappings of a virtual dataset called `raw`, whose sources are called that too.
class Virtual {
 public:
  explicit Virtual(Triple shape) : shape_(shape) {}

  /// Places `count` values from the start of a source at `start`, every `step` frames.
  Virtual& take(const std::string& file, Triple count, Triple start = {}, hsize_t step = 1) {
    const Id to(H5Screate_simple(3, shape_.data(), nullptr));
    H5Sselect_hyperslab(*to, H5S_SELECT_SET, start.data(), Triple{step, 1, 1}.data(), count.data(),
                        nullptr);
    const Id from(H5Screate_simple(3, count.data(), nullptr));
    H5Sselect_hyperslab(*from, H5S_SELECT_SET, Triple{}.data(), nullptr, count.data(), nullptr);
    REQUIRE(H5Pset_virtual(*creation_, *to, file.c_str(), "/raw", *from) >= 0);
    return *this;
  }

  void save(const Path& path) const {
    Maker(path).add("raw", {shape_.begin(), shape_.end()}, {}, *creation_);
  }

 private:
  Triple shape_;
  Id creation_{H5Pcreate(H5P_DATASET_CREATE)};
};

}  // namespace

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

TEST_CASE("a virtual dataset never gives fill values for frames") {
  const Scratch folder;
  Maker(folder / "two.h5").add_frames("raw", {3, 4});
  Virtual({3, 1, 1}).take("two.h5", {3, 1, 1}).save(folder / "short.h5");
  CHECK_FAILS(DataError, "two.h5 than that has", open_file(folder / "short.h5"));
  Virtual({3, 1, 1}).take("two.h5", {2, 1, 1}).save(folder / "unmapped.h5");
  CHECK_FAILS(DataError, "no source for frame 2", open_file(folder / "unmapped.h5"));
  Virtual({3, 1, 1}).take("short.h5", {3, 1, 1}).save(folder / "nested.h5");
  CHECK_FAILS(DataError, "two.h5 than that has", open_file(folder / "nested.h5"));
}

TEST_CASE("a virtual dataset joins writers that take turns and modules with gaps between them") {
  const Scratch folder;
  Maker(folder / "a.h5").add_frames("raw", {1, 2});
  Maker(folder / "b.h5").add_frames("raw", {3, 4});
  Virtual({4, 1, 1})
      .take("a.h5", {2, 1, 1}, {}, 2)
      .take("b.h5", {2, 1, 1}, {1, 0, 0}, 2)
      .save(folder / "turns.h5");
  CHECK(first_pixels(folder / "turns.h5") == Values{1, 3, 2, 4});

  Virtual({2, 1, 3})
      .take("a.h5", {2, 1, 1})
      .take("b.h5", {2, 1, 1}, {0, 0, 2})
      .save(folder / "modules.h5");
  CHECK_FAILS(DataError, "--set input.padding=0", open_file(folder / "modules.h5"));
  must(folder, "run modules.h5 --set input.padding=0 --preset none -o a.npy");
  CHECK(load(folder / "a.npy").at(1).pixels == Values{2, 0, 4});
}

TEST_CASE("a virtual dataset may have more sources than the process may open") {
  constexpr hsize_t kFrames = 150;
  const Scratch folder;
  Virtual stack({kFrames, 1, 1});
  Values expected(kFrames);
  std::iota(expected.begin(), expected.end(), 1);
  for (hsize_t i = 0; i < kFrames; ++i) {
    Maker(folder / concat(i, ".h5")).add_frames("raw", {expected[i]});
    stack.take(concat(i, ".h5"), {1, 1, 1}, {i, 0, 0});
  }
  stack.save(folder / "all.h5");
  must(folder, "run all.h5 --preset none --backend cpu -o a.npy", {"ulimit -n 100"});
  CHECK(first_pixels(folder / "a.npy") == expected);
  CHECK(load_json(folder / "a.npy.json")["inputs"].size() == kFrames + 1);
}

TEST_CASE("virtual datasets that lead in a circle fail their study alone") {
  const Scratch folder;
  Virtual({2, 1, 1}).take("b.h5", {2, 1, 1}).save(folder / "in/a.h5");
  Virtual({2, 1, 1}).take("a.h5", {2, 1, 1}).save(folder / "in/b.h5");
  Maker(folder / "in/c.h5").add_frames("raw", {1, 2});
  const Exit exit = tomoprep(folder, "batch in --preset none -o out");
  CHECK(exit.status == 1);
  CHECK_HAS(exit.out, "lead in a circle");
  CHECK(first_pixels(folder / "out/c.tif") == Values{1, 2});
}

}  // namespace tomoprep::test
