#pragma once

#include <cstdint>
#include <vector>

#include "data/domain.hpp"
#include "data/dtype.hpp"
#include "data/frame.hpp"
#include "data/geometry.hpp"

namespace tomoprep {

/// A stack of frames, and what is known about it.
struct SweepInfo {
  Size size;
  int views = 0;  ///< 0 for a live one with no planned end.
  DType type = DType::float32;
  Domain domain = Domain::unknown;
  Geometry geometry;
  std::vector<double> mas{};  ///< One per view, or none.
  /// The frame period of each view, where frames between them are left out. Else empty.
  std::vector<std::int64_t> periods{};

  /// Of a frame without gaps between its rows.
  [[nodiscard]] std::size_t pitch() const { return size.width * size_of(type); }
  [[nodiscard]] std::size_t frame_bytes() const { return pitch() * size.height; }
};

}  // namespace tomoprep
