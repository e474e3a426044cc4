#pragma once

// Runs a chain on a thread's pixels, walking it at run time.

#include "kernels/chain.hpp"
#include "kernels/cuda/pixel_run.cuh"
#include "kernels/samples.hpp"

namespace tomoprep::cuda {

/// How the runs that a thread holds relate.
enum class Tile {
  spread,   ///< Any pixels of one view.
  stacked,  ///< The same pixels of consecutive views, as StandsAlone operations require.
};

/// Keeps an operation's state in registers while it goes through the views.
template <class Op, int kRuns>
__device__ __forceinline__ void apply_with_state(const Op& op, Quad (&runs)[kRuns]) {
  const auto stored = [&](int plane) -> Vector<float, 4>& {
    return vector_at<4>(runs[0].memory.at(op.state, plane, runs[0].x, runs[0].y));
  };
  Vector<float, 4> planes[State::kMaxPlanes] = {};
#pragma unroll
  for (int plane = 0; plane < State::kMaxPlanes; ++plane) {
    if (plane < op.state.planes) planes[plane] = stored(plane);
  }
#pragma unroll
  for (Quad& run : runs) op(run, planes);
#pragma unroll
  for (int plane = 0; plane < State::kMaxPlanes; ++plane) {
    if (plane < op.state.planes) stored(plane) = planes[plane];
  }
}

/// Applies an operation to each run of one view, in a loop that is not unrolled. The run is picked
/// out by selects, as an index that is not a constant would move all of them to local memory.
template <class Op, int kLanes, int kRuns>
__device__ __forceinline__ void apply_rolled(const Op& op, PixelRun<kLanes> (&runs)[kRuns]) {
#pragma unroll 1
  for (int r = 0; r < kRuns; ++r) {
    PixelRun<kLanes> run = runs[0];
#pragma unroll
    for (int k = 1; k < kRuns; ++k) {
      // Member by member, as whole copies would double the compiler's time.
      run.x = k == r ? runs[k].x : run.x;
      run.y = k == r ? runs[k].y : run.y;
      run.valid = k == r ? runs[k].valid : run.valid;
      run.counted = k == r ? runs[k].counted : run.counted;
#pragma unroll
      for (int i = 0; i < kLanes; ++i) run[i] = k == r ? runs[k][i] : run[i];
    }
    run.shift = 0;
    apply_stateless(op, run);
#pragma unroll
    for (int k = 0; k < kRuns; ++k) {
#pragma unroll
      for (int i = 0; i < kLanes; ++i) runs[k][i] = k == r ? run[i] : runs[k][i];
    }
  }
}

template <Tile kTile, class Op, int kLanes, int kRuns>
__device__ __forceinline__ void apply_op(const Op& op, PixelRun<kLanes> (&runs)[kRuns]) {
  if constexpr (Stateful<Op>) {
    if constexpr (kTile == Tile::stacked) apply_with_state(op, runs);
  } else if constexpr (StaysRolled<Op> && kTile == Tile::spread) {
    apply_rolled(op, runs);
  } else if constexpr (kTile == Tile::stacked || !StandsAlone<Op>) {
#pragma unroll
    for (int r = 0; r < kRuns; ++r) apply_stateless(op, runs[r]);
  }
}

/// Walks a chain, branching once per operation for all of a thread's pixels.
template <Tile kTile, class... Ops, int kLanes, int kRuns>
__device__ __forceinline__ void apply_chain(TypeList<Ops...> all, const Chain& chain,
                                            PixelRun<kLanes> (&runs)[kRuns]) {
#pragma unroll 1
  for (unsigned left = chain.walked; left != 0; left &= left - 1) {
    const int nothing = optimization_barrier(0);
#pragma unroll
    for (int r = 0; r < kRuns; ++r) {
      const bool shares_place = kTile == Tile::stacked && r > 0;
      const int start = (runs[r].x - runs[r].shift) | nothing;
      runs[r].x = shares_place ? runs[0].x : start + runs[r].shift;
      runs[r].y = shares_place ? runs[0].y : runs[r].y | nothing;
      runs[r].valid = shares_place ? runs[0].valid : runs[r].valid | nothing;
    }
    chain.ops[__ffs(left) - 1].visit(all, [&](const auto& op) { apply_op<kTile>(op, runs); });
  }
}

/// Calls `load()` to fill the runs, and then runs the chain on them.
template <Tile kTile, class... Ops, int kLanes, int kRuns, class Load>
__device__ __forceinline__ void load_and_apply(TypeList<Ops...> all, const Chain& chain,
                                               PixelRun<kLanes> (&runs)[kRuns], Load load) {
  load();
  apply_chain<kTile>(all, chain, runs);
}

}  // namespace tomoprep::cuda
