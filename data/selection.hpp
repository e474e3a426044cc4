#pragma once

// Which of a stack's frames become a sweep's views, and which entry of a per-view list each takes.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/parameters/parameter.hpp"

namespace tomoprep {

/// Frames that were exposed but are not in a stack, as its names or headers show.
struct Gaps {
  int exposed = 0;            ///< With the missing frames. 0 if none is known to be missing.
  std::vector<int> places{};  ///< Of each frame among those. Empty if that is not known.
  std::string evidence{};     ///< For messages.
};

/// An axis of a stack that is not that of its views, such as an ImageJ hyperstack's channels.
struct Channels {
  int count = 1;
  int step = 1;  ///< Consecutive frames of one channel.

  [[nodiscard]] int of(int frame) const { return frame / step % count; }
  /// The frame's index within its channel.
  [[nodiscard]] int view(int frame) const {
    return (frame / (step * count) * step) + (frame % step);
  }
  bool operator==(const Channels&) const = default;
};

/// Whether `text` is indices and Python's slices, between commas.
bool is_frame_list(std::string_view text);

/// The frames that a value of Form::frames names, in its order and each once. Throws UsageError,
/// naming `key`, for an index beyond the `frames`.
std::vector<int> frames_in(const Value& list, int frames, const std::string& key);

template <class Item>
std::vector<Item> items_at(const std::vector<Item>& items, const std::vector<int>& indices) {
  std::vector<Item> some;
  some.reserve(indices.size());
  for (const int index : indices) some.push_back(items[index]);
  return some;
}

class Selection {
 public:
  /// All of so many frames.
  Selection(int frames = 0) : frames_(frames) {}
  /// The `selected` frames, less the `skipped`. Throws UsageError if that leaves none.
  Selection(int frames, const std::vector<int>& selected, const std::vector<int>& skipped,
            Gaps gaps, Channels channels);

  [[nodiscard]] int frames() const { return frames_; }
  [[nodiscard]] int views() const { return is_all() ? frames_ : static_cast<int>(taken_.size()); }
  [[nodiscard]] bool is_all() const { return taken_.empty(); }
  /// Each view's frame. Empty if is_all().
  [[nodiscard]] const std::vector<int>& taken() const { return taken_; }
  /// The channel of all the views, if the stack has several.
  [[nodiscard]] std::optional<int> channel() const;

  /// Each view's entry in a list of this length. The list may follow the stack's frames, the views,
  /// the selected frames, one channel, or the frames that were exposed.
  [[nodiscard]] std::optional<std::vector<int>> entries_in(int length) const;
  /// How many values `{ first, last }` with no count stands for. Throws UsageError, naming `key`,
  /// where gaps leave that open.
  [[nodiscard]] int spaced_views(const std::string& key) const;
  /// The frame period in which each view was exposed. Empty if is_all().
  [[nodiscard]] std::vector<std::int64_t> periods() const;
  /// "9 views", or "9 views, of which 7 are taken".
  [[nodiscard]] std::string in_words() const;
  /// The same for selections that take the same entries from any list.
  [[nodiscard]] std::string key() const;

 private:
  int frames_;
  std::vector<int> taken_;
  int selected_ = 0;
  std::vector<int> places_in_selected_;
  Gaps gaps_;
  Channels channels_;  ///< One, unless all the views are of the same channel.
};

}  // namespace tomoprep
