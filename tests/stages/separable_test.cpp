
#include "tests/reference/filters.hpp"
#include "tests/support/trial.hpp"

namespace tomoprep::test {

namespace {

std::vector<double> random_taps(int radius) {
  return widen(random_frame({(2 * radius) + 1, 1}, -0.3F, 1)).values;
}

}  // namespace

BACKEND_TEST("separable matches its formula at each border", "[stage]") {
  const Size size = GENERATE(from_range(kAwkwardSizes));
  const std::string border = GENERATE("reflect", "nearest", "zero");
  // Each size of the stencil's halo, one axis alone, line stencils, and taps long enough for the
  // FFT.
  const auto radii = GENERATE(Size{1, 4}, Size{8, 0}, Size{5, 16}, Size{17, 2}, Size{0, 40},
                              Size{96, 97}, Size{100, 32});
  const std::vector<double> x = random_taps(radii.width);
  const std::vector<double> y = random_taps(radii.height);
  check_against(backend,
                {one_stage("separable", concat("taps_x = ", to_toml(x), ", taps_y = ", to_toml(y),
                                               ", border = '", border, "'")),
                 random_frames(size, 1, 0.2F, 1)},
                [&](const auto& in, int) { return reference::separable(in, x, y, border); });
}

BACKEND_TEST("separable repeats on buffers that swap roles", "[stage]") {
  const int iterations = GENERATE(2, 3, 6);
  const Trial trial{
      one_stage("separable",
                concat("taps_x = [0.5, 0.25, 0.25], taps_y = [0, 0.75, 0.25], iterations = ",
                       iterations)),
      random_frames({131, 67}, 2, -1, 1)};
  check_against(backend, trial, [&](reference::Picture image, int) {
    for (int i = 0; i < iterations; ++i)
      image = reference::separable(image, {0.5, 0.25, 0.25}, {0, 0.75, 0.25});
    return image;
  });
  const Plan plan = trial.plan();
  const auto survey =
      round_up<std::size_t>(sizeof(float) * plan.survey.kernel.frame.size.pixels(), 256);
  CHECK(plan.view_bytes - survey <= 2 * 160 * 68 * sizeof(float));
}

BACKEND_TEST("separable takes its first tap from the lower index", "[stage]") {
  const Result result = process(backend, {one_stage("separable", "taps_x = [1, 0, 0, 0, 0]"),
                                          {frame_of({4, 1}, {1, 2, 3, 4})}});
  CHECK(result.frames[0].pixels == std::vector<float>{2, 1, 1, 2});
}

TEST_CASE("separable refuses taps with no centre") {
  CHECK_FAILS(UsageError, "separable.taps_y has 2 taps",
              Trial{one_stage("separable", "taps_y = [1, 1]"), {FloatFrame({1, 1})}}.plan());
}

}  // namespace tomoprep::test
