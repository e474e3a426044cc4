#pragma once

#include <limits>

#include "stages/stage.hpp"

namespace tomoprep::stages {

struct Despeckle {
  static StageInfo info() {
    return {.type = "despeckle",
            .summary = "Removes stray hits",
            .details =
                "With m the median of the window around a pixel, x becomes m where |x - m| > "
                "threshold |m|. The frame is extended by its nearest values. A threshold of 0 with "
                "the mode both is a plain median.",
            .parameters = {
                {.name = "size",
                 .form = Form::integer,
                 .unit = "pixels",
                 .range = {3, 5},
                 .fallback = 3.0,
                 .help = "The window's side: 3 or 5"},
                {.name = "threshold",
                 .range = kNotNegative,
                 .fallback = 0.1,
                 .help = "How far from the median a pixel may lie, as a fraction of it"},
                {.name = "mode",
                 .form = Form::choice,
                 .choices = {"bright", "dark", "both"},
                 .fallback = "bright",
                 .help = "Which outliers to replace. Before log, a calcification is a dark one"}}};
  }

  static void plan(const Arguments& arguments, Scene& /*scene*/, Builder& builder) {
    const int size = arguments.integer("size");
    if (size == 4) throw UsageError(arguments.key("size"), ": must be 3 or 5, not 4");
    const auto limit = [&](const char* exempting_mode) {
      return arguments.text("mode") == exempting_mode ? std::numeric_limits<float>::infinity()
                                                      : arguments.real("threshold");
    };
    builder.filter(Outliers{.radius = size / 2, .above = limit("dark"), .below = limit("bright")});
  }
};

}  // namespace tomoprep::stages
