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
  Frame frame = random_frame({1000, 60}, -86, 88);
  const Frame tiny = random_frame({1000, 20}, -1e-4F, 1e-4F);
  const Frame near = random_frame({1000, 20}, -1, 1);
  std::ranges::copy(near.pixels, std::ranges::copy(tiny.pixels, frame.pixels.begin()).out);
  for (float& value : frame.pixels) value = std::exp(value);
  const Frame out = process(backend, {one_stage("log", "floor = 2e-38"), {frame}}).frames[0];
  std::size_t wrong = 0;
  for (std::size_t i = 0; i < out.pixels.size(); ++i) {
    const double expected = -std::log(double{frame.pixels[i]});
    wrong += std::abs(out.pixels[i] - expected) <= 4e-7 * std::abs(expected) ? 0 : 1;
  }
  CHECK(wrong == 0);
}

BACKEND_TEST("log tells the border from the inside", "[stage]") {
  const Result result = process(backend, {one_stage("log"), {Frame({9, 5}, 0)}});
  CHECK(result.counts[Counter::clamped] == 45);
  CHECK(result.counts[Counter::clamped_on_border] == 45 - (7 * 3));
}

}  // namespace tomoprep::test
