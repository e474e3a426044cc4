#include "base/index_list.hpp"

#include "base/text.hpp"

namespace tomoprep {

void IndexList::add(std::uint64_t index) {
  ++count_;
  if (used_ > 0 && ranges_[used_ - 1].last + 1 == index) {
    ranges_[used_ - 1].last = index;
  } else if (used_ < ranges_.size()) {
    ranges_[used_++] = {index, index};
  }
}

std::string IndexList::in_words(std::string_view noun) const {
  std::vector<std::string> words;
  std::uint64_t rest = count_;
  for (const auto [first, last] : std::span(ranges_).first(used_)) {
    words.push_back(first == last ? concat(first)
                                  : concat(first, last == first + 1 ? ", " : " to ", last));
    rest -= last - first + 1;
  }
  return concat(noun, count_ == 1 ? " " : "s ", join(words),
                rest > 0 ? concat(" and ", rest, " more") : "");
}

}  // namespace tomoprep
