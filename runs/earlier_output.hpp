#pragma once

// Reads the report of an earlier output that is being used as an input.

#include <istream>
#include "data/slices.hpp"
#include "io/formats/stack.hpp"
#include "pipeline/config/config.hpp"
#include "pipeline/config/json.hpp"

namespace tomoprep {

/// What a report hands on to the report of the next run.
struct EarlierRun {
  Json original;             ///< The tables `input` and `geometry` of the first run in the chain.
  Json log_floor;            ///< The default floor of `log`, if the output is transmission.
  std::string not_counts{};  ///< StackInfo::not_counts, unless a stage has converted the values.
  Path report{};             ///< The earlier report's path. Empty if there is none.
  std::optional<SliceHeights> heights{};  ///< Set if the output is a volume.
  std::vector<std::uint32_t> flags{};     ///< Each frame's, if the frames are views.
};

/// Adds the domain and the geometry in the report at `path` to the configuration of the stack that
/// it describes. A configured value that the earlier run also had describes that run's input, so
/// the report overrides it. The result is empty if there is no such report.
EarlierRun read_report(const Path& path, const StackInfo& stack, Configuration& config,
                       const Warn& warn);
/// The same for a report that is given as JSON. Messages call it `name`.
EarlierRun parse_report(std::istream& text, const Path& name, const StackInfo& stack,
                        Configuration& config, const Warn& warn);

}  // namespace tomoprep
