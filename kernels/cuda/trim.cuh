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
  const Lines& lines = trim.lines;
  const int line = ((job.tile_x() * kThreads) + threadIdx.x) / kTrimGroup;
  if (line >= lines.count) return;
  const int member = threadIdx.x % kTrimGroup;
  const int leader = lane_index() - member;
  const unsigned group = ((1U << kTrimGroup) - 1) << leader;
  const Memory memory = block.memory();
  const auto value_at = [&](int on_line, int position) {
    return read_pixel<Ops>(job.input, block, lines.x(on_line, position),
                           lines.y(on_line, position));
  };

  int head = 0;
  int tail = 0;
#pragma unroll 1
  for (int end = 0; end < 2; ++end) {
    // Each thread reads one of the next pixels, and all threads follow the run through them.
    DarkRun run = trim.begin(memory, line, end);
    while (!run.is_over() && run.next() < lines.length) {
      const int count = min(kTrimGroup, lines.length - run.next());
      const int position = lines.position(end, run.next() + min(member, count - 1));
      const float value = value_at(line, position);
      const unsigned padding =
          __ballot_sync(group, lines.is_padding(memory, line, position)) >> leader;
#pragma unroll 1
      for (int i = 0; i < count && !run.is_over(); ++i)
        run.take(__shfl_sync(group, value, i, kTrimGroup), (padding >> i & 1) != 0);
    }
    // Where the run is in doubt, the threads share out the pixels around it.
    const auto count_lit = [&](const RunWindow& window) {
      int lit = 0;
#pragma unroll 1
      for (int i = member; i < window.pixels(); i += kTrimGroup) {
        const int other = window.first_line + (i / window.depths);
        const int position = lines.position(end, window.first_depth + (i % window.depths));
        const float value = value_at(other, position);
        lit += value > *memory.at(trim.faint) && !lines.is_padding(memory, other, position);
      }
#pragma unroll
      for (int step = kTrimGroup / 2; step > 0; step /= 2) lit += __shfl_xor_sync(group, lit, step);
      return lit;
    };
    const int depth = trim.outside_depth(memory, line, end, run, count_lit);
    head = end == 0 ? depth : head;
    tail = depth;
  }
  if (member == 0)
    trim.record(memory, line, head, tail, [&](int position) { return value_at(line, position); });
}

template <class Ops>
Kernel prepare(const Pass& pass, const Trim& core) {
  return tiled(trim_lines<Ops>, pass, core, divide_up(core.lines.count * kTrimGroup, kThreads));
}

}  // namespace tomoprep::cuda
