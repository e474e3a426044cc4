#include "pipeline/config/json.hpp"

#include <cmath>
#include <cstdint>
#include <limits>

namespace tomoprep {
namespace {

Json number_json(double number) {
  if (std::isinf(number)) return "inf";
  constexpr double kExactIntegers = 1e15;
  const bool is_whole = number == std::floor(number) && std::abs(number) < kExactIntegers;
  return is_whole ? Json(static_cast<std::int64_t>(number)) : Json(number);
}

}  // namespace

Json to_json(const Value& value) {
  if (const auto* flag = std::get_if<bool>(&value)) return *flag;
  if (const auto* number = std::get_if<double>(&value)) return number_json(*number);
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  if (const auto* texts = std::get_if<std::vector<std::string>>(&value)) return *texts;
  if (const auto* spacing = std::get_if<Spacing>(&value)) {
    Json ends = {{"first", number_json(spacing->first)}, {"last", number_json(spacing->last)}};
    if (spacing->views > 0) ends["count"] = spacing->views;
    return ends;
  }
  Json list = Json::array();
  for (const double number : std::get<std::vector<double>>(value))
    list.push_back(number_json(number));
  return list;
}

Value from_json(const Json& json) {
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_array()) return json.get<std::vector<double>>();
  if (json.is_object()) return Spacing{json.at("first"), json.at("last"), json.value("count", 0)};
  if (json == "inf") return std::numeric_limits<double>::infinity();
  if (json.is_string()) return json.get<std::string>();
  return json.get<double>();
}

}  // namespace tomoprep
