#include "stages/shared/filtering.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "kernels/spectrum.hpp"

namespace tomoprep::stages {
namespace {

/// The tables of the latest settings of a TapsByView. Making them takes about a millisecond, so
/// they are kept for a view's mirror image and for later sweeps.
class TableCache {
 public:
  TableCache(std::shared_ptr<LineTableMaker> maker, TapsByView by_view, std::vector<double> taps,
             const LineTables& plain)
      : maker_(std::move(maker)),
        by_view_(std::move(by_view)),
        taps_(std::move(taps)),
        entries_(kEntries, {std::numeric_limits<double>::quiet_NaN(), plain}) {}

  const LineTables& of(const SweepInfo& sweep, int view) {
    const double setting = by_view_.setting(sweep, view);
    const auto found = std::ranges::find(entries_, setting, &Entry::setting);
    if (found != entries_.end()) return found->tables;
    Entry& oldest = entries_[made_++ % kEntries];
    by_view_.fill(setting, taps_);
    maker_->make(taps_, oldest.tables);
    oldest.setting = setting;
    return oldest.tables;
  }

 private:
  static constexpr std::size_t kEntries = 64;

  struct Entry {
    double setting;
    LineTables tables;
  };

  std::shared_ptr<LineTableMaker> maker_;
  TapsByView by_view_;
  std::vector<double> taps_;
  std::vector<Entry> entries_;
  std::size_t made_ = 0;
};

}  // namespace

std::vector<double> gaussian_taps(double sigma) {
  const auto radius = static_cast<int>(std::floor((4.0 * static_cast<float>(sigma)) + 0.5));
  if (radius == 0) return {1};
  std::vector<double> taps;
  for (int k = -radius; k <= radius; ++k) taps.push_back(std::exp(-0.5 * k * k / (sigma * sigma)));
  const double sum = std::accumulate(taps.begin(), taps.end(), 0.0);
  for (double& tap : taps) tap /= sum;
  return taps;
}

LineFilter line_filter(Builder& builder, Size size, Axis axis, Border border,
                       const std::vector<double>& taps, const TapsByView& by_view) {
  const auto maker =
      std::make_shared<LineTableMaker>(taps, size.along(axis), border, builder.fuses());
  LineTables plain;
  maker->make(taps, plain);
  const auto cache =
      by_view.setting ? std::make_shared<TableCache>(maker, by_view, taps, plain) : nullptr;
  const auto table = [&]<class T>(std::vector<T> LineTables::* part) {
    if (!cache) return builder.table(plain.*part);
    return builder.feed<T>((plain.*part).size(),
                           [=](const SweepInfo& sweep, int view, std::span<T> values) {
                             std::ranges::copy(cache->of(sweep, view).*part, values.begin());
                           });
  };
  return {.axis = axis,
          .length = maker->length,
          .border = border,
          .reach = maker->reach,
          .spectrum = table(&LineTables::spectrum),
          .first_weights = table(&LineTables::first_weights),
          .last_weights = table(&LineTables::last_weights),
          .in_block = {maker->block_radix, table(&LineTables::block_spectrum),
                       builder.table(maker->block_twiddles)}};
}

void convolve(Builder& builder, Size size, const Taps& taps, Border border, int iterations) {
  std::vector<AccessPattern> patterns;
  Stencil stencil{.border = border};
  bool needs_stencil = false;
  for (const Axis axis : {Axis::x, Axis::y}) {
    const std::vector<double>& own = taps[index(axis)];
    const int radius = static_cast<int>(own.size() / 2);
    if (radius > Stencil::kMaxRadius) {
      stencil.taps[index(axis)][Stencil::kMaxRadius] = 1;
      if (radius > LineStencil::kMaxRadius) {
        patterns.emplace_back(line_filter(builder, size, axis, border, own));
      } else {
        patterns.emplace_back(LineStencil{
            axis, border, radius, builder.table(std::vector<float>(own.begin(), own.end()))});
      }
      continue;
    }
    stencil.radius[index(axis)] = radius;
    std::ranges::transform(own, &stencil.taps[index(axis)][Stencil::kMaxRadius - radius],
                           [](double tap) { return static_cast<float>(tap); });
    needs_stencil = needs_stencil || own != std::vector{1.0};
  }
  if (needs_stencil) patterns.emplace_back(stencil);  // The axes commute.
  for (int done = 0; done < iterations; ++done) {
    for (const AccessPattern& pattern : patterns) builder.filter(pattern);
  }
}

Parameter border_parameter() {
  return {.name = "border",
          .form = Form::choice,
          .choices = {"reflect", "nearest", "zero"},
          .fallback = "reflect",
          .help = "What lies beyond the frame; reflect is d c b a | a b c d, repeated as needed"};
}

Parameter iterations_parameter() {
  return {.name = "iterations",
          .form = Form::integer,
          .range = {1, 100},
          .fallback = 1.0,
          .help = "How many times to apply the filter"};
}

Parameter sigma_parameter() {
  return {.name = "sigma",
          .form = Form::number_or_pair,
          .unit = "pixels",
          .range = {0, kMaxSide},
          .required = true,
          .help = "The Gaussian's standard deviation; 0 leaves an axis alone"};
}

}  // namespace tomoprep::stages
