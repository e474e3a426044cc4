#include "data/panel.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <mutex>

#include "base/error.hpp"
#include "base/order_statistics.hpp"
#include "base/parallel.hpp"
#include "base/rounding.hpp"
#include "data/neighbourhood.hpp"

namespace tomoprep {
namespace {

/// A pixel with less than this fraction of its neighbourhood's response is dead.
constexpr float kDeadShare = 0.02F;
/// A response under this many standard deviations of the noise may be no response at all.
constexpr float kNoiseDeviations = 5;
/// A pixel whose response may be noise alone is dead if its neighbourhood's response is over this
/// many standard deviations.
constexpr float kClearDeviations = 20;

constexpr float kInfinity = std::numeric_limits<float>::infinity();

std::vector<float> sample_of(const FloatFrame& map) {
  std::vector<float> sample;
  for (const std::size_t i : spread_indices(map.pixels.size(), 1 << 16))
    sample.push_back(map.pixels[i]);
  return sample;
}

/// Estimates the noise from the negative responses: pixels with no response read under the dark
/// half of the time. It takes their spread, not their magnitude, since some detectors write 0 for a
/// dead pixel. If most lie far under the dark for that reason, their spread is the dark's fixed
/// pattern, and the result is 0.
double noise_under_dark(std::vector<float> sample) {
  std::erase_if(sample, [](float response) { return response >= 0; });
  if (sample.size() < 8) return 0;
  constexpr double kHalfGaussianQuartileRange = 0.832;
  const double noise =
      (quantile(sample, 0.75) - quantile(sample, 0.25)) / kHalfGaussianQuartileRange;
  return -quantile(sample, 0.5) > 3 * noise ? 0 : noise;
}

/// Whether the lowest `share` of the responses lies much further under the dark than the brightest
/// lie above it.
bool is_darker(const std::vector<float>& sample, double share) {
  return -quantile(sample, share) > 8 * std::max(0.0, quantile(sample, 0.998));
}

/// The response's 90th percentile, or a higher one for a slit beam. 0 if no part is lit.
float bright_level(const std::vector<float>& sample, double noise) {
  for (const double fraction : {0.9, 0.99, 0.998}) {
    const double level = quantile(sample, fraction);
    if (level > 8 * noise) return static_cast<float>(level);
  }
  return 0;
}

/// A summary of the pixels within a neighbourhood's radius of a tile. It lets most pixels be
/// classified without evaluating their median.
struct Surroundings {
  float greatest = -kInfinity;
  int silent = 0;  ///< Pixels with no response.
  int pixels = 0;

  void add(const Surroundings& more) {
    *this = {std::max(greatest, more.greatest), silent + more.silent, pixels + more.pixels};
  }
};

constexpr int kTile = kNeighbourhoodRadius + 1;

Raster<Surroundings> survey_tiles(const FloatFrame& response, float silence) {
  const int width = response.size.width;
  const int height = response.size.height;
  Raster<Surroundings> own({divide_up(width, kTile), divide_up(height, kTile)});
  tbb::parallel_for(0, own.size.height, [&](int row) {
    std::vector<float> greatest(width, -kInfinity);
    std::vector<int> silent(width);
    const int rows = std::min(kTile, height - (row * kTile));
    for (int y = row * kTile; y < (row * kTile) + rows; ++y) {
      const float* line = &response(0, y);
      for (int x = 0; x < width; ++x) {
        greatest[x] = std::max(greatest[x], line[x]);
        silent[x] += line[x] <= silence ? 1 : 0;
      }
    }
    for (int x = 0; x < width; ++x) own(x / kTile, row).add({greatest[x], silent[x], rows});
  });
  Raster<Surroundings> around(own.size);
  for (int y = 0; y < own.size.height; ++y) {
    for (int x = 0; x < own.size.width; ++x) {
      for (int k = 0; k < 9; ++k) {
        const int i = x - 1 + (k % 3);
        const int j = y - 1 + (k / 3);
        if (own.size.contains(i, j)) around(x, y).add(own(i, j));
      }
    }
  }
  return around;
}

/// Classifies pixels as dead, outside the beam, or good.
class Classifier {
 public:
  Classifier(const FloatFrame& response, float noise, float bright)
      : response_(response),
        noise_(noise),
        faint_(std::max(kNoiseDeviations * noise, kDeadShare * bright)),
        silence_(std::min(kNoiseDeviations * noise, kDeadShare * bright)),
        // The test for dead pixels takes no neighbourhood to be over four times `bright`.
        suspect_(std::max(faint_, 4 * kDeadShare * bright)),
        tiles_(survey_tiles(response, silence_)) {}

