#include <numeric>

#include "data/phantom/projector.hpp"
#include "tests/reference/geometry.hpp"
#include "tests/support/trial.hpp"

namespace tomoprep::test {

namespace {

std::string circle(double first, double last, char axis = 'x') {
  return concat(one_stage("parker"),
                "geometry = {trajectory = 'circular', pixel_mm = 2, source_to_detector_mm = 300, "
                "pivot_height_mm = 100, sweep_axis = '",
                axis, "', angles_deg = {first = ", first, ", last = ", last, "}}");
}

}  // namespace

BACKEND_TEST("parker matches its formula in either direction", "[stage]") {
  const char axis = GENERATE('x', 'y');
  const int sign = GENERATE(1, -1);
  Trial trial{circle(-110 * sign, 110 * sign, axis), random_frames({61, 61}, 23, 1, 2)};
  trial.launch_views = sign > 0 ? 8 : 0;
  check_against(backend, trial, [&](const auto& in, int view) {
    return reference::like(in, [&](int x, int y) {
      const double alpha = -std::atan(((axis == 'x' ? x : y) - 30) * 2.0 / 300);
      return in.at(x, y) *
             reference::parker(radians(10.0 * (sign > 0 ? view : 22 - view)), alpha, radians(20));
    });
  });
}

// With the fan's sign wrong, an object off the centre would be counted too much or too little.
BACKEND_TEST("a short scan weighted by parker holds as much as a full turn", "[stage]") {
  const auto total = [&](double last, int views) {
    Trial trial{circle(0, last), Frames(views, Frame({81, 1}))};
    const Geometry geometry = trial.plan().input.geometry;
    for (int view = 0; view < views; ++view)
      trial.frames[view] =
          phantom::project({{{{25, 0, 20}, {15, 15, 15}, 0.1}}, {}}, geometry, {81, 1}, view);
    double sum = 0;
    for (const Frame& frame : process(backend, trial).frames)
      sum += std::reduce(frame.pixels.begin(), frame.pixels.end());
    return sum;
  };
  CHECK(std::abs((total(212, 107) / total(358, 180)) - 1) < 0.003);
}

TEST_CASE("parker refuses a scan that is too short or not circular") {
  CHECK_FAILS(UsageError, "but this one covers 185",
              Trial{circle(0, 185), Frames(9, Frame({61, 1}))}.plan());
  CHECK_FAILS(UsageError, "circular", Trial{one_stage("parker"), {Frame({1, 1})}}.plan());
}

}  // namespace tomoprep::test
