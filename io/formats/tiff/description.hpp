#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "data/selection.hpp"

namespace tomoprep::tiff {

/// What ImageJ, tifffile or OME says of a stack in its first page's description.
class Description {
 public:
  explicit Description(std::string text) : text_(std::move(text)) {}

  /// The number of frames that follow one directory, or 0.
  [[nodiscard]] std::uint64_t announced_frames() const;
  /// The channel layout of a stack of `frames` frames. Any other second axis counts as channels
  /// too.
  [[nodiscard]] Channels channels(int frames) const;

  /// The number of frames in the first of OME's images, if all are in this file. Else 0.
  [[nodiscard]] double ome_frames() const;
  [[nodiscard]] bool has_several_images() const;

  /// ImageJ's calibration of the values: offset + slope * stored.
  struct Line {
    double offset = 0;
    double slope = 1;
    bool is_curve = false;  ///< The calibration is not linear: `offset` and `slope` do not apply.
  };
  [[nodiscard]] Line calibration() const;

 private:
  /// The text after `key`, up to the first of `ends`. Empty if there is no such key.
  [[nodiscard]] std::string_view after(std::string_view key, std::string_view ends) const;
  [[nodiscard]] double imagej(std::string_view key, double fallback) const;

  std::string text_;
};

}  // namespace tomoprep::tiff
