// An NPY file.

#include "tests/fuzz/harness.hpp"

void tomoprep::fuzz::try_input(std::string_view input) {
  if (input.starts_with("\x93NUMPY")) try_file("a.npy", input);
}
