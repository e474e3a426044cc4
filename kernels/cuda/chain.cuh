#pragma once

// Runs a chain on a thread's pixels. A kernel's `Ops` is either the list of all types of operation,
// and the chain is then walked at run time, or one chain that is Compiled in.

#include <utility>

#include "kernels/chain.hpp"
#include "kernels/cuda/run.cuh"
#include "kernels/samples.hpp"

namespace tomoprep::cuda {

/// How the runs that a thread holds relate.
enum class Tile {
  spread,   ///< Any pixels of one view.
  stacked,  ///< The same pixels of consecutive views. Only these run what StandsAlone.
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

template <Tile kTile, class Op, int kLanes, int kRuns>
__device__ __forceinline__ void apply_op(const Op& op, Run<kLanes> (&runs)[kRuns]) {
  if constexpr (Stateful<Op>) {
    if constexpr (kTile == Tile::stacked) apply_with_state(op, runs);
  } else if constexpr (kTile == Tile::stacked || !StandsAlone<Op>) {
#pragma unroll
    for (int r = 0; r < kRuns; ++r) op(runs[r]);
  }
}

/// Walks a chain, branching once per operation for all of a thread's pixels.
template <Tile kTile, class... Ops, int kLanes, int kRuns>
__device__ __forceinline__ void apply_chain(TypeList<Ops...> all, const Chain& chain,
                                            Run<kLanes> (&runs)[kRuns]) {
#pragma unroll 1
  for (int k = 0; k < chain.length; ++k) {
    // Hides that the position is the same in every turn. The compiler would otherwise work out
    // every operation's addresses and coordinates ahead of the loop, and hold them in registers.
    int nothing = 0;
    asm volatile("" : "+r"(nothing));
#pragma unroll
    for (int r = 0; r < kRuns; ++r) {
      const bool shares_place = kTile == Tile::stacked && r > 0;
      runs[r].x = shares_place ? runs[0].x : runs[r].x | nothing;
      runs[r].y = shares_place ? runs[0].y : runs[r].y | nothing;
    }
    chain.ops[k].visit(all, [&](const auto& op) { apply_op<kTile>(op, runs); });
  }
}

/// A pass that reads frames of `Sample` and has exactly this prologue, and no epilogue. Its kernel
/// has the same arithmetic and gives the same bits, with fewer registers and no branching.
template <class Sample, class... Prologue>
struct Compiled {
  template <class Ops>
  static bool fits(const Pass& pass) {
    bool same = pass.input.place == Place::frame && pass.output.epilogue.length == 0 &&
                pass.input.prologue.length == sizeof...(Prologue);
    with_sample_type(pass.input.type,
                     [&]<class T>(T) { same = same && std::is_same_v<T, Sample>; });
    int k = 0;
    return same &&
           ((pass.input.prologue.ops[k++].type == index_of(typeid(Prologue), Ops{})) && ...);
  }
};

template <Tile kTile, class Sample, class... Ops, int kLanes, int kRuns>
__device__ __forceinline__ void apply_chain(Compiled<Sample, Ops...> /*ops*/, const Chain& chain,
                                            Run<kLanes> (&runs)[kRuns]) {
  int k = 0;
  (apply_op<kTile>(chain.ops[k++].as<Ops>(), runs), ...);
}

template <class Ops>
inline constexpr bool kIsCompiled = false;
template <class... Types>
inline constexpr bool kIsCompiled<Compiled<Types...>> = true;

/// The chains that the kernels for `Core` have compiled in, for whoever knows the operations to
/// specialise.
template <class Ops, class Core>
struct CommonChains : TypeList<> {};

/// `make(ops)` with the first of the chains that fits the pass, or else with the list of all.
template <class Ops, class... Chains, class Make>
Kernel with_best_fit(TypeList<Chains...> /*chains*/, const Pass& pass, Make make) {
  Kernel kernel;
  const bool found = ((Chains::template fits<Ops>(pass) && (kernel = make(Chains{}), true)) || ...);
  return found ? kernel : make(Ops{});
}

}  // namespace tomoprep::cuda
