#pragma once

// JSON is read and written through these functions, as the library's parser and serialiser would
// otherwise be compiled again in each file that calls them.

#include <nlohmann/json.hpp>

#include <istream>
#include <string>

namespace tomoprep {

using Json = nlohmann::ordered_json;

/// Throws Json::exception unless the whole text is JSON.
Json parse_json(std::istream& text);
Json parse_json(const std::string& text);

/// Serialises JSON with indentation and a final newline. Bytes that are not UTF-8 are replaced.
std::string to_text(const Json& json);
/// Serialises JSON as to_text() does, but on one line and without a newline.
std::string to_line(const Json& json);

}  // namespace tomoprep
