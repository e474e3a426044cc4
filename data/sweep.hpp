#pragma once

#include <cstdint>
#include <vector>

#include "data/domain.hpp"
#include "data/dtype.hpp"
#include "data/frame.hpp"
#include "data/geometry.hpp"
#include "data/packing.hpp"
#include "data/slices.hpp"

namespace tomoprep {

/// A stack of frames, and what is known about it.
struct SweepInfo {
  Size size;
  int views = 0;  ///< The number of views. 0 for a live sweep with no planned end.
  DType type = DType::float32;
  Domain domain = Domain::unknown;
  Geometry geometry;
  std::vector<double> mas{};  ///< Each view's exposure in mAs, or empty.
  /// The frame period in which each view was exposed. Empty unless the views are a selection of the
  /// frames.
  std::vector<std::int64_t> periods{};
  std::optional<SliceHeights> heights{};  ///< Set for a volume, whose frames are its slices.
  Packing packing = Packing::none;  ///< If there is one, `type` is that of the unpacked frames.

  /// Bytes from row to row in a tightly packed frame.
  [[nodiscard]] std::size_t pitch() const {
    return packing == Packing::mono12p ? mono12p_bytes(size.width) : size.width * size_of(type);
  }
  /// The type of the elements of a frame as it is given.
  [[nodiscard]] DType given_type() const {
    return std::array{type, DType::uint32, DType::int32, DType::uint8}.at(
        static_cast<std::size_t>(packing));
  }
  [[nodiscard]] std::size_t frame_bytes() const { return pitch() * size.height; }
};

}  // namespace tomoprep
