#include "data/series_mean.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <memory>
#include <numbers>
#include <numeric>

#include "base/error.hpp"
#include "base/index_list.hpp"
#include "base/order_statistics.hpp"

namespace tomoprep {
namespace {

/// How many pixels of each frame are sampled for its level and its noise.
constexpr std::size_t kSampled = 16384;

/// The mean of each pixel. `inspect(samples)` sees each frame as it is stored, in order.
FloatFrame mean_of(const FrameSource& stack, const std::function<void(const std::byte*)>& inspect) {
  const DType type = stack.type;
  const int frames = stack.frames;
  // A group of frames is read in parallel, then summed in frame order, in cache-sized runs of
  // pixels.
  constexpr std::size_t kRun = 2048;
  constexpr std::size_t kGroupBytes = 192 << 20;
  const std::size_t pixels = stack.size.pixels();
  const std::size_t bytes = pixels * size_of(type);
  const int group =
      std::min(frames, static_cast<int>(std::clamp<std::size_t>(kGroupBytes / bytes, 1, 16)));
  // NOLINTBEGIN(modernize-avoid-c-arrays): a vector would have one thread clear them first.
  const auto samples = std::make_unique_for_overwrite<std::byte[]>(bytes * group);
  const auto carried = std::make_unique_for_overwrite<double[]>(frames > group ? pixels : 0);
  // NOLINTEND(modernize-avoid-c-arrays)
  FloatFrame mean(stack.size);
  for (int first = 0; first < frames; first += group) {
    const int count = std::min(group, frames - first);
    tbb::parallel_for(0, count,
                      [&](int i) { stack.read(first + i, {&samples[i * bytes], bytes}); });
    for (int i = 0; i < count; ++i) inspect(&samples[i * bytes]);
    tbb::parallel_for(std::size_t{0}, pixels, kRun, [&](std::size_t at) {
      const std::size_t length = std::min(kRun, pixels - at);
      const std::span values = std::span(mean.pixels).subspan(at, length);
      std::array<double, kRun> sums{};
      if (first > 0) std::copy_n(&carried[at], length, sums.begin());
      for (int i = 0; i < count; ++i) {
        to_float(type, &samples[(i * bytes) + (at * size_of(type))], values);
        for (std::size_t k = 0; k < length; ++k) sums[k] += values[k];
      }
      if (first + count < frames) {
        std::copy_n(sums.begin(), length, &carried[at]);
      } else {
        for (std::size_t k = 0; k < length; ++k) values[k] = static_cast<float>(sums[k] / frames);
      }
    });
  }
  return mean;
}

struct Spread {
  double mean = NAN;
  double deviation = 0;
};

/// The mean and standard deviation of the finite values, with 1% trimmed from either end.
Spread spread_of(std::vector<float> values) {
  std::erase_if(values, [](float value) { return !std::isfinite(value); });
  values = without_extremes(std::move(values));
  if (values.empty()) return {};
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (const float value : values) squares += (value - mean) * (value - mean);
  // The standard deviation of a unit Gaussian, so trimmed.
  constexpr double kTrimmedDeviation = 0.935;
  return {mean, std::sqrt(squares / count) / kTrimmedDeviation};
}

double median_of(const std::vector<double>& values) {
  return quantile(std::vector<float>(values.begin(), values.end()), 0.5);
}

/// The mean of all frames, with their levels and their noise.
SeriesMean survey(const FrameSource& stack, double saturation) {
  const std::vector<std::size_t> places = spread_indices(stack.size.pixels(), kSampled);
  SeriesMean series;
  std::vector<float> before;
  std::vector<float> changes;
  double least_pattern = INFINITY;
  series.mean = mean_of(stack, [&](const std::byte* samples) {
    std::vector<float> values(places.size());
    for (std::size_t i = 0; i < places.size(); ++i) {
      to_float(stack.type, samples + (places[i] * size_of(stack.type)), {&values[i], 1});
      if (values[i] >= saturation) values[i] = NAN;
    }
    const auto [level, pattern] = spread_of(values);
    // A frame with no sample left is saturated all over, or holds no number.
    series.levels.push_back(!std::isnan(level)          ? level
                            : std::isfinite(saturation) ? saturation
                                                        : 0);
    if (!std::isnan(level)) least_pattern = std::min(least_pattern, pattern);
    if (!before.empty()) {
      std::ranges::transform(before, values, before.begin(), std::minus());
      changes.push_back(static_cast<float>(spread_of(before).deviation / std::numbers::sqrt2));
    }
    constexpr std::size_t kMostSampled = 16;
    if (series.samples.size() < kMostSampled) series.samples.push_back(values);
    before = std::move(values);
  });
  // A pair with a stray frame in it overstates the noise, and no frame is smoother than its noise.
  if (!changes.empty()) series.noise = std::min(quantile(changes, 0.5), least_pattern);
  series.level = median_of(series.levels);
  return series;
}

/// Keeps the frames whose level is near the median, by the first of `tolerances` that keeps a
/// majority. Throws DataError if none does.
void keep_majority(SeriesMean& series, const FrameSource& stack, const std::string& what,
                   std::initializer_list<double> tolerances, double saturation) {
  for (const double tolerance : tolerances) {
    std::vector<int> kept;
    IndexList far;
    for (int frame = 0; frame < stack.frames; ++frame) {
      const bool is_near = std::abs(series.levels[frame] - series.level) <= tolerance;
      is_near ? kept.push_back(frame) : far.add(frame);
    }
    if (2 * std::ssize(kept) <= stack.frames) continue;
    if (!far.empty()) {
      const double stray = series.levels[far.first()];
      std::vector<double> levels = std::move(series.levels);
      series = survey(stack.only(kept), saturation);
      series.levels = std::move(levels);
      series.warnings = {concat(what, ": left out of the mean: ", far.in_words("frame"),
                                ", at a level of ", static_cast<float>(stray),
                                " where most are near ", static_cast<float>(series.level))};
    }
    series.kept = std::move(kept);
    return;
  }
  const auto [low, high] = std::ranges::minmax_element(series.levels);
  throw DataError(what, ": its frames are not of one exposure, and no level has a majority: frame ",
                  low - series.levels.begin(), " has ", static_cast<float>(*low), " and frame ",
                  high - series.levels.begin(), " has ", static_cast<float>(*high),
                  "; give only the frames that belong to it");
}

/// How far the levels of two frames at one exposure can differ through rounding alone.
double rounding_of(const FrameSource& stack, const SeriesMean& series) {
  return kind_of(stack.type) == NumberKind::real ? 1e-6 * std::abs(series.level) : 1;
}

}  // namespace

SeriesMean mean_of_darks(const FrameSource& darks, const std::string& what, double saturation) {
  SeriesMean series = survey(darks, saturation);
  // A panel's offset drifts by a few times its read noise, or a few per cent, as it warms.
  const double drift =
      std::max({10 * series.noise, 0.05 * std::abs(series.level), rounding_of(darks, series)});
  keep_majority(series, darks, what, {drift, 0.25 * std::abs(series.level)}, saturation);
  return series;
}

SeriesMean mean_of_flats(const FrameSource& flats, const std::string& what, double saturation,
                         double dark_level) {
  SeriesMean series = survey(flats, saturation);
  const auto sampled = static_cast<double>(std::min(kSampled, flats.size.pixels()));
  const double drift =
      std::max({0.25 * std::abs(series.level - dark_level), 8 * series.noise / std::sqrt(sampled),
                rounding_of(flats, series)});
  keep_majority(series, flats, what, {drift}, saturation);
  return series;
}

double counts_per_photon(const SeriesMean& flats, const FloatFrame& dark, double read_noise) {
  const std::vector<std::size_t> places = spread_indices(flats.mean.pixels.size(), kSampled);
  const auto offset = [&](std::size_t i) { return dark.empty() ? 0 : dark.pixels[places[i]]; };
  std::vector<float> signals(places.size());
  for (std::size_t i = 0; i < places.size(); ++i) {
    const float signal = flats.mean.pixels[places[i]] - offset(i);
    signals[i] = std::isfinite(signal) ? signal : 0;
  }
  // Pixels behind a collimator, and dead ones, have too few photons to tell.
  const double least = std::max(0.0, quantile(signals, 0.95) / 3);

  std::vector<double> estimates;
  for (std::size_t next = 1; next < flats.samples.size(); ++next) {
    const std::vector<float>& first = flats.samples[next - 1];
    const std::vector<float>& second = flats.samples[next];
    std::vector<std::size_t> lit;
    std::array<double, 2> sums{};
    double inverses = 0;
    for (std::size_t i = 0; i < places.size(); ++i) {
      if (signals[i] <= least || !std::isfinite(first[i] + second[i])) continue;
      lit.push_back(i);
      sums = {sums[0] + first[i] - offset(i), sums[1] + second[i] - offset(i)};
      inverses += 1 / signals[i];
    }
    if (lit.size() < 16 || !(sums[0] > 0) || !(sums[1] > 0)) continue;
    // The tube's output varies a little, which would leave the panel's pattern in the difference.
    const double gain = std::sqrt(sums[0] / sums[1]);
    std::vector<float> differences;
    for (const std::size_t i : lit) {
      const double difference = ((first[i] - offset(i)) / gain) - ((second[i] - offset(i)) * gain);
      differences.push_back(static_cast<float>(difference / std::sqrt(2 * signals[i])));
    }
    const double read_share = read_noise * read_noise * inverses / static_cast<double>(lit.size());
    const double variance = std::pow(spread_of(std::move(differences)).deviation, 2);
    // Rounding alone leaves a trace of variance in flats that have no noise.
    estimates.push_back(variance > std::max(1.1 * read_share, 1e-10 * least) ? variance - read_share
                                                                             : 0);
  }
  return estimates.empty() ? 0 : median_of(estimates);
}

}  // namespace tomoprep
