// A text file in any encoding, as a list of angles and as a list of pixels.

#include "io/lists/number_list.hpp"

#include <algorithm>
#include <cmath>

#include "io/disk/text_file.hpp"
#include "tests/fuzz/harness.hpp"

namespace tomoprep::fuzz {
namespace {

template <class Parse>
void attempt(Parse parse) {
  try {
    parse();
  } catch (const DataError& error) {
    require(std::string_view(error.what()).starts_with("list: "), "a refusal names the file");
  }
}

}  // namespace

void try_input(std::string_view input) {
  const std::string text = read_text_file(put("list", input));
  attempt([&] {
    const std::vector<double> angles = parse_angles(text, "list").degrees;
    require(!angles.empty(), "a list of angles has one");
    require(std::ranges::all_of(angles, [](double angle) { return std::isfinite(angle); }),
            "angles are finite");
  });
  attempt([&] {
    constexpr Size kSize{12, 7};
    require(parse_pixel_list(text, "list", kSize).size == kSize, "a map has the frames' size");
  });
}

}  // namespace tomoprep::fuzz
