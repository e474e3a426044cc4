#include "data/formats/number_table.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "data/frame.hpp"

namespace tomoprep {
namespace {

using Words = std::vector<std::string_view>;

/// A million angles on one line are twice as many words where they have decimal commas.
constexpr std::size_t kMostWords = 2 * std::size_t{kMaxViews};

/// Plain ASCII for what editors and spreadsheets put in its place.
std::string plain(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 14> kReplacements = {
      {{"\r\n", "\n"},
       {"\r", "\n"},
       {"\u2212", "-"},
       {"\u2013", "-"},
       {"\u00b0", " deg"},
       {"\u00ba", " deg"},
       {"\xb0", " deg"},
       {"\u00a0", " "},
       {"\u202f", " "},
       {"\u200b", ""},
       {"\ufeff", ""},
       {"\x1a", ""},
       {"\"", " "},
       {"'", " "}}};
  std::string out;
  while (!text.empty()) {
    const auto* found = std::ranges::find_if(
        kReplacements, [&](const auto& pair) { return text.starts_with(pair.first); });
    out += found == kReplacements.end() ? text.substr(0, 1) : found->second;
    text.remove_prefix(found == kReplacements.end() ? 1 : found->first.size());
  }
  return lower_case(out);
}

bool starts_with_letter(std::string_view text) {
  return !text.empty() && text.front() >= 'a' && text.front() <= 'z';
}

/// `text` without the `unit` that follows any of its numbers.
std::string without_unit(std::string_view text, std::string_view unit) {
  std::string kept;
  bool follows_number = false;
  while (!text.empty()) {
    // The "rad" of "25 radiographs" is none.
    if (follows_number && text.starts_with(unit) && !starts_with_letter(text.substr(unit.size()))) {
      text.remove_prefix(unit.size());
      continue;
    }
    const char letter = text.front();
    if (letter != ' ') follows_number = letter == '.' || (letter >= '0' && letter <= '9');
    kept += letter;
    text.remove_prefix(1);
  }
  return kept;
}

}  // namespace

Words split(std::string_view text, std::string_view separators) {
  Words words;
  for (std::size_t at = 0;
       words.size() <= kMostWords &&
       (at = text.find_first_not_of(separators, at)) != std::string_view::npos;) {
    const std::size_t end = std::min(text.find_first_of(separators, at), text.size());
    words.emplace_back(text.substr(at, end - at));
    at = end;
  }
  return words;
}

NumberTable::NumberTable(std::string_view raw, Path source, std::size_t most_lines)
    : source_(std::move(source)) {
  const std::string text = plain(raw);
  int number = 0;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t end = std::min(text.find('\n', at), text.size());
    add(++number, text.substr(at, end - at));
    if (lines.size() > most_lines) throw too_long(number, most_lines);
    at = end + 1;
  }
}

void NumberTable::parse(bool decimal_commas) {
  for (Line& line : lines) {
    for (const std::string_view written :
         split(line.text, decimal_commas ? kSeparatorsButComma : kSeparators)) {
      std::string word(written);
      std::ranges::replace(word, ',', '.');
      const auto value = to_number(word);
      if (!value || !std::isfinite(*value))
        throw error(line, "'", written.substr(0, 40), "' is not a number");
      constexpr double kLargest = 1e30;  // As radians, it still fits a float in degrees.
      if (std::abs(*value) > kLargest) throw error(line, *value, " is too large");
      line.values.push_back(*value);
    }
  }
}

DataError NumberTable::too_long(int line, std::size_t limit) const {
  return file_error(source_, "line ", line, ": is over the limit of ", limit, " entries");
}

void NumberTable::note(std::string_view text) {
  for (const std::string_view word : split(text, " \t[]();|,#%_/:=.")) {
    mentions_degrees |= word == "deg" || word == "degree" || word == "degrees";
    mentions_radians |= word == "rad" || word == "radian" || word == "radians";
  }
}

void NumberTable::add(int number, std::string text) {
  const std::size_t comment = std::min(text.find_first_of("#%"), text.size());
  note(std::string_view(text).substr(comment));
  const std::string remark = text.substr(comment);
  text.resize(comment);
  for (const std::string_view unit : {"degrees", "degree", "deg", "radians", "radian", "rad"}) {
    if (text.find(unit) == std::string::npos) continue;
    std::string bare = without_unit(text, unit);
    if (bare.size() < text.size()) note(unit);
    text = std::move(bare);
  }
  const Words words = split(text, kSeparators);
  if (words.size() > kMostWords) throw too_long(number, kMaxViews);
  const bool starts_with_number = !words.empty() &&
                                  words.front().find_first_of("+-.0123456789") == 0 &&
                                  words.front().find_first_of("0123456789") != std::string::npos;
  if (starts_with_number || (!words.empty() && !lines.empty())) {
    lines.push_back({number, std::move(text)});
  } else if (lines.empty()) {
    note(text);
    text += remark;
    if (const Words names = split(text, " \t[]();|,#%"); !names.empty()) {
      const Words cells = split(text, "\t;|,");
      header = {names.begin(), names.end()};
      columns = {cells.begin(), cells.end()};
    }
  }
}

}  // namespace tomoprep
