#include <numeric>

#include "app/phantom/projector.hpp"
#include "tests/reference/geometry.hpp"
#include "tests/support/trial.hpp"

namespace tomoprep::test {

namespace {

std::string circle(double first, double last, char axis = 'x') {
  return concat(one_stage("parker"),
                "[geometry]\ntrajectory = 'circular'\npixel_mm = 2\nsource_to_detector_mm = 300\n"
                "pivot_height_mm = 100\nsweep_axis = '",
                axis, "'\nangles_deg = {first = ", first, ", last = ", last, "}");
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
    Trial trial{circle(0, last), Frames(views, FloatFrame({81, 1}))};
    const Geometry geometry = trial.plan().input.geometry;
    for (int view = 0; view < views; ++view)
      trial.frames[view] =
          phantom::project({{{{25, 0, 20}, {15, 15, 15}, 0.1}}, {}}, geometry, {81, 1}, view);
    double sum = 0;
    for (const FloatFrame& frame : process(backend, trial).frames)
      sum += std::reduce(frame.pixels.begin(), frame.pixels.end());
    return sum;
  };
  CHECK(std::abs((total(212, 107) / total(358, 180)) - 1) < 0.003);
}

BACKEND_TEST("parker counts each ray of an offset detector's full turn once", "[stage]") {
  const double foot = GENERATE(30.0, 28.5, 4.0, 52.0);
  // The last angle falls a little short, as measured ones do.
  const Trial trial{circle(0, 349.9) + concat("\nsource_foot_px = [", foot, ", 0]"),
                    Frames(36, FloatFrame({61, 1}, 1))};
  const FloatFrame weights = process(backend, trial).frames[17];
  for (int i = 0; i < 61; ++i) {
    CAPTURE(foot, i);
    const auto mirror = static_cast<int>((2 * foot) - i);
    const bool is_met_twice = mirror >= 0 && mirror < 61;
    CHECK(std::abs(weights(i, 0) + (is_met_twice ? weights(mirror, 0) : 0) - 1) < 1e-6);
    if (i > 0) CHECK(std::abs(weights(i, 0) - weights(i - 1, 0)) < 0.2);
  }
}

BACKEND_TEST("parker weights a view alike whatever turn or order it comes in", "[stage]") {
  const std::vector<double> plain = Spacing{250, 470}.values(23);
  std::vector<int> order(23);
  std::iota(order.begin(), order.end(), 0);
  if (GENERATE(false, true))
    std::ranges::sort(order, {}, [](int k) { return std::pair(k % 2, k); });
  std::vector<double> wrapped;
  wrapped.reserve(order.size());
  for (const int k : order) wrapped.push_back(std::fmod(plain[k], 360));
  const auto weights = [&](const std::vector<double>& angles) {
    return process(backend, {one_stage("parker") +
                                 "geometry = {trajectory = 'circular', pixel_mm = 2, "
                                 "source_to_detector_mm = 300, angles_deg = " +
                                 to_toml(angles) + "}",
                             Frames(23, FloatFrame({61, 1}, 1))})
        .frames;
  };
  const Frames expected = weights(plain);
  const Frames found = weights(wrapped);
  for (int k = 0; k < 23; ++k) check_close(found[k], widen(expected[order[k]]), 1e-6, 1e-6);
}

TEST_CASE("parker takes two turns for a full one") {
  const Result result =
      process(BackendKind::cpu, {circle(0, 710), Frames(72, FloatFrame({61, 1}, 1))});
  CHECK((result.frames == Frames(72, FloatFrame({61, 1}, 0.5))));
}

TEST_CASE("a ramp advises parker where rays are met unevenly") {
  const auto advice = [](const std::string& stages, double last, double foot = 30) {
    const std::string toml = circle(0, last) + concat("\nsource_foot_px = [", foot, ", 0]");
    const Plan plan =
        Trial{stages + toml.substr(toml.find('\n')), Frames(36, FloatFrame({61, 1}))}.plan();
    return plan.advice.empty() ? "" : plan.advice.front()(plan.input);
  };
  CHECK_HAS(advice(one_stage("ramp"), 220), "add the stage `parker`");
  CHECK_HAS(advice(one_stage("ramp"), 350, 8), "offset detector");
  CHECK(advice(one_stage("ramp"), 350).empty());
  CHECK(advice(one_stage("ramp"), 40).empty());
  CHECK(advice(stage_list({"parker", "ramp"}), 220).empty());
}

TEST_CASE("parker refuses a scan that is too short or not circular") {
  CHECK_FAILS(UsageError, "but this one covers 185",
              Trial{circle(0, 185), Frames(9, FloatFrame({61, 1}))}.plan());
  CHECK_FAILS(
      UsageError, "central ray to fall inside",
      Trial{circle(0, 350) + "\nsource_foot_px = [-3, 0]", Frames(36, FloatFrame({61, 1}))}.plan());
  CHECK_FAILS(UsageError, "circular", Trial{one_stage("parker"), {FloatFrame({1, 1})}}.plan());
}

}  // namespace tomoprep::test
