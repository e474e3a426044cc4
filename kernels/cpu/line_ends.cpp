#include <algorithm>
#include <array>
#include <optional>

#include "kernels/cpu/task.hpp"

namespace tomoprep::cpu {
namespace {

/// The lines of a task, and the pixels of a row that are read at once.
constexpr int kGroup = 32;

class EndWalker {
 public:
  EndWalker(Task& task, const LineEnds& ends, int end)
      : task_(task), ends_(ends), lines_(ends.lines), end_(end) {}

  /// Returns how many pixels are outside the field at this end of each of the lines.
  std::array<int, kGroup> outside_depths(Share lines) {
    // Follow each line's dark run inwards, from where the blade or the flat's unlit part ends.
    std::array<std::optional<DarkRun>, kGroup> runs;
    for (int i = 0; i < lines.size(); ++i)
      runs[i] = ends_.begin(task_.memory(), lines.begin + i, end_);
    if (lines_.axis == Axis::x) {
      for (int i = 0; i < lines.size(); ++i) walk_row(lines.begin + i, runs[i].value());
    } else {
      walk_columns(lines, runs);
    }
    // Judge each run, with the neighbouring lines if it is in doubt.
    std::array<int, kGroup> depths{};
    for (int i = 0; i < lines.size(); ++i) {
      depths[i] = ends_.outside_depth(task_.memory(), lines.begin + i, end_, runs[i].value(),
                                      [&](const RunWindow& window) { return count_lit(window); });
    }
    return depths;
  }

 private:
  [[nodiscard]] bool goes_on(const DarkRun& run) const {
    return !run.is_over() && run.next() < lines_.length;
  }

  void take(DarkRun& run, int line, float value) const {
    run.take(value, lines_.is_padding(task_.memory(), task_.view(), line,
                                      lines_.position(end_, run.next())));
  }

  void walk_row(int y, DarkRun& run) {
    while (goes_on(run)) {
      const int count = std::min(kGroup, lines_.length - run.next());
      const int left = lines_.position(end_, end_ == 0 ? run.next() : run.next() + count - 1);
      task_.read(left, y, std::span(values_.data(), count));
      for (int i = 0; i < count && !run.is_over(); ++i)
        take(run, y, values_[end_ == 0 ? i : count - 1 - i]);
    }
  }

  /// Follows the dark runs of all the columns together, a row at a time.
  void walk_columns(Share columns, std::array<std::optional<DarkRun>, kGroup>& runs) {
    while (true) {
      int depth = lines_.length;
      for (const auto& run : runs)
        depth = run && goes_on(*run) ? std::min(depth, run->next()) : depth;
      if (depth == lines_.length) return;
      task_.read(columns.begin, lines_.position(end_, depth),
                 std::span(values_.data(), columns.size()));
      for (int i = 0; i < columns.size(); ++i) {
        DarkRun& run = runs[i].value();
        if (goes_on(run) && run.next() == depth) take(run, columns.begin + i, values_[i]);
      }
    }
  }

  int count_lit(const RunWindow& window) {
    const int first =
        lines_.position(end_, window.first_depth + (end_ == 0 ? 0 : window.depths - 1));
    const Rect area{lines_.x(window.first_line, first), lines_.y(window.first_line, first),
                    lines_.x(window.lines, window.depths), lines_.y(window.lines, window.depths)};
    const PlanMemory memory = task_.memory();
    const float faint = *memory.at(ends_.faint);
    int lit = 0;
    for (int y = area.y; y < area.y + area.height; ++y) {
      task_.read(area.x, y, std::span(values_.data(), area.width));
      for (int i = 0; i < area.width; ++i) {
        const int x = area.x + i;
        const bool is_padding = lines_.axis == Axis::x
                                    ? lines_.is_padding(memory, task_.view(), y, x)
                                    : lines_.is_padding(memory, task_.view(), x, y);
        lit += values_[i] > faint && !is_padding ? 1 : 0;
      }
    }
    return lit;
  }

  Task& task_;
  const LineEnds& ends_;
  const Lines& lines_;
  int end_;
  std::array<float, RunWindow::kPixels> values_{};
};

}  // namespace

Kernel prepare(const Pass& /*pass*/, const LineEnds& pattern) {
  return in_shares(pattern.lines.count, kGroup, 0, [=](Task& task, Share lines) {
    // Walk in from both ends of the task's lines.
    const auto heads = EndWalker(task, pattern, 0).outside_depths(lines);
    const auto tails = EndWalker(task, pattern, 1).outside_depths(lines);
    // Store each line's extent and end values.
    for (int i = 0; i < lines.size(); ++i) {
      const int line = lines.begin + i;
      pattern.record(task.memory(), line, heads[i], tails[i], [&](int position) {
        float value = 0;
        task.read(pattern.lines.x(line, position), pattern.lines.y(line, position), {&value, 1});
        return value;
      });
    }
  });
}

}  // namespace tomoprep::cpu
