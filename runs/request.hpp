#pragma once

#include <functional>
#include <string>
#include <vector>

#include "io/disk/file.hpp"
#include "pipeline/config/config.hpp"

namespace tomoprep {

/// What the user has said about a stack and its processing. Empty members are not given.
struct Request {
  std::vector<Path> inputs;
  std::vector<Path> config_files{};  ///< A later one wins.
  std::string preset{};
  std::string stages{};  ///< TOML whose stages replace the files'.
  std::string scanner{};
  std::vector<std::string> dark{};  ///< Paths, or one number, like `flat`.
  std::vector<std::string> flat{};
  std::string select{};
  std::string skip{};
  Path bad_pixels{};
  Path angles_file{};
  std::vector<std::string> overrides{};  ///< KEY=VALUE.
  Path output{};                         ///< With its report, it is no frame of an input folder.
  DType output_type = DType::float32;
  /// Is called often while files are listed, opened and averaged, on any thread. It may throw
  /// Interrupted.
  std::function<void()> poll = [] {};
};

/// The configuration files with the options over them, and the default stages if they list none.
Configuration load_config(const Request& request, const Warn& warn);

/// Warns, naming `source`, if angles that came with no unit look like radians.
void check_for_radians(const std::vector<double>& degrees, const Path& source, const Warn& warn);

}  // namespace tomoprep
