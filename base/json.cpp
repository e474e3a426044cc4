#include "base/json.hpp"

#include <sstream>

namespace tomoprep {

Json parse_json(std::istream& text) { return Json::parse(text); }

Json parse_json(const std::string& text) {
  std::istringstream stream(text);
  return parse_json(stream);
}

std::string to_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string to_line(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace tomoprep
