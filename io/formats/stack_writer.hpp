#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "data/dtype.hpp"
#include "data/frame.hpp"
#include "data/remap.hpp"
#include "data/slices.hpp"
#include "io/disk/file.hpp"

namespace tomoprep {

/// What an output holds.
struct OutputInfo {
  Size size;
  int frames = 0;
  DType type = DType::float32;
  std::vector<double> angles_deg{};
  std::optional<std::array<double, 2>> pixel_mm{};
  std::array<double, 2> foot_px{};        ///< The point, in pixels, that is (0, 0) in mm.
  std::optional<SliceHeights> heights{};  ///< Set for a volume, which the members below describe.
  bool is_attenuation = false;            ///< The voxels are in 1/mm.
  std::vector<Remap> remaps{};            ///< From the input's grid to the volume's.
  Path dicom_source{};                    ///< One of the input's files, if they are DICOM.
  double gantry_deg = 0;                  ///< As in StackInfo.

  /// Where the first pixel lies along an axis, in mm. It needs the pitch.
  [[nodiscard]] double origin_mm(Axis axis) const {
    return 0 - (foot_px.at(index(axis)) * pixel_mm.value().at(index(axis)));
  }

  [[nodiscard]] std::size_t frame_bytes() const { return size.pixels() * size_of(type); }
};

/// Writes a stack's frames in any order, from any number of threads at once. A frame that is
/// written again replaces the earlier one.
class StackWriter {
 public:
  explicit StackWriter(const OutputInfo& info)
      : frame_bytes_(info.frame_bytes()), written_(info.frames) {}
  StackWriter(const StackWriter&) = delete;
  StackWriter& operator=(const StackWriter&) = delete;
  virtual ~StackWriter() = default;

  /// Writes `frame` directly at its offset in the file, with no buffering.
  void write(int view, std::span<const std::byte> frame);
  /// Throws if a frame was never written. Call it after the last write() has returned.
  void finish();

 protected:
  [[nodiscard]] std::size_t frame_bytes() const { return frame_bytes_; }

 private:
  virtual void put(int view, std::span<const std::byte> frame) = 0;
  /// Does what can only be done once all frames are there.
  virtual void complete() {}

  std::size_t frame_bytes_;
  std::vector<std::atomic<bool>> written_;
};

/// A writer that places frames end to end from `offset` on, in a file that already has its header.
std::unique_ptr<StackWriter> write_contiguous(const Path& path, std::uint64_t offset,
                                              const OutputInfo& info);

}  // namespace tomoprep
