#pragma once

#include <cstdint>

#include "data/dtype.hpp"
#include "data/frame.hpp"
#include "kernels/access_patterns.hpp"
#include "kernels/chain.hpp"
#include "kernels/memory.hpp"
#include "kernels/moments.hpp"

namespace tomoprep {

enum class Place : std::uint8_t {
  none,   ///< Read as zeros; not written.
  frame,  ///< The view's own input or output.
  image,  ///< An PassImage between passes.
};

/// Where a pass reads, and what it does to each pixel on the way in.
struct Input {
  Place place = Place::none;
  Size size;
  PassImage image;
  DType type = DType::float32;  ///< Of a frame: one that working_type() gives.
  float saturation = 0;         ///< Of a frame.
  Chain prologue;
};

/// Statistics of what a pass puts out.
struct Measure {
  Rect region;         ///< Empty where none are wanted.
  PassImage excluded;  ///< Pixels that are non-zero here stay out.
  PerView<Statistics> result;

  constexpr explicit operator bool() const { return region.width > 0; }

  bool operator==(const Measure&) const = default;
};

/// Where a pass writes, and what it does to each pixel on the way out.
struct Output {
  Place place = Place::none;
  Size size;
  PassImage image;
  DType type = DType::float32;  ///< A frame's may be float16.
  Measure measure;
  Chain epilogue;

  /// The pixels to visit. It starts on a multiple of kRowAlignment.
  [[nodiscard]] constexpr Rect region() const {
    if (place != Place::none || !measure) return whole(size);
    const int spare = measure.region.x % kRowAlignment;
    return {measure.region.x - spare, measure.region.y, measure.region.width + spare,
            measure.region.height};
  }
};

/// One trip over memory. A pass that writes no image counts nothing, since a later one repeats its
/// prologue.
struct Pass {
  Input input;
  AccessPattern pattern;
  Output output;

  [[nodiscard]] bool reads_maps() const {
    const auto* scan = std::get_if<Scan>(&pattern);
    return input.prologue.reads_maps || output.epilogue.reads_maps ||
           (scan != nullptr && scan->a_by_pixel);
  }
};

}  // namespace tomoprep
