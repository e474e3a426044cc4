#include <array>

#include "kernels/cpu/task.hpp"

namespace tomoprep::cpu {
namespace {

/// Fills one band's profile at one end.
void take_profile(Task& task, const FindBlades& find, int end, int band) {
  const Lines& lines = find.lines;
  const PlanMemory memory = task.memory();
  // Read the whole band through the prologue, as runs cost less than the scattered samples would.
  const int depths = find.cells * find.cell;
  const int first = lines.position(end, end == 0 ? 0 : depths - 1);
  const int top = find.first_line(band);
  const int height = std::min(find.band_lines(), lines.count - top);
  const Rect area{lines.x(top, first), lines.y(top, first), lines.x(height, depths),
                  lines.y(height, depths)};
  float* values = task.scratch();
  for (int y = 0; y < area.height; ++y)
    task.read(area.x, area.y + y, std::span(values + (y * area.width), area.width));

  // Average each cell's samples.
  for (int index = 0; index < find.cells; ++index) {
    float sum = 0;
    for (int sample = 0; sample < find.samples(); ++sample) {
      const int line = find.sample_line(band, sample);
      const int depth = find.sample_depth(index, sample);
      const int position = lines.position(end, depth);
      if (!find.has_image(memory, task.view(), line, end, depth)) continue;
      sum += values[((lines.y(line, position) - area.y) * area.width) + lines.x(line, position) -
                    area.x];
    }
    memory.at(find.profiles)[end][band][index] = sum / static_cast<float>(find.samples());
  }
}

Blade find_blade(const FindBlades& find, const FindBlades::Profiles& profiles) {
  BladeSearch search{};
  bool has_step = false;
  // Smooth each profile, take its running maximum, and look for a steep enough step.
  for (int band = 0; band < find.bands; ++band) {
    for (int index = 0; index < find.cells; ++index) search.smooth(find, profiles, band, index);
    search.accumulate(find, band);
    for (int place = 0; place < BladeSearch::places(find); ++place)
      has_step = has_step || search.has_step(find, band, place);
  }
  // If there is a step, try every place and slope, and keep the innermost blade.
  Blade best;
  for (int trial = 0; has_step && trial < BladeSearch::trials(find); ++trial)
    best = innermost(best, search.attempt(find, trial));
  return best;
}

}  // namespace

Kernel prepare(const Pass& /*pass*/, const FindBlades& pattern) {
  // First phase: a task samples one band at one end.
  const auto sample = [=](Task& task, int index) {
    take_profile(task, pattern, index % 2, index / 2);
  };
  // Second phase: a task searches the profiles at one end.
  const auto search = [=](Task& task, int end) {
    task.memory().at(pattern.result)[end] =
        find_blade(pattern, task.memory().at(pattern.profiles)[end]);
  };
  const auto band_pixels =
      static_cast<std::size_t>(pattern.cells) * pattern.cell * pattern.band_lines();
  return then({2 * pattern.bands, band_pixels, sample}, {2, 0, search});
}

}  // namespace tomoprep::cpu
