#include <algorithm>
#include <memory>
#include <mutex>
#include <numeric>

#include "kernels/cpu/task.hpp"

namespace tomoprep::cpu {
namespace {

bool is_excluded(const Task& task, const HistogramSearch& pattern, int x, int y) {
  return pattern.excluded.has(task.memory(), task.view(), x, y);
}

/// Adds row y of the region to the histogram `own`. It reads the row from column `left` on.
void count_row(Task& task, const HistogramSearch& pattern, int left, int y, Histogram& own) {
  const int right = pattern.region.x + pattern.region.width;
  float* values = task.scratch();
  float* samples = values + round_up(right - left, kRowAlignment);
  task.read_with_samples(left, y, std::span(values, right - left), samples);
  int included = 0;  // Pixels counted in the current aligned group of four.
  for (int x = pattern.region.x; x < right; ++x) {
    if (x % 4 == 0) included = 0;
    if (is_excluded(task, pattern, x, y)) continue;
    const int bin = Histogram::bin_of(values[x - left]);
    ++own.counts[bin];
    own.rests[bin] += Histogram::rest_of(values[x - left]);
    if (samples[x - left] >= own.top.value) own.top = own.top + Top{samples[x - left], 1};
    if (++included == 4) own.zigzags += Histogram::zigzags_in(samples + (x - left - 3));
  }
}

AirSamples take_samples(Task& task, const HistogramSearch& pattern, Size size) {
  AirSamples samples{};
  for (int index = 0; index < AirSamples::kCount; ++index) {
    const Rect square = AirSamples::square(index, size);
    if (is_excluded(task, pattern, square.x, square.y)) continue;
    for (int y = square.y; y < square.y + square.height; ++y) {
      std::array<float, AirSamples::kSquare> row{};
      task.read(square.x, y, std::span(row.data(), square.width));
      samples.means[index] = std::accumulate(row.begin(), row.end(), samples.means[index]);
    }
    samples.means[index] /= static_cast<float>(square.size().pixels());
  }
  return samples;
}

float median_ratio(const AirSamples& before, const AirSamples& now) {
  std::array<float, AirSamples::kCount> ratios{};
  std::ranges::transform(before.means, now.means, ratios.begin(), AirSamples::ratio);
  float median = 0;
  for (int i = 0; i < AirSamples::kCount && median == 0; ++i)
    median = AirSamples::if_median(ratios.data(), i);
  return median;
}

}  // namespace

Kernel prepare(const Pass& pass, const HistogramSearch& pattern) {
  const Rect region = pattern.region;
  const int left = region.x / kRowAlignment * kRowAlignment;
  // First phase: each task counts its rows in a private histogram, and adds that to the view's.
  const auto count = [=, adding = std::make_shared<std::mutex>()](Task& task, Share rows) {
    Histogram own{};
    for (int row = rows.begin; row < rows.end; ++row)
      count_row(task, pattern, left, region.y + (row * pattern.row_step()), own);
    const std::scoped_lock lock(*adding);
    Histogram& all = *task.memory().at(pattern.histogram);
    for (int bin = 0; bin < Histogram::kBins; ++bin) {
      all.counts[bin] += own.counts[bin];
      all.rests[bin] += own.rests[bin];
    }
    all.top = all.top + own.top;
    all.zigzags += own.zigzags;
  };
  const bool can_clip = pattern.can_clip(pass.input.place == Place::frame);
  // Second phase, as one task: decide the view's air level.
  const auto search = [=, size = pass.input.size](Task& task, int) {
    const PlanMemory memory = task.memory();
    Histogram& all = *memory.at(pattern.histogram);
    HistogramSearch::Found& found = *memory.at(pattern.found);
    AirSamples& before = memory.at(pattern.history)->samples;
    // Find the brightest peak, and clear the histogram for the next view.
    int last = Histogram::kBins - 1;
    while (last > 0 && all.counts[last] == 0) --last;
    found.peak = all.brightest_peak(std::reduce(all.counts.begin(), all.counts.end()), last);
    all = {};
    // Compare the view's samples with those of the view before, and advance the air track.
    found.samples = take_samples(task, pattern, size);
    found.ratio = median_ratio(before, found.samples);
    before = found.samples;
    pattern.settle(task.view(), memory, can_clip);
  };
  const std::size_t row = round_up(region.x + region.width - left, kRowAlignment);
  return then(in_shares(pattern.rows(), divide_up(1 << 16, region.width), 2 * row, count),
              {1, 0, search});
}

}  // namespace tomoprep::cpu
