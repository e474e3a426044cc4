#include <algorithm>
#include <atomic>

#include "kernels/cpu/task.hpp"

namespace tomoprep::cpu {

Kernel prepare(const Pass& /*pass*/, const FindPeak& core) {
  const Rect region = core.region;
  const int left = region.x / kRowAlignment * kRowAlignment;
  const int right = region.x + region.width;
  const auto count = [=](Task& task, Share rows) {
    Histogram own{};
    float* values = task.scratch();
    for (int y = region.y + rows.begin; y < region.y + rows.end; ++y) {
      task.read(left, y, std::span(values, right - left));
      for (int x = region.x; x < right; ++x) {
        if (core.excluded && *task.memory().at(core.excluded, x, y) != 0) continue;
        const int bin = Histogram::bin_of(values[x - left]);
        ++own.counts[bin];
        own.rests[bin] += Histogram::rest_of(values[x - left]);
      }
    }
    Histogram& all = *task.memory().at(core.histogram);
    for (int bin = 0; bin < Histogram::kBins; ++bin) {
      if (own.counts[bin] == 0) continue;
      std::atomic_ref(all.counts[bin]) += own.counts[bin];
      std::atomic_ref(all.rests[bin]) += own.rests[bin];
    }
  };
  const auto search = [=](Task& task, int) {
    Histogram& all = *task.memory().at(core.histogram);
    *task.memory().at(core.result) = all.brightest_peak();
    all = {};
  };
  return then(in_shares(region.height, divide_up(1 << 18, region.width), right - left, count),
              {1, 0, search});
}

}  // namespace tomoprep::cpu
