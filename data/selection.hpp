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
  /// The frame count including the missing ones. 0 if none is known to be missing.
  int exposed = 0;
  /// Each stored frame's index among the exposed frames. Empty if that is not known.
  std::vector<int> places{};
  std::string evidence{};  ///< What shows that frames are missing, for messages.
};

/// An axis of a stack that is not that of its views, such as an ImageJ hyperstack's channels.
struct Channels {
  int count = 1;
  int step = 1;  ///< The number of consecutive frames of one channel.

  [[nodiscard]] int of(int frame) const { return frame / step % count; }
  /// The frame's index within its channel.
  [[nodiscard]] int view(int frame) const {
    return (frame / (step * count) * step) + (frame % step);
  }
  bool operator==(const Channels&) const = default;
};

/// Whether `text` is a comma-separated list of indices and Python-style slices.
bool is_frame_list(std::string_view text);

/// The frames that a value of Form::frames names, in its order and without repeats. Throws
/// UsageError, naming `key`, for an index outside a stack of `frames` frames.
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
  /// Selects every frame of a stack of `frames`.
  Selection(int frames = 0) : frames_(frames) {}
  /// Selects the `selected` frames except the `skipped`. Throws UsageError if that leaves none.
  Selection(int frames, const std::vector<int>& selected, const std::vector<int>& skipped,
            Gaps gaps, Channels channels);

  /// The selection of only these views. Lists that fit this one fit that too.
  [[nodiscard]] Selection only(const std::vector<int>& kept) const;

  [[nodiscard]] int frames() const { return frames_; }
  [[nodiscard]] int views() const { return is_all() ? frames_ : static_cast<int>(taken_.size()); }
  [[nodiscard]] bool is_all() const { return taken_.empty(); }
  /// Each view's frame. Empty if is_all().
  [[nodiscard]] const std::vector<int>& taken() const { return taken_; }
  /// The channel of all the views, if the stack has several.
  [[nodiscard]] std::optional<int> channel() const;

  /// Each view's index into a per-view list of this length. The list may have an entry for each of
  /// the stack's frames, the views, the selected frames, one channel's frames, or the exposed
  /// frames. Returns nullopt if the length fits none of these.
  [[nodiscard]] std::optional<std::vector<int>> entries_in(int length) const;
  /// How many values `{ first, last }` with no count stands for. Throws UsageError, naming `key`,
  /// if missing frames make that ambiguous.
  [[nodiscard]] int spaced_views(const std::string& key) const;
  /// The frame period in which each view was exposed. Empty if is_all().
  [[nodiscard]] std::vector<std::int64_t> periods() const;
  /// Describes the selection: "9 views", or "9 views, of which 7 are taken".
  [[nodiscard]] std::string in_words() const;
  /// The selection's part of the plan's cache key: the frame count, the channels, the gaps and the
  /// frames that are taken.
  [[nodiscard]] std::string key() const;

 private:
  int frames_;
  std::vector<int> taken_;
  int selected_ = 0;
  std::vector<int> places_in_selected_;
  /// After only(), the views that there were before, and the place of each kept one among them.
  int before_ = 0;
  std::vector<int> places_before_;
  Gaps gaps_;
  /// A single channel, unless all the views lie in one of the stack's channels.
  Channels channels_;
};

}  // namespace tomoprep
