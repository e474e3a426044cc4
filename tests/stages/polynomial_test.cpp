
#include "tests/support/trial.hpp"

namespace tomoprep::test {

BACKEND_TEST("polynomial matches its formula", "[stage]") {
  const Size size = GENERATE(from_range(kAwkwardSizes));
  const auto c =
      GENERATE(std::vector{2.0}, std::vector{0.0, 1.0, 0.05, -0.002}, std::vector(12, 0.5));
  check_against(
      backend,
      {one_stage("polynomial", "coefficients = " + to_toml(c)), random_frames(size, 1, -0.5F, 3)},
      [&](const auto& in, int) {
        return reference::like(in, [&](int x, int y) {
          double sum = 0;
          for (std::size_t i = 0; i < c.size(); ++i) sum += c[i] * std::pow(in.at(x, y), i);
          return sum;
        });
      });
}

}  // namespace tomoprep::test
