#pragma once

#include <algorithm>
#include <cstdint>

#include "data/frame.hpp"
#include "kernels/extent.hpp"
#include "kernels/memory.hpp"
#include "kernels/samples.hpp"

namespace tomoprep {

/// A set of a view's pixels: the union of up to four parts. Each part is tested where it is used,
/// from data that exists anyway, so no pass has to write the mask as an image.
struct PixelMask {
  /// The pixels whose value in the input frame is within a range.
  struct Samples {
    float low = 0;
    float high = 0;

    [[nodiscard]] TOMOPREP_PORTABLE bool has(float sample) const {
      const float read = is_finite(sample) ? sample : 0;
      return read >= low && read <= high;
    }

    bool operator==(const Samples&) const = default;
  };

  PassImage image{};            ///< Its non-zero pixels.
  Table<std::uint8_t> bytes{};  ///< Its non-zero pixels, in rows of `width`.
  PerView<Extent> extents{};    ///< The pixels beyond each line's extent.
  Samples samples{};            ///< A mask has these or an image, never both.
  int width = 0;                ///< The frame's width. Positions beyond it are in no part.
  DType sample_type = DType::float32;
  Axis axis = Axis::x;  ///< The direction of the lines that have the extents.
  bool has_bytes = false;
  bool has_extents = false;
  bool has_samples = false;

  constexpr explicit operator bool() const {
    return static_cast<bool>(image) || has_bytes || has_extents || has_samples;
  }

  /// Returns a bit for each of `count` pixels from (x, y) on, which is set if the mask has it.
  /// `count` is at most 32.
  [[nodiscard]] TOMOPREP_PORTABLE std::uint32_t bits(PlanMemory memory, const View& view, int x,
                                                     int y, int count) const {
    return (has_extents ? beyond_extents(memory, x, y, count) : 0) | in_bytes(memory, x, y, count) |
           in_image_or_samples(memory, view, x, y, count);
  }

  /// Returns the bits of `bytes` alone.
  [[nodiscard]] TOMOPREP_PORTABLE std::uint32_t in_bytes(PlanMemory memory, int x, int y,
                                                         int count) const {
    if (!has_bytes) return 0;
    return where(x, count, [&](int column) { return memory.at(bytes)[(y * width) + column] != 0; });
  }

  [[nodiscard]] TOMOPREP_PORTABLE bool has(PlanMemory memory, const View& view, int x,
                                           int y) const {
    return bits(memory, view, x, y, 1) != 0;
  }

  /// Calls `use(first, count, bits)` for each piece of up to 32 pixels of a run.
  template <class PixelRun, class Use>
  TOMOPREP_PORTABLE void in_words(const PixelRun& run, Use use) const {
    for (int first = 0; first < run.size(); first += 32) {
      const int count = run.size() - first < 32 ? run.size() - first : 32;
      use(first, count, bits(run.memory, run.view(), run.x + first, run.y, count));
    }
  }

  /// Writes 1 to `marks[i]` for each pixel i of a run that the mask has, and 0 for the others.
  template <class PixelRun, class Marks>
  TOMOPREP_PORTABLE void draw(const PixelRun& run, Marks& marks) const {
    in_words(run, [&](int first, int count, std::uint32_t found) {
      for (int i = 0; i < count; ++i) marks[first + i] = (found >> i & 1) != 0 ? 1 : 0;
    });
  }

  bool operator==(const PixelMask&) const = default;

 private:
  template <class Predicate>
  [[nodiscard]] TOMOPREP_PORTABLE std::uint32_t where(int x, int count, Predicate is_in) const {
    std::uint32_t found = 0;
    TOMOPREP_ROLLED
    for (int i = 0; i < std::min(count, width - x); ++i) found |= is_in(x + i) ? 1U << i : 0;
    return found;
  }

  [[nodiscard]] TOMOPREP_PORTABLE std::uint32_t in_image_or_samples(PlanMemory memory,
                                                                    const View& view, int x, int y,
                                                                    int count) const {
    if (!image && !has_samples) return 0;
    const std::byte* row = view.input + (static_cast<std::size_t>(y) * view.input_pitch);
    return where(x, count, [&](int column) {
      if (image) return *memory.at(image, column, y) != 0;
      float sample = 0;
      with_sample_type(sample_type,
                       [&]<class T>(T) { sample = reinterpret_cast<const T*>(row)[column]; });
      return samples.has(sample);
    });
  }

  [[nodiscard]] TOMOPREP_PORTABLE std::uint32_t beyond_extents(PlanMemory memory, int x, int y,
                                                               int count) const {
    std::uint32_t found = 0;
    if (axis == Axis::x) {
      const Extent row = memory.at(extents)[y];
      if (x >= row.first() && x + count <= row.end()) return 0;
      for (int i = 0; i < count; ++i) found |= row.has(x + i) ? 0 : 1U << i;
    } else {
      for (int i = 0; i < count; ++i) found |= memory.at(extents)[x + i].has(y) ? 0 : 1U << i;
    }
    return found;
  }
};

}  // namespace tomoprep
