#pragma once

#include "kernels/cuda/block.cuh"

namespace tomoprep::cuda {

/// A square tile of a view in shared memory, indexed by line and position. It transposes the pixels
/// if the lines are columns.
struct LineTile {
  static constexpr int kSide = 64;
  static constexpr int kRuns = kSide * kSide / (4 * kThreads);

  float values[kSide][kSide + 1];

  /// The place of the thread's run r. A warp has 32 columns of four rows, which are in different
  /// banks whichever way the lines run.
  __device__ static int column() { return (32 * (warp_index() % 2)) + (4 * (lane_index() % 8)); }
  __device__ static int row(int r) {
    return (16 * r) + (4 * (warp_index() / 2)) + (lane_index() / 8);
  }

  /// Returns the tile's element for lane i of the thread's run r.
  __device__ float& pixel(Axis axis, int r, int i) {
    return axis == Axis::x ? values[row(r)][column() + i] : values[column() + i][row(r)];
  }
  __device__ Vector<float, 4> quad(Axis axis, int r) {
    return {{pixel(axis, r, 0), pixel(axis, r, 1), pixel(axis, r, 2), pixel(axis, r, 3)}};
  }

  /// Stores the thread's runs, with zeros beyond the frame.
  __device__ __forceinline__ void put(Axis axis, Quad (&runs)[kRuns]) {
#pragma unroll
    for (int r = 0; r < kRuns; ++r) {
#pragma unroll
      for (int i = 0; i < 4; ++i) pixel(axis, r, i) = runs[r].has(i) ? runs[r][i] : 0;
    }
  }
};

}  // namespace tomoprep::cuda
