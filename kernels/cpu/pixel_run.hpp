#pragma once

#include <algorithm>
#include <array>

#include "kernels/chain.hpp"
#include "kernels/cpu/simd.hpp"
#include "kernels/memory.hpp"
#include "kernels/view.hpp"

namespace tomoprep::cpu {

/// Neighbouring pixels of one row, as kernels/chain.hpp describes them.
struct PixelRun {
  /// The most pixels in a run: few enough to stay in the L1 cache, with their maps, through a whole
  /// chain.
  static constexpr int kMaxSize = 1024;

  float* values;
  int length;
  int x;
  int y;
  const View* of_view;
  PlanMemory memory;
  Tally<std::uint32_t>* counts;  ///< Null where another run counts these pixels.

  [[nodiscard]] int size() const { return length; }
  float& operator[](int i) const { return values[i]; }
  [[nodiscard]] const View& view() const { return *of_view; }

  template <class Plane>
  [[nodiscard]] const float* read(Plane plane) const {
    return memory.at(plane, x, y);
  }
  template <class T>
  [[nodiscard]] const T* read_columns(Table<T> table) const {
    return memory.at(table) + x;
  }
  [[nodiscard]] float read_one(Table<float> table) const { return *memory.at(table); }
  template <class Handle>
  [[nodiscard]] const auto* at(Handle handle) const {
    return memory.at(handle);
  }
  template <class Use>
  void in_quads(Use use) const {
    int first = std::min(length, -x & 3);
    if (first > 0) use(0, first);
    for (; first + 4 <= length; first += 4) use(first, 4);
    if (first < length) use(first, length - first);
  }
  void add(Counter counter, int count) const {
    if (counts != nullptr) (*counts)[counter] += count;
  }
  template <class Predicate>
  bool count_if(Counter counter, Predicate is) {
    const int count = count_between(x, x + length, is);
    add(counter, count);
    return count != 0;
  }
  template <class Predicate>
  [[nodiscard]] int count_between(int first, int end, Predicate is) const {
    int count = 0;
    for (int i = std::max(first - x, 0); i < std::min(end - x, length); ++i) count += is(i) ? 1 : 0;
    return count;
  }
};

using ApplyChain = void (*)(const Chain&, const PixelRun&);

/// Runs a chain whose operations are of the types in the list `Ops`.
template <class Ops>
void apply_chain(const Chain& chain, const PixelRun& pixels) {
  vectorized([&] {
    PixelRun run = pixels;  // A local copy, which the stores to pixels cannot alias.
    for (int k = 0; k < chain.length; ++k) {
      chain.ops[k].visit(Ops{}, [&]<class Op>(const Op op) {
        if constexpr (Stateful<Op>) {
          std::array<float*, State::kMaxPlanes> planes{};
          for (int plane = 0; plane < op.state.planes; ++plane) {
            planes[plane] = run.memory.at(op.state, plane, run.x, run.y);
          }
          op(run, planes);
        } else {
          apply_stateless(op, run);
        }
      });
    }
  });
}

}  // namespace tomoprep::cpu
