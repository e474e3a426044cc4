// The air level over a sweep, held against what was simulated.

#include <cmath>

#include "tests/support/noisy_panel.hpp"

namespace tomoprep::test {

namespace {

constexpr Size kAirSize{120, 64};
constexpr Rect kSlab{60, 0, 60, 64};

struct SlabView {
  double air_share = 0;  ///< Of the frame, beside the slab.
  double photons = 8000;
};

/// The slab grows thicker from view to view.
double thickness(int view) { return 2 + (0.03 * view); }

Trial slab_sweep(const std::vector<SlabView>& views, const std::string& stages) {
  NoisyPanel panel(kAirSize);
  panel.gain = FloatFrame(kAirSize, 1);
  Trial trial{stages, {}, panel.true_maps(8000), DType::uint16};
  for (const auto [share, photons] : views) {
    const double behind = photons * std::exp(-thickness(static_cast<int>(trial.frames.size())));
    trial.frames.push_back(panel.read([&, lit = share, level = photons](int x, int) {
      return x < lit * kAirSize.width ? level : behind;
    }));
  }
  return trial;
}

constexpr const char* kAuto =
    "calibration.flat = 'auto'\nstage = [{type = 'flat_field'}, {type = 'log'}]";

void check_slab(const Result& result, const std::vector<SlabView>& views) {
  for (int view = 0; view < std::ssize(views); ++view) {
    CAPTURE(view);
    CHECK((result.views[view][Counter::no_air] > 0) == (views[view].air_share == 0));
    if (views[view].photons > 0)
      CHECK(std::abs(mean_in(result.frames[view], kSlab) - thickness(view)) < 0.015);
  }
}

}  // namespace

BACKEND_TEST("a view that shows no air takes the level of the nearest that does", "[stage]") {
  // The exposure steps down between two views that show air, and a blank view lies among them.
  const std::vector<SlabView> views = {{0},       {0},       {0.05},      {0.2},
                                       {0, 0},    {0.2},     {0.2, 2000}, {0.1, 2000},
                                       {0, 2000}, {0, 2000}, {0, 2100},   {0.1, 2100}};
  Trial trial = slab_sweep(
      views, GENERATE(std::string(kAuto),
                      std::string("stage = [{type = 'flat_field'}, {type = 'normalize', method = "
                                  "'air'}, {type = 'log'}]"),
                      std::string("calibration.flat = 'auto'\nstage = [{type = 'flat_field'}, "
                                  "{type = 'normalize', method = 'air'}, {type = 'log'}]")));
  trial.launch_views = GENERATE(0, 5);
  CAPTURE(trial.toml, trial.launch_views);
  check_slab(process(backend, trial), views);
}

BACKEND_TEST("a level is taken over in proportion to the mAs", "[stage]") {
  const std::vector<SlabView> views = {{0, 16000}, {0.1}, {0, 4000}, {0, 12000}};
  // The normalisation after the logarithm is there to state the mAs, and is undone below.
  Result result = process(
      backend,
      slab_sweep(
          views,
          "calibration.flat = 'auto'\nstage = [{type = 'flat_field'}, {type = 'log'}, "
          "{type = 'normalize', method = 'exposure', mas = [4, 2, 1, 3], reference_mas = 1}]"));
  for (int view = 0; view < 4; ++view) {
    for (float& value : result.frames[view].pixels)
      value *= static_cast<float>(views[view].photons / 4000);
    CHECK(std::abs((result.views[view].air[0].level / views[view].photons) - 1) < 0.005);
  }
  check_slab(result, views);
}

BACKEND_TEST("a spike at the greatest value of a noisy frame is saturation", "[stage]") {
  NoisyPanel panel(kAirSize);
  panel.top = 4095;
  const auto frame = [&](double air) {
    return panel.read([&](int x, int) { return x < 30 ? air : 500; });
  };
  Frames frames = {frame(9000), frame(3000), frame(3800), frame(3000)};
  // A stuck column is no saturated air.
  for (int y = 0; y < kAirSize.height; ++y) frames[3](70, y) = 4095;
  Trial trial{kAuto, frames, {panel.offset, {}, {}}, DType::uint16};
  trial.launch_views = GENERATE(0, 4);
  const Result result = process(backend, trial);
  for (int view = 0; view < 4; ++view) {
    CAPTURE(view);
    const bool is_clipped = view % 2 == 0;
    CHECK(result.views[view][Counter::air_saturated] == (is_clipped ? 1 : 0));
    CHECK(result.views[view][Counter::saturated] ==
          (is_clipped ? std::ranges::count(frames[view].pixels, 4095.0F) : 0));
  }
}

}  // namespace tomoprep::test
