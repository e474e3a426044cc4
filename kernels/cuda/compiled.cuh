#pragma once

// Runs a fused chain on a thread's pixels.

#include <utility>

#include "kernels/cuda/chain.cuh"
#include "kernels/fused_chain.hpp"

namespace tomoprep::cuda {

template <class Op, class PixelRun>
struct Fetched {
  struct Type {};
};
template <class Op, class PixelRun>
  requires Fetches<Op, PixelRun>
struct Fetched<Op, PixelRun> {
  using Type = decltype(std::declval<Op>().fetch(std::declval<PixelRun>()));
};

/// One step of a compiled chain, with what it has fetched for each run.
template <class Step, int kLanes, int kRuns>
class Staged {
 public:
  __device__ __forceinline__ Staged(const Chain& chain, int index,
                                    const PixelRun<kLanes> (&runs)[kRuns])
      : chain_(chain), op_(chain.ops[index]), index_(index) {
    if constexpr (kFetches) {
      if (is_absent()) return;
#pragma unroll
      for (int r = 0; r < kRuns; ++r) fetched_[r] = op_.as<Op>().fetch(runs[r]);
    }
  }

  template <Tile kTile>
  __device__ __forceinline__ void apply(PixelRun<kLanes> (&runs)[kRuns]) const {
    if (is_absent()) return;
    if constexpr (StepTraits<Step>::kWalks) {
      apply_chain<Tile::spread>(Op{}, chain_, runs);
    } else if constexpr (kFetches) {
#pragma unroll
      for (int r = 0; r < kRuns; ++r) op_.as<Op>()(runs[r], fetched_[r]);
    } else {
      apply_op<kTile>(op_.as<Op>(), runs);
    }
  }

 private:
  using Op = typename StepTraits<Step>::Op;
  static constexpr bool kFetches = Fetches<Op, PixelRun<kLanes>>;

  __device__ bool is_absent() const {
    if (StepTraits<Step>::kWalks) return chain_.walked == 0;
    return StepTraits<Step>::kOptional && (chain_.compiled >> index_ & 1) == 0;
  }

  const Chain& chain_;
  const AnyOp& op_;
  int index_;
  typename Fetched<Op, PixelRun<kLanes>>::Type fetched_[kRuns] = {};
};

template <Tile kTile, class... Steps, int kLanes, int kRuns, class Load>
__device__ __forceinline__ void load_and_apply(InOrder<Steps...> /*steps*/, const Chain& chain,
                                               PixelRun<kLanes> (&runs)[kRuns], Load load) {
  const auto apply_all = [&](const auto&... staged) {
    load();
    (staged.template apply<kTile>(runs), ...);
  };
  [&]<std::size_t... kPlace>(std::index_sequence<kPlace...>) {
    apply_all(Staged<Steps, kLanes, kRuns>(chain, kPlace, runs)...);
  }(std::index_sequence_for<Steps...>{});
}

}  // namespace tomoprep::cuda
