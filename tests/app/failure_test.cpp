#include "runs/run.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/workplace.hpp"

namespace tomoprep::test {

namespace {

void add_bad_files(const Scratch& folder) {
  save(folder / "small.tif", {FloatFrame({3, 2})});
  save_bytes(folder / "cut.tif", load_bytes(folder / "p.tif").substr(0, 30000));
  save_bytes(folder / "two.txt", "1\n2\n");
  save_bytes(folder / "typo.toml", "[[stage]]\ntype = 'rmap'\n");
  save_bytes(folder / "keep/notes.txt", "mine");
  save_bytes(folder / "other.tif.json", "mine");
}

}  // namespace

TEST_CASE("wrong usage exits with 2 and changes nothing") {
  const Workplace place;
  add_bad_files(place.folder);
  for (const Texts& row : std::vector<Texts>{
           {"", "no command"},
           {"rum", "did you mean 'run'"},
           {"run p.tif", "--output is required"},
           {"run -o a.tif", "no input"},
           {"run p.tif -o a.tif --flatt 1", "did you mean '--flat'"},
           {"run p.tif -o a.tif --flat 1 --flat 2", "--flat is given twice"},
           {"run p.tif -o a.tif --flat --quiet", "--flat"},
           {"run p.tif -o a.tif --flat 1 --threads 0", "--threads: must be"},
           {"run p.tif -o a.tif --flat 1 --backend gpu", "--backend"},
           {"run p.tif -o a.tif", "needs a flat"},
           {"run p.tif -o a.jpg --flat 1", ".tif, .h5, .npy"},
           {"run p.tif -o earlier.tif --flat 1", "--overwrite"},
           {"run p.tif -o other.tif --flat 1", "other.tif.json exists"},
           {"run p.tif -o p.tif --flat 1 --overwrite", "would replace the input"},
           {"run p.tif -o keep/ --flat 1 --overwrite", "more than an earlier series"},
           {"run p.tif -o earlier.tif --overwrite -c typo.toml",
            "typo.toml:1: unknown stage 'rmap'; did you mean 'ramp'"},
           {"run p.tif -o earlier.tif --overwrite --flat 1 --preset fbp", "geometry.pixel_mm"},
           {"run p.tif -o a.tif --preset fpb", "did you mean 'fbp'"},
           {"run p.tif -o a.tif --flat 1 --dtype int8", "--dtype: 'int8' is not a choice"},
           {"run p.tif -o a.tif --flat 1 --export-geometry rkt", "unknown package 'rkt'"},
           {"run p.tif -o earlier.tif --overwrite --flat 1 --export-geometry rtk",
            "geometry.angles_deg"},
           {"stages rampe", "did you mean 'ramp'"},
           {"stages ramp log", "unexpected argument 'log'"},
           {"preview p.tif -o a.tif", ".png"},
           {"phantom -o new --size 10", "WIDTHxHEIGHT"},
           {"phantom -o new --fault lagg", "did you mean 'lag'"},
           {"preview p.tif --plane-mm 10 -o a.png", "backprojection needs geometry."},
           {"bench --case fbp", "unknown case"}}) {
    CHECK_HAS(place.fails(row.first, 2), row.second);
  }
}

TEST_CASE("bad files exit with 1 and leave an earlier output intact") {
  const Workplace place;
  add_bad_files(place.folder);
  for (const Texts& row : std::vector<Texts>{
           {"absent.tif --flat 1", "absent.tif: cannot open it: No such file"},
           {"cut.tif --flat 1", "cut.tif: is"},
           {"two.txt --flat 1", "two.txt: its content is none of the formats"},
           {"p.tif small.tif --flat 1", "small.tif: is 3 x 2 but p.tif is 64 x 64"},
           {"p.tif --flat small.tif", "the flat small.tif is 3 x 2 but the frames are 64 x 64"},
           {"p.tif --flat 100 --dark 200", "are the two swapped?"},
           {"p.tif --flat 1 --angles two.txt", "has 2 values but the input has 8 views"},
           {"p.tif --flat 1 --bad-pixels two.txt", "two.txt: line 1"},
           {"p.tif -c absent.toml", "absent.toml"}}) {
    CHECK_HAS(place.fails(concat("run -o earlier.tif --overwrite ", row.first), 1), row.second);
  }
  CHECK_HAS(place.fails("run p.tif --flat 1 -o two.txt/a.tif", 1),
            "two.txt/a.tif: cannot write in its folder");
}

TEST_CASE("an input that changes during the run is an error") {
  const Workplace place;
  const Path input = place.folder / "p.tif";
  const auto rewrite = [&](int done, int) {
    if (done == 1)
      std::filesystem::last_write_time(
          input, std::filesystem::last_write_time(input) + std::chrono::seconds(5));
  };
  CHECK_FAILS(DataError, "p.tif: changed while it was being read",
              run_request({.inputs = {input}, .preset = "none", .output = place.folder / "a.tif"},
                          {.kind = BackendKind::cpu}, {}, {.warn = {}, .progress = rewrite}));
  CHECK_FALSE(std::filesystem::exists(place.folder / "a.tif"));
}

}  // namespace tomoprep::test
