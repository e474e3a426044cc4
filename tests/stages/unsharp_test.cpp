
#include "tests/reference/filters.hpp"
#include "tests/support/trial.hpp"

namespace tomoprep::test {

BACKEND_TEST("unsharp matches its formula", "[stage]") {
  const Size size = GENERATE(from_range(kAwkwardSizes));
  const double sigma = GENERATE(0.0, 1.5, 7.0);
  Trial trial{one_stage("unsharp", concat("amount = 0.75, sigma = ", sigma)),
              random_frames(size, 2, 0, 1)};
  trial.launch_views = 2;
  check_against(backend, trial, [&](const auto& in, int) {
    const auto blurred = reference::gaussian(in, sigma, sigma);
    return reference::like(
        in, [&](int x, int y) { return in.at(x, y) + (0.75 * (in.at(x, y) - blurred.at(x, y))); });
  });
}

}  // namespace tomoprep::test
