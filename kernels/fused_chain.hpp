#pragma once

// A GPU kernel's `Ops` is either the TypeList of all operations, for chains that are walked at run
// time, or a Compiled, in which the usual operations are fixed at compile time.

#include <bit>
#include <optional>
#include <vector>

#include "kernels/pass.hpp"
#include "kernels/samples.hpp"

namespace tomoprep {

/// Marks a step of a fused chain as optional: a pass may have that operation or lack it.
template <class Op>
struct Maybe {};

/// A step of a fused chain that takes any number of the operations in the list `All`, in any order,
/// and walks them at run time. An operation that no chain names thus costs one branch for 16
/// pixels, and the steps around it stay compiled. It takes no StandsAlone operation.
template <class All>
struct Others {};

template <class Step>
struct StepTraits {
  using Op = Step;
  static constexpr bool kOptional = false;
  static constexpr bool kWalks = false;
};
template <class Wrapped>
struct StepTraits<Maybe<Wrapped>> : StepTraits<Wrapped> {
  static constexpr bool kOptional = true;
};
template <class All>
struct StepTraits<Others<All>> : StepTraits<Maybe<All>> {
  static constexpr bool kWalks = true;
};

/// The steps of a fused chain. At most one is an Others.
template <class... Steps>
struct InOrder {
  static constexpr int kSteps = sizeof...(Steps);
  static_assert(kSteps <= Chain::kCapacity);

  /// Moves each operation that has a step of its own to that step's index, and the others to the
  /// free indices. Returns false if an operation has no step, or a required step has no operation.
  template <class Ops>
  static bool arrange(Chain& chain) {
    const std::vector<int> types = {index_of(typeid(typename StepTraits<Steps>::Op), Ops{})...};
    const std::vector<bool> optional = {StepTraits<Steps>::kOptional...};
    const std::vector<bool> walks = {StepTraits<Steps>::kWalks...};
    const Chain given = chain;
    chain.walked = chain.compiled = 0;
    const auto take = [&](int step, int index) {
      if (given.ops[index].type != types[step]) return false;
      chain.ops[step] = given.ops[index];
      chain.compiled |= 1U << step;
      return true;
    };
    // The steps before the Others match the chain's start, and those after it its end.
    int first = 0;
    int end = given.length;
    int middle = 0;
    for (; middle < kSteps && !walks[middle]; ++middle) first += first < end && take(middle, first);
    for (int step = kSteps - 1; step > middle; --step) end -= first < end && take(step, end - 1);
    for (int step = 0; step < kSteps; ++step) {
      if (!optional[step] && (chain.compiled >> step & 1) == 0) return false;
    }
    if (first < end && (middle == kSteps || given.stands_alone)) return false;
    for (; first < end; ++first) {
      const int free = std::countr_one(unsigned{chain.compiled} | chain.walked);
      chain.ops[free] = given.ops[first];
      chain.walked |= 1U << free;
    }
    return true;
  }
};

/// The `Sample` of a kernel that learns the input's sample type at run time.
struct AnySample {};

/// A fused chain: a pass that reads `Sample`, has these steps before and after its access pattern,
/// and, unless `kMeasures`, does not both store and measure. Its kernel has the same arithmetic as
/// the general one and gives the same bits, with fewer registers and instructions.
template <class Sample, class Before = InOrder<>, class After = InOrder<>, bool kMeasures = false>
struct Compiled {
  /// Returns the pass with its chains arranged for this kernel, or nothing if it does not match.
  template <class Ops>
  static std::optional<Pass> fit(Pass pass) {
    bool fits = kMeasures || !pass.output.measure || pass.output.place == Place::none;
    if constexpr (!std::is_same_v<Sample, AnySample>) {
      with_sample_type(pass.input.type, [&]<class T>(T) {
        fits = fits && pass.input.place != Place::none && std::is_same_v<Sample, T>;
      });
    }
    fits = fits && Before::template arrange<Ops>(pass.input.prologue) &&
           After::template arrange<Ops>(pass.output.epilogue);
    return fits ? std::optional(pass) : std::nullopt;
  }
};

/// What a kernel's `Ops` says of a pass.
template <class Ops>
struct OpsTraits {
  static constexpr bool kCompiled = false;
  static constexpr bool kMeasures = true;
  using Sample = AnySample;
  using Prologue = Ops;
  using Epilogue = Ops;
};
template <class Type, class Before, class After, bool kAlsoMeasures>
struct OpsTraits<Compiled<Type, Before, After, kAlsoMeasures>> {
  static constexpr bool kCompiled = true;
  static constexpr bool kMeasures = kAlsoMeasures;
  using Sample = Type;
  using Prologue = Before;
  using Epilogue = After;
};

}  // namespace tomoprep
