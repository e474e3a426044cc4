#pragma once

#include <span>
#include <string_view>

namespace tomoprep {

/// A built-in stage list.
struct Preset {
  std::string_view name;
  std::string_view purpose;
  std::string_view toml;
};

inline constexpr std::string_view kDefaultPreset = "line-integrals";

std::span<const Preset> presets();

/// Finds a preset by name. Throws UsageError if there is none.
const Preset& find_preset(std::string_view name);

}  // namespace tomoprep
