#include "base/order_statistics.hpp"
#include "kernels/cpu/task.hpp"

namespace tomoprep::cpu {

Kernel prepare(const Pass& /*pass*/, const SparseMedians& pattern) {
  constexpr int kListsEach = 256;
  return in_shares(pattern.lists, kListsEach, SparseMedians::kMaxSources,
                   [=](Task& task, Share lists) {
                     const std::uint32_t* first = task.memory().at(pattern.first);
                     float* values = task.scratch();
                     for (int list = lists.begin; list < lists.end; ++list) {
                       const Point* sources = task.memory().at(pattern.sources) + first[list];
                       const auto count = static_cast<int>(first[list + 1] - first[list]);
                       // Read the list's pixels through the prologue, and store their median.
                       for (int i = 0; i < count; ++i)
                         task.read(sources[i].x, sources[i].y, {values + i, 1});
                       if (count > 0)
                         task.memory().at(pattern.result)[list] = median_of_few(values, count);
                     }
                   });
}

}  // namespace tomoprep::cpu
