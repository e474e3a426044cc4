#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <typeindex>
#include <vector>

#include "data/frame.hpp"
#include "kernels/chain.hpp"
#include "kernels/cores.hpp"
#include "kernels/memory.hpp"
#include "kernels/moments.hpp"

namespace tomoprep {

/// What a stage tells the planner: the memory it needs, and its steps in order. The planner decides
/// which steps share a pass.
class Builder {
 public:
  Builder() = default;
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  virtual ~Builder() = default;

  template <class T>
  Table<T> table(const std::vector<T>& values) {
    return {add_constant(std::as_bytes(std::span(values)))};
  }
  template <class T>
  PerView<T> per_view(std::size_t count) {
    return {add_per_view(count * sizeof(T))};
  }
  virtual Map map(const Frame& values) = 0;
  virtual State state(int planes) = 0;

  /// Changes each pixel by an operation that the stage lists in its `Ops`.
  template <class Op>
  void point(const Op& op) {
    add_point(typeid(Op), AnyOp::of(op), Stateful<Op>);
  }

  /// Replaces the frame by what a core makes of it.
  virtual void filter(const Core& core) = 0;

  /// Lets a core look at the frame, which stays as it is.
  virtual void probe(const Core& core) = 0;

  /// The statistics of the frame inside `region`, leaving out what is non-zero in `excluded`.
  virtual PerView<Statistics> measure(Rect region, Image excluded) = 0;

  /// Sets the frame aside and runs `steps` on `source`, or on zeros if there is none.
  virtual Image branch(Image source, const std::function<void()>& steps) = 0;

 private:
  virtual std::size_t add_constant(std::span<const std::byte> bytes) = 0;
  virtual std::size_t add_per_view(std::size_t bytes) = 0;
  virtual void add_point(std::type_index type, AnyOp op, bool stateful) = 0;
};

}  // namespace tomoprep
