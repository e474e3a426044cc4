#include <cmath>
#include <numbers>

#include "tests/reference/filters.hpp"
#include "tests/support/trial.hpp"

namespace tomoprep::test {

namespace {

void check_ramp(BackendKind backend, const reference::Ramp& ramp, const Frames& frames) {
  const std::string keys = concat("window = '", ramp.window, "', cutoff = ", ramp.cutoff,
                                  ", pad = '", ramp.pad, "', axis = '", ramp.axis, "'");
  Trial trial{concat(one_stage("ramp", keys), "geometry.pixel_mm = ", ramp.pitch), frames};
  std::vector<reference::Picture> expected = widen(frames);
  for (reference::Picture& image : expected) image = reference::ramp(image, ramp);
  // Unfused, it always goes by the library's FFT.
  for (const bool fuse : {true, false}) {
    trial.fuse = fuse;
    check_against(
        backend, trial, [&](const auto&, int view) { return expected[view]; }, kChainTolerance,
        1 / (2 * ramp.pitch));
  }
}

}  // namespace

BACKEND_TEST("ramp matches its formula on both axes with both pads", "[stage]") {
  const Size size = GENERATE(from_range(kAwkwardSizes));
  const char axis = GENERATE('x', 'y');
  const std::string pad = GENERATE("edge", "zero");
  check_ramp(backend, {"ram_lak", 1, pad, axis, 0.25}, random_frames(size, 2, 1, 3));
}

BACKEND_TEST("ramp matches its formula for every window", "[stage]") {
  const std::string window = GENERATE("ram_lak", "shepp_logan", "cosine", "hamming", "hann");
  const double cutoff = GENERATE(1.0, 0.5, 0.37);
  check_ramp(backend, {window, cutoff, "edge", 'x', 0.1}, random_frames({131, 9}, 1, 0, 3));
}

BACKEND_TEST("ramp is right on either side of each length of transform", "[stage]") {
  const Size size = GENERATE(Size{1024, 9}, Size{2048, 5}, Size{2049, 2}, Size{3584, 3},
                             Size{4096, 2}, Size{4099, 3}, Size{3, 3584});
  check_ramp(backend, {"hann", 0.8, "edge", size.width > 3 ? 'x' : 'y', 0.085},
             random_frames(size, 1, 0, 3));
}

BACKEND_TEST("the recursive ramp is right at the edges of chunks and tiles", "[stage]") {
  const int length = GENERATE(31, 32, 33, 256, 257, 2816, 3584, 4099, 8192, 8193);
  const char axis = GENERATE('x', 'y');
  check_ramp(backend, {"hann", 1, length % 4 == 3 ? "zero" : "edge", axis, 0.085},
             random_frames(axis == 'x' ? Size{length, 3} : Size{3, length}, 1, 0, 3));
}

BACKEND_TEST("the recursive ramp keeps its accuracy at each frequency alone", "[stage][large]") {
  constexpr int kLength = 3000;
  const std::string window = GENERATE("ram_lak", "shepp_logan", "cosine", "hamming", "hann");
  // From far under a period in the line up to Nyquist. On such smooth lines most of the input
  // cancels.
  Frames frames(48, FloatFrame({kLength, 1}));
  for (int k = 0; k < std::ssize(frames); ++k) {
    const double step = std::numbers::pi * std::pow(0.8, k);
    for (int x = 0; x < kLength; ++x)
      frames[k](x, 0) = static_cast<float>(std::cos((step * x) + k));
  }
  FloatFrame all({kLength, static_cast<int>(frames.size())});
  for (int k = 0; k < all.size.height; ++k) std::ranges::copy(frames[k].pixels, &all(0, k));
  const reference::Picture expected = reference::ramp(widen(all), {.window = window});
  check_against(
      backend, {one_stage("ramp", "window = '" + window + "'"), frames},
      [&](const auto&, int k) {
        const auto row = expected.values.begin() + (std::ptrdiff_t{k} * kLength);
        return reference::Picture{kLength, 1, {row, row + kLength}};
      },
      kChainTolerance, 0.5);
}

BACKEND_TEST("ramp is right on more lines than one batch of transforms", "[stage][large]") {
  const char axis = GENERATE('x', 'y');
  check_ramp(backend, {"cosine", 1, "edge", axis, 1},
             random_frames(axis == 'x' ? Size{130, 21001} : Size{21001, 130}, 1, 0, 3));
}

BACKEND_TEST("ramp answers an impulse with the taps of Ramachandran and Lakshminarayanan",
             "[stage]") {
  constexpr double kOdd = -1 / (std::numbers::pi * std::numbers::pi);
  const Result result =
      process(backend, {one_stage("ramp"), {frame_of({7, 1}, {0, 0, 0, 1, 0, 0, 0})}});
  check_close(result.frames[0], {7, 1, {kOdd / 9, 0, kOdd, 0.25, kOdd, 0, kOdd / 9}}, 1e-6);
}

BACKEND_TEST("ramp with edge padding takes a constant line to 0", "[stage]") {
  check_against(
      backend, {one_stage("ramp", "window = 'hamming', cutoff = 0.8"), {FloatFrame({301, 2}, 4)}},
      [](const auto& in, int) { return reference::filled(in, 0); }, 0, 0.5);
}

BACKEND_TEST("ramp follows the sweep axis and its pitch", "[stage]") {
  check_against(
      backend,
      {one_stage("ramp") + "geometry = {sweep_axis = 'y', pixel_mm = [3, 0.5]}",
       random_frames({21, 40}, 1, 0, 1)},
      [](const auto& in, int) { return reference::ramp(in, {.axis = 'y', .pitch = 0.5}); },
      kChainTolerance);
}

BACKEND_TEST("ramp evens out the slice thickness by each view's angle", "[stage]") {
  const std::string window = GENERATE("ram_lak", "shepp_logan", "hamming");
  const char axis = GENERATE('x', 'y');
  const std::vector<double> angles = {-25, 0, 2, 40, 11};
  Trial trial{
      concat(one_stage("ramp", "slice_cutoff = 0.1, cutoff = 0.9, window = '" + window + "'"),
             "geometry = {sweep_axis = '", axis, "', angles_deg = ", to_toml(angles), '}'),
      random_frames({67, 45}, 5, 0, 3)};
  trial.launch_views = window == "hamming" ? 0 : 2;
  check_against(
      backend, trial,
      [&](const auto& in, int view) {
        return reference::ramp(in, {window, 0.9, "edge", axis, 1, 0.1, angles[view]});
      },
      kChainTolerance, 0.5);
}

}  // namespace tomoprep::test
