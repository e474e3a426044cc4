#pragma once

#include "stages/api/stage.hpp"

namespace tomoprep::stages {

struct Custom {
  static StageInfo info() {
    return {
        .type = "custom",
        .summary = "Runs a function of your own, from C, C++ or Python",
        .details =
            "The program binds a function to the stage's name. It gets the frames as float32, "
            "and writes frames of the same size, in a pass by itself. The dark and the flat of a "
            "later flat_field do not go through it. The executable has no functions to bind.",
        .parameters = {{.name = "domain",
                        .form = Form::choice,
                        .choices = {"counts", "transmission", "line_integral", "filtered"},
                        .help = "What its results mean. Default: what its input does"}}};
  }

  static void plan(const Arguments& arguments, FrameState& state, Builder& builder) {
    if (!state.function.call) {
      const std::string prefix = arguments.key("");
      throw UsageError("the stage ", prefix.substr(0, prefix.size() - 1),
                       " has no function; a program ", "must bind one to it, in C, C++ or Python");
    }
    builder.call(state.function);
    state.counts_are_changed = true;
  }
};

}  // namespace tomoprep::stages
