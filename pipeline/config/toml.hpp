#pragma once

// The one place that reads TOML.

#include <filesystem>
#include <string>
#include <string_view>

#include "pipeline/config/config.hpp"

namespace tomoprep {

inline constexpr int kConfigVersion = 1;

/// Adds a document's settings and stages to `config`. Errors name `source` and the line.
void read_toml(std::string_view text, const std::string& source,
               const std::filesystem::path& folder, Configuration& config);

/// Sets a key, or a table of keys, as a command-line option does. `text` is TOML, or else a string.
void set_from_toml(Arguments& arguments, const std::string& name, std::string_view text);

/// Throws UsageError, naming `source`, for TOML that is far larger or deeper than a configuration.
/// toml++ has no such limits: it would take gigabytes or hours, or overflow the stack.
void check_toml_limits(std::string_view text, const std::string& source);

}  // namespace tomoprep
