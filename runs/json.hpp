#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "data/parameters/parameter.hpp"

namespace tomoprep {

using Json = nlohmann::ordered_json;

/// Infinity, which JSON lacks, becomes "inf".
Json to_json(const Value& value);
Value from_json(const Json& json);

/// Indented and ending in a newline. Bytes that are not UTF-8 are replaced.
std::string to_text(const Json& json);

}  // namespace tomoprep
