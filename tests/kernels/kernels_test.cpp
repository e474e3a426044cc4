// What the kernels do beside the stages' arithmetic.

#include <algorithm>
#include <cmath>

#include "base/order_statistics.hpp"
#include "tests/support/trial.hpp"

namespace tomoprep::test {

namespace {

/// With eleven significant bits, in steps of no less than 2^-24, and ties to even.
float nearest_half(float x) {
  const int step = std::max(x == 0 ? 0 : std::ilogb(x) - 10, -24);
  return std::ldexp(std::nearbyint(std::ldexp(x, -step)), step);
}

}  // namespace

BACKEND_TEST("a float16 output is the float32 one rounded to the nearest", "[stage]") {
  const std::string stages =
      GENERATE(std::string(), one_stage("gaussian", "sigma = 1"), one_stage("ramp"),
               one_stage("ramp", "axis = 'y'"), one_stage("transpose"));
  Trial trial{stages, random_frames(GENERATE(Size{131, 35}, Size{64, 48}), 4, -1, 1)};
  trial.launch_views = GENERATE(0, 3, 4);
  for (int view = 0; view < 4; ++view) {
    for (float& value : trial.frames[view].pixels) value = std::ldexp(value, 15 - (11 * view));
  }
  trial.frames[0](0, 0) = 2049;  // Ties.
  trial.frames[0](1, 0) = 2051;
  Frames expected = process(backend, trial).frames;
  for (FloatFrame& frame : expected)
    std::ranges::transform(frame.pixels, frame.pixels.begin(), nearest_half);
  trial.output_type = DType::float16;
  CHECK(2 * trial.plan().output.frame_bytes() == sizeof(float) * expected[0].pixels.size());
  CHECK((process(backend, trial).frames == expected));
}

BACKEND_TEST("a float16 output is clamped to its own range and counted", "[stage]") {
  Trial trial{"", {frame_of({4, 1}, {65504, 65505, -1e30F, 1})}};
  trial.output_type = DType::float16;
  const Result result = process(backend, trial);
  CHECK(result.frames[0].pixels == std::vector<float>{65504, 65504, -65504, 1});
  CHECK(result.counts[Counter::overflowed] == 2);
}

BACKEND_TEST("fbp on several views at a launch matches the unfused result", "[stage]") {
  const char axis = GENERATE('x', 'y');
  const int length = GENERATE(70, 600, 1300);
  const Size size = axis == 'x' ? Size{length, 37} : Size{37, length};
  Trial trial{
      concat("stage = [{type = 'flat_field'}, {type = 'bad_pixels'}, "
             "{type = 'field', threshold = 0.005}, {type = 'log'}, {type = 'cosine_weight'}, {type "
             "= 'ramp'}]\n",
             "input.saturation = 2990\ngeometry = {pixel_mm = 0.5, source_to_detector_mm = 900, "
             "angles_deg = {first = -20, last = 30}, sweep_axis = '",
             axis, "'}"),
      random_counts(size, 7, 500, 3000),
      {random_frame(size, 90, 110), random_frame(size, 3000, 3300), random_mask(size, 0.01F)},
      DType::uint16};
  for (FloatFrame& frame : trial.frames) {
    for (int i = 0; i < 9 * 9; ++i)
      frame(i % 9, i / 9) = frame(size.width - 1 - (i % 9), size.height - 1 - (i / 9)) = 80;
  }
  trial.launch_views = 5;
  const Result fused = process(backend, trial);
  trial.fuse = false;
  const Result unfused = process(backend, trial);
  CHECK((fused.counts == unfused.counts));
  CHECK(fused.counts[Counter::saturated] > 0);
  CHECK(fused.counts[Counter::outside] > 0);
  for (int view = 0; view < 7; ++view)
    check_close(fused.frames[view], widen(unfused.frames[view]), kStageTolerance);
}

TEST_CASE("a quantile of many values is exact even where a sample of them misleads") {
  std::vector<float> values = random_frame({1100, 1000}, 0, 1).pixels;
  if (GENERATE(false, true)) {
    for (std::size_t i = 0; i < values.size(); i += 251) values[i] += 5;
  }
  std::vector<float> halves = values;
  const auto middle = halves.begin() + (std::ssize(halves) / 2);
  std::nth_element(halves.begin(), middle, halves.end());
  CHECK(quantile(values, 0.5) == (double{*std::max_element(halves.begin(), middle)} + *middle) / 2);
}

}  // namespace tomoprep::test
