#pragma once

#include <nlohmann/json.hpp>

#include <string>

#include "data/parameters/parameter.hpp"

namespace tomoprep {

using Json = nlohmann::ordered_json;

/// Converts a parameter's value to JSON. Infinity, which JSON lacks, becomes "inf".
Json to_json(const Value& value);
Value from_json(const Json& json);

/// Serialises JSON with indentation and a final newline. Bytes that are not UTF-8 are replaced.
std::string to_text(const Json& json);

}  // namespace tomoprep
