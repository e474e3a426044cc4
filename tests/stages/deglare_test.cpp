
#include <cmath>
#include "kernels/spectrum.hpp"
#include "tests/reference/filters.hpp"
#include "tests/support/trial.hpp"

namespace tomoprep::test {

BACKEND_TEST("deglare matches its formula", "[stage]") {
  const Size size = GENERATE(from_range(kAwkwardSizes));
  Trial trial{
      one_stage("deglare", "fraction = 0.25, range_mm = 1.5") + "geometry.pixel_mm = [0.5, 0.25]",
      random_frames(size, size.width == 13 ? 3 : 1, 0, 1)};
  trial.launch_views = size.width == 13 ? 4 : 0;
  check_against(backend, trial, [&](const auto& in, int) {
    return reference::deglare(in, 0.25, 3, 6, fast_length(2 * size.width),
                              fast_length(2 * size.height));
  });
}

BACKEND_TEST("deglare on cells is within 1e-4 of deglare at full size", "[stage][large]") {
  struct Glare {
    double fraction;
    double range;
    int side;
  };
  const Glare glare =
      GENERATE(Glare{0.08, 23.6, 8}, Glare{0.3, 16, 2}, Glare{0.02, 10, 4}, Glare{0.01, 45, 16});
  CAPTURE(glare.fraction, glare.range);
  // Noise, a dark disc, a blade, bars, and a border that is brighter than the pixels beside it.
  FloatFrame frame = random_frame({701, 645}, 0.8F, 1.2F);
  for (int y = 0; y < frame.size.height; ++y) {
    for (int x = 0; x < frame.size.width; ++x) {
      const bool is_dark = std::hypot(x - 300, y) < 250 || x > 610 || (y > 500 && x / 19 % 2 == 0);
      frame(x, y) *= x == 0 || y == frame.size.height - 1 ? 2 : (is_dark ? 0.02F : 1);
    }
  }
  Trial trial{
      one_stage("deglare", concat("fraction = ", glare.fraction, ", range_mm = ", glare.range)) +
          "geometry.pixel_mm = 1",
      {frame, frame}};
  trial.launch_views = 2;
  CHECK(std::get<CellMeans>(trial.plan().passes.front().pass.pattern).grid.side == glare.side);
  const FloatFrame coarse = process(backend, trial).frames.back();
  trial.fuse = false;
  check_close(coarse, widen(process(backend, trial).frames.front()), 1e-4);
}

BACKEND_TEST("deglare leaves a uniform frame as it is", "[stage]") {
  check_against(backend,
                {one_stage("deglare", "fraction = 0.4, range_mm = 30") + "geometry.pixel_mm = 1",
                 {FloatFrame({45, 31}, 0.7F)}},
                [](const auto& in, int) { return in; });
}

}  // namespace tomoprep::test
