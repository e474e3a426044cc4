#include "base/text.hpp"

#include <utf8.h>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/join.hpp>
#include <boost/algorithm/string/split.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <locale>
#include <numeric>
#include <sstream>
#include <utility>
#include <vector>

namespace tomoprep {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replace = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replace, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string concat_parts(std::initializer_list<TextPart> parts) {
  std::ostringstream out;
  out.imbue(std::locale::classic());
  constexpr int kDigits = 9;
  out.precision(kDigits);
  for (const TextPart& part : parts) part.write_to(out);
  return out.str();
}

std::string join(std::span<const std::string> words, std::string_view separator) {
  return boost::algorithm::join(std::vector(words.begin(), words.end()), std::string(separator));
}

std::vector<std::string> comma_list(std::string_view text) {
  std::vector<std::string> items;
  if (!text.empty()) boost::algorithm::split(items, text, [](char c) { return c == ','; });
  return items;
}

std::vector<std::string> words_of(const std::string& text) {
  std::istringstream in(text);
  return {std::istream_iterator<std::string>(in), {}};
}

std::string counted(std::size_t count, std::string_view noun) {
  return concat(count, ' ', noun, count == 1 ? "" : "s");
}

std::string byte_size(std::size_t bytes) {
  constexpr std::array kUnits = {"B", "KiB", "MiB", "GiB", "TiB"};
  auto value = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; value >= 1024 && unit + 1 < kUnits.size(); ++unit) value /= 1024;
  return concat(std::round(value * 10) / 10, ' ', kUnits[unit]);
}

std::string lower_case(std::string_view text) {
  return boost::algorithm::to_lower_copy(std::string(text), std::locale::classic());
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) + 1 - first);
}

std::size_t utf8_length(std::string_view text) {
  const auto* const end = utf8::find_invalid(text.begin(), text.substr(0, 4).end());
  const auto* next = text.begin();
  if (next != end) utf8::unchecked::next(next);
  return next - text.begin();
}

std::string printable(std::string_view text) {
  constexpr std::string_view kHex = "0123456789abcdef";
  std::string out;
  while (!text.empty()) {
    const std::string_view letter = text.substr(0, utf8_length(text));
    // Escape the C1 controls, U+0080 to U+009F, as terminals obey those too.
    if (letter < " " || (letter >= "\x7f" && letter < "\u00a0")) {
      const auto byte = static_cast<unsigned char>(text.front());
      out += {'\\', 'x', kHex[byte / 16], kHex[byte % 16]};
      text.remove_prefix(1);
    } else {
      out += letter;
      text.remove_prefix(letter.size());
    }
  }
  return out;
}

std::string as_message(std::string_view text) {
  constexpr std::size_t kEnd = 5000;
  if (text.size() <= 2 * kEnd) return printable(text);
  return printable(text.substr(0, kEnd)) + " ... " + printable(text.substr(text.size() - kEnd));
}

std::optional<double> to_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const char* begin = std::to_address(text.begin());
  const char* end = std::to_address(text.end());
  const auto [stop, error] = std::from_chars(begin, end, value);
  if (error != std::errc() || stop != end) return std::nullopt;
  return value;
}

std::string suggestion(std::string_view word, std::span<const std::string> known) {
  if (known.empty()) return "there are none";
  constexpr std::size_t kLongest = 1000;  // Bounds the edit distance's cost.
  word = word.substr(0, kLongest);
  const std::string lower = lower_case(word);
  const auto distance = [&](const std::string& other) {
    const bool abbreviates = lower.size() >= 4 && other.find(lower) != std::string::npos;
    return std::min(edit_distance(lower, other), abbreviates ? 2 : lower.size() + other.size());
  };
  const std::string& nearest = *std::ranges::min_element(known, {}, distance);
  if (distance(nearest) <= std::max<std::size_t>(2, word.size() / 3)) {
    return concat("did you mean '", nearest, "'?");
  }
  return concat("the nearest is '", nearest, "', of: ", join(known));
}

}  // namespace tomoprep
