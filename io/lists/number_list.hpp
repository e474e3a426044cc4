#pragma once

// Lists of numbers, as people, spreadsheets and scripts save them: with any line ending, a title or
// a header, comments, blank lines, quotes or brackets, any usual separator, and decimal commas.

#include <string_view>
#include <vector>

#include "data/frame.hpp"
#include "io/disk/file.hpp"

namespace tomoprep {

struct AngleList {
  std::vector<double> degrees;
  bool has_unit = false;
};

/// Parses a list of angles: one a line, with or without an index before it; all on one line; or a
/// table whose header names their column. `source` names the text in errors.
AngleList parse_angles(std::string_view text, const Path& source);

/// Parses a list of bad pixels into a mask: one `x y` pair a line, or a table whose header names
/// those two columns.
Mask parse_pixel_list(std::string_view text, const Path& source, Size size);

/// Parses a table with `width` numbers in each row, after an optional index, and returns them row
/// after row. `what` says in errors what a row should hold. A header that names the columns with
/// the letters in `letters`, in any order, puts them in the order of the letters.
std::vector<double> parse_rows(std::string_view text, const Path& source, std::size_t width,
                               std::string_view what, std::string_view letters = {});

}  // namespace tomoprep
