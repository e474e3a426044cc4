#pragma once

// Runs stages on frames in memory, and compares the result with the reference.

#include <array>
#include <map>
#include <string>
#include <vector>

#include "pipeline/backend/backend.hpp"
#include "tests/reference/image.hpp"
#include "tests/support/catch.hpp"

namespace tomoprep::test {

/// Frame sizes for edge cases: one pixel, single lines, primes, and lines longer than a block, a
/// tile or a pixel run.
inline constexpr std::array<Size, 8> kAwkwardSizes = {
    {{1, 1}, {1, 7}, {7, 1}, {13, 11}, {131, 67}, {256, 64}, {1031, 5}, {5, 1031}}};

inline constexpr double kStageTolerance = 1e-5;
inline constexpr double kChainTolerance = 1e-4;

using Frames = std::vector<FloatFrame>;

/// Returns uniform random values. They differ from call to call, but a test gets the same ones on
/// every run.
FloatFrame random_frame(Size size, float low, float high);
Frames random_frames(Size size, int count, float low, float high);
/// Returns frames of uniform random whole numbers.
Frames random_counts(Size size, int count, float low, float high);
Mask random_mask(Size size, float fraction);
FloatFrame frame_of(Size size, std::vector<float> pixels);

/// Returns the TOML line `stage = [{type = "TYPE", KEYS}]`, with a newline.
std::string one_stage(const std::string& type, const std::string& keys = "");
/// Returns the TOML line `stage = [...]` for stages with their defaults, with a newline.
std::string stage_list(const std::vector<std::string>& types);

struct Trial {
  std::string toml;
  Frames frames;
  CalibrationMaps calibration{};
  DType type = DType::float32;
  std::map<std::string, Frames> images{};  ///< The stacks that stages name, by path.
  bool fuse = true;
  bool graph = true;
  int threads = 0;
  /// The views per launch, with the frames resident on the device. If 0, they go through host
  /// slots.
  int launch_views = 0;
  DType output_type = DType::float32;

  [[nodiscard]] Plan plan() const;
};

struct Result {
  Frames frames;
  Tally<std::uint32_t> counts;
  DefectCounts defects;
  std::vector<ViewCounts> views;
};

Result process(BackendKind backend, const Trial& trial);

reference::Picture widen(const FloatFrame& frame);
reference::Picture widen(const Mask& mask);
std::vector<reference::Picture> widen(const Frames& frames);

/// Checks the documented accuracy: |out - expected| <= tolerance |expected| + slack, in L2.
void check_close(const FloatFrame& out, const reference::Picture& expected, double tolerance,
                 double slack = 0);

/// Runs the trial, and compares each view with `formula(input, view)`. `gain` is G in
/// docs/stages.md, which scales the allowance for cancellation.
template <class Formula>
Result check_against(BackendKind backend, const Trial& trial, Formula formula,
                     double tolerance = kStageTolerance, double gain = 0) {
  CAPTURE(trial.toml, trial.frames.front().size);
  Result result = process(backend, trial);
  REQUIRE(result.frames.size() == trial.frames.size());
  for (int view = 0; view < std::ssize(trial.frames); ++view) {
    CAPTURE(view);
    const reference::Picture input = widen(trial.frames[view]);
    check_close(result.frames[view], formula(input, view), tolerance,
                1e-6 * gain * reference::norm(input));
  }
  return result;
}

}  // namespace tomoprep::test
