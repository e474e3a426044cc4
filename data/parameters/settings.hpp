#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/parameters/arguments.hpp"

namespace tomoprep {

/// The keys of a configuration outside its stages, by their dotted names: `geometry.pixel_mm`.
std::span<const Parameter> setting_parameters();

/// The TOML tables that hold the settings: the first part of each dotted name.
std::vector<std::string> setting_tables();
bool is_setting_table(std::string_view name);

/// Settings that hold only their defaults.
inline Arguments default_settings() { return {setting_parameters(), ""}; }

}  // namespace tomoprep
