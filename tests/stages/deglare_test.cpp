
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

BACKEND_TEST("deglare leaves a uniform frame as it is", "[stage]") {
  check_against(backend,
                {one_stage("deglare", "fraction = 0.4, range_mm = 30") + "geometry.pixel_mm = 1",
                 {FloatFrame({45, 31}, 0.7F)}},
                [](const auto& in, int) { return in; });
}

}  // namespace tomoprep::test
