
#include "tests/reference/filters.hpp"
#include "tests/support/trial.hpp"

namespace tomoprep::test {

BACKEND_TEST("despeckle matches its formula", "[stage]") {
  const Size size = GENERATE(from_range(kAwkwardSizes));
  const int side = GENERATE(3, 5);
  const std::string mode = GENERATE("bright", "dark", "both");
  const double threshold =
      mode == "both" ? 0 : 0.25;  // Exact on whole numbers, so no tie is close.
  check_against(
      backend,
      {one_stage("despeckle",
                 concat("size = ", side, ", mode = '", mode, "', threshold = ", threshold)),
       random_counts(size, 1, -30, 100)},
      [&](const auto& in, int) { return reference::despeckle(in, side, threshold, mode); }, 0);
}

BACKEND_TEST("despeckle keeps a calcification by default", "[stage]") {
  Frame frame({9, 9}, 1);
  frame(2, 2) = 0.5F;
  const Frame calcified = frame;
  frame(6, 6) = 2;
  CHECK((process(backend, {one_stage("despeckle"), {frame}}).frames[0] == calcified));
}

}  // namespace tomoprep::test
