// A MetaImage, beside files that it may name: `v1` to `v3`, and `z`, which is compressed.

#include <algorithm>

#include "tests/fuzz/harness.hpp"

namespace tomoprep::fuzz {
namespace {

bool put_parts() {
  using namespace std::string_view_literals;
  for (const char* name : {"v1", "v2", "v3"}) put(name, std::string(64, '\1'));
  put("z", "\x78\x9c\x63\x60\xa0\x0c\x00\x00\x00\x40\x00\x01"sv);  // 64 zeros.
  return true;
}

}  // namespace

void try_input(std::string_view input) {
  [[maybe_unused]] static const bool has_parts = put_parts();
  std::string text(input);
  std::ranges::replace(text, '/', '_');  // The names in it stay within the folder.
  try_file("a.mhd", text);
}

}  // namespace tomoprep::fuzz
