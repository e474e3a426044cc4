
#include "tests/reference/filters.hpp"
#include "tests/support/noisy_panel.hpp"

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
  FloatFrame frame({9, 9}, 1);
  frame(2, 2) = 0.5F;
  const FloatFrame calcified = frame;
  frame(6, 6) = 2;
  CHECK((process(backend, {one_stage("despeckle"), {frame}}).frames[0] == calcified));
}

BACKEND_TEST("despeckle leaves the noise of thick parts alone by default", "[stage]") {
  const Size size{100, 80};
  NoisyPanel panel(size);
  panel.read_noise = 1;
  Trial trial{one_stage("flat_field"), panel.read_evenly(30, 1), panel.true_maps(5000),
              DType::uint16};
  const double level = mean_in(process(backend, trial).frames[0], whole(size));
  trial.frames[0](50, 40) += 1000;
  const auto level_after = [&](const std::string& keys) {
    trial.toml = "stage = [{type = 'flat_field'}, {type = 'despeckle'" + keys + "}]";
    return mean_in(process(backend, trial).frames[0], whole(size));
  };
  CHECK(std::abs((level_after("") / level) - 1) < 0.001);
  CHECK(level_after(", threshold = 0.1") / level < 0.96);
}

}  // namespace tomoprep::test
