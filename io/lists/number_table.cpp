#include "io/lists/number_table.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <utility>

#include "data/frame.hpp"

namespace tomoprep {
namespace {

using Words = std::vector<std::string_view>;
using Names = NumberTable::Names;

/// A million angles on one line are twice as many words where they have decimal commas.
constexpr std::size_t kMostWords = 2 * std::size_t{kMaxViews};
constexpr std::size_t kMostLinesAbove = 10'000;
constexpr std::size_t kLongestTableLine = 4096;

/// Lower-cases the text, and puts plain ASCII for the special characters that editors and
/// spreadsheets write.
std::string plain(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 16> kReplacements = {
      {{"\r\n", "\n"},
       {"m\u00b0", "mdeg"},
       {"\u00b5", "u"},
       {"\u03bc", "u"},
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

std::string_view first_word(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(NumberTable::kSeparators), text.size()));
  return text.substr(0, text.find_first_of(NumberTable::kSeparators));
}

/// Whether `word` is what spreadsheets and scripts write for a missing number.
bool is_placeholder(std::string_view word) {
  constexpr auto kWords = std::to_array<std::string_view>(
      {"na", "n/a", "nan", "-nan", "inf", "-inf", "null", "none", "-", "?", "#n/a", "#nv"});
  const bool is_formula_error = word.size() > 4 && word.starts_with('#') &&
                                (word.ends_with('!') || word.ends_with('?')) && word[1] != '!';
  return is_formula_error || std::ranges::count(kWords, word) > 0;
}

bool is_comment(std::string_view text) {
  const std::string_view word = first_word(text);
  return word.find_first_of("#%") == 0 && !is_placeholder(word);
}

/// Whether the text starts with a number, even a mistyped or a missing one.
bool starts_as_row(std::string_view text) {
  const std::string_view word = first_word(text);
  if (is_comment(text)) return false;
  if (is_placeholder(word))
    return split(text, NumberTable::kSeparators).size() == 1 ||
           letter_runs(text).size() <= letter_runs(word).size();
  const bool is_mistyped = word.size() > 1 && to_number(word.substr(1)) &&
                           (word.find('.') != std::string::npos || letter_runs(word).empty());
  return is_mistyped || (word.find_first_of("+-.0123456789") == 0 &&
                         word.find_first_of("0123456789") != std::string::npos);
}

/// Whether the line is blank, or is a rule drawn under a header.
bool is_rule(std::string_view text) {
  return first_word(text).empty() ||
         (text.find_first_not_of("-=_*+|: \t") == std::string::npos && trimmed(text).size() > 2);
}

bool is_number(std::string_view cell) { return to_number(trimmed(cell)).has_value(); }

/// Splits a line at a spreadsheet's delimiter, except inside quotes.
Names delimited(std::string_view text, char delimiter) {
  Names cells(1);
  bool is_quoted = false;
  for (const char letter : text) {
    if (letter == '"') {
      is_quoted = !is_quoted;
    } else if (letter == delimiter && !is_quoted) {
      cells.emplace_back();
    } else {
      cells.back() += letter;
    }
  }
  for (std::string& cell : cells) cell = std::string(trimmed(cell));
  return cells;
}

/// The words between `separators`. A unit stays with the word before it.
Names spaced(std::string_view text, std::string_view separators) {
  Names cells;
  bool is_in_brackets = false;
  for (const std::string_view word : split(text, separators)) {
    const bool opens = word.find_first_of("([") == 0 && !starts_as_row(word);
    const bool is_time_of_date =
        !cells.empty() && std::ranges::count(word, ':') == 2 && cells.back().size() > 5 &&
        cells.back().find_first_not_of("0123456789-/.") == std::string::npos &&
        !to_number(cells.back());
    if (!cells.empty() &&
        (is_time_of_date || is_in_brackets || opens || degrees_in(word) != 0 || word == "degc")) {
      cells.back() += concat(' ', word);
    } else {
      cells.emplace_back(word);
    }
    is_in_brackets = (is_in_brackets || word.find_first_of("([") != std::string::npos) &&
                     word.find_first_of(")]") == std::string::npos && !starts_as_row(word);
  }
  return cells;
}

/// Splits a line at runs of two spaces or more.
Names aligned(std::string_view text) {
  Names cells;
  for (text = trimmed(text); !text.empty(); text = trimmed(text.substr(cells.back().size())))
    cells.emplace_back(text.substr(0, text.find("  ")));
  return cells;
}

std::string_view without_comment_mark(std::string_view text) {
  return is_comment(text) ? text.substr(text.find_first_of("#%") + 1) : text;
}

std::string_view before_comment(std::string_view text) {
  std::size_t at = text.find_first_of("#%");
  while (at != std::string::npos && !is_comment(text.substr(at)))
    at = text.find_first_of("#%", at + 1);
  return text.substr(0, at);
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

Words letter_runs(std::string_view text) {
  constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyz";
  Words runs;
  for (std::size_t at = 0; runs.size() < kLongestTableLine &&
                           (at = text.find_first_of(kLetters, at)) != std::string::npos;) {
    runs.push_back(text.substr(at, text.find_first_not_of(kLetters, at) - at));
    at += runs.back().size();
  }
  return runs;
}

double degrees_in(std::string_view unit) {
  constexpr double kRadian = 180 / std::numbers::pi;
  if (unit.ends_with('s')) unit.remove_suffix(1);
  if (unit == "deg" || unit == "degree") return 1;
  if (unit == "mdeg" || unit == "millidegree") return 1e-3;
  if (unit == "rad" || unit == "radian") return kRadian;
  if (unit == "urad" || unit == "microradian") return kRadian / 1e6;
  return unit == "mrad" || unit == "milliradian" ? kRadian / 1000 : 0;
}

bool names_index(std::string_view name) {
  constexpr auto kWords =
      std::to_array<std::string_view>({"view", "index", "idx", "frame", "projection", "proj",
                                       "image", "number", "num", "no", "nr", "n", "i", "id"});
  // Two of these words may be joined, as in FrameNumber.
  const auto is_known = [&](std::string_view word) {
    return std::ranges::any_of(kWords, [&](std::string_view first) {
      return word == first || (first.size() > 2 && word.starts_with(first) &&
                               std::ranges::count(kWords, word.substr(first.size())) > 0);
    });
  };
  return name.find_first_not_of('#') == std::string::npos ||
         (!letter_runs(name).empty() && std::ranges::all_of(letter_runs(name), is_known));
}

NumberTable::NumberTable(std::string_view raw, Path source, std::size_t most_rows,
                         const std::function<bool(const Names&)>& is_known,
                         const std::function<void(std::string_view)>& note)
    : source_(std::move(source)) {
  read_lines(plain(raw), most_rows, note);
  std::size_t header = std::min(rows.size(), kMostLinesAbove);
  while (header > 0 && !take_header(header - 1, is_known)) --header;
  if (header > 0) {
    check_none_above(header - 1);
  } else {
    const auto first = std::ranges::find_if(rows, starts_as_row, &Line::text);
    first_row_ = first - rows.begin();
    // A line of space-separated words is a title, unless one of them names an index column.
    const auto is_sure = [&](const Names& found) {
      return std::ranges::any_of(found, names_index) ||
             (delimiter_ != ' ' && first->text.find(delimiter_) != std::string::npos &&
              !is_comment(first[-1].text));
    };
    if (first_row_ > 0 && !take_header(first_row_ - 1, is_sure)) heading = first[-1];
  }
  for (; first_row_ > 0; --first_row_) {
    const Line& line = rows.front();
    if (names.empty() || line.number < heading.number) note(line.text);
    rows.pop_front();
  }
  for (Line& row : rows) {
    const std::size_t end = before_comment(row.text).size();
    note(std::string_view(row.text).substr(end));
    row.text.resize(end);
  }
  std::erase_if(rows, [](const Line& row) { return is_rule(row.text); });
  if (rows.size() > most_rows)
    throw error(rows[most_rows], "is over the limit of ", most_rows, " entries");
}

void NumberTable::read_lines(std::string_view text, std::size_t most_rows,
                             const std::function<void(std::string_view)>& note) {
  int number = 0;
  while (!text.empty()) {
    const Line line{++number, std::string(text.substr(0, text.find('\n')))};
    text.remove_prefix(std::min(line.text.size() + 1, text.size()));
    if (is_rule(without_comment_mark(line.text))) continue;
    if (rows.size() > kMostLinesAbove && is_comment(line.text)) {
      note(line.text);
      continue;
    }
    rows.push_back(line);
    if (rows.size() > most_rows + kMostLinesAbove ||
        split(line.text, kSeparators).size() > kMostWords)
      throw error(line, "is over the limit of ", most_rows, " entries");
  }
}

bool NumberTable::take_header(std::size_t line,
                              const std::function<bool(const Names&)>& is_wanted) {
  const std::string_view text = without_comment_mark(rows[line].text);
  if (text.size() > kLongestTableLine || starts_as_row(text) || line + 1 == rows.size())
    return false;
  constexpr std::string_view kDelimiters = "\t;|,";
  const auto* used =
      std::ranges::find_if(kDelimiters, [&](char one) { return delimited(text, one).size() > 1; });
  delimiter_ = used == kDelimiters.end() ? ' ' : *used;
  if (delimiter_ != ' ') return take_names(line, delimited(text, delimiter_), is_wanted);
  Names words = spaced(text, " ,\"");
  if (take_names(line, words, is_wanted) || take_names(line, aligned(text), is_wanted)) return true;
  // pandas indents a header over an index that has no name.
  words.emplace(words.begin());
  return text.starts_with("  ") && take_names(line, words, is_wanted);
}

bool NumberTable::take_names(std::size_t line, Names found,
                             const std::function<bool(const Names&)>& is_wanted) {
  names = std::move(found);
  while (!names.empty() && names.back().empty()) names.pop_back();

  std::size_t first = line + 1;
  const auto has_number = [&](std::size_t row) {
    return row < rows.size() && !is_comment(rows[row].text) &&
           std::ranges::any_of(fitting_cells(rows[row]), starts_as_row) &&
           rows[row].text.find_first_of("0123456789") != std::string::npos;
  };
  // Units may have a line of their own.
  if (const Names units = fitting_cells(rows[first]);
      !has_number(first) && std::ranges::any_of(letter_runs(rows[first].text), degrees_in)) {
    for (std::size_t i = 0; i < units.size(); ++i) names[i] += concat(' ', units[i]);
    first += units.empty() ? 0 : 1;
  }
  // A single line of numbers is a list rather than a table, unless it is a pair such as a pixel's.
  const bool fits =
      names.size() > 1 && std::ranges::none_of(names, is_number) && has_number(first) &&
      (first + 1 == rows.size() ? names.size() == 2
                                : has_number(first + 1) || has_number(rows.size() - 1));
  if (!fits || !is_wanted(names)) {
    names.clear();
    return false;
  }
  heading = rows[line];
  first_row_ = first;
  return true;
}

void NumberTable::check_none_above(std::size_t header) const {
  for (std::size_t line = 0; line < header; ++line) {
    const Names found = fitting_cells(rows[line]);
    const bool is_earlier_table =
        !found.empty() && found == delimited(without_comment_mark(heading.text), delimiter_);
    if (is_earlier_table || (!found.empty() && std::ranges::all_of(found, is_number)))
      throw error(heading, "is a header, but line ", rows[line].number,
                  " is part of a table too; give one table");
  }
}

Names NumberTable::fitting_cells(const Line& row) const {
  if (row.text.size() > kLongestTableLine) return {};
  const std::string_view text = before_comment(row.text);
  if (delimiter_ != ' ' && delimited(text, delimiter_).size() > 1) {
    Names found = delimited(text, delimiter_);
    while (found.size() > names.size() && found.back().empty()) found.pop_back();
    if (found.size() == names.size()) return found;
  }
  for (const std::string_view separators : {" \t;|\"", " \t;|\",()[]"}) {
    if (Names found = spaced(text, separators); found.size() == names.size()) return found;
  }
  return {};
}

Names NumberTable::cells(const Line& row) const {
  Names found = fitting_cells(row);
  if (found.empty())
    throw error(row, "does not have the ", names.size(), " columns of the header in line ",
                heading.number);
  return found;
}

std::vector<double> NumberTable::numbers(const Line& row, std::string_view text,
                                         bool decimal_commas) const {
  std::vector<double> values;
  for (const std::string_view written :
       split(text, decimal_commas ? kSeparatorsButComma : kSeparators)) {
    std::string word(written);
    std::ranges::replace(word, ',', '.');
    if (values.empty() && word.ends_with(':')) word.pop_back();  // A colon may follow an index.
    const auto value = to_number(word);
    if (!value || !std::isfinite(*value))
      throw error(row, "'", written.substr(0, 40), "' is not a number");
    constexpr double kLargest = 1e30;  // As radians, this still fits a float in degrees.
    if (std::abs(*value) > kLargest) throw error(row, *value, " is too large");
    values.push_back(*value);
  }
  return values;
}

}  // namespace tomoprep
