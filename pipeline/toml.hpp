#pragma once

// The one place that reads TOML.

#include <filesystem>
#include <string>
#include <string_view>

#include "pipeline/config.hpp"

namespace tomoprep {

inline constexpr int kConfigVersion = 1;

/// Adds a document's settings and stages to `config`. Errors name `source` and the line.
void read_toml(std::string_view text, const std::string& source,
               const std::filesystem::path& folder, Config& config);

/// The value of `KEY=text`: TOML, or else a string.
Value read_toml_value(std::string_view text, const Parameter& parameter, const std::string& key);

}  // namespace tomoprep
