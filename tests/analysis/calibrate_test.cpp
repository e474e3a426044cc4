
#include "tests/validation/figures.hpp"

namespace tomoprep::test {

namespace {

/// Plants the defects in a list, and checks what `calibrate` makes of the noisy frames.
void check_detection(const Scratch& folder, const Path& list, const std::string& size) {
  must(folder, concat("phantom --no-step -o . --views 1 --fault hits --size ", size,
                      " --bad-pixels ", list));
  must(folder, "calibrate --dark darks.tif --flat flats.tif -o maps");
  const FloatFrame planted = load(folder / "bad_pixels.tif")[0];
  const FloatFrame found = load(folder / "maps/bad_pixels.tif")[0];
  // By the pixel's kind: good, isolated, or touching another defect.
  std::array<double, 3> total{};
  std::array<double, 3> flagged{};
  for (int y = 0; y < planted.size.height; ++y) {
    for (int x = 0; x < planted.size.width; ++x) {
      int touching = 0;
      for (int k = 0; k < 9 && planted(x, y) != 0; ++k) {
        const int i = x - 1 + (k % 3);
        const int j = y - 1 + (k / 3);
        touching += planted.size.contains(i, j) && planted(i, j) != 0 ? 1 : 0;
      }
      total.at(std::min(touching, 2)) += 1;
      flagged.at(std::min(touching, 2)) += found(x, y) != 0 ? 1 : 0;
    }
  }
  CHECK(figure(concat("found of ", total[1], " isolated defects"), flagged[1] / total[1]) >= 0.99);
  CHECK(figure(concat("found of ", total[2], " in lines and clusters"), flagged[2] / total[2]) >=
        0.99);
  CHECK(figure("false alarms in 100000 pixels", 1e5 * flagged[0] / total[0]) < 1);
}

}  // namespace

TEST_CASE("calibrate finds isolated defects and lines and clusters", "[validation]") {
  const Size size{704, 896};
  const Mask isolated = random_mask(size, 0.002F);
  std::string list;
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      const bool in_line = x == 0 || x == 300 || x == 301 || y == 500;
      const bool in_cluster = std::hypot(x - 100, y - 100) < 6 || (x > 697 && y > 890);
      if (isolated(x, y) != 0 || in_line || in_cluster) list += concat(x, ' ', y, '\n');
    }
  }
  const Scratch folder;
  save_bytes(folder / "list.txt", list);
  check_detection(folder, folder / "list.txt", "704x896");
  CHECK(load_json(folder / "maps/summary.json")["defects"]["lines"] == 4);
}

TEST_CASE("calibrate finds a real panel's defects", "[validation][data]") {
  check_detection(Scratch(), public_data() / "measured/panel-defects.txt", "2000x2000");
}

TEST_CASE("calibrate's means leave out stray hits in a series of any length", "[validation]") {
  const int frames = GENERATE(3, 8, 50);
  const Scratch folder;
  must(folder, concat("phantom -o . --size 100x128 --views 1 --defects 0 --fault none --fault hits "
                      "--calibration-frames ",
                      frames));
  const Exit exit = must(folder, "calibrate --dark darks.tif --flat flats.tif -o maps");
  CHECK(has(exit.err, "take 8 or more") == (frames < 8));
  const auto error_of = [&](const std::string& name) {
    return rms_difference(load(folder / ("maps/" + name)), load(folder / ("ideal_" + name)),
                          {0, 0, 100, 128});
  };
  // The read-out has a noise of 3 counts, and the flat's photons one of under 100.
  CHECK(error_of("dark.tif") < 1.1 * 3 / std::sqrt(frames));
  CHECK(error_of("flat.tif") < 1.1 * 100 / std::sqrt(frames));
}

TEST_CASE("calibrate's maps for linearize straighten the response", "[validation]") {
  const Scratch folder;
  must(folder,
       "phantom -o . --size 100x128 --views 3 --no-noise --defects 0 --fault none --fault "
       "nonlinearity");
  const Frames levels = load(folder / "ideal_levels.tif");
  std::string series;
  for (const int k : {9, 1, 3, 5, 7}) {
    save(folder / concat("level", k, ".npy"), {levels[k]});
    series += concat(" --linearity ", k, "=level", k, ".npy");
  }
  must(folder, "calibrate --dark darks.tif --flat flats.tif -o maps" + series);
  CHECK(load_bytes(folder / "maps/calibration.toml").find("[geometry]") == std::string::npos);
  const std::string run = "projections.tif -c maps/calibration.toml";
  CHECK(figure("non-linearity removed",
               removed(result_of(folder, BackendKind::cpu, "projections.tif -c scan.toml"),
                       result_of(folder, BackendKind::cpu, run),
                       load(folder / "line_integrals.tif"), {0, 0, 100, 128})) > 0.9);
}

TEST_CASE("calibrate warns of saturated and constant frames and refuses what it cannot use") {
  const Scratch folder;
  save(folder / "dark.tif", Frames(8, FloatFrame({20, 20}, 10)), DType::uint8);
  save(folder / "flat.tif", Frames(8, FloatFrame({20, 20}, 255)), DType::uint8);
  const Exit exit = must(folder, "calibrate --dark dark.tif --flat flat.tif -o maps");
  for (const char* warning : {"dark.tif: it is constant", "all its frames are the same",
                              "flat.tif: 100% of its pixels are saturated"})
    CHECK_HAS(exit.err, warning);
  CHECK_HAS(tomoprep(folder, "calibrate --dark flat.tif --flat dark.tif -o other").err, "swapped");
  CHECK_HAS(tomoprep(folder, "calibrate --dark dark.tif --step flat.tif -o other").err,
            "with the beam off");
  CHECK_HAS(tomoprep(folder, "calibrate --dark dark.tif -o . --overwrite").err,
            "would replace the input");
  CHECK_FALSE(std::filesystem::exists(folder.path() / "other/dark.tif"));
}

}  // namespace tomoprep::test
