#pragma once

// Cuts a text into lines of numbers and the words around them. number_list.hpp gives them a
// meaning.

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "data/formats/file.hpp"

namespace tomoprep {

class NumberTable {
 public:
  struct Line {
    int number = 0;
    std::string text;
    std::vector<double> values{};
  };

  static constexpr std::string_view kSeparatorsButComma = " \t[]();|";
  static constexpr std::string_view kSeparators = " \t[]();|,";

  /// `source` names the text in errors.
  NumberTable(std::string_view raw, Path source, std::size_t most_lines);

  /// Fills in the lines' values.
  void parse(bool decimal_commas);

  template <class... Parts>
  [[nodiscard]] DataError error(const Line& line, const Parts&... parts) const {
    return file_error(source_, "line ", line.number, ": ", parts...);
  }

  std::deque<Line> lines;  ///< There may be millions, which a vector would hold twice as it grows.
  bool mentions_degrees = false;
  bool mentions_radians = false;
  std::vector<std::string> header;   ///< The last line of words before the numbers.
  std::vector<std::string> columns;  ///< The same, split only where a spreadsheet would.

 private:
  [[nodiscard]] DataError too_long(int line, std::size_t limit) const;
  void note(std::string_view text);
  void add(int number, std::string text);

  Path source_;
};

/// The words of `text`, up to one more than a line may have.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

}  // namespace tomoprep
