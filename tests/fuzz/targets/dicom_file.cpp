// A whole DICOM file, for how its pixels are found and unpacked.

#include "tests/fuzz/harness.hpp"

void tomoprep::fuzz::try_input(std::string_view input) {
  constexpr std::size_t kPreamble = 128;
  if (input.find("DICM", kPreamble) == kPreamble) try_file("a.dcm", input);
}
