#include <algorithm>

#include "kernels/cpu/task.hpp"

namespace tomoprep::cpu {

Kernel prepare(const Pass& pass, const Pointwise& /*pattern*/) {
  constexpr int kTaskPixels = 1 << 16;  // Tens of microseconds: far over a task's overhead.
  const Rect region = pass.output.region();
  const int rows_each = divide_up(kTaskPixels, region.width);
  return in_shares(region.height, rows_each, PixelRun::kMaxSize, [=](Task& task, Share rows) {
    for (int y = region.y + rows.begin; y < region.y + rows.end; ++y) {
      for (int done = 0; done < region.width; done += PixelRun::kMaxSize) {
        // Take one run at a time through the prologue and out again, while it is in the L1 cache.
        const std::span values(task.scratch(), std::min(PixelRun::kMaxSize, region.width - done));
        task.read(region.x + done, y, values);
        task.write(region.x + done, y, values);
      }
    }
  });
}

}  // namespace tomoprep::cpu
