#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "io/lists/number_list.hpp"
#include "io/lists/number_table.hpp"

namespace tomoprep {
namespace {

/// The columns of x and of y, if the header has one of each.
std::optional<std::array<std::size_t, 2>> coordinate_columns(const NumberTable::Names& names) {
  const std::array<std::vector<std::string_view>, 2> known = {
      {{"x", "c", "sample", "col", "cols", "column", "columns", "xpos", "posx"},
       {"y", "r", "row", "rows", "line", "ypos", "posy"}}};
  std::array<std::size_t, 2> columns{};
  for (const std::size_t axis : {0, 1}) {
    const auto is_axis = [&](const std::string& name) {
      const std::vector<std::string_view> words = letter_runs(name);
      return std::ranges::find_first_of(words, known.at(axis)) != words.end() &&
             std::ranges::count(words, "mm") == 0;
    };
    if (std::ranges::count_if(names, is_axis) != 1) return std::nullopt;
    columns.at(axis) = std::ranges::find_if(names, is_axis) - names.begin();
  }
  return columns[0] == columns[1] ? std::nullopt : std::optional(columns);
}

/// Whether a row lists a bad pixel: false if a flag column marks it as good. Throws DataError for a
/// row that stands for a whole line of pixels.
bool is_one_bad_pixel(const NumberTable& table, const NumberTable::Line& row,
                      const NumberTable::Names& cells) {
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (cells[i] == "row" || cells[i] == "column" || cells[i] == "line")
      throw table.error(row, "stands for a whole ", cells[i],
                        "; list each pixel, or give the defects as an image");
    const std::string& name = table.names[i];
    if ((name == "bad" || name == "defect" || name == "defective") &&
        (cells[i] == "0" || cells[i] == "false"))
      return false;
  }
  return true;
}

}  // namespace

Mask parse_pixel_list(std::string_view text, const Path& source, Size size) {
  constexpr std::size_t kShortestPair = 4;
  int origin = 0;
  const auto note = [&](std::string_view remark) {
    for (const char* words : {"1-based", "one-based", "1-indexed", "counted from 1"}) {
      if (remark.find(words) != std::string::npos) origin = 1;
    }
  };
  const NumberTable table(
      text, source, kMaxTextBytes / kShortestPair,
      [](const NumberTable::Names& names) { return coordinate_columns(names).has_value(); }, note);
  if (table.rows.empty()) {
    throw file_error(
        source, text.find('\0') == std::string_view::npos
                    ? "lists no pixels: no line is an x y pair; leave it out only if none is bad"
                    : "is neither an image that tomoprep reads nor a list of x y pairs");
  }
  const auto columns = coordinate_columns(table.names);
  if (!columns && !table.names.empty())
    throw table.error(
        table.heading,
        "does not say which column is x and which y; head them `x` and `y`, in pixels");

  Mask bad(size);
  for (const NumberTable::Line& row : table.rows) {
    std::string pair = row.text;
    if (columns) {
      const NumberTable::Names cells = table.cells(row);
      if (!is_one_bad_pixel(table, row, cells)) continue;
      pair = cells[(*columns)[0]] + ' ' + cells[(*columns)[1]];
    }
    const std::vector<double> values = table.numbers(row, pair);
    if (values.size() != 2)
      throw table.error(row, "has ", counted(values.size(), "number"), ", not x and y");
    const double x = values[0] - origin;
    const double y = values[1] - origin;
    if (x != std::floor(x) || y != std::floor(y) || x < 0 || y < 0 || x >= size.width ||
        y >= size.height)
      throw table.error(row, "x = ", values[0], ", y = ", values[1], " is no pixel of frames of ",
                        size, ", counted from ", origin);
    bad(static_cast<int>(x), static_cast<int>(y)) = 1;
  }
  return bad;
}

}  // namespace tomoprep
