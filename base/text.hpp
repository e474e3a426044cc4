#pragma once

#include <cstddef>
#include <locale>
#include <optional>
#include <span>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

namespace tomoprep {

/// Of a configuration or a list of numbers.
inline constexpr std::size_t kMaxTextBytes = 16 << 20;

/// The parts one after another, in any locale. Stage headers pass through nvcc, which cannot
/// compile fmt, so messages are put together with this.
template <class... Parts>
std::string concat(const Parts&... parts) {
  std::ostringstream out;
  out.imbue(std::locale::classic());
  constexpr int kDigits = 9;
  out.precision(kDigits);
  (out << ... << parts);
  return out.str();
}

std::string join(std::span<const std::string> words, std::string_view separator = ", ");

/// What lies between the commas, even where that is nothing. Empty text has no item.
std::vector<std::string> comma_list(std::string_view text);

/// What lies between runs of white space.
std::vector<std::string> words_of(const std::string& text);

/// "1 view", "2 views".
std::string counted(std::size_t count, std::string_view noun);

/// "512 B", "1.5 MiB".
std::string byte_size(std::size_t bytes);

/// Changes the ASCII letters only.
std::string lower_case(std::string_view text);

/// Without white space at either end.
std::string_view trimmed(std::string_view text);

/// The bytes of the character that `text` starts with, or 0 if that is not valid UTF-8.
std::size_t utf8_length(std::string_view text);

/// One line of valid UTF-8: each control character and stray byte becomes the likes of `\x1b`.
std::string printable(std::string_view text);

/// printable(), and without the middle of a text that is longer than any path could make it.
std::string as_message(std::string_view text);

/// The value of `text` if all of it is one decimal number.
std::optional<double> to_number(std::string_view text);

/// The end of a message about an unknown word: the nearest known one, or all where none is near.
std::string suggestion(std::string_view word, std::span<const std::string> known);

}  // namespace tomoprep
