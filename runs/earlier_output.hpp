#pragma once

// An output that is an input again, with what its report says of it.

#include "io/formats/stack.hpp"
#include "pipeline/config/config.hpp"
#include "runs/json.hpp"

namespace tomoprep {

/// What a report hands on to the report of the next run.
struct EarlierRun {
  Json original;             ///< The tables `input` and `geometry` of the first run in the chain.
  Json log_floor;            ///< What `log` takes by default, where the output is transmission.
  std::string not_counts{};  ///< As in StackInfo, if no stage has turned the values since.
  Path report{};             ///< Empty if there is none.
};

/// Adds the domain and the geometry in the report at `path` to the configuration of the stack that
/// it describes. A configured value that the earlier run had too describes that run's input, and
/// yields. The result is empty if there is no such report.
EarlierRun read_report(const Path& path, const StackInfo& stack, Configuration& config,
                       const Warn& warn);

}  // namespace tomoprep
