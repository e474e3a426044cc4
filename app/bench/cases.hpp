#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "pipeline/plan/plan.hpp"

namespace tomoprep::app {

/// The standard sweep: a full-field breast detector, with the source moving along its rows.
inline constexpr Size kStandardSize{3584, 2816};
inline constexpr int kStandardViews = 25;

enum class Route : std::uint8_t {
  resident,  ///< A sweep whose frames are in the back end's own memory.
  host,      ///< A sweep from host memory and back.
  latency,   ///< One frame at a time from host memory and back; gives the 99th percentile.
  /// From the submission of a sweep's last frame, in host memory, to its whole volume in the back
  /// end's own: the 99th percentile.
  volume_latency,
};

enum class Content : std::uint8_t {
  random,  ///< Uniform random counts.
  object,  ///< A thick object with air around it, with photon noise and a few stray hits.
  padded,  ///< That object, with 0 in the 64 pixels at each end of the lines.
};

struct BenchCase {
  std::string name;
  DType input;
  std::string stages;         ///< The elements of the TOML array `stage`.
  Axis sweep_axis = Axis::x;  ///< Axis::y also swaps the frames' width and height.
  Route route = Route::resident;
  bool makes_slices = false;  ///< The result is a volume of 60 slices, 1 mm apart.
  Content content = Content::random;
  std::vector<std::string> settings{};  ///< Overrides, as `--set` takes them.
  /// The case that this one adds something to. Its stages then join those of the preset `fbp`.
  std::string base{};
};

std::span<const BenchCase> bench_cases();

/// A benchmark case, configured for one frame size and number of views.
struct BenchJob {
  std::string toml;
  /// The plan inputs for `toml`. If it has `flat_field`, they hold random calibration maps in which
  /// 0.2% of the pixels are marked bad.
  PlanInputs plan_inputs;
  /// The manual's allowance for cancellation in the ramp, as a root mean square. It is 0 for random
  /// frames, in which little cancels.
  double allowance = 0;
};

BenchJob bench_job(const BenchCase& work, Size size, int views);

}  // namespace tomoprep::app
