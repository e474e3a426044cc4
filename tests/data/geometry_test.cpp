
#include "data/geometry.hpp"
#include "data/parameters/scanners.hpp"
#include "pipeline/config/config.hpp"
#include "tests/support/catch.hpp"

namespace tomoprep::test {

namespace {

Geometry resolved(const std::string& keys, int views = 1) {
  Configuration config = Configuration::parse("[geometry]\n" + keys);
  return resolve_geometry(config.settings, {11, 21}, views);
}

}  // namespace

TEST_CASE("the chest wall puts the foot on the middle of its edge") {
  CHECK(resolved("").foot_px == std::array{5.0, 10.0});
  CHECK(resolved("chest_wall = 'left'").foot_px == std::array{0.0, 10.0});
  CHECK(resolved("chest_wall = 'right'").foot_px == std::array{10.0, 10.0});
  CHECK(resolved("chest_wall = 'top'").foot_px == std::array{5.0, 0.0});
  CHECK(resolved("chest_wall = 'bottom'").foot_px == std::array{5.0, 20.0});
}

TEST_CASE("of the chest wall and the foot the later one wins") {
  Configuration config = Configuration::parse("geometry.source_foot_px = [1, 2]");
  config.set("geometry.chest_wall=right");
  CHECK(resolve_geometry(config.settings, {11, 21}, 1).foot_px == std::array{10.0, 10.0});
  CHECK_FAILS(UsageError, "give one", resolved("chest_wall = 'left'\nsource_foot_px = [1, 2]"));
}

TEST_CASE("guesses are marked as assumed") {
  Configuration config = Configuration::parse("geometry.pivot_height_mm = 0");
  resolve_geometry(config.settings, {11, 21}, 1);
  CHECK(config.settings.origin("geometry.sweep_axis") == Origin::assumed);
  CHECK(config.settings.origin("geometry.source_foot_px") == Origin::assumed);
  CHECK(config.settings.origin("geometry.pivot_height_mm") == Origin::configuration);
}

TEST_CASE("geometry that cannot be is refused") {
  CHECK_FAILS(DataError, "has 2 values but the input has 3 views",
              resolved("angles_deg = [1, 2]", 3));
  CHECK_FAILS(UsageError, "must be less than",
              resolved("source_to_detector_mm = 50\npivot_height_mm = 50"));
  CHECK_FAILS(UsageError, "an arc only",
              resolved("trajectory = 'linear'\ndetector_angles_deg = [1]"));
}

TEST_CASE("a scanner preset takes its sweep axis from the frames' shape") {
  const auto with_scanner = [](const std::string& keys, Size size, int views = 15) {
    Configuration config = Configuration::parse("[geometry]\n" + keys);
    find_scanner("hologic-dimensions").apply(config.settings, size);
    return resolve_geometry(config.settings, size, views);
  };
  const Geometry stored = with_scanner("chest_wall = 'left'\npivot_height_mm = 7", {1664, 2048});
  CHECK(stored.sweep_axis == Axis::y);
  CHECK(stored.pivot_height_mm == 7);
  CHECK(stored.angles_deg.front() == -7.5);
  CHECK(stored.angles_deg[7] == 0);
  CHECK(std::abs(stored.detector_angles_deg.back() - 2.1) < 1e-12);
  CHECK(with_scanner("chest_wall = 'top'", {2048, 1664}).sweep_axis == Axis::x);
  CHECK_FAILS(UsageError, "geometry.sweep_axis", with_scanner("chest_wall = 'top'", {100, 100}));
  CHECK_FAILS(UsageError, "geometry.chest_wall", with_scanner("", {1664, 2048}));
  CHECK_FAILS(DataError, "has 15 values but the input has 14",
              with_scanner("chest_wall = 'left'", {1664, 2048}, 14));
  CHECK_FAILS(UsageError, "did you mean 'victre'", find_scanner("viktre"));
}

}  // namespace tomoprep::test
