#pragma once

#include <algorithm>
#include <cmath>

#include "stages/api/stage.hpp"

namespace tomoprep::stages {

struct Recurrence {
  static StageInfo info() {
    return {
        .type = "recurrence",
        .summary = "Runs a first-order recursive filter along each line",
        .details =
            "y[i] = a[i] y[i - 1] + b x[i]. Backward, y[i] = a[i] y[i + 1] + b x[i]; both is "
            "forward, then backward over the result.",
        .parameters =
            {{.name = "a",
              .form = Form::number_or_path,
              .range = {-1, 1},
              .required = true,
              .help = "The feedback. An image has a value per position on a line, or per pixel"},
             {.name = "b", .fallback = 1.0, .help = "The input's gain"},
             axis_parameter("x", "The axis that the lines run along"),
             {.name = "direction",
              .form = Form::choice,
              .choices = {"forward", "backward", "both"},
              .fallback = "forward",
              .help = "Forward is towards growing index"},
             {.name = "initial",
              .form = Form::choice,
              .choices = {"zero", "steady"},
              .fallback = "zero",
              .help = "The value before a pass's first sample: 0, or b x / (1 - a) of it"}},
        .needs = [](const Arguments& arguments) {
          return arguments.is_number("a") ? Needs{} : Needs{.stacks = {{arguments.text("a"), 1}}};
        }};
  }

  /// Loads the image of feedback coefficients, which has the frame's size or is one row as long as
  /// a line.
  static FloatFrame load_feedback(const Arguments& arguments, const FrameState& state, Axis axis) {
    const std::string& path = arguments.text("a");
    FloatFrame a = state.stack(path).front();
    const int length = state.size.along(axis);
    if (a.size != state.size) {
      if (a.size != Size{length, 1} && a.size != Size{1, length}) {
        throw DataError(arguments.key("a"), ": ", path, " is ", a.size, " but must be ", state.size,
                        " like the frames, or one line of ", counted(length, "value"));
      }
      a.size = {length, 1};
    }
    if (!std::ranges::all_of(a.pixels, [](float value) { return std::abs(value) <= 1; })) {
      throw UsageError(arguments.key("a"), ": ", path, " has values outside [-1, 1]");
    }
    return a;
  }

  /// Whether any line starts with a feedback of 1.
  static bool starts_at_one(const FloatFrame& a, Axis axis, bool backward) {
    const int start = backward ? a.size.along(axis) - 1 : 0;
    for (int line = 0; line < a.size.across(axis); ++line) {
      if ((axis == Axis::x ? a(start, line) : a(line, start)) == 1) return true;
    }
    return false;
  }

  static void plan(const Arguments& arguments, FrameState& state, Builder& builder) {
    Scan scan;
    scan.axis = arguments.choice<Axis>("axis");
    scan.steady = arguments.text("initial") == "steady";
    scan.b = arguments.real("b");
    FloatFrame a;
    if (arguments.is_number("a")) {
      scan.a = arguments.real("a");
      a = FloatFrame({1, 1}, scan.a);
    } else {
      a = load_feedback(arguments, state, scan.axis);
      (a.size == state.size ? scan.a_by_pixel : scan.a_by_position) = builder.map(a);
    }
    for (const bool backward : {false, true}) {
      if (arguments.text("direction") == (backward ? "forward" : "backward")) continue;
      if (scan.steady && starts_at_one(a, scan.a_by_pixel ? scan.axis : Axis::x, backward)) {
        throw UsageError(arguments.key("initial"),
                         ": there is no steady state where a line starts ",
                         "with a = 1; use \"zero\"");
      }
      scan.backward = backward;
      builder.filter(scan);
    }
  }
};

}  // namespace tomoprep::stages
