#pragma once

#include "kernels/cuda/read.cuh"

namespace tomoprep::cuda {

/// The threads that share a line. They are few, since most lines' dark runs are short or empty.
inline constexpr int kLineGroup = 8;

/// Finds each line's extent. A group of threads walks in from each end of one line.
template <class Ops>
__global__ void __launch_bounds__(kThreads)
    find_line_ends(const __grid_constant__ Job job, const __grid_constant__ LineEnds ends) {
  BlockView block;
  if (!block.begin(job.buffers, job.view())) return;
  const Lines& lines = ends.lines;
  const int line = ((job.tile_x() * kThreads) + threadIdx.x) / kLineGroup;
  if (line >= lines.count) return;
  const int member = threadIdx.x % kLineGroup;
  const int leader = lane_index() - member;
  const unsigned group = ((1U << kLineGroup) - 1) << leader;
  const PlanMemory memory = block.memory();
  const auto value_at = [&](int on_line, int position) {
    return read_pixel<Ops>(job.input, block, lines.x(on_line, position),
                           lines.y(on_line, position));
  };

  int head = 0;
  int tail = 0;
#pragma unroll 1
  for (int end = 0; end < 2; ++end) {
    // Each thread reads one of the next pixels, and all threads follow the run through them.
    DarkRun run = ends.begin(memory, line, end);
    while (!run.is_over() && run.next() < lines.length) {
      const int count = min(kLineGroup, lines.length - run.next());
      const int position = lines.position(end, run.next() + min(member, count - 1));
      const float value = value_at(line, position);
      const unsigned padding =
          __ballot_sync(group, lines.is_padding(memory, block.view(), line, position)) >> leader;
#pragma unroll 1
      for (int i = 0; i < count && !run.is_over(); ++i)
        run.take(__shfl_sync(group, value, i, kLineGroup), (padding >> i & 1) != 0);
    }
    // If the run is in doubt, the threads count the lit pixels in a window around it.
    const auto count_lit = [&](const RunWindow& window) {
      int lit = 0;
#pragma unroll 1
      for (int i = member; i < window.pixels(); i += kLineGroup) {
        const int other = window.first_line + (i / window.depths);
        const int position = lines.position(end, window.first_depth + (i % window.depths));
        const float value = value_at(other, position);
        lit += value > *memory.at(ends.faint) &&
               !lines.is_padding(memory, block.view(), other, position);
      }
#pragma unroll
      for (int step = kLineGroup / 2; step > 0; step /= 2) lit += __shfl_xor_sync(group, lit, step);
      return lit;
    };
    const int depth = ends.outside_depth(memory, line, end, run, count_lit);
    head = end == 0 ? depth : head;
    tail = depth;
  }
  // The group's first thread stores the line's extent and end values.
  if (member == 0)
    ends.record(memory, line, head, tail, [&](int position) { return value_at(line, position); });
}

template <class Ops>
Kernel prepare(const Pass& pass, const LineEnds& pattern) {
  return tiled(find_line_ends<Ops>, pass, pattern,
               divide_up(pattern.lines.count * kLineGroup, kThreads));
}

}  // namespace tomoprep::cuda
