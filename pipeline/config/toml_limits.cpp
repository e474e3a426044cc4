#include "pipeline/config/toml.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "data/frame.hpp"

namespace tomoprep {
namespace {

constexpr int kMostEntries = 65536;
constexpr int kMostKeyParts = 8;

/// The index of the last byte of the TOML string that starts at `at`, or the text's size if the
/// string is not closed.
std::size_t end_of_string(std::string_view text, std::size_t at) {
  const char quote = text[at];
  const std::string three(3, quote);
  const std::string_view mark = text.substr(at, text.substr(at).starts_with(three) ? 3 : 1);
  for (at += mark.size(); at < text.size(); ++at) {
    if (text.substr(at).starts_with(mark)) {
      // A multi-line string may have quotes of its own just before its closing delimiter.
      return mark.size() == 1 ? at : std::min(text.find_first_not_of(quote, at), text.size()) - 1;
    }
    if (quote == '"' && text[at] == '\\') ++at;
  }
  return text.size();
}

}  // namespace

void check_toml_limits(std::string_view text, const std::string& source) {
  if (text.size() > kMaxTextBytes)
    throw UsageError(source, ": is over the limit of ", byte_size(kMaxTextBytes), " for text");
  int entries = 0;
  int commas = 0;  // Commas since the last key or list began.
  int dots = 0;    // Dots in the current key or value.
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto require = [&](bool holds, int limit, const char* of) {
      if (holds) return;
      throw UsageError(source, ':', std::ranges::count(text.substr(0, at), '\n') + 1,
                       ": is over the limit of ", limit, of);
    };
    switch (text[at]) {
      case '"':
      case '\'': at = end_of_string(text, at); break;
      case '#': at = std::min(text.find('\n', at), text.size()) - 1; break;
      case '.': require(++dots < kMostKeyParts, kMostKeyParts, " parts in a key"); break;
      case '=':
      case '[':
      case '{':
        require(++entries <= kMostEntries, kMostEntries, " keys, lists and tables");
        commas = dots = 0;
        break;
      case ',':
        require(++commas <= kMaxViews, kMaxViews, " values in a list");
        dots = 0;
        break;
      case '\n': dots = 0; break;
      default: break;
    }
  }
}

}  // namespace tomoprep
