
#include "tests/reference/geometry.hpp"
#include "tests/support/trial.hpp"

namespace tomoprep::test {

BACKEND_TEST("cosine_weight matches its formula on each trajectory", "[stage]") {
  const Size size = GENERATE(from_range(kAwkwardSizes));
  const std::string trajectory = GENERATE("arc", "linear", "circular");
  const char axis = GENERATE('x', 'y');
  const std::vector<double> angles = {-25, 3, 40, -11, 0};
  Trial trial{
      concat(one_stage("cosine_weight"), "[geometry]\ntrajectory = '", trajectory,
             "'\nsweep_axis = '", axis,
             "'\npixel_mm = [0.3, 0.4]\nsource_to_detector_mm = 400\npivot_height_mm = 50\n",
             "source_foot_px = [20.5, -3]\nangles_deg = ", to_toml(angles)),
      random_frames(size, 5, 1, 2)};
  trial.launch_views = axis == 'x' ? 5 : 0;
  const reference::Scanner scanner{trajectory, axis, 0.3, 0.4, 400, 50, 20.5, -3};
  check_against(backend, trial, [&](const auto& in, int view) {
    return reference::cosine_weight(in, scanner, angles[view]);
  });
}

BACKEND_TEST("cosine_weight follows a tilting detector from either reference", "[stage]") {
  const bool from_normal = GENERATE(false, true);
  const int sign = GENERATE(1, -1);
  const Trial trial{
      concat(one_stage("cosine_weight", from_normal ? "reference = 'detector_normal'" : ""),
             R"([geometry]
                           pixel_mm = 2
                           source_to_detector_mm = 300
                           chest_wall = "bottom"
                           angles_deg = {first = -20, last = 10}
                           detector_angles_deg = [-6, 1, 3]
                           reverse_angles = )",
             sign < 0 ? "true" : "false"),
      random_frames({61, 37}, 3, 1, 2)};
  const std::array tilts = {-6, 1, 3};
  check_against(backend, trial, [&](const auto& in, int view) {
    return reference::cosine_weight(in, {"arc", 'x', 2, 2, 300, 0, 30, 36},
                                    sign * (-20 + (15 * view)), sign * tilts.at(view), from_normal);
  });
}

BACKEND_TEST("cosine_weight is 1 for a parallel beam", "[stage]") {
  const Trial trial{one_stage("cosine_weight") + "geometry.source_to_detector_mm = inf",
                    random_frames({9, 4}, 1, 1, 2)};
  CHECK(process(backend, trial).frames == trial.frames);
}

TEST_CASE("cosine_weight names the geometry that it lacks") {
  Trial trial{one_stage("cosine_weight") + "[geometry]\n", Frames(2, FloatFrame({4, 3}))};
  CHECK_FAILS(UsageError, "geometry.source_to_detector_mm", trial.plan());
  trial.toml += "source_to_detector_mm = 600\n";
  CHECK_FAILS(UsageError, "geometry.pixel_mm", trial.plan());
  trial.toml += "pixel_mm = 1\n";
  CHECK_FAILS(UsageError, "geometry.angles_deg", trial.plan());
  trial.toml += "angles_deg = [0, 120]\n";
  CHECK_FAILS(UsageError, "geometry.trajectory=circular", trial.plan());
}

}  // namespace tomoprep::test
