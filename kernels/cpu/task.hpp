#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>

#include "kernels/cpu/pixel_run.hpp"
#include "kernels/pass.hpp"

namespace tomoprep::cpu {

/// One thread's access to a pass's input and output, while it works on a part of one view.
class Task {
 public:
  Task(const Pass& pass, const View& view, PlanMemory memory, ApplyChain apply, float* scratch)
      : pass_(pass), view_(view), memory_(memory), apply_(apply), scratch_(scratch) {}

  /// Loads pixels from (x, y) on and runs the prologue. `counted` says whether they add to the
  /// view's counters, and must be true in exactly one of the reads of each pixel.
  void read(int x, int y, std::span<float> values, bool counted = true);

  /// Reads as read() does, but adds nothing to the counters, and also puts the pixels as they were
  /// before the prologue in `samples`.
  void read_with_samples(int x, int y, std::span<float> values, float* samples);

  /// Reads row y, which may lie beyond the frame, and extends it by `reach` pixels at each end.
  void read_extended(int y, float* row, int reach, Border border, bool counted);

  /// Runs the epilogue on the values, which it changes, then stores and measures them.
  void write(int x, int y, std::span<float> values);

  [[nodiscard]] const View& view() const { return view_; }
  [[nodiscard]] PlanMemory memory() const { return memory_; }
  /// Returns Kernel::scratch floats, aligned for any vector, that no other running task uses.
  [[nodiscard]] float* scratch() const { return scratch_; }
  [[nodiscard]] const Tally<std::uint32_t>& counts() const { return counts_; }
  [[nodiscard]] const Moments& moments() const { return moments_; }

 private:
  template <class Use>
  void in_runs(int x, int y, std::span<float> values, bool counted, Use use);
  void load(PixelRun& run) const;
  void store(const PixelRun& run) const;
  void measure(const PixelRun& run);

  const Pass& pass_;
  const View& view_;
  PlanMemory memory_;
  ApplyChain apply_;
  float* scratch_;
  Tally<std::uint32_t> counts_;
  Moments moments_;
};

/// A pass cut into tasks. The cut depends on the frame's size alone, so the result does not depend
/// on the number of threads.
struct Kernel {
  int tasks = 0;
  std::size_t scratch = 0;
  std::function<void(Task&, int)> run;
  /// The phase that must finish before this one, if the pass has several. Earlier phases write no
  /// output and count nothing.
  std::shared_ptr<const Kernel> before{};
  std::size_t own_bytes = 0;  ///< Memory that the kernel owns, if that grows with the frame.
};

Kernel prepare(const Pass& pass, const Pointwise& pattern);
Kernel prepare(const Pass& pass, const Stencil& pattern);
Kernel prepare(const Pass& pass, const LineStencil& pattern);
Kernel prepare(const Pass& pass, const Scan& pattern);
Kernel prepare(const Pass& pass, const LineFilter& pattern);
Kernel prepare(const Pass& pass, const RecursiveFilter& pattern);
Kernel prepare(const Pass& pass, const SparseMedians& pattern);
Kernel prepare(const Pass& pass, const FindBlades& pattern);
Kernel prepare(const Pass& pass, const LineEnds& pattern);
Kernel prepare(const Pass& pass, const MedianFilter& pattern);
Kernel prepare(const Pass& pass, const NonLocalMeans& pattern);
Kernel prepare(const Pass& pass, const Reshape& pattern);
Kernel prepare(const Pass& pass, const CellMeans& pattern);
Kernel prepare(const Pass& pass, const PlaneFilter& pattern);
Kernel prepare(const Pass& pass, const HistogramSearch& pattern);
Kernel prepare(const Pass& pass, const Backprojection& pattern);

/// A task's range of items, from `begin` up to, but not including, `end`.
struct Share {
  int begin;
  int end;
  [[nodiscard]] int size() const { return end - begin; }
};

/// Cuts `items` into shares of `each`, and has `run(task, share)` work on one.
template <class Body>
Kernel in_shares(int items, int each, std::size_t scratch, const Body& run) {
  return {divide_up(items, each), scratch, [=](Task& task, int index) {
            run(task, Share{index * each, std::min(items, (index + 1) * each)});
          }};
}

/// Returns a kernel of two phases: all tasks of `first` finish before those of `second` start.
inline Kernel then(Kernel first, Kernel second) {
  second.before = std::make_shared<Kernel>(std::move(first));
  return second;
}

}  // namespace tomoprep::cpu
