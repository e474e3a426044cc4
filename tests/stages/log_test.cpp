#include <algorithm>
#include <cmath>

#include "tests/reference/corrections.hpp"
#include "tests/support/trial.hpp"

namespace tomoprep::test {

BACKEND_TEST("log matches its formula and counts what it clamps", "[stage]") {
  const Size size = GENERATE(from_range(kAwkwardSizes));
  const Frames frames = random_frames(size, 1, -0.1F, 2);
  const Result result = check_against(backend, {one_stage("log", "floor = 0.01"), frames},
                                      [](const auto& in, int) { return reference::log(in, 0.01); });
  CHECK(result.counts[Counter::clamped] ==
        std::ranges::count_if(frames[0].pixels, [](float t) { return t < 0.01F; }));
}

BACKEND_TEST("log is accurate at each pixel from the least float to the greatest", "[stage]") {
  FloatFrame frame = random_frame({1000, 60}, -86, 88);
  const FloatFrame tiny = random_frame({1000, 20}, -1e-4F, 1e-4F);
  const FloatFrame near = random_frame({1000, 20}, -1, 1);
  std::ranges::copy(near.pixels, std::ranges::copy(tiny.pixels, frame.pixels.begin()).out);
  for (float& value : frame.pixels) value = std::exp(value);
  const FloatFrame out = process(backend, {one_stage("log", "floor = 2e-38"), {frame}}).frames[0];
  std::size_t wrong = 0;
  for (std::size_t i = 0; i < out.pixels.size(); ++i) {
    const double expected = -std::log(double{frame.pixels[i]});
    wrong += std::abs(out.pixels[i] - expected) <= 4e-7 * std::abs(expected) ? 0 : 1;
  }
  CHECK(wrong == 0);
}

BACKEND_TEST("log tells the corners and the middle from the rest", "[stage]") {
  const Result result = process(backend, {one_stage("log"), {FloatFrame({40, 20}, 0)}});
  CHECK(result.counts[Counter::clamped] == 40 * 20);
  CHECK(result.counts[Counter::clamped_in_corners] == 4 * 3 * 2);
  CHECK(result.counts[Counter::clamped_in_middle] == 14 * 8);
}

BACKEND_TEST("log counts each clamped pixel in its own zone", "[stage]") {
  const Size size = GENERATE(Size{1, 1}, Size{2, 2}, Size{7, 5}, Size{50, 33}, Size{1099, 19});
  const Frames frames = random_frames(size, 1, 0, 1);
  const Result result = process(backend, {one_stage("log", "floor = 0.7"), frames});
  std::uint64_t in_corners = 0;
  std::uint64_t in_middle = 0;
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      if (frames[0](x, y) >= 0.7F) continue;
      const int column = std::min(x, size.width - 1 - x);
      const int row = std::min(y, size.height - 1 - y);
      in_corners += 16 * column < size.width && 16 * row < size.height ? 1 : 0;
      in_middle += column >= size.width / 3 && row >= size.height / 3 ? 1 : 0;
    }
  }
  CHECK(result.counts[Counter::clamped_in_corners] == in_corners);
  CHECK(result.counts[Counter::clamped_in_middle] == in_middle);
}

BACKEND_TEST("the default floor is half a count for integer input", "[stage]") {
  FloatFrame frame({50, 20}, 180);
  frame(3, 3) = 100;
  const auto at_no_count = [&](const std::string& more, DType type, float flat = 300) {
    const Trial trial{"stage = [{type = 'flat_field'}, {type = 'log'" + more,
                      {frame},
                      {FloatFrame(frame.size, 100), FloatFrame(frame.size, flat), {}},
                      type};
    return process(backend, trial).frames[0](3, 3);
  };
  CHECK(std::abs(at_no_count("}]", DType::uint16) - std::log(400)) < 1e-5);
  CHECK(std::abs(at_no_count("}]", DType::uint16, 60100) - std::log(1e5)) < 1e-5);
  CHECK(std::abs(at_no_count("}]", DType::float32) - std::log(1e5)) < 1e-5);
  CHECK(std::abs(at_no_count(", floor = 1e-3}]", DType::uint16) - std::log(1e3)) < 1e-5);
  CHECK(std::abs(at_no_count("}]\ncalibration.flat = 'auto'", DType::uint16) - std::log(160)) <
        1e-5);
}

BACKEND_TEST("padding gives a line integral of 0", "[stage]") {
  FloatFrame frame({40, 9}, 500);
  for (int y = 0; y < 9; ++y) frame(0, y) = frame(1, y) = frame(20, y) = 0;
  const Result result = process(
      backend, {"input.padding = 0\nstage = [{type = 'flat_field'}, {type = 'lag', decay = [1], "
                "weight = [0.1]}, {type = 'flip', axis = 'x'}, {type = 'log'}]",
                {frame, frame},
                {{}, FloatFrame(frame.size, 1000), {}},
                DType::uint16});
  for (const int x : {39, 38, 19}) CHECK(result.frames[1](x, 4) == 0);
  CHECK(result.frames[1](0, 4) > 0.69);
  CHECK(result.counts[Counter::outside] == 2 * 3 * 9);
  CHECK(result.counts[Counter::clamped] == 0);
}

}  // namespace tomoprep::test
