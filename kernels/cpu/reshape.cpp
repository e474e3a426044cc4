#include <algorithm>

#include "kernels/cpu/task.hpp"

namespace tomoprep::cpu {

Kernel prepare(const Pass& pass, const Reshape& pattern) {
  // Tasks work in tiles, so that a transposition uses the whole of each cache line that it reads.
  constexpr int kColumns = 256;
  const Remap remap = pattern.remap;
  const int rows_each = std::max(1, 32 / std::max(1, remap.step_y));
  return in_shares(remap.size.height, rows_each, kColumns,
                   [=, from = pass.input.size, image = pass.input.image](Task& task, Share rows) {
                     const auto read = [&, memory = task.memory()](int x, int y) {
                       return *memory.at(image, x, y);
                     };
                     for (int left = 0; left < remap.size.width; left += kColumns) {
                       const std::span values(task.scratch(),
                                              std::min(kColumns, remap.size.width - left));
                       // Gather each row of the tile, and write it through the epilogue.
                       for (int y = rows.begin; y < rows.end; ++y) {
                         for (int i = 0; i < std::ssize(values); ++i)
                           values[i] = remap.value(from, left + i, y, read);
                         task.write(left, y, values);
                       }
                     }
                   });
}

}  // namespace tomoprep::cpu
