#pragma once

#include <span>

#include "data/calibration.hpp"
#include "data/dtype.hpp"

namespace tomoprep {

/// Bins the frames of one detector for the host to look at, and takes the panel's pattern out.
class Thumbnails {
 public:
  /// `maps` may lack a dark or a flat.
  Thumbnails(Size frame, const CalibrationMaps& maps);

  [[nodiscard]] int bin() const { return bin_; }
  /// A frame's thumbnail. It is 0 where the flat shows no beam.
  [[nodiscard]] FloatFrame of(DType type, std::span<const std::byte> samples) const;

 private:
  [[nodiscard]] FloatFrame binned(DType type, const std::byte* samples) const;

  Size frame_;
  int bin_;
  FloatFrame dark_;
  FloatFrame gain_;
};

}  // namespace tomoprep
