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
  image,  ///< A PassImage between passes.
};

/// Where a pass reads, and what it does to each pixel on the way in.
struct Input {
  Place place = Place::none;
  Size size;
  PassImage image;
  DType type = DType::float32;  ///< An input frame's sample type: a working_type().
  float saturation = 0;         ///< An input frame's saturation level.
  Chain prologue;
};

/// A request for statistics of a pass's output.
struct Measure {
  Rect region;  ///< Empty if no statistics are wanted.
  PixelMask excluded;
  PerView<Statistics> result;

  constexpr explicit operator bool() const { return region.width > 0; }

  bool operator==(const Measure&) const = default;
};

/// Where a pass writes, and what it does to each pixel on the way out.
struct Output {
  Place place = Place::none;
  Size size;
  PassImage image;
  DType type = DType::float32;  ///< An output frame may be float16 instead.
  Measure measure;
  Chain epilogue;

  /// Returns the pixels to visit: the whole frame, unless the pass only measures. The left edge is
  /// a multiple of kRowAlignment.
  [[nodiscard]] constexpr Rect region() const {
    if (place != Place::none || !measure) return whole(size);
    const int spare = measure.region.x % kRowAlignment;
    return {measure.region.x - spare, measure.region.y, measure.region.width + spare,
            measure.region.height};
  }
};

/// One trip over memory: load, prologue, access pattern, epilogue and store. A pass that writes no
/// image adds nothing to the view's counters, since a later pass repeats its prologue.
struct Pass {
  Input input;
  AccessPattern pattern;
  Output output;

  /// The images of a CustomPass, for views whose memory is `view_bytes` apart from `first` on.
  [[nodiscard]] CustomCall custom_call(PlanMemory first, std::size_t view_bytes, int frames) const {
    return {first.at(input.image, 0, 0),
            first.at(output.image, 0, 0),
            sizeof(float) * input.image.pitch,
            view_bytes,
            input.size,
            frames};
  }

  [[nodiscard]] bool reads_maps() const {
    const auto* scan = std::get_if<Scan>(&pattern);
    return std::holds_alternative<Backprojection>(pattern) || input.prologue.reads_maps ||
           output.epilogue.reads_maps || (scan != nullptr && scan->a_by_pixel);
  }
};

}  // namespace tomoprep
