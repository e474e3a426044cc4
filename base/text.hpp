#pragma once

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <ostream>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace tomoprep {

/// The size limit for text input, such as a configuration or a list of numbers.
inline constexpr std::size_t kMaxTextBytes = 16 << 20;

/// Refers to anything that a stream can write, for the length of a call. With its type erased, the
/// hundreds of messages share one piece of code.
class TextPart {
 public:
  explicit TextPart(const char* text)
      : value_(text), write_([](std::ostream& out, const void* value) {
          out << static_cast<const char*>(value);
        }) {}
  template <class T>
    requires(!std::is_array_v<T>)
  explicit TextPart(const T& value)
      : value_(static_cast<const void*>(&value)),
        write_([](std::ostream& out, const void* it) { out << *static_cast<const T*>(it); }) {}

  void write_to(std::ostream& out) const { write_(out, value_); }

 private:
  const void* value_;
  void (*write_)(std::ostream&, const void*);
};

std::string concat_parts(std::initializer_list<TextPart> parts);

/// Concatenates the parts, whatever the global locale. Messages are built with this because stage
/// headers pass through nvcc, which cannot compile fmt.
template <class... Parts>
std::string concat(const Parts&... parts) {
  return concat_parts({TextPart(parts)...});
}

std::string join(std::span<const std::string> words, std::string_view separator = ", ");

/// Splits `text` at commas, keeping empty items. Empty text gives no item.
std::vector<std::string> comma_list(std::string_view text);

/// Splits `text` at runs of white space.
std::vector<std::string> words_of(const std::string& text);

/// Formats a count with its noun: "1 view", "2 views".
std::string counted(std::size_t count, std::string_view noun);

/// Formats a size in binary units: "512 B", "1.5 MiB".
std::string byte_size(std::size_t bytes);

/// Converts ASCII letters to lower case, and leaves all other bytes alone.
std::string lower_case(std::string_view text);

/// Returns `text` without leading and trailing white space.
std::string_view trimmed(std::string_view text);

/// The length in bytes of the first character of `text`, or 0 if that is not valid UTF-8.
std::size_t utf8_length(std::string_view text);

/// Makes `text` one line of valid UTF-8, by escaping each control character and invalid byte in the
/// form `\x1b`.
std::string printable(std::string_view text);

/// Makes `text` printable(), and cuts out its middle if it is longer than any path could make it.
std::string as_message(std::string_view text);

/// The value of `text` if all of it is one decimal number.
std::optional<double> to_number(std::string_view text);

/// The end of a message about an unknown word. It suggests the nearest known word, and lists them
/// all if none is near.
std::string suggestion(std::string_view word, std::span<const std::string> known);

}  // namespace tomoprep
