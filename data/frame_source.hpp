#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/dtype.hpp"
#include "data/frame.hpp"

namespace tomoprep {

/// Fills `samples` with a frame. It is called from several threads at once.
using ReadSamples = std::function<void(int frame, std::span<std::byte> samples)>;

/// A stack that is read frame by frame, from a file or from someone else's memory.
struct FrameSource {
  Size size;
  DType type = DType::float32;
  int frames = 0;
  ReadSamples read;
  std::string file{};           ///< The file's name, for messages. Empty for a stack in memory.
  std::optional<double> top{};  ///< The largest value that can be stored, if it is not the type's.

  /// Wraps a stack in memory, which must outlive the result. Pitches are in bytes, and 0 means
  /// tightly packed.
  static FrameSource in_memory(const void* data, Size size, DType type, int frames = 1,
                               std::size_t pitch = 0, std::size_t frame_pitch = 0);

  [[nodiscard]] FloatFrame frame(int index) const;
  [[nodiscard]] std::vector<FloatFrame> all() const;
  /// A stack of the frames with these indices.
  [[nodiscard]] FrameSource only(std::vector<int> indices) const;
  /// A mask of the pixels that are non-zero in at least one frame.
  [[nodiscard]] Mask marks() const;
};

/// Throws UsageError for a size that is empty or over the limit.
void check_sides(Size size);

}  // namespace tomoprep
