#include "data/selection.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numeric>

#include "base/error.hpp"

namespace tomoprep {
namespace {

/// A slice START:STOP:STEP, in which any part may be left out, or a single index.
struct Slice {
  std::array<std::optional<double>, 3> parts;
  bool is_index = true;
};

std::optional<Slice> parse_slice(std::string_view text) {
  Slice slice;
  for (std::optional<double>& part : slice.parts) {
    const std::size_t colon = text.find(':');
    if (const std::string_view word = trimmed(text.substr(0, colon)); !word.empty()) {
      part = to_number(word);
      if (!part || std::abs(*part) > 1e15 || *part != std::floor(*part)) return std::nullopt;
    }
    if (colon == std::string_view::npos) {
      if (slice.is_index ? !part : slice.parts[2] == 0) return std::nullopt;
      return slice;
    }
    slice.is_index = false;
    text.remove_prefix(colon + 1);
  }
  return std::nullopt;
}

std::vector<Slice> slices_in(const Value& list) {
  if (const auto* index = std::get_if<double>(&list)) return {{{*index}}};
  std::vector<Slice> slices;
  if (const auto* text = std::get_if<std::string>(&list)) {
    for (const std::string_view item : comma_list(*text))
      slices.push_back(parse_slice(item).value());
  } else {
    for (const double index : std::get<std::vector<double>>(list)) slices.push_back({{index}});
  }
  return slices;
}

std::vector<int> counting_to(int count) {
  std::vector<int> all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

}  // namespace

bool is_frame_list(std::string_view text) {
  const auto is_slice = [](std::string_view item) { return parse_slice(item).has_value(); };
  return !text.empty() && std::ranges::all_of(comma_list(text), is_slice);
}

std::vector<int> frames_in(const Value& list, int frames, const std::string& key) {
  std::vector<int> named;
  std::vector<bool> is_named(frames);
  const auto add = [&](std::int64_t frame) {
    if (!is_named[frame]) named.push_back(static_cast<int>(frame));
    is_named[frame] = true;
  };
  const auto from_start = [&](double index) { return index < 0 ? index + frames : index; };
  for (const Slice& slice : slices_in(list)) {
    const auto [start, stop, stride] = slice.parts;
    if (slice.is_index) {
      const double frame = from_start(start.value());
      if (frame < 0 || frame >= frames) {
        throw UsageError(key, ": there is no frame ", start.value(), ", as the input has ",
                         counted(frames, "frame"), ", counted from 0");
      }
      add(std::llround(frame));
      continue;
    }
    const std::int64_t step = std::llround(stride.value_or(1));
    const double low = step > 0 ? 0 : -1;
    const auto bound = [&](std::optional<double> given, bool is_high) {
      const double fallback = is_high ? frames + low : low;
      return std::llround(given ? std::clamp(from_start(*given), low, frames + low) : fallback);
    };
    const std::int64_t end = bound(stop, step > 0);
    for (std::int64_t at = bound(start, step < 0); step > 0 ? at < end : at > end; at += step)
      add(at);
  }
  return named;
}

Selection::Selection(int frames, const std::vector<int>& selected, const std::vector<int>& skipped,
                     Gaps gaps, Channels channels)
    : frames_(frames), selected_(static_cast<int>(selected.size())), gaps_(std::move(gaps)) {
  std::vector<bool> is_skipped(frames);
  for (const int frame : skipped) is_skipped[frame] = true;
  for (int place = 0; place < selected_; ++place) {
    if (is_skipped[selected[place]]) continue;
    taken_.push_back(selected[place]);
    places_in_selected_.push_back(place);
  }
  if (taken_.empty())
    throw UsageError("input.select and input.skip leave none of the ", counted(frames, "frame"));
  const auto is_like_first = [&](int frame) {
    return channels.of(frame) == channels.of(taken_[0]);
  };
  if (std::ranges::all_of(taken_, is_like_first)) channels_ = channels;
  if (taken_ == counting_to(frames)) taken_ = places_in_selected_ = {};
}

Selection Selection::only(const std::vector<int>& kept) const {
  Selection fewer = *this;
  fewer.taken_ = is_all() ? kept : items_at(taken_, kept);
  fewer.places_in_selected_ = is_all() ? kept : items_at(places_in_selected_, kept);
  fewer.before_ = views();
  fewer.places_before_ = kept;
  return fewer;
}

std::optional<int> Selection::channel() const {
  return channels_.count > 1 ? std::optional(channels_.of(taken_.front())) : std::nullopt;
}

std::optional<std::vector<int>> Selection::entries_in(int length) const {
  std::vector<int> entries = is_all() ? counting_to(frames_) : taken_;
  if (length == frames_) return entries;
  if (before_ > 0 && length == before_) return places_before_;
  if (length == views()) return counting_to(length);
  if (length == selected_) return places_in_selected_;
  if (length == frames_ / channels_.count) {
    for (int& entry : entries) entry = channels_.view(entry);
    return entries;
  }
  if (length == gaps_.exposed && !gaps_.places.empty()) return items_at(gaps_.places, entries);
  return std::nullopt;
}

int Selection::spaced_views(const std::string& key) const {
  if (gaps_.exposed == 0) return frames_ / channels_.count;
  throw UsageError(
      key, " is evenly spaced, but ", gaps_.evidence, "; add count = ", frames_,
      " if no frame is missing, or else ",
      gaps_.places.empty() ? "list each view's value" : concat("count = ", gaps_.exposed));
}

std::vector<std::int64_t> Selection::periods() const {
  std::vector<std::int64_t> periods(taken_.size());
  for (std::size_t i = 1; i < taken_.size(); ++i) {
    // A selection runs backwards if the file stores its views in reverse.
    const int apart = std::abs(channels_.view(taken_[i]) - channels_.view(taken_[i - 1]));
    periods[i] = periods[i - 1] + apart;
  }
  return periods;
}

std::string Selection::in_words() const {
  return counted(frames_, "view") +
         (views() == frames_ ? "" : concat(", of which ", views(), " are taken"));
}

std::string Selection::key() const {
  std::string text = concat(frames_, ' ', channels_.count, ' ', channels_.step, ' ', gaps_.exposed);
  for (const int place : gaps_.places) text += ' ' + std::to_string(place);
  for (const int frame : taken_) text += ',' + std::to_string(frame);
  return text;
}

}  // namespace tomoprep
