#pragma once

// A first-order recurrence as a parallel scan over affine maps. Each thread composes four steps,
// a warp scans those, and the value carried between tiles moves in a fixed order, so the bits are
// the same on every run.

#include <cub/warp/warp_scan.cuh>

#include "kernels/cuda/sink.cuh"

namespace tomoprep::cuda {

/// The affine map y -> (1 - loss) y + offset. With a factor near 1 the loss holds all the
/// information, and a float keeps its digits where products of the factors themselves would drift.
struct Affine {
  float loss;
  float offset;

  __device__ float operator()(float y) const { return mad(-loss, y, y) + offset; }
  __device__ Affine then(const Affine& next) const {
    return {mad(-loss, next.loss, loss) + next.loss, next(offset)};
  }
};

/// Four consecutive steps of a line, y -> a y + u, in the order of the scan.
struct Steps {
  float a[4];
  float u[4];

  /// Sets step i. A step beyond the line is the identity, and the line's first step ignores the
  /// incoming value.
  __device__ __forceinline__ void set(int i, const Scan& scan, float factor, float x, bool valid,
                                      bool first) {
    a[i] = valid ? factor : 1;
    u[i] = valid ? scan.b * x : 0;
    if (valid && first) {
      a[i] = 0;
      if (scan.steady) u[i] /= 1 - factor;
    }
  }

  __device__ __forceinline__ Affine composed() const {
    const Affine front{mad(-a[0], a[1], 1), mad(a[1], u[0], u[1])};
    return front.then({mad(-a[2], a[3], 1), mad(a[3], u[2], u[3])});
  }

