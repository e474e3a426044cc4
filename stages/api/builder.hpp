#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <typeindex>
#include <vector>

#include "base/error.hpp"
#include "data/frame.hpp"
#include "data/sweep.hpp"
#include "kernels/access_patterns.hpp"
#include "kernels/chain.hpp"
#include "kernels/memory.hpp"
#include "kernels/moments.hpp"

namespace tomoprep {

/// Writes a feed's values for one view of the input's sweep.
using Fill = std::function<void(const SweepInfo&, int view, std::span<std::byte> bytes)>;
/// Throws unless the input's sweep has what a stage needs.
using Requirement = std::function<void(const SweepInfo&)>;
/// Returns a warning about the input's sweep, or an empty string.
using Advice = std::function<std::string(const SweepInfo&)>;

/// Wraps `make(view)` in a cache of its last result, so that several tables can share one
/// computation.
template <class Make>
auto remembered(const Make& make) {
  using Result = std::invoke_result_t<Make, int>;
  return [make, last = std::make_shared<std::pair<int, Result>>(-1, Result{})](
             int view) -> const Result& {
    if (last->first != view) *last = {view, make(view)};
    return last->second;
  };
}

/// An image that the planner leaves intact while any copy of this handle lives, and until the steps
/// that were added meanwhile have run. After that its memory serves other images.
struct KeptImage : PassImage {
  std::shared_ptr<void> lease{};
};

/// What the planner must know of an operation. kernels/chain.hpp explains each.
struct OpTraits {
  bool stands_alone;
  bool reads_maps;
  bool has_state;
};

/// The interface through which a stage tells the planner the memory it needs, and its steps in
/// order. The planner decides which steps share a pass.
///
/// One plan serves any number of sweeps, so the passes may not depend on their angles or their mAs.
/// Those reach a stage through the View or a feed.
class Builder {
 public:
  Builder() = default;
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  virtual ~Builder() = default;

  /// Whether stages are fused. False for a plan that is to be checked or profiled stage by stage,
  /// with the plainest kernels.
  [[nodiscard]] virtual bool fuses() const = 0;

  virtual void require(Requirement requirement) = 0;
  virtual void advise(Advice advice) = 0;

  template <class T>
  Table<T> table(const std::vector<T>& values) {
    return {add_constant(std::as_bytes(std::span(values)))};
  }
  /// Adds a feed: a table that `fill(sweep, view, values)` writes just before each view is
  /// launched, so that memory does not grow with the views.
  template <class T, class Write>
  Table<T> feed(std::size_t count, const Write& fill) {
    const auto fill_bytes = [=](const SweepInfo& sweep, int view, std::span<std::byte> bytes) {
      fill(sweep, view, std::span(reinterpret_cast<T*>(bytes.data()), count));
    };
    return {add_feed(count * sizeof(T), fill_bytes), true};
  }
  /// Adds a table of `make(view)`, which returns at most `capacity` values. It is a feed if
  /// `varies`, and otherwise holds `make(0)` for all views.
  template <class Make, class T = std::ranges::range_value_t<std::invoke_result_t<Make, int>>>
  Table<T> table(bool varies, std::size_t capacity, const Make& make) {
    if (!varies) {
      std::vector<T> values = make(0);
      values.resize(capacity);
      return table(values);
    }
    return feed<T>(capacity, [make](const SweepInfo&, int view, std::span<T> room) {
      const std::vector<T>& values = make(view);
      if (values.size() > room.size()) throw DataError("a flat changed while it was being read");
      std::ranges::copy(values, room.begin());
    });
  }
  template <class T>
  PerView<T> per_view(std::size_t count) {
    return {add_per_view(count * sizeof(T))};
  }
  /// Adds a table of one value. Unlike an operation's own members, it can change with a new
  /// calibration while the passes stay the same.
  template <class T>
  Table<T> constant(const T& value) {
    return table(std::vector{value});
  }
  template <class T>
  Carried<T> carried() {
    return {add_carried(sizeof(T))};
  }
  /// Adds a map, which all views share. `fill(y, row)` writes each row in place, and is called from
  /// several threads at once.
  virtual Map map(Size size, const std::function<void(int y, std::span<float> row)>& fill) = 0;
  Map map(const FloatFrame& values) {
    return map(values.size, [&](int y, std::span<float> row) {
      std::copy_n(&values(0, y), row.size(), row.begin());
    });
  }
  /// Adds an image of the frame's size, which `make` computes just before each view is launched.
  virtual PassImage image(std::function<FloatFrame(int view)> make) = 0;
  virtual State state(int planes) = 0;

  /// Applies a pointwise operation, which the stage must list in its `Ops`.
  template <class Op>
  void point(const Op& op) {
    add_point(typeid(Op), AnyOp::of(op), {StandsAlone<Op>, ReadsMaps<Op>, Stateful<Op>});
  }

  /// Replaces the frame with the output of an access pattern.
  virtual void filter(const AccessPattern& pattern) = 0;

  /// Replaces the frame with what the caller's function makes of it.
  virtual void call(CustomFunction function) = 0;

  /// Runs an access pattern that only reads the frame and writes a small table.
  virtual void probe(const AccessPattern& pattern) = 0;

  /// Measures the frame's statistics inside `region`, leaving out the pixels in `excluded`.
  virtual PerView<Statistics> measure(Rect region, const PixelMask& excluded) = 0;

  struct Cells {
    KeptImage means;     ///< Excluded pixels count as 0.
    KeptImage coverage;  ///< The share of each box that is in the frame and not excluded.
  };
  /// Averages the frame over a grid's cells. The frame itself is unchanged, and is not stored.
  virtual Cells average(const CellGrid& grid, const PixelMask& excluded) = 0;

  /// Keeps the frame as it is at this step, for later operations to read.
  virtual KeptImage keep() = 0;

  /// Runs `steps` on `source`, or on zeros if it is empty, and returns the result. The frame itself
  /// is unchanged.
  virtual KeptImage branch(const KeptImage& source, const std::function<void()>& steps) = 0;

 private:
  virtual std::size_t add_constant(std::span<const std::byte> bytes) = 0;
  virtual std::size_t add_carried(std::size_t bytes) = 0;
  virtual std::size_t add_per_view(std::size_t bytes) = 0;
  virtual std::size_t add_feed(std::size_t bytes, Fill fill) = 0;
  virtual void add_point(std::type_index type, AnyOp op, OpTraits traits) = 0;
};

}  // namespace tomoprep
