#include <cmath>

#include "tests/reference/corrections.hpp"
#include "tests/support/trial.hpp"

namespace tomoprep::test {

BACKEND_TEST("lag matches its formula", "[stage]") {
  const Size size = GENERATE(from_range(kAwkwardSizes));
  const int terms = GENERATE(1, 2, 3, 4);
  std::vector<double> decay = {0.9, 0.05, 2.5, 0.3};
  std::vector<double> weight = {0.2, 0.01, 0.3, 0.05};
  decay.resize(terms);
  weight.resize(terms);
  Trial trial{one_stage("lag", concat("decay = ", to_toml(decay), ", weight = ", to_toml(weight))),
              random_frames(size, 7, 0.5F, 1)};
  trial.frames[3] =
      FloatFrame(size, 0);  // Goes negative: the output is clamped, but the state is not.
  trial.launch_views = terms == 4 ? 0 : 2 * terms;
  const auto expected = reference::lag(widen(trial.frames), decay, weight);
  check_against(backend, trial, [&](const auto&, int view) { return expected[view]; });
}

BACKEND_TEST("lag undoes an exponential afterglow and leaves the first frame as it is", "[stage]") {
  const std::vector<double> truth = {5, 5, 5, 0.5, 0.5, 3, 0.1};
  Frames seen;
  for (int k = 0; k < std::ssize(truth); ++k) {
    double signal = truth[k];
    for (int j = 0; j <= k; ++j) signal += 0.1 * std::exp(-0.4 * (k - j)) * truth[j];
    seen.emplace_back(Size{1, 1}, static_cast<float>(signal));
  }
  check_against(backend, {one_stage("lag", "decay = [0.4], weight = [0.1]"), seen},
                [&](const auto& in, int view) { return reference::filled(in, 1.1 * truth[view]); });
}

TEST_CASE("lag refuses lists that do not pair up") {
  const auto plan = [](const std::string& keys) {
    return Trial{one_stage("lag", keys), {FloatFrame({1, 1})}}.plan();
  };
  CHECK_FAILS(UsageError, "lag.weight is required", plan("decay = [1]"));
  CHECK_FAILS(UsageError, "lag.decay has 2 values and lag.weight has 1",
              plan("decay = [1, 2], weight = [1]"));
  CHECK_FAILS(UsageError, "from 1 to 4", plan("decay = [1, 2, 3, 4, 5], weight = [1, 1, 1, 1, 1]"));
  CHECK_FAILS(UsageError, "above -1", plan("decay = [1], weight = [-1]"));
}

}  // namespace tomoprep::test
