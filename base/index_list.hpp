#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace tomoprep {

/// A list of frame or view indices for a message. It keeps the first few ranges and only counts the
/// rest, so adding to it allocates nothing.
class IndexList {
 public:
  void add(std::uint64_t index);

  [[nodiscard]] bool empty() const { return count_ == 0; }
  [[nodiscard]] std::uint64_t first() const { return ranges_.front().first; }
  /// Formats the list: "view 3", "views 0, 4 to 8", or "views 0, 2, 4, 6, 8, 10 and 12 more".
  [[nodiscard]] std::string in_words(std::string_view noun) const;

 private:
  struct Range {
    std::uint64_t first = 0;
    std::uint64_t last = 0;
  };

  std::array<Range, 6> ranges_{};
  std::size_t used_ = 0;
  std::uint64_t count_ = 0;
};

}  // namespace tomoprep
