// What an output replaces, and what it keeps of that.

#include "runs/run.hpp"
#include "tests/support/trial.hpp"
#include "tests/support/workplace.hpp"

namespace tomoprep::test {

TEST_CASE("no earlier geometry or dump stays beside a new stack") {
  const Workplace place;
  const Scratch& folder = place.folder;
  save_bytes(
      folder / "c.toml",
      "geometry = {pixel_mm = 1, source_to_detector_mm = 600, angles_deg = {first = 0, last = 7}}");
  const std::string run =
      "run p.tif --flat 1000 -c c.toml -o out/a.tif --dump-stages out --overwrite ";
  must(folder, run + "--preset fbp --export-geometry rtk,astra");
  save_bytes(folder / "out/07-mine.tif", "no dump");
  // A run that fails takes nothing away.
  CHECK_HAS(place.fails(run + "--quiet", 1, {"ulimit -f 4"}), "File too large");
  must(folder, run + "--export-geometry astra");
  std::set<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder / "out")) {
    if (entry.path().extension() != ".json") names.insert(entry.path().filename());
  }
  CHECK(names == std::set<std::string>{"01-flat_field.tif", "02-bad_pixels.tif", "03-log.tif",
                                       "07-mine.tif", "a.tif", "a.tif.astra.txt"});
  CHECK_FALSE(std::filesystem::exists(folder / "out/06-ramp.tif.json"));
}

TEST_CASE("an output keeps the mode of what it replaces") {
  using std::filesystem::perms;
  const Workplace place;
  const perms mode =
      perms::owner_read | perms::owner_write | GENERATE(perms::none, perms::group_all);
  for (const char* name : {"earlier.tif", "earlier.tif.json"})
    std::filesystem::permissions(place.folder / name, mode);
  must(place.folder, "run p.tif --preset none -o earlier.tif --overwrite", {"umask 022"});
  for (const char* name : {"earlier.tif", "earlier.tif.json"})
    CHECK(std::filesystem::status(place.folder / name).permissions() == mode);
}

TEST_CASE("run makes its output's folder and takes it away after a failure") {
  const Workplace place;
  CHECK_HAS(place.fails("run p.tif -o new/er/a.tif", 2), "needs a flat");
  must(place.folder, "run p.tif --preset none -o new/er/a.tif");
  CHECK(load(place.folder / "new/er/a.tif").size() == 8);
}

TEST_CASE("flats that change once they have been opened are an error") {
  const Workplace place;
  const Path flats = place.folder / "flats.tif";
  save(flats, numbered(8, 1000, {64, 64}));
  save_bytes(place.folder / "c.toml", one_stage("flat_field", "per_view = true"));
  const auto touch = [&](const Study&, const ComputeBackend&) {
    std::filesystem::last_write_time(
        flats, std::filesystem::last_write_time(flats) + std::chrono::seconds(5));
  };
  const Request request{.inputs = {place.folder / "p.tif"},
                        .config_files = {place.folder / "c.toml"},
                        .flat = {flats},
                        .output = place.folder / "a.tif"};
  CHECK_FAILS(DataError, "flats.tif: changed while it was being read",
              run_request(request, {.kind = BackendKind::cpu}, {}, {.warn = {}, .started = touch}));
}

TEST_CASE("closed standard streams and a reader that has gone harm no file") {
  const Workplace place;
  const Scratch& folder = place.folder;
  for (const char* closed : {"2>&-", ">&- 2>&- <&-"}) {
    must(folder, concat("run p.tif --preset none -o a.npy --overwrite ", closed));
    CHECK((load(folder / "a.npy") == load(folder / "p.tif")));
  }
  // Descriptor 4 is a pipe that has lost its only reader.
  const Launch broken{"mkfifo pipe; exec 3<>pipe 4>pipe 3<&-; rm pipe"};
  must(folder, "run p.tif --preset none -o b.npy 2>&4", broken);
  CHECK(tomoprep(folder, "batch p.tif --preset none -o out >&4 2>&4", broken).status == 141);
  CHECK(load_json(folder / "out/batch-summary.json")["counts"]["done"] == 1);
  CHECK((load(folder / "b.npy") == load(folder / "out/p.tif")));
}

}  // namespace tomoprep::test
