#pragma once

// A stage is a struct with
//
//     static StageInfo info();
//     static void plan(const Arguments&, Scene&, Builder&);
//     using Ops = TypeList<...>;   // its pointwise operations, if it has any
//
// Stage headers are compiled by nvcc too, so they include no third-party header.

#include <optional>
#include <string>
#include <vector>

#include "data/arguments.hpp"
#include "data/domain.hpp"
#include "data/error.hpp"
#include "kernels/view.hpp"
#include "stages/builder.hpp"
#include "stages/scene.hpp"

namespace tomoprep {

struct StageInfo {
  std::string type;
  std::string summary;  ///< One line.
  std::string details;  ///< The formula and its special cases.
  std::vector<Parameter> parameters{};
  /// Why it cannot follow the logarithm. Empty if it can.
  std::string needs_linear_input{};
  std::optional<Domain> result{};  ///< None if it keeps the domain.
  bool takes_statistics = false;
  void (*plan)(const Arguments&, Scene&, Builder&) = nullptr;  ///< Set by the registry.
};

inline Parameter axis_parameter(std::optional<Value> fallback, std::string help) {
  return {.name = "axis",
          .form = Form::choice,
          .choices = {"x", "y"},
          .fallback = std::move(fallback),
          .help = std::move(help)};
}

}  // namespace tomoprep