  /// Runs the four steps from the incoming value y, and leaves the results in `u`.
  __device__ __forceinline__ void advance(float y) {
#pragma unroll
    for (int i = 0; i < 4; ++i) u[i] = y = mad(a[i], y, u[i]);
  }
};

/// Scans the lanes' maps across the warp, and returns the value that enters this lane's steps.
/// `carry` comes in as the value that enters the warp's steps, and goes out as the one that leaves
/// them.
__device__ __forceinline__ float scan_warp(Affine own, float& carry) {
  using WarpScan = cub::WarpScan<Affine>;
  __shared__ typename WarpScan::TempStorage storage[kWarps];
  Affine through;
  WarpScan(storage[warp_index()]).InclusiveScan(own, through, [](const Affine& a, const Affine& b) {
    return a.then(b);
  });
  const float leaving = through(carry);
  const float before = __shfl_up_sync(kWholeWarp, leaving, 1);
  const float entering = lane_index() == 0 ? carry : before;
  carry = __shfl_sync(kWholeWarp, leaving, kWarp - 1);
  return entering;
}

__device__ __forceinline__ Vector<float, 4> factors(const Scan& scan, const Quad& run) {
  if (scan.a_by_pixel) return run.read(scan.a_by_pixel);
  float a = scan.a;
  if (scan.a_by_position) {
    if (scan.axis == Axis::x) return vector_at<4>(run.memory.at(scan.a_by_position, run.x, 0));
    a = *run.memory.at(scan.a_by_position, run.y, 0);
  }
  return {{a, a, a, a}};
}

/// Runs a Scan along rows. A warp takes one row.
template <class Ops, bool kBackward>
__global__ void __launch_bounds__(kThreads, tuned_blocks(OpsTraits<Ops>::kCompiled ? 4 : 3))
    scan_rows(const __grid_constant__ Job job, const __grid_constant__ Scan scan) {
  constexpr int kRuns = 4;
  BlockView block;
  if (!block.begin(job.buffers, job.view())) return;
  Sink<Ops> sink(job, block);
  const Size size = job.input.size;
  const int y = (job.tile_x() * kWarps) + warp_index();
  const int quads = y < size.height ? divide_up(size.width, 4) : 0;
  const int start = kBackward ? size.width - 1 : 0;
  float carry = 0;
  for (int done = 0; done < quads; done += kRuns * kWarp) {
    // Load the row's next 512 pixels through the prologue, in the order of the scan.
    Quad runs[kRuns];
#pragma unroll
    for (int r = 0; r < kRuns; ++r) {
      const int quad = done + (r * kWarp) + lane_index();
      runs[r] = block.run(size, 4 * (kBackward ? quads - 1 - quad : quad), y);
    }
    read<Ops>(job.input, runs);
#pragma unroll
    for (int r = 0; r < kRuns; ++r) {
      Quad& run = runs[r];
      // Each lane turns its four pixels into steps of the recurrence.
      const Vector<float, 4> a = factors(scan, run);
      Steps steps;
#pragma unroll
      for (int step = 0; step < 4; ++step) {
        const int i = kBackward ? 3 - step : step;
        steps.set(step, scan, a[i], run[i], run.has(i),
                  (kBackward || i == 0) && run.x + i == start);
      }
      // A warp scan of the composed steps gives each lane the value to run its own from.
      steps.advance(scan_warp(steps.composed(), carry));
#pragma unroll
      for (int step = 0; step < 4; ++step) run[kBackward ? 3 - step : step] = steps.u[step];
    }
    // Run the epilogue, store and measure.
    sink.write(runs);
  }
  sink.end();
}

/// The width of a strip: one cache line of each row. It is narrow so that a single view still fills
/// the GPU.
inline constexpr int kScanColumns = 32;

/// Runs a Scan along columns. A block takes a strip of columns, 128 rows at a time. A thread holds
/// 4 x 4 pixels; their affine maps cross shared memory so that a warp can scan all 32 segments of a
/// column.
template <class Ops>
__global__ void __launch_bounds__(kThreads, tuned_blocks(3))
    scan_columns(const __grid_constant__ Job job, const __grid_constant__ Scan scan) {
  static_assert(kScanColumns / 4 * kWarp == kThreads);
  __shared__ Affine segments[kScanColumns][kWarp + 1];
  __shared__ float entering[kScanColumns][kWarp + 1];
  BlockView block;
  if (!block.begin(job.buffers, job.view())) return;
  Sink<Ops> sink(job, block);
  const Size size = job.input.size;
  const int column = 4 * (threadIdx.x % (kScanColumns / 4));
  const int segment = threadIdx.x / (kScanColumns / 4);
  float carries[4] = {};
  for (int done = 0; done < size.height; done += 4 * kWarp) {
    // Load the strip's next 128 rows through the prologue, in the order of the scan.
    const int position = done + (4 * segment);
    Quad runs[4];
#pragma unroll
    for (int r = 0; r < 4; ++r) {
      runs[r] = block.run(size, (job.tile_x() * kScanColumns) + column,
                          scan.backward ? size.height - 1 - (position + r) : position + r);
    }
    read<Ops>(job.input, runs);
    // Each thread composes its four steps of each column into one affine map, in shared memory.
    Steps steps[4];
#pragma unroll
    for (int r = 0; r < 4; ++r) {
      const Vector<float, 4> a = factors(scan, runs[r]);
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        steps[i].set(r, scan, a[i], runs[r][i], runs[r].has(i), r == 0 && position == 0);
      }
    }
#pragma unroll
    for (int i = 0; i < 4; ++i) segments[column + i][segment] = steps[i].composed();
    __syncthreads();
    // Each warp scans four columns, which gives the value that enters each segment.
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const int own = (4 * warp_index()) + i;
      entering[own][lane_index()] = scan_warp(segments[own][lane_index()], carries[i]);
    }
    __syncthreads();
    // Each thread runs its steps from the values that enter its segments.
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      steps[i].advance(entering[column + i][segment]);
#pragma unroll
      for (int r = 0; r < 4; ++r) runs[r][i] = steps[i].u[r];
    }
    // Run the epilogue, store and measure.
    sink.write(runs);
  }
  sink.end();
}

template <class Ops>
Kernel prepare(const Pass& pass, const Scan& pattern) {
  const Size size = pass.input.size;
  if (pattern.axis == Axis::y) {
    return tiled(scan_columns<Ops>, pass, pattern, divide_up(size.width, kScanColumns));
  }
  return tiled(pattern.backward ? scan_rows<Ops, true> : scan_rows<Ops, false>, pass, pattern,
               divide_up(size.height, kWarps));
}

}  // namespace tomoprep::cuda