  /// The response above which a pixel is neither dead nor outside.
  [[nodiscard]] float suspect() const { return suspect_; }

  [[nodiscard]] bool is_outside(int x, int y) const {
    const Size size = response_.size;
    const Surroundings& around = tiles_(x / kTile, y / kTile);
    return std::max(size.width, size.height) > 2 * kNeighbourhoodRadius &&
           response_(x, y) <= faint_ && 16 * around.silent >= around.pixels &&
           !is_median_over(x, y, silence_);
  }

  [[nodiscard]] bool is_dead(int x, int y) const {
    const float own = response_(x, y);
    const float by_noise = own < kNoiseDeviations * noise_ ? kClearDeviations * noise_ : kInfinity;
    return own <= 0 || is_median_over(x, y, std::min(own / kDeadShare, by_noise));
  }

 private:
  [[nodiscard]] bool is_median_over(int x, int y, float limit) const {
    return tiles_(x / kTile, y / kTile).greatest > limit &&
           is_neighbourhood_over(response_, x, y, limit);
  }

  const FloatFrame& response_;
  float noise_;
  float faint_;
  float silence_;  ///< A neighbourhood median up to this counts as no response.
  float suspect_;
  Raster<Surroundings> tiles_;
};

/// Fills in the panel's masks and counts, and zeroes the response of the pixels that they mark.
void classify(Panel& panel, float noise) {
  const Size size = panel.response.size;
  panel.bad = Mask(size);
  panel.outside = Mask(size);
  const Classifier classifier(panel.response, noise, panel.bright);
  tbb::parallel_for(0, size.height, [&](int y) {
    const float* row = &panel.response(0, y);
    for (int x = 0; x < size.width; ++x) {
      if (row[x] > classifier.suspect()) continue;
      panel.outside(x, y) = classifier.is_outside(x, y) ? 1 : 0;
      panel.bad(x, y) = panel.outside(x, y) == 0 && classifier.is_dead(x, y) ? 1 : 0;
    }
  });
  std::atomic<std::size_t> dead = 0;
  std::atomic<std::size_t> outside = 0;
  in_blocks(size.pixels(), [&](std::size_t begin, std::size_t end) {
    const auto bad = std::span(panel.bad.pixels).subspan(begin, end - begin);
    const auto unlit = std::span(panel.outside.pixels).subspan(begin, end - begin);
    float* response = &panel.response.pixels[begin];
    for (std::size_t i = 0; i < bad.size(); ++i)
      response[i] = (bad[i] | unlit[i]) != 0 ? 0 : response[i];
    dead += std::ranges::count(bad, 1);
    outside += std::ranges::count(unlit, 1);
  });
  panel.dead = dead;
  panel.outside_pixels = outside;
  if (outside == 0) panel.outside = {};
}

float greatest_finite(const FloatFrame& flat) {
  std::mutex mutex;
  float greatest = -kInfinity;
  in_blocks(flat.pixels.size(), [&](std::size_t begin, std::size_t end) {
    float own = -kInfinity;
    for (std::size_t i = begin; i < end; ++i) {
      if (flat.pixels[i] > own && flat.pixels[i] < kInfinity) own = flat.pixels[i];
    }
    const std::scoped_lock lock(mutex);
    greatest = std::max(greatest, own);
  });
  return greatest;
}

/// Whether the flat is clipped at `greatest`: many more pixels have that value than lie just under
/// it, while the rest of the flat is noisy.
bool is_clipped_at(const FloatFrame& flat, float greatest) {
  const std::vector<float>& pixels = flat.pixels;
  const auto spike = std::ranges::count(pixels, greatest);
  if (spike < 16) return false;
  float next = -kInfinity;
  for (const float value : pixels) next = value < greatest ? std::max(next, value) : next;
  const auto under = std::ranges::count_if(
      pixels,
      [&, low = std::min(next, greatest - 1)](float v) { return v >= low && v < greatest; });
  std::ptrdiff_t zigzags = 0;
  for (std::size_t i = 2; i < pixels.size(); ++i) {
    const bool is_unclipped = std::max({pixels[i - 2], pixels[i - 1], pixels[i]}) < greatest;
    zigzags += is_unclipped && is_zigzag(pixels[i - 2], pixels[i - 1], pixels[i]) ? 1 : 0;
  }
  return spike > 3 * under && zigzags >= 64 && is_noisy(zigzags, std::ssize(pixels) - spike);
}

}  // namespace

Panel find_panel(FloatFrame flat, const FloatFrame& dark, double noise, const std::string& what) {
  in_blocks(flat.pixels.size(), [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) {
      const float response = flat.pixels[i] - (dark.empty() ? 0 : dark.pixels[i]);
      flat.pixels[i] = std::isfinite(response) ? response : 0;
    }
  });
  Panel panel{std::move(flat), {}};
  std::vector<float> sample = sample_of(panel.response);
  if (noise == 0) noise = noise_under_dark(sample);
  panel.bright = bright_level(sample, noise);
  if (is_darker(sample, panel.bright == 0 ? 0.002 : 0.1))
    throw DataError(what, " is darker than the dark; are the two swapped?");
  if (panel.bright == 0) {
    throw DataError(what, " has no lit part: it lies ", static_cast<float>(quantile(sample, 0.5)),
                    " above the dark, with a noise of ", static_cast<float>(noise),
                    "; give a flat that was taken with the beam on");
  }
  std::erase_if(sample, [&](float response) { return response < panel.unlit_level(); });
  panel.lit_median = static_cast<float>(quantile(sample, 0.5));
  classify(panel, static_cast<float>(noise));
  return panel;
}

