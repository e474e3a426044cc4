// The description of a TIFF that has one directory, and the bytes of 40 frames of 2 x 1 pixels.

#include "tests/fuzz/harness.hpp"
#include "tests/support/tiff.hpp"

void tomoprep::fuzz::try_input(std::string_view input) {
  try_file("a.tif", test::tiff::file_of({}, std::string(80, '\1'), input));
}
