#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "data/frame_source.hpp"
#include "io/disk/file.hpp"
#include "pipeline/config/config.hpp"

namespace tomoprep {

/// What the user has said about a stack and its processing. Empty members are not given.
struct Request {
  std::vector<Path> inputs;
  std::vector<Path> config_files{};  ///< A later file overrides an earlier one.
  std::string preset{};
  std::string stages{};  ///< TOML whose stages replace those of the configuration files.
  std::string scanner{};
  std::vector<std::string> dark{};  ///< Paths, or one number; `flat` is given likewise.
  std::vector<std::string> flat{};
  std::string select{};
  std::string skip{};
  std::string slices{};  ///< FIRST:LAST or FIRST:LAST:STEP.
  Path bad_pixels{};
  Path angles_file{};
  std::vector<std::string> overrides{};  ///< The KEY=VALUE assignments of --set.
  /// The output's path. An earlier output there that has a report is not read as a frame of an
  /// input folder.
  Path output{};
  DType output_type = DType::float32;
  /// A callback that is called often while files are listed, opened and averaged, on any thread. It
  /// may throw Interrupted.
  std::function<void()> poll = [] {};
  /// TOML that is in no file, each with the number of configuration files that come before it.
  std::vector<std::pair<std::size_t, std::string>> config_texts{};
  /// Frames in memory, in place of `inputs`, and the JSON of any report that came with them.
  std::optional<FrameSource> frames{};
  std::string report{};
  std::map<std::string, CustomFunction> functions{};  ///< For the custom stages with these names.
};

/// Merges the configuration files and applies the options over them. The default preset is used if
/// neither gives any stages.
Configuration load_config(const Request& request, const Warn& warn);

/// Warns, naming `source`, if angles that came with no unit look like radians.
void check_for_radians(const std::vector<double>& degrees, const Path& source, const Warn& warn);

}  // namespace tomoprep
