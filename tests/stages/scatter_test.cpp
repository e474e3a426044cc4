
#include "tests/reference/corrections.hpp"
#include "tests/reference/filters.hpp"
#include "tests/support/trial.hpp"

namespace tomoprep::test {

BACKEND_TEST("scatter matches its formula where its grid is the frame's", "[stage]") {
  const Size size = GENERATE(from_range(kAwkwardSizes));
  Trial trial{one_stage("scatter",
                        "widths_mm = [1, 2.5], amplitudes = [0.2, 0.5], alpha = 0.8, beta = 1.2, "
                        "iterations = 3, max_fraction = 0.5") +
                  "geometry.pixel_mm = 0.5",
              random_frames(size, 2, 0.05F, 1.1F)};
  trial.launch_views = 2;
  check_against(backend, trial, [](const auto& in, int) {
    return reference::scatter(in, {{2, 5}, {0.2, 0.5}, 0.8, 1.2, 3, 0.5}, reference::filled(in, 0));
  });
}

BACKEND_TEST("scatter's coarse grid is close to the full one and leaves out the outside",
             "[stage]") {
  FloatFrame frame({131, 90});
  for (int y = 0; y < 90; ++y) {
    for (int x = 20; x < 131; ++x)
      frame(x, y) = 0.3F + (0.2F * std::sin(static_cast<float>(x + (2 * y)) / 40));
  }
  const auto outside = reference::all_but(widen(frame), 20, 0, 111, 90);
  const auto filled = reference::field(widen(frame), outside, 'x');
  const double width = GENERATE(13, 33);  // Cells of 3 pixels, and of 8.
  const auto expected = reference::scatter(filled, {{width}, {0.3}}, outside);
  check_against(
      backend,
      {concat("stage = [{type = 'field', margin_mm = 0}, {type = 'scatter', widths_mm = [", width,
              "], amplitudes = [0.3]}]\ngeometry.pixel_mm = 1"),
       {frame}},
      [&](const auto&, int) { return reference::Picture(expected); }, 2e-3);
}

TEST_CASE("scatter and deglare are refused after log") {
  const std::string stage = GENERATE("'scatter', widths_mm = [1], amplitudes = [1]",
                                     "'deglare', fraction = 0.1, range_mm = 1");
  CHECK_FAILS(
      UsageError, "comes after log",
      Trial{"stage = [{type = 'log'}, {type = " + stage + "}]", {FloatFrame({1, 1})}}.plan());
}

}  // namespace tomoprep::test
