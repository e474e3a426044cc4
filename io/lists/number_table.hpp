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
    std::string text;  ///< In lower case.
  };
  using Names = std::vector<std::string>;

  static constexpr std::string_view kSeparatorsButComma = " \t[]();|\"";
  static constexpr std::string_view kSeparators = " \t[]();|\",";

  /// `source` names the text in errors. A line of names for which `is_known` holds is the header,
  /// whatever lies above it. `note` is given each title and each comment.
  NumberTable(std::string_view raw, Path source, std::size_t most_rows,
              const std::function<bool(const Names&)>& is_known,
              const std::function<void(std::string_view)>& note);

  /// One for each of `names`. Throws DataError for a row that has more or fewer.
  [[nodiscard]] Names cells(const Line& row) const;
  /// All that `text` holds, which is in `row`. Throws DataError for a word that is no number.
  [[nodiscard]] std::vector<double> numbers(const Line& row, std::string_view text,
                                            bool decimal_commas = false) const;

  template <class... Parts>
  [[nodiscard]] DataError error(const Line& line, const Parts&... parts) const {
    return file_error(source_, "line ", line.number, ": ", parts...);
  }

  std::deque<Line> rows;  ///< There may be millions, which a vector would hold twice as it grows.
  Line heading;           ///< The header, or else the last line of words above the rows.
  Names names;            ///< The header's, each with its unit. Empty without a header.

 private:
  void read_lines(std::string_view text, std::size_t most_rows,
                  const std::function<void(std::string_view)>& note);
  /// Whether the line is a header for the rows after it. If so, it is taken as that.
  bool take_header(std::size_t line, const std::function<bool(const Names&)>& is_wanted);
  bool take_names(std::size_t line, Names found,
                  const std::function<bool(const Names&)>& is_wanted);
  void check_none_above(std::size_t header) const;
  [[nodiscard]] Names fitting_cells(const Line& row) const;

  Path source_;
  char delimiter_ = ' ';
  std::size_t first_row_ = 0;
};

/// The words of `text`, up to one more than a line may have.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

/// The runs of letters in `text`, which is in lower case.
std::vector<std::string_view> letter_runs(std::string_view text);

/// How many degrees the unit of this name is, or 0 if it is no unit of angle.
double degrees_in(std::string_view unit);

/// Whether a column of this name counts the rows.
bool names_index(std::string_view name);

}  // namespace tomoprep
