#pragma once

#include <optional>
#include <vector>

#include "data/remap.hpp"
#include "data/sweep.hpp"
#include "kernels/backprojection.hpp"

namespace tomoprep {

/// What a plan with slices makes of its views.
struct VolumePlan {
  SliceHeights heights;
  Backprojection pattern;     ///< Its `slices` are those of one part.
  std::vector<Remap> remaps;  ///< From the input's grid to that of the views that are added.
  DType type = DType::float32;

  [[nodiscard]] int parts() const { return divide_up(heights.count, pattern.slices); }
  /// The bytes of one part while it is summed, and once it has its final type.
  [[nodiscard]] std::size_t sum_bytes() const { return pattern.voxels() * sizeof(float); }
  [[nodiscard]] std::size_t result_bytes() const { return pattern.voxels() * size_of(type); }
  /// What the final type needs beside the sums.
  [[nodiscard]] std::size_t extra_bytes() const {
    return type == DType::float32 ? 0 : result_bytes();
  }
};

/// Plans the slices of `views`, in parts of at most `most_bytes`, or whole for 0.
VolumePlan plan_volume(const SweepInfo& views, SliceHeights heights, std::vector<Remap> remaps,
                       std::size_t most_bytes);

struct ArrivedView {
  int view = 0;
  std::optional<double> measured_deg{};  ///< Takes the place of the view's own angle.
};

/// Works out how each view of one sweep is added to the volume.
class Backprojector {
 public:
  /// `input` is the sweep as it enters the stages. Throws UsageError if its geometry lacks
  /// something, or if the slices are not under its sources.
  Backprojector(const VolumePlan& volume, const SweepInfo& input, int first_slice = 0);

  [[nodiscard]] ViewProjection projection(const ArrivedView& arrived) const;

  /// Views are weighted as they arrive, by the planned path. This scales their shares in `added`,
  /// so that the volume gets the level of the path that they have really covered. Returns whether
  /// all views have arrived and the level is as planned.
  [[nodiscard]] bool follow_arrivals(std::span<const ArrivedView> arrivals,
                                     std::span<ViewProjection> added) const;

 private:
  [[nodiscard]] std::optional<double> angle_of(const ArrivedView& arrived) const;

  Geometry geometry_;  ///< After the stages.
  bool reverses_angles_ = false;
  bool weights_by_distance_;
  int first_slice_;
  /// The steps from voxel to voxel along x, y and the slices, and the first voxel's place.
  std::array<Vector3, 4> grid_;
  std::vector<double> lengths_;
  double total_length_ = 0;
};

}  // namespace tomoprep
