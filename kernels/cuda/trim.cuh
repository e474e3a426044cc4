#pragma once

#include "kernels/cuda/read.cuh"

namespace tomoprep::cuda {

/// The threads that share a line. Few, since most lines' dark runs are short or empty.
inline constexpr int kTrimGroup = 8;

/// A group of threads walks in from each end of one line.
template <class Ops>
__global__ void __launch_bounds__(kThreads)
    trim_lines(const __grid_constant__ Job job, const __grid_constant__ Trim trim) {
  BlockView block;
  if (!block.begin(job.buffers, job.view())) return;
  const int line = ((job.tile_x() * kThreads) + threadIdx.x) / kTrimGroup;
  if (line >= job.input.size.across(trim.axis)) return;
  const int length = job.input.size.along(trim.axis);
  const int member = threadIdx.x % kTrimGroup;
  const int leader = lane_index() - member;
  const unsigned group = ((1U << kTrimGroup) - 1) << leader;
  const Memory memory = block.memory();

  const auto x_at = [&](int position) { return trim.axis == Axis::x ? position : line; };
  const auto y_at = [&](int position) { return trim.axis == Axis::x ? line : position; };
  const auto value = [&](int position) {
    return read_pixel<Ops>(job.input, block, x_at(position), y_at(position));
  };
  const auto is_dark = [&](int position) {
    return trim.is_marked(memory, x_at(position), y_at(position)) ||
           value(position) < trim.threshold;
  };
  const auto dark_run = [&](bool from_end) {
    for (int done = 0;; done += kTrimGroup) {
      const int step = done + member;
      const bool ends = step >= length || !is_dark(from_end ? length - 1 - step : step);
      const unsigned ended = (__ballot_sync(group, ends) & group) >> leader;
      if (ended != 0) return done + __ffs(ended) - 1;
    }
  };

  const int head = dark_run(false);
  const int tail = head == length ? length : dark_run(true);
  if (member == 0) trim.record(memory, line, length, head, tail, value);
}

template <class Ops>
Kernel prepare(const Pass& pass, const Trim& core) {
  return tiled(trim_lines<Ops>, pass, core,
               divide_up(pass.input.size.across(core.axis) * kTrimGroup, kThreads));
}

}  // namespace tomoprep::cuda
