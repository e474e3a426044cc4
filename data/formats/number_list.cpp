#include "data/formats/number_list.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <optional>

#include "data/formats/number_table.hpp"

namespace tomoprep {
namespace {

using Line = NumberTable::Line;

bool counts_up(const std::deque<Line>& lines) {
  const double first = lines.front().values.front();
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (lines[i].values.size() != 2 || lines[i].values.front() != first + static_cast<double>(i))
      return false;
  }
  return first == 0 || first == 1;
}

/// Whether every comma stands between digits, alone in its word, in a text with no decimal point.
bool may_have_decimal_commas(const std::deque<Line>& lines) {
  bool any = false;
  for (const Line& line : lines) {
    for (const std::string_view word : split(line.text, NumberTable::kSeparatorsButComma)) {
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
void drop_remarks(std::deque<Line>& lines) {
  const auto end_of_numbers = [](const Line& line) {
    return line.text.find_first_of(NumberTable::kSeparators, line.text.find_last_of("0123456789"));
  };
  const auto has_remark = [&](const Line& line) {
    return line.text.find_first_not_of(NumberTable::kSeparators, end_of_numbers(line)) !=
           std::string::npos;
  };
  // A word on some lines only may stand for a missing angle.
  if (!std::ranges::all_of(lines, has_remark)) return;
  for (Line& line : lines) line.text.resize(end_of_numbers(line));
}

/// The column that the header calls the angle, if it has a name for each column.
std::optional<std::size_t> named_column(const NumberTable& table) {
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
bool holds_indices_alone(const NumberTable& table) {
  const auto is_single = [](const Line& line) { return line.values.size() == 1; };
  constexpr std::array<std::string_view, 4> kNames = {"view", "index", "frame", "projection"};
  return !table.columns.empty() && std::ranges::count(kNames, trimmed(table.columns.front())) > 0 &&
         std::ranges::all_of(table.lines, is_single);
}

std::vector<double> take_angles(const NumberTable& table) {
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
  NumberTable table(text, source, kMaxViews);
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
  NumberTable with_commas_apart = table;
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
  NumberTable table(text, source, kMaxTextBytes / kShortestPair);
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
