#pragma once

// A kernel's `Ops` is either the TypeList of all operations, for chains that are walked at run
// time, or a Compiled, for fused chains that are fixed at compile time.

#include <optional>
#include <utility>

#include "kernels/cuda/chain.cuh"

namespace tomoprep::cuda {

/// Marks an operation of a Compiled chain as optional: a pass may have it or lack it.
template <class Op>
struct Maybe {};

template <class Step>
struct StepTraits {
  using Op = Step;
  static constexpr bool kOptional = false;
};
template <class Wrapped>
struct StepTraits<Maybe<Wrapped>> {
  using Op = Wrapped;
  static constexpr bool kOptional = true;
};

template <class... Steps>
struct InOrder {
  static_assert(sizeof...(Steps) <= Chain::kCapacity);
  static constexpr int kAbsent = -1;

  /// Moves each operation of the chain to the index of its step. Returns false if an operation has
  /// no step, or a required step has no operation.
  template <class Ops>
  static bool arrange(Chain& chain) {
    const Chain given = chain;
    int taken = 0;
    int place = 0;
    [[maybe_unused]] const auto take = [&](int type, bool optional) {
      const bool has = taken < given.length && given.ops[taken].type == type;
      chain.ops[place++] = has ? given.ops[taken++] : AnyOp{.type = kAbsent};
      return has || optional;
    };
    return (take(index_of(typeid(typename StepTraits<Steps>::Op), Ops{}),
                 StepTraits<Steps>::kOptional) &&
            ...) &&
           taken == given.length;
  }
};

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
  __device__ __forceinline__ Staged(const AnyOp& op, const PixelRun<kLanes> (&runs)[kRuns])
      : op_(op) {
    if constexpr (kFetches) {
      if (is_absent()) return;
#pragma unroll
      for (int r = 0; r < kRuns; ++r) fetched_[r] = op_.as<Op>().fetch(runs[r]);
    }
  }

  template <Tile kTile>
  __device__ __forceinline__ void apply(PixelRun<kLanes> (&runs)[kRuns]) const {
    if (is_absent()) return;
    if constexpr (kFetches) {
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
    return StepTraits<Step>::kOptional && op_.type == InOrder<>::kAbsent;
  }

  const AnyOp& op_;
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
    apply_all(Staged<Steps, kLanes, kRuns>(chain.ops[kPlace], runs)...);
  }(std::index_sequence_for<Steps...>{});
}

/// The `Sample` of a kernel that learns the input's sample type at run time.
struct AnySample {};

/// A fused chain: a pass that reads `Sample`, has these steps before and after its access pattern,
/// and does not both store and measure. Its kernel has the same arithmetic as the general one and
/// gives the same bits, with fewer registers and instructions.
template <class Sample, class Before = InOrder<>, class After = InOrder<>>
struct Compiled {
  /// Returns the pass with its chains arranged for this kernel, or nothing if it does not match.
  template <class Ops>
  static std::optional<Pass> fit(Pass pass) {
    bool fits = pass.input.place != Place::none &&
                (!pass.output.measure || pass.output.place == Place::none);
    with_sample_type(pass.input.type, [&]<class T>(T) {
      fits = fits && (std::is_same_v<Sample, T> || std::is_same_v<Sample, AnySample>);
    });
    fits = fits && Before::template arrange<Ops>(pass.input.prologue) &&
           After::template arrange<Ops>(pass.output.epilogue);
    return fits ? std::optional(pass) : std::nullopt;
  }
};

/// What a kernel's `Ops` says of a pass.
template <class Ops>
struct OpsTraits {
  static constexpr bool kCompiled = false;
  using Sample = AnySample;
  using Prologue = Ops;
  using Epilogue = Ops;
};
template <class Type, class Before, class After>
struct OpsTraits<Compiled<Type, Before, After>> {
  static constexpr bool kCompiled = true;
  using Sample = Type;
  using Prologue = Before;
  using Epilogue = After;
};

}  // namespace tomoprep::cuda
