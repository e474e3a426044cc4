#include "base/text.hpp"

#include "tests/support/catch.hpp"

namespace tomoprep::test {

TEST_CASE("printable text keeps every letter and spells out the rest") {
  for (const char* text : {" ~\\\"", "\u00a0\u07ff\u0800\ud7ff\ue000\U00010000\U0010ffff"})
    CHECK(printable(text) == text);
  for (const Texts& row : std::vector<Texts>{
           {"\x1f\x7f", R"(\x1f\x7f)"},
           {"\xc2\x80\xc2\x9f", R"(\xc2\x80\xc2\x9f)"},
           {"\x80z", R"(\x80z)"},                                // No start.
           {"\xe2\x82z\xe2", R"(\xe2\x82z\xe2)"},                // No end.
           {"\xc1\xbf\xe0\x9f\xbf", R"(\xc1\xbf\xe0\x9f\xbf)"},  // Longer than need be.
           {"\xed\xa0\x80", R"(\xed\xa0\x80)"},                  // A surrogate.
           {"\xf4\x90\x80\x80", R"(\xf4\x90\x80\x80)"}}) {       // Past Unicode.
    CHECK(printable(row.first) == row.second);
  }
}

}  // namespace tomoprep::test
