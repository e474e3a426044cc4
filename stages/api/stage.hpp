#pragma once

// A stage is a struct with
//
//     static StageInfo info();
//     static void plan(const Arguments&, FrameState&, Builder&);
//     using Ops = TypeList<...>;   // its pointwise operations, if it has any
//
// Stage headers are compiled by nvcc too, so they include no third-party header.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "data/domain.hpp"
#include "data/parameters/arguments.hpp"
#include "kernels/view.hpp"
#include "stages/api/builder.hpp"
#include "stages/api/frame_state.hpp"

namespace tomoprep {

/// The order in which corrections undo a detector's faults. Filters and changes of the grid fit
/// anywhere.
enum class Rank : std::uint8_t {
  anywhere,
  linearize,
  flat_field,
  bad_pixels,
  despeckle,
  denoise,
  lag,
  deglare,
  field,
  normalize,
  scatter,
  log,
  polynomial,
  cosine_weight,
  parker,
  ramp,
};

struct StageInfo {
  std::string type;
  std::string summary;  ///< A one-line description.
  std::string details;  ///< The formula and its special cases.
  std::vector<Parameter> parameters{};
  /// Why the stage cannot follow the logarithm. Empty if it can.
  std::string needs_linear_input{};
  std::optional<Domain> result{};  ///< The output's domain. Empty if it is the input's.
  Rank rank = Rank::anywhere;
  Needs (*needs)(const Arguments&) = [](const Arguments&) { return Needs{}; };
  /// The stage's revision. Raise it when a fix changes the result for the same arguments, so that
  /// batches redo their studies.
  int (*revision)(const Arguments&) = [](const Arguments&) { return 0; };
  void (*plan)(const Arguments&, FrameState&, Builder&) = nullptr;  ///< Set by the registry.
};

inline Parameter axis_parameter(std::optional<Value> fallback, std::string help) {
  return {.name = "axis",
          .form = Form::choice,
          .choices = {"x", "y"},
          .fallback = std::move(fallback),
          .help = std::move(help)};
}

}  // namespace tomoprep
