#include <algorithm>
#include <cmath>

#include "io/lists/number_list.hpp"
#include "io/lists/number_table.hpp"

namespace tomoprep {
namespace {

/// The column that is named by each letter. Empty unless the header has each once.
std::vector<std::size_t> lettered_columns(const NumberTable::Names& names,
                                          std::string_view letters) {
  std::vector<std::size_t> columns;
  for (const char letter : letters) {
    const auto is_named = [&](const std::string& name) {
      return std::ranges::count(letter_runs(name), std::string_view(&letter, 1)) > 0;
    };
    if (std::ranges::count_if(names, is_named) != 1) return {};
    columns.push_back(std::ranges::find_if(names, is_named) - names.begin());
  }
  return columns;
}

void refuse_other_units(const NumberTable& table) {
  for (const std::string& name : table.names) {
    for (const std::string_view word : letter_runs(name)) {
      if (word == "cm" || word == "m" || word == "um" || word == "px" || word == "inch")
        throw table.error(table.heading, "has lengths in ", word, "; give them in mm");
    }
  }
}

}  // namespace

std::vector<double> parse_rows(std::string_view text, const Path& source, std::size_t width,
                               std::string_view what, std::string_view letters) {
  const auto is_known = [&](const NumberTable::Names& names) {
    return !lettered_columns(names, letters).empty();
  };
  const NumberTable table(text, source, kMaxViews / width, is_known, [](std::string_view) {});
  if (table.rows.empty()) throw file_error(source, "has no rows; each should be ", what);
  const std::vector<std::size_t> columns = lettered_columns(table.names, letters);
  refuse_other_units(table);
  std::vector<double> all;
  std::optional<double> index;
  for (const NumberTable::Line& row : table.rows) {
    std::string cells = row.text;
    if (!columns.empty()) {
      const NumberTable::Names named = table.cells(row);
      cells.clear();
      for (const std::size_t column : columns) cells += named[column] + ' ';
    }
    // Where other signs part the cells, a comma is a decimal one.
    const bool has_decimal_commas =
        !columns.empty() || (split(cells, NumberTable::kSeparators).size() > width + 1 &&
                             split(cells, NumberTable::kSeparatorsButComma).size() >= width);
    std::vector<double> values = table.numbers(row, cells, has_decimal_commas);
    if (values.empty()) continue;
    const bool counts_on = index ? values.front() == *index + 1
                                 : all.empty() && (values.front() == 0 || values.front() == 1);
    if (values.size() == width + 1 && counts_on) {
      index = values.front();
      values.erase(values.begin());
    } else if (values.size() != width || index) {
      throw table.error(row, "has ", counted(values.size(), "number"), ", but should be ", what);
    }
    all.insert(all.end(), values.begin(), values.end());
  }
  return all;
}

}  // namespace tomoprep
