#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <map>
#include <numeric>
#include <optional>
#include <set>

#include "data/selection.hpp"
#include "io/discovery/file_names.hpp"
#include "io/lists/number_list.hpp"
#include "io/lists/number_table.hpp"

namespace tomoprep {
namespace {

using Row = NumberTable::Line;

bool has_word(std::string_view text, std::initializer_list<std::string_view> wanted) {
  const std::vector<std::string_view> words = letter_runs(text);
  return std::ranges::find_first_of(words, wanted) != words.end();
}

bool has_part(std::string_view text, std::initializer_list<std::string_view> wanted) {
  return std::ranges::any_of(wanted,
                             [&](auto part) { return text.find(part) != std::string::npos; });
}

bool speaks_of_angles(std::string_view text) { return has_part(text, {"angle", "theta", "tilt"}); }

/// Degrees per unit, for the unit of angle in a column's name. Returns 0 if there is none, as in
/// "deg C".
double unit_in(std::string_view name) {
  if (has_word(name, {"c", "celsius", "f", "temp", "temperature"})) return 0;
  for (std::string_view word : letter_runs(name)) {
    // The unit may be joined to the name, as in angleRad.
    if (word.starts_with("angle") || word.starts_with("theta")) word.remove_prefix(5);
    if (const double unit = degrees_in(word); unit != 0) return unit;
  }
  return 0;
}

/// Degrees per unit, for the unit of angle that a title or a comment states. Returns 0 if it states
/// none, as in "Dept. of Rad. Physics".
double unit_stated_in(std::string_view remark) {
  const std::vector<std::string_view> words = letter_runs(remark);
  const auto unit = std::ranges::find_if(words, degrees_in);
  if (unit == words.end() || unit_in(remark) == 0) return 0;
  const std::string_view before = trimmed(remark.substr(0, unit->data() - remark.data()));
  if (unit != words.begin() && (unit[-1] == "from" || unit[-1] == "not")) return 0;
  const bool is_stated = words.size() == 1 || unit->size() > 5 || before.ends_with('(') ||
                         before.ends_with('[') ||
                         (unit != words.begin() && unit[-1] == "in" && unit + 1 == words.end()) ||
                         speaks_of_angles(before) || has_word(before, {"unit", "units"});
  return is_stated ? degrees_in(*unit) : 0;
}

bool names_other_quantity(std::string_view name) {
  return has_part(name, {"detector", "panel", "secondary", "anode", "temperature", "step",
                         "increment", "speed", "offset"}) ||
         has_word(name, {"det", "cone", "fan", "error", "mm", "mas", "kv", "kvp", "ms"});
}

/// Scores a column's name: 0 if it cannot hold the source's angles, and higher the surer the name.
int likeness_to_angle(const std::string& name) {
  if (names_other_quantity(name)) return 0;
  const bool is_of_source =
      has_part(name, {"tube", "source", "gantry", "primary", "rotation", "proj"});
  if (speaks_of_angles(name)) return is_of_source ? 4 : 3;
  if (unit_in(name) != 0 || name == "rotation") return is_of_source ? 4 : 2;
  return name == "value" ? 1 : 0;
}

std::optional<std::size_t> angle_column(const NumberTable::Names& names) {
  const auto best = std::ranges::max_element(names, {}, likeness_to_angle);
  if (best == names.end() || likeness_to_angle(*best) == 0 ||
      std::ranges::count(names, likeness_to_angle(*best), likeness_to_angle) > 1)
    return std::nullopt;
  return best - names.begin();
}

/// Whether every comma stands between digits, alone in its word, in a text with no decimal point.
bool may_have_decimal_commas(const std::deque<Row>& rows) {
  bool any = false;
  for (const Row& row : rows) {
    for (const std::string_view word : split(row.text, NumberTable::kSeparatorsButComma)) {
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
void drop_remarks(std::deque<Row>& rows) {
  const auto end_of_numbers = [](const Row& row) {
    return row.text.find_first_of(NumberTable::kSeparators, row.text.find_last_of("0123456789"));
  };
  const auto has_remark = [&](const Row& row) {
    return row.text.find_first_not_of(NumberTable::kSeparators, end_of_numbers(row)) !=
           std::string::npos;
  };
  // A word on some lines only may stand for a missing angle.
  if (!std::ranges::all_of(rows, has_remark)) return;
  for (Row& row : rows) row.text.resize(end_of_numbers(row));
}

/// Whether the indices are 0 to n - 1, or 1 to n, in any order.
bool counts_rows(std::vector<double> indices) {
  std::ranges::sort(indices);
  const auto skips = [](double index, double next) { return next != index + 1; };
  return indices.size() > 1 && (indices[0] == 0 || indices[0] == 1) &&
         std::ranges::adjacent_find(indices, skips) == indices.end();
}

class AngleReader {
 public:
  AngleReader(std::string_view text, const Path& source)
      : source_(source),
        table_(
            text, source, kMaxViews,
            [](const NumberTable::Names& names) { return angle_column(names).has_value(); },
            [this](std::string_view remark) { stated_units_.insert(unit_stated_in(remark)); }) {}

  AngleList read() && {
    if (table_.rows.empty())
      throw file_error(source_, "holds no angles: no line starts with a number, or fits a header");
    table_.names.empty() ? read_heading() : keep_angle_column();
    for (Row& row : table_.rows) {
      take_units(row);
      check_brackets(row);
    }
    if (table_.names.empty()) drop_remarks(table_.rows);
    std::vector<double> angles = read_numbers();
    if (angles.size() > kMaxViews)
      throw file_error(source_, "is over the limit of ", kMaxViews, " entries");
    if (!indices_.empty()) angles = items_at(angles, order());
    const double scale = unit();
    for (double& angle : angles) angle *= scale == 0 ? 1 : scale;
    return {std::move(angles), scale != 0};
  }

 private:
  /// Throws DataError if the unit in a column's name has a factor, as in `angle [0.1 deg]`.
  void check_no_factor(std::string_view name) const {
    const std::string_view unit = name.substr(std::min(name.find_first_of("(["), name.size()));
    if (unit_in(unit) != 0 && unit.find_first_of("0123456789") != std::string::npos)
      throw table_.error(table_.heading, "'", trimmed(name),
                         "' has a factor in its unit; give the angles in degrees");
  }

  /// Reads the line above the rows of a list with no header. It may still give their unit, or show
  /// that they are not angles.
  void read_heading() {
    const std::string& text = table_.heading.text;
    const std::vector<std::string_view> words = letter_runs(text);
    constexpr std::size_t kLongestName = 3;  // In words. A longer line is a title.
    if (words.empty() || words.size() > kLongestName) return;
    if (speaks_of_angles(text)) check_no_factor(text);
    if (text.find_first_of("0123456789:=") != std::string::npos) return;
    if (names_index(text) || names_other_quantity(text))
      throw table_.error(table_.heading, "'", trimmed(text),
                         "' heads no angles of the source; if they are that, head them `angle`");
    own_units_.insert(words.size() == 1 ? unit_in(text) : unit_stated_in(text));
  }

  /// Leaves only the angle in each row, and takes the indices.
  void keep_angle_column() {
    const NumberTable::Names& names = table_.names;
    const std::optional<std::size_t> column = angle_column(names);
    if (!column) {
      throw table_.error(table_.heading, "does not say which column holds the source's angles; ",
                         "call that one, and no other, `angle`");
    }
    const std::string& name = names[*column];
    check_no_factor(name);
    own_units_.insert(unit_in(name));
    const auto is_unit = [](const std::string& other) {
      return other == "unit" || other == "units";
    };
    const auto units =
        static_cast<std::size_t>(std::ranges::find_if(names, is_unit) - names.begin());
    order_by_files();
    const auto index =
        static_cast<std::size_t>(std::ranges::find_if(names, names_index) - names.begin());
    const Row& first = table_.rows.front();
    if (index == names.size() && split(first.text, NumberTable::kSeparatorsButComma).size() == 1 &&
        may_have_decimal_commas(table_.rows))
      throw table_.error(
          first, "'", trimmed(first.text),
          "' may be two columns, or have a decimal comma; write the angles with decimal points");
    bool has_indices = index < names.size();
    for (Row& row : table_.rows) {
      const NumberTable::Names cells = table_.cells(row);
      const auto number =
          has_indices ? to_number(cells[index].substr(0, cells[index].find_last_not_of(':') + 1))
                      : std::nullopt;
      // A column called `image` may hold names.
      if (!number && !indices_.empty())
        throw table_.error(row, "'", cells[index].substr(0, 40), "' is not an index");
      has_indices = number && std::isfinite(*number);
      if (has_indices) indices_.push_back(number.value_or(0));
      row.text = cells[*column];
      if (units < names.size()) own_units_.insert(unit_in(cells[units]));
    }
    const auto differs = [](const Row& a, const Row& b) { return a.text != b.text; };
    if (table_.rows.size() > 2 &&
        std::ranges::adjacent_find(table_.rows, differs) == table_.rows.end())
      throw table_.error(
          table_.heading, "'", name,
          "' is the same in every row; call the source's angles, and no other column, `angle`");
  }

  /// If the first column names the images of a series, sorts the rows as those files would be
  /// sorted in a folder.
  void order_by_files() {
    std::vector<Path> files;
    std::map<Path, Row> rows;
    for (const Row& row : table_.rows) {
      files.emplace_back(table_.cells(row).front());
      if (format_named_by(files.back()) == nullptr || !rows.emplace(files.back(), row).second)
        return;
    }
    if (!is_one_series(files)) return;
    try {
      sort_series(files);
    } catch (const UsageError&) {
      return;  // The order is ambiguous, so the user has to name the files in order.
    }
    std::ranges::transform(files, table_.rows.begin(),
                           [&](const Path& file) { return rows[file]; });
  }

  /// Removes and records any unit of angle that follows a number in the row.
  void take_units(Row& row) {
    std::string kept;
    for (std::string_view rest = row.text; !rest.empty();) {
      const std::size_t start = std::min(rest.find_first_of("dmr"), rest.size());
      const std::string_view word =
          rest.substr(start, rest.find_first_not_of("abcdefghijklmnopqrstuvwxyz", start) - start);
      kept += rest.substr(0, start);
      const std::size_t last = kept.find_last_not_of(' ');
      const bool follows_number =
          last != std::string::npos &&
          std::string_view(".0123456789").find(kept[last]) != std::string::npos;
      if (follows_number && degrees_in(word) != 0) {
        own_units_.insert(degrees_in(word));
        kept += ' ';
      } else {
        kept += word;
      }
      rest.remove_prefix(start + word.size());
    }
    row.text = std::move(kept);
  }

  void check_brackets(const Row& row) const {
    for (const std::string_view word : split(row.text, " \t;|")) {
      if (word.find('(') != std::string::npos && word.find(')') != std::string::npos &&
          word.find('-') == std::string::npos) {
        throw table_.error(
            row, "'", word.substr(0, 40),
            "' may be a negative number as accountants write it; use a minus sign, or no brackets");
      }
    }
  }

  /// The first of each row's two numbers, if those are row indices. Otherwise empty.
  [[nodiscard]] std::vector<double> leading_indices(bool decimal_commas) const {
    std::vector<double> indices;
    for (const Row& row : table_.rows) {
      const std::vector<double> values = table_.numbers(row, row.text, decimal_commas);
      if (values.size() != 2) return {};
      indices.push_back(values[0]);
    }
    return counts_rows(indices) ? indices : std::vector<double>();
  }

  std::vector<double> read_numbers() {
    const std::deque<Row>& rows = table_.rows;
    const bool has_header = !table_.names.empty();
    const bool decimal_commas = may_have_decimal_commas(rows);
    if (!has_header && decimal_commas && !leading_indices(false).empty()) {
      throw table_.error(rows.front(), "'", trimmed(rows.front().text),
                         "' may be an index and an angle, or have a decimal comma; write the "
                         "angles with decimal points");
    }
    const auto has_three_decimals = [](const Row& row) {
      const std::vector<std::string_view> parts = split(row.text, NumberTable::kSeparators);
      return parts.size() < 2 || parts.back().size() == 3;
    };
    if (decimal_commas && unit() > 0 && unit() < 1 && std::ranges::all_of(rows, has_three_decimals))
      throw file_error(source_,
                       "its commas may mark thousands or decimals; write the angles without them");
    if (!has_header) indices_ = leading_indices(decimal_commas);
    const bool is_indexed = !has_header && !indices_.empty();
    std::vector<double> angles;
    for (const Row& row : rows) {
      const std::vector<double> values = table_.numbers(row, row.text, decimal_commas);
      if (values.empty()) throw table_.error(row, "has no angle");
      if (values.size() > 1 && !is_indexed && (rows.size() > 1 || has_header)) {
        throw table_.error(row, "has ", values.size(), " numbers; give one angle a line, after an ",
                           "index at most, or head each column and call one `angle`");
      }
      angles.insert(angles.end(), values.begin() + (is_indexed ? 1 : 0), values.end());
    }
    return angles;
  }

  /// The rows' positions, sorted by their indices. Throws DataError if an index repeats.
  [[nodiscard]] std::vector<int> order() const {
    std::vector<int> rows(indices_.size());
    std::iota(rows.begin(), rows.end(), 0);
    const auto index_of = [&](int row) { return indices_[row]; };
    std::ranges::sort(rows, {}, [&](int row) { return std::pair(indices_[row], row); });
    if (const auto twice = std::ranges::adjacent_find(rows, {}, index_of); twice != rows.end())
      throw table_.error(table_.rows[twice[1]], "has the index of line ",
                         table_.rows[twice[0]].number, " again");
    return rows;
  }

  /// Degrees per unit of the list, or 0 if the text gives no unit. The column's own unit outranks a
  /// title's.
  double unit() {
    own_units_.erase(0);
    stated_units_.erase(0);
    const std::set<double>& units = own_units_.empty() ? stated_units_ : own_units_;
    if (units.size() > 1)
      throw file_error(source_,
                       "names several units of angle; give one, in a header such as `angle (deg)`");
    return units.empty() ? 0 : *units.begin();
  }

  const Path& source_;
  std::set<double> stated_units_;  ///< Units found in titles and comments.
  std::set<double> own_units_;     ///< Units found in the angles' header and cells.
  NumberTable table_;
  std::vector<double> indices_;  ///< Each row's index, or empty.
};

}  // namespace

AngleList parse_angles(std::string_view text, const Path& source) {
  return AngleReader(text, source).read();
}

}  // namespace tomoprep
