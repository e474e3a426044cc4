// A whole TIFF file, for what is made here of its pages' layout.

#include "tests/fuzz/harness.hpp"

void tomoprep::fuzz::try_input(std::string_view input) {
  if (input.starts_with("II") || input.starts_with("MM")) try_file("a.tif", input);
}
