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

std::vector<std::string> split(std::string_view text, std::string_view separators) {
  std::vector<std::string> words;
  for (std::size_t at = 0;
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

constexpr std::string_view kSpaces = " \t[]()";
constexpr std::string_view kSeparators = " \t[]();|,";

/// The lines that hold numbers, and the words around them.
class Table {
 public:
  Table(std::string_view raw, Path source) : source_(std::move(source)) {
    const std::string text = plain(raw);
    int number = 0;
    for (std::size_t at = 0; at < text.size();) {
      const std::size_t end = std::min(text.find('\n', at), text.size());
      add(++number, text.substr(at, end - at));
      at = end + 1;
    }
  }

  /// Fills in the lines' values.
  void parse(bool decimal_commas) {
    for (Line& line : lines) {
      for (std::string word :
           split(line.text,
                 decimal_commas ? kSeparators.substr(0, kSeparators.size() - 1) : kSeparators)) {
        const std::string written = word;
        std::ranges::replace(word, ',', '.');
        const auto value = to_number(word);
        if (!value || !std::isfinite(*value))
          throw error(line, "'", written.substr(0, 40), "' is not a number");
        line.values.push_back(*value);
      }
    }
  }

  template <class... Parts>
  [[nodiscard]] DataError error(const Line& line, const Parts&... parts) const {
    return file_error(source_, "line ", line.number, ": ", parts...);
  }

  [[nodiscard]] bool mentions(std::initializer_list<std::string_view> wanted) const {
    return std::ranges::find_first_of(words_, wanted) != words_.end();
  }

  std::vector<Line> lines;
  std::vector<std::string> header;   ///< The last line of words before the numbers.
  std::vector<std::string> columns;  ///< The same, split only where a spreadsheet would.

 private:
  void add(int number, std::string text) {
    const std::size_t comment = std::min(text.find_first_of("#%"), text.size());
    const auto note = [&](std::string_view words) {
      std::ranges::move(split(words, " \t[]();|,#%_/:=."), std::back_inserter(words_));
    };
    note(std::string_view(text).substr(comment));
    const std::string remark = text.substr(comment);
    text.resize(comment);
    for (const std::string_view unit : {"degrees", "deg", "radians", "rad"}) {
      for (std::size_t at = 0; (at = text.find(unit, at + 1)) != std::string::npos;) {
        const std::size_t before = text.find_last_not_of(' ', at - 1);
        if (before == std::string::npos || text.find_first_of("0123456789.", before) != before)
          continue;
        note(unit);
        text.erase(at, unit.size());
      }
    }
    const std::vector<std::string> words = split(text, kSeparators);
    const bool starts_with_number = !words.empty() &&
                                    words.front().find_first_of("+-.0123456789") == 0 &&
                                    words.front().find_first_of("0123456789") != std::string::npos;
    if (starts_with_number || (!words.empty() && !lines.empty())) {
      lines.push_back({number, std::move(text)});
    } else if (lines.empty()) {
      note(text);
      if (auto names = split(text + remark, " \t[]();|,#%"); !names.empty()) {
        header = std::move(names);
        columns = split(text + remark, "\t;|,");
      }
    }
  }

  Path source_;
  std::vector<std::string> words_;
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
    for (const std::string& word : split(line.text, concat(kSpaces, ";|"))) {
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
  Table table(text, source);
  if (table.lines.empty()) throw file_error(source, "holds no angles");
  drop_remarks(table.lines);
  for (const Line& line : table.lines) {
    for (const std::string& word : split(line.text, " \t;|")) {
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
  const bool in_degrees = table.mentions({"deg", "degree", "degrees"});
  const bool in_radians = !in_degrees && table.mentions({"rad", "radian", "radians"});
  list.has_unit = in_degrees || in_radians;
  if (in_radians) {
    for (double& angle : list.degrees) angle *= 180 / std::numbers::pi;
  }
  return list;
}

Mask parse_pixel_list(std::string_view text, const Path& source, Size size) {
  Table table(text, source);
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
