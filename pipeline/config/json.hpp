#pragma once

#include "base/json.hpp"
#include "data/parameters/parameter.hpp"

namespace tomoprep {

/// Converts a parameter's value to JSON. Infinity, which JSON lacks, becomes "inf".
Json to_json(const Value& value);
Value from_json(const Json& json);

}  // namespace tomoprep
