#include "data/parameters/parameter.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/error.hpp"
#include "data/frame.hpp"
#include "data/selection.hpp"

namespace tomoprep {
namespace {

std::string written(bool flag) { return flag ? "true" : "false"; }

/// Writes a number with the fewest digits that read back as the same value.
std::string written(double number) {
  std::array<char, 32> digits{};
  // TOML reads bare digits as an integer, which has no negative zero and at most 64 bits.
  if (number == 0 && std::signbit(number)) return "-0.0";
  constexpr double kLongInteger = 1e18;
  const auto [end, error] =
      std::abs(number) < kLongInteger
          ? std::to_chars(digits.begin(), digits.end(), number)
          : std::to_chars(digits.begin(), digits.end(), number, std::chars_format::scientific);
  return {digits.data(), end};
}

std::string written(const std::string& text) {
  std::string out = "\"";
  for (std::string_view rest = text; !rest.empty();) {
    const std::size_t length = utf8_length(rest);
    const std::string_view letter = rest.substr(0, std::max<std::size_t>(length, 1));
    rest.remove_prefix(letter.size());
    const std::string shown = printable(letter);
    if (length > 0 && shown != letter) {
      out += "\\u00" + shown.substr(shown.size() - 2);  // A control's last byte is its code.
    } else {
      // TOML cannot hold a byte that is not UTF-8, so that is spelt out as in messages.
      if (shown.starts_with('"') || shown.starts_with('\\')) out += '\\';
      out += shown;
    }
  }
  return out + '"';
}

template <class Item>
std::string written(const std::vector<Item>& list) {
  std::vector<std::string> items;
  items.reserve(list.size());
  for (const Item& item : list) items.push_back(written(item));
  return concat('[', join(items), ']');
}

std::string written(Spacing spacing) {
  return concat("{ first = ", written(spacing.first), ", last = ", written(spacing.last),
                spacing.views > 0 ? concat(", count = ", spacing.views) : "", " }");
}

std::string in_words(Range range) {
  const bool has_low = range.low > -Range::kLargest;
  const bool has_high = range.high < Range::kLargest;
  if (has_low && has_high) {
    return concat(" in ", range.excludes_low ? '(' : '[', range.low, ", ", range.high, ']');
  }
  if (has_low) return concat(range.excludes_low ? " > " : " >= ", range.low);
  return has_high ? concat(" <= ", range.high) : "";
}

bool holds(Range range, double number) {
  if (std::isnan(number) || number < range.low || number > range.high) return false;
  // Stages work in float32, where a tiny positive number is no longer positive.
  return !range.excludes_low || number - range.low >= std::numeric_limits<float>::min();
}

bool is_whole(double number) { return std::floor(number) == number; }

bool is_rectangle(const std::vector<double>& list) {
  const auto is_index = [](double n) { return is_whole(n) && n >= 0 && n <= kMaxSide; };
  return list.size() == 4 && std::ranges::all_of(list, is_index) && list[2] > 0 && list[3] > 0;
}

bool takes(const Parameter& parameter, bool /*flag*/) { return parameter.form == Form::boolean; }

bool takes(const Parameter& parameter, double number) {
  const Form form = parameter.form;
  return holds(parameter.range, number) &&
         (form == Form::number || form == Form::number_or_pair || form == Form::number_or_path ||
          form == Form::number_or_paths ||
          ((form == Form::integer || form == Form::frames) && is_whole(number)));
}

bool takes(const Parameter& parameter, const std::string& text) {
  const Form form = parameter.form;
  if (form == Form::choice) return std::ranges::count(parameter.choices, text) > 0;
  if (form == Form::frames) return is_frame_list(text);
  // The operating system would cut a path at a NUL, and open another file.
  return !text.empty() && text.find('\0') == std::string::npos &&
         (form == Form::text || form == Form::path || form == Form::list_or_path ||
          form == Form::number_or_path || form == Form::number_or_paths);
}

bool takes(const Parameter& parameter, const std::vector<std::string>& paths) {
  return parameter.form == Form::number_or_paths &&
         std::ranges::all_of(paths,
                             [&](const std::string& path) { return takes(parameter, path); });
}

bool takes(const Parameter& parameter, const std::vector<double>& list) {
  if (!std::ranges::all_of(list, [&](double n) { return holds(parameter.range, n); })) return false;
  switch (parameter.form) {
    case Form::number_or_pair:
    case Form::point: return list.size() == 2;
    case Form::rectangle: return is_rectangle(list);
    case Form::frames: return std::ranges::all_of(list, is_whole);
    case Form::list:
    case Form::list_or_path:
    case Form::per_view: return !list.empty();
    default: return false;
  }
}

bool takes(const Parameter& parameter, Spacing spacing) {
  return parameter.form == Form::per_view && holds(parameter.range, spacing.first) &&
         holds(parameter.range, spacing.last);
}

}  // namespace

std::vector<double> Spacing::values(int count) const {
  std::vector<double> all(count, first);
  for (int i = 1; i < count; ++i) all[i] = ((first * (count - 1 - i)) + (last * i)) / (count - 1);
  return all;
}

std::string to_toml(const Value& value) {
  return std::visit([](const auto& held) { return written(held); }, value);
}

std::string Parameter::expectation() const {
  const std::string limits = in_words(range);
  switch (form) {
    case Form::boolean: return "true or false";
    case Form::number: return "a number" + limits;
    case Form::integer: return "a whole number" + limits;
    case Form::number_or_pair: return "a number" + limits + ", or [x, y]";
    case Form::point: return "[x, y]";
    case Form::rectangle: return "[x, y, width, height] in whole numbers";
    case Form::list: return "a list of numbers" + limits;
    case Form::per_view:
      return "a list of numbers" + limits +
             ", or { first = A, last = B } with an optional count = N";
    case Form::choice: return "one of " + join(choices);
    case Form::text: return "a string";
    case Form::path: return "a path";
    case Form::list_or_path: return "a path, or a list of numbers";
    case Form::number_or_path:
      return "a number" + limits + ", or a path" + (choices.empty() ? "" : ", or " + join(choices));
    case Form::number_or_paths:
      return "a number" + limits + ", a path or a list of paths" +
             (choices.empty() ? "" : ", or " + join(choices));
    case Form::frames: return "indices from 0 and slices between commas, such as \"0,4:9,10::2\"";
  }
  return {};
}

void Parameter::check(const Value& value, const std::string& key) const {
  if (std::visit([&](const auto& held) { return takes(*this, held); }, value)) return;
  if (const auto* word = std::get_if<std::string>(&value);
      word != nullptr && form == Form::choice) {
    throw UsageError(key, ": '", *word, "' is not a choice; ", suggestion(*word, choices));
  }
  constexpr std::size_t kLongest = 60;
  std::string given = to_toml(value);
  if (given.size() > kLongest) given = given.substr(0, kLongest) + "...";
  throw UsageError(key, ": must be ", expectation(), ", not ", given);
}

bool Parameter::is_path(const Value& value) const {
  if (std::holds_alternative<std::vector<std::string>>(value)) return true;
  const auto* text = std::get_if<std::string>(&value);
  return text != nullptr &&
         (form == Form::path || form == Form::list_or_path || form == Form::number_or_path ||
          form == Form::number_or_paths) &&
         std::ranges::count(choices, *text) == 0;
}

}  // namespace tomoprep
