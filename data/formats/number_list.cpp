#include "data/formats/number_list.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <optional>
#include <utility>

namespace tomoprep {
namespace {

struct Line {
  int number = 0;
  std::string text;
  std::vector<double> values{};
};

using Words = std::vector<std::string_view>;

/// A million angles on one line are twice as many words where they have decimal commas.
constexpr std::size_t kMostWords = 2 * std::size_t{kMaxViews};

/// Stops at one word more than kMostWords.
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

constexpr std::string_view kSeparatorsButComma = " \t[]();|";
constexpr std::string_view kSeparators = " \t[]();|,";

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

/// The lines that hold numbers, and the words around them.
class Table {
 public:
  Table(std::string_view raw, Path source, std::size_t most_lines) : source_(std::move(source)) {
    const std::string text = plain(raw);
    int number = 0;
    for (std::size_t at = 0; at < text.size();) {
      const std::size_t end = std::min(text.find('\n', at), text.size());
      add(++number, text.substr(at, end - at));
      if (lines.size() > most_lines) throw too_long(number, most_lines);
      at = end + 1;
    }
  }

  /// Fills in the lines' values.
  void parse(bool decimal_commas) {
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

  template <class... Parts>
  [[nodiscard]] DataError error(const Line& line, const Parts&... parts) const {
    return file_error(source_, "line ", line.number, ": ", parts...);
  }

  std::vector<Line> lines;
  bool mentions_degrees = false;
  bool mentions_radians = false;
  std::vector<std::string> header;   ///< The last line of words before the numbers.
  std::vector<std::string> columns;  ///< The same, split only where a spreadsheet would.

 private:
  [[nodiscard]] DataError too_long(int line, std::size_t limit) const {
    return file_error(source_, "line ", line, ": is over the limit of ", limit, " entries");
  }

  void note(std::string_view text) {
    for (const std::string_view word : split(text, " \t[]();|,#%_/:=.")) {
      mentions_degrees |= word == "deg" || word == "degree" || word == "degrees";
      mentions_radians |= word == "rad" || word == "radian" || word == "radians";
    }
  }

  void add(int number, std::string text) {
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

  Path source_;
};

bool counts_up(const std::vector<Line>& lines) {
  const double first = lines.front().values.front();
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (lines[i].values.size() != 2 || lines[i].values.front() != first + static_cast<double>(i))
      return false;
  }
  return first == 0 || first == 1;
}

/// Whether every comma stands between digits, alone in its word, in a text with no decimal point.
bool may_have_decimal_commas(const std::vector<Line>& lines) {
  bool any = false;
  for (const Line& line : lines) {
    for (const std::string_view word : split(line.text, kSeparatorsButComma)) {
      const std::size_t comma = word.find(',');
      if (word.find('.') != std::string::npos) return false;
      if (comma == std::string::npos) continue;
      if (comma == 0 || comma != word.rfind(',') ||
          word.find_first_of("0123456789", comma) != comma + 1)
        return false;
      any = true;
    }
  }
  return any;
}

/// Drops the columns of remarks that a spreadsheet has after the numbers.
void drop_remarks(std::vector<Line>& lines) {
  const auto end_of_numbers = [](const Line& line) {
    return line.text.find_first_of(kSeparators, line.text.find_last_of("0123456789"));
  };
  const auto has_remark = [&](const Line& line) {
    return line.text.find_first_not_of(kSeparators, end_of_numbers(line)) != std::string::npos;
  };
  // A word on some lines only may stand for a missing angle.
  if (!std::ranges::all_of(lines, has_remark)) return;
  for (Line& line : lines) line.text.resize(end_of_numbers(line));
}

/// The column that the header calls the angle, if it has a name for each column.
std::optional<std::size_t> named_column(const Table& table) {
  const auto is_angle = [](const std::string& name) {
    return std::ranges::any_of(std::array{"angle", "theta", "tilt"}, [&](const char* word) {
      return name.find(word) != std::string::npos;
    });
  };
  for (const std::vector<std::string>& names : {table.columns, table.header}) {
    const auto is_full = [&](const Line& line) { return line.values.size() == names.size(); };
    if (names.size() > 1 && table.lines.size() > 1 && std::ranges::count_if(names, is_angle) == 1 &&
        std::ranges::all_of(table.lines, is_full)) {
      return std::ranges::find_if(names, is_angle) - names.begin();
    }
  }
  return std::nullopt;
}

/// Whether the only column is headed as the views' numbers, as when the angles' cells are empty.
bool holds_indices_alone(const Table& table) {
  const auto is_single = [](const Line& line) { return line.values.size() == 1; };
  constexpr std::array<std::string_view, 4> kNames = {"view", "index", "frame", "projection"};
  return !table.columns.empty() && std::ranges::count(kNames, trimmed(table.columns.front())) > 0 &&
         std::ranges::all_of(table.lines, is_single);
}

std::vector<double> take_angles(const Table& table) {
  if (holds_indices_alone(table))
    throw table.error(table.lines.front(), "has a ", table.header.front(), " number but no angle");
  const std::optional<std::size_t> column = named_column(table);
  const bool indexed = table.lines.size() > 1 && counts_up(table.lines);
  std::vector<double> angles;
  for (const Line& line : table.lines) {
    if (column) {
      angles.push_back(line.values[*column]);
    } else if (line.values.size() > 1 && !indexed && table.lines.size() > 1) {
      throw table.error(line, "has ", line.values.size(),
                        " numbers; give one angle a line, after an ",
                        "index at most, or head each column and call one `angle`");
    } else {
      angles.insert(angles.end(), line.values.begin() + (indexed ? 1 : 0), line.values.end());
    }
  }
  return angles;
}

}  // namespace

AngleList parse_angles(std::string_view text, const Path& source) {
  Table table(text, source, kMaxViews);
  if (table.lines.empty()) throw file_error(source, "holds no angles");
  drop_remarks(table.lines);
  for (const Line& line : table.lines) {
    for (const std::string_view word : split(line.text, " \t;|")) {
      if (word.find('(') != std::string::npos && word.find(')') != std::string::npos &&
          word.find('-') == std::string::npos) {
        throw table.error(
            line, "'", word.substr(0, 40),
            "' may be a negative number as accountants write it; use a minus sign, or no brackets");
      }
    }
  }
  Table with_commas_apart = table;
  with_commas_apart.parse(false);
  const bool decimal_commas = may_have_decimal_commas(table.lines);
  table.parse(decimal_commas);
  if (decimal_commas && counts_up(with_commas_apart.lines)) {
    throw table.error(table.lines.front(), "'", trimmed(table.lines.front().text),
                      "' may be an index and an angle, or have a decimal comma; write the angles "
                      "with decimal points");
  }

  AngleList list{take_angles(table)};
  if (list.degrees.size() > kMaxViews)
    throw file_error(source, "is over the limit of ", kMaxViews, " entries");
  list.has_unit = table.mentions_degrees || table.mentions_radians;
  if (table.mentions_radians && !table.mentions_degrees) {
    for (double& angle : list.degrees) angle *= 180 / std::numbers::pi;
  }
  return list;
}

Mask parse_pixel_list(std::string_view text, const Path& source, Size size) {
  constexpr std::size_t kShortestPair = 4;
  Table table(text, source, kMaxTextBytes / kShortestPair);
  table.parse(false);
  if (table.lines.empty() && text.find('\0') != std::string_view::npos) {
    throw file_error(source, "is neither an image that tomoprep reads nor a list of x y pairs");
  }
  const std::vector<std::string>& names = table.header;
  const bool y_first = names.size() == 2 && (names[0] == "y" || names[0].starts_with("row"));
  Mask bad(size);
  for (const Line& line : table.lines) {
    if (line.values.size() != 2)
      throw table.error(line, "has ", counted(line.values.size(), "number"), ", not x and y");
    const double x = line.values[y_first ? 1 : 0];
    const double y = line.values[y_first ? 0 : 1];
    if (x != std::floor(x) || y != std::floor(y) || x < 0 || y < 0 || x >= size.width ||
        y >= size.height) {
      throw table.error(line, "x = ", x, ", y = ", y, " is no pixel of frames of ", size,
                        ", counted from 0");
    }
    bad(static_cast<int>(x), static_cast<int>(y)) = 1;
  }
  return bad;
}

}  // namespace tomoprep
