#include <algorithm>

#include "kernels/cpu/task.hpp"
#include "kernels/cpu/weighted_sum.hpp"

namespace tomoprep::cpu {
namespace {

constexpr std::size_t kBandColumns = 2 * std::size_t{kSumBlock};

std::span<const float> taps_of(const Task& task, const LineStencil& stencil) {
  return {task.memory().at(stencil.taps), (2 * static_cast<std::size_t>(stencil.radius)) + 1};
}

Kernel along_rows(Size size, const LineStencil& stencil) {
  const int pitch = round_up(size.width, kSumBlock);
  return in_shares(
      size.height, 16, std::size_t{2} * (pitch + stencil.radius), [=](Task& task, Share rows) {
        float* result = task.scratch();
        float* extended = result + pitch;
        for (int y = rows.begin; y < rows.end; ++y) {
          task.read_extended(y, extended + stencil.radius, stencil.radius, stencil.border, true);
          weighted_sum(taps_of(task, stencil), [=](int k) { return extended + k; }, pitch, result);
          task.write(0, y, {result, result + size.width});
        }
      });
}

/// A task takes a strip that is narrow enough for the rows under the taps to stay in the L1 cache.
Kernel along_columns(Size size, const LineStencil& stencil) {
  const int radius = stencil.radius;
  return in_shares(size.width, kBandColumns, kBandColumns * (size.height + (2 * radius) + 1),
                   [=](Task& task, Share strip) {
                     const auto row = [&](int y) {
                       return task.scratch() + (kBandColumns * (1 + radius + y));
                     };
                     // Read the strip through the prologue, and extend it by the border rule.
                     for (int y = 0; y < size.height; ++y)
                       task.read(strip.begin, y, std::span(row(y), strip.size()));
                     for (int beyond = 0; beyond < radius; ++beyond) {
                       for (const int y : {-1 - beyond, size.height + beyond}) {
                         const int source = source_position(y, size.height, stencil.border);
                         std::fill_n(row(y), kBandColumns, 0.0F);
                         if (source >= 0) std::copy_n(row(source), kBandColumns, row(y));
                       }
                     }
                     // Filter it, and write each row through the epilogue.
                     for (int y = 0; y < size.height; ++y) {
                       weighted_sum(
                           taps_of(task, stencil),
                           [first = row(y - radius)](int k) { return first + (kBandColumns * k); },
                           kBandColumns, task.scratch());
                       task.write(strip.begin, y, std::span(task.scratch(), strip.size()));
                     }
                   });
}

}  // namespace

Kernel prepare(const Pass& pass, const LineStencil& pattern) {
  return pattern.axis == Axis::x ? along_rows(pass.input.size, pattern)
                                 : along_columns(pass.input.size, pattern);
}

}  // namespace tomoprep::cpu
