#include <algorithm>
#include <array>

#include "kernels/cpu/task.hpp"

namespace tomoprep::cpu {
namespace {

constexpr int kGroup = 32;

/// Which of up to kGroup neighbouring pixels of a row are dark.
std::array<bool, kGroup> find_dark(Task& task, const Trim& trim, int x, int y, int count) {
  std::array<float, kGroup> values{};
  task.read(x, y, std::span(values.data(), count));
  std::array<bool, kGroup> dark{};
  for (int i = 0; i < count; ++i) {
    dark[i] = values[i] < trim.threshold || trim.is_marked(task.memory(), x + i, y);
  }
  return dark;
}

/// The length of the dark run at one end of a row.
int dark_run_in_row(Task& task, const Trim& trim, int width, int y, bool from_end) {
  for (int done = 0; done < width; done += kGroup) {
    const int count = std::min(kGroup, width - done);
    const auto dark = find_dark(task, trim, from_end ? width - done - count : done, y, count);
    for (int i = 0; i < count; ++i) {
      if (!dark[from_end ? count - 1 - i : i]) return done + i;
    }
  }
  return width;
}

/// The lengths of the dark runs at one end of a group of lines.
std::array<int, kGroup> dark_runs(Task& task, const Trim& trim, Size size, Share lines,
                                  bool from_end) {
  std::array<int, kGroup> runs{};
  if (trim.axis == Axis::x) {
    for (int i = 0; i < lines.size(); ++i) {
      runs[i] = dark_run_in_row(task, trim, size.width, lines.begin + i, from_end);
    }
    return runs;
  }
  for (int done = 0; done < size.height && std::ranges::max(runs) == done; ++done) {
    const int y = from_end ? size.height - 1 - done : done;
    const auto dark = find_dark(task, trim, lines.begin, y, lines.size());
    for (int i = 0; i < lines.size(); ++i) runs[i] += runs[i] == done && dark[i] ? 1 : 0;
  }
  return runs;
}

}  // namespace

Kernel prepare(const Pass& pass, const Trim& core) {
  const Size size = pass.input.size;
  return in_shares(size.across(core.axis), kGroup, 0, [=](Task& task, Share lines) {
    const auto heads = dark_runs(task, core, size, lines, false);
    const auto tails = dark_runs(task, core, size, lines, true);
    for (int i = 0; i < lines.size(); ++i) {
      const int line = lines.begin + i;
      const auto value_at = [&](int position) {
        const bool is_row = core.axis == Axis::x;
        float value = 0;
        task.read(is_row ? position : line, is_row ? line : position, {&value, 1});
        return value;
      };
      core.record(task.memory(), line, size.along(core.axis), heads[i], tails[i], value_at);
    }
  });
}

}  // namespace tomoprep::cpu