double void_saturated_pixels(FloatFrame& flat, double saturation) {
  const float greatest = greatest_finite(flat);
  if (greatest < saturation && !is_clipped_at(flat, greatest)) return 0;
  const auto top = static_cast<float>(std::min<double>(saturation, greatest));
  Mask alone(flat.size);
  std::atomic<std::size_t> wide = 0;
  tbb::parallel_for(0, flat.size.height, [&](int y) {
    std::size_t own = 0;
    for (int x = 0; x < flat.size.width; ++x) {
      if (!(flat(x, y) >= top)) continue;
      const bool is_wide = is_neighbourhood_over(flat, x, y, std::nextafter(top, -kInfinity));
      own += is_wide ? 1 : 0;
      alone(x, y) = is_wide ? 0 : 1;
    }
    wide += own;
  });
  for (std::size_t i = 0; i < alone.pixels.size(); ++i) {
    if (alone.pixels[i] != 0) flat.pixels[i] = NAN;
  }
  return static_cast<double>(wide) / static_cast<double>(flat.pixels.size());
}

std::string calibration_warning(const FloatFrame& mean, double saturated) {
  if (saturated > 0.01) {
    return concat(std::floor(100 * saturated),
                  "% of its pixels are saturated, so the gain there is ",
                  "wrong; take it at a lower exposure");
  }
  const std::vector<float>& pixels = mean.pixels;
  if (pixels.size() > 1 && std::ranges::adjacent_find(pixels, std::not_equal_to()) == pixels.end())
    return "it is constant, and so shows none of the detector's pattern";
  return {};
}

}  // namespace tomoprep
