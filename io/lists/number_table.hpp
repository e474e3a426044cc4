#pragma once

// Cuts a text into rows of numbers, their header, and the words around them. number_list.hpp gives
// them a meaning.

#include <deque>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "io/disk/file.hpp"

namespace tomoprep {

class NumberTable {
 public:
  struct Line {
    int number = 0;
    std::string text;  ///< The line's text, in lower case.
  };
  using Names = std::vector<std::string>;

  static constexpr std::string_view kSeparatorsButComma = " \t[]();|\"";
  static constexpr std::string_view kSeparators = " \t[]();|\",";

  /// Parses `raw`. `source` names the text in errors. A line of names for which `is_known` holds is
  /// the header, whatever lies above it. `note` is given each title and each comment.
  NumberTable(std::string_view raw, Path source, std::size_t most_rows,
              const std::function<bool(const Names&)>& is_known,
              const std::function<void(std::string_view)>& note);

  /// A row's cells, one for each of `names`. Throws DataError if the row has more or fewer.
  [[nodiscard]] Names cells(const Line& row) const;
  /// Parses every number in `text`, which is part of `row`. Throws DataError for a word that is not
  /// a number.
  [[nodiscard]] std::vector<double> numbers(const Line& row, std::string_view text,
                                            bool decimal_commas = false) const;

  template <class... Parts>
  [[nodiscard]] DataError error(const Line& line, const Parts&... parts) const {
    return file_error(source_, "line ", line.number, ": ", parts...);
  }

  /// The data rows. There may be millions, which a vector would hold twice as it grows.
  std::deque<Line> rows;
  Line heading;  ///< The header, or else the last line of words above the rows.
  Names names;   ///< The column names, each with its unit. Empty without a header.

 private:
  void read_lines(std::string_view text, std::size_t most_rows,
                  const std::function<void(std::string_view)>& note);
  /// Takes the line as the header if it fits the rows after it. Returns whether it did.
  bool take_header(std::size_t line, const std::function<bool(const Names&)>& is_wanted);
  bool take_names(std::size_t line, Names found,
                  const std::function<bool(const Names&)>& is_wanted);
  void check_none_above(std::size_t header) const;
  [[nodiscard]] Names fitting_cells(const Line& row) const;

  Path source_;
  char delimiter_ = ' ';
  std::size_t first_row_ = 0;
};

/// Splits `text` into words. Stops one word past the limit for a line, so that callers can detect
/// it.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

/// The runs of letters in `text`, which is in lower case.
std::vector<std::string_view> letter_runs(std::string_view text);

/// Degrees per `unit`, such as "rad" or "mdeg". Returns 0 if it is not a unit of angle.
double degrees_in(std::string_view unit);

/// Whether a column of this name holds row indices.
bool names_index(std::string_view name);

}  // namespace tomoprep
