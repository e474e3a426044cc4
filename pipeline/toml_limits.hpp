#pragma once

#include <string>
#include <string_view>

namespace tomoprep {

/// Throws UsageError, naming `source`, for TOML that is far larger or deeper than a configuration.
/// toml++ has no such limits: it would take gigabytes or hours, or overflow the stack.
void check_toml_limits(std::string_view text, const std::string& source);

}  // namespace tomoprep
