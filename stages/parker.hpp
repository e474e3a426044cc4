#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

#include "stages/api/stage.hpp"
#include "stages/shared/circular_scan.hpp"

namespace tomoprep::stages {

struct Parker {
  static constexpr double kPi = std::numbers::pi;

  static StageInfo info() {
    return {.type = "parker",
            .summary = "Weights a circular scan so that each ray counts once",
            .details =
                "Parker's weights, stretched over the scan's whole range, so that the two "
                "measurements of a ray sum to 1. The range must be at least 180 degrees plus the "
                "fan's angle. A full turn gets 1/2 everywhere; on an offset detector, 1 where a "
                "ray is measured once, with sin^2 transitions from 0 at the nearer edge and up to "
                "1 at its mirror image. Needs the angles and, unless the "
                "beam is parallel, the distance and the pitch.",
            .rank = Rank::parker,
            .revision = [](const Arguments&) { return 1; }};
  }

  /// Multiplies by the view's weights along the sweep axis. They come from a table, so no sine is
  /// evaluated per pixel.
  struct RedundancyWeights {
    Table<float> weights;
    Axis axis = Axis::x;

    template <class PixelRun>
    TOMOPREP_PORTABLE void operator()(PixelRun& run) const {
      if (axis == Axis::x) {
        const auto own = run.read_columns(weights);
        for (int i = 0; i < run.size(); ++i) run[i] *= own[i];
      } else {
        const float own = run.at(weights)[run.y];
        for (int i = 0; i < run.size(); ++i) run[i] *= own;
      }
    }

    bool operator==(const RedundancyWeights&) const = default;
  };
  using Ops = TypeList<RedundancyWeights>;

  /// A sin^2 transition from 0 to 1, as `part` goes from 0 to `whole`. The host evaluates it for
  /// each pixel of each view's line while the GPU waits, so it is a series that vectorises.
  static float rise(float part, float whole) {
    const float angle = std::numbers::pi_v<float> / 2 * part / whole;
    float sine = 1;
    TOMOPREP_UNROLL
    for (int n = 12; n > 0; n -= 2)
      sine = 1 - (sine * (angle * angle * (1 / static_cast<float>(n * (n + 1)))));
    return part >= whole ? 1 : angle * sine * angle * sine;
  }

  /// A pixel's weight in a full turn, which measures its ray again at its mirror image about the
  /// foot.
  static double weight_in_turn(const Fan& fan, int pixel) {
    if (fan.excess() < 1) return 0.5;
    // u is the distance from the foot, positive towards the detector's farther end.
    const double u = (2 * fan.foot < fan.length - 1 ? 1 : -1) * (pixel - fan.foot);
    // Equal weights give the least noise, so a slight offset changes them near the edges only.
    const double transition = std::min(fan.overlap(), std::max(fan.excess(), fan.overlap() / 4));
    const double nearer = rise(static_cast<float>(std::max(0.0, fan.overlap() - std::abs(u))),
                               static_cast<float>(transition)) /
                          2;
    return u > 0 ? 1 - nearer : nearer;
  }

  /// Parker's weight for the ray at the fan angle `gamma`, in the view `beta` into a short scan
  /// over `range`, all in radians. That ray is measured again at beta + pi - 2 gamma.
  static float weight(double beta, double gamma, double range) {
    const auto start = static_cast<float>(range - kPi + (2 * gamma));
    const auto end = static_cast<float>(range - kPi - (2 * gamma));
    const bool is_starting = static_cast<float>(beta) < start;
    return rise(is_starting ? static_cast<float>(beta) : static_cast<float>(range - beta),
                is_starting ? start : end);
  }

  static void plan(const Arguments& /*arguments*/, FrameState& state, Builder& builder) {
    const Geometry& geometry = state.geometry;
    if (geometry.trajectory != Trajectory::circular)
      throw UsageError("parker needs geometry.trajectory=circular");
    const Fan fan(state, "parker");
    builder.require([fan](const SweepInfo& sweep) {
      const Coverage scan(sweep.geometry.angles("parker"));
      if (scan.range < fan.least_range() - 1e-7) {
        throw UsageError("parker needs a scan of at least ", fan.least_range(),
                         " degrees, but this one covers ", scan.range);
      }
      if (scan.is_full_turn() && fan.excess() >= 1 && fan.overlap() <= 0) {
        throw UsageError(
            "parker needs the central ray to fall inside the detector, but the foot is ",
            "at pixel ", fan.foot, " of ", fan.length, "; check geometry.source_foot_px");
      }
    });
    std::vector<double> gammas(fan.length);
    std::vector<float> in_turn(fan.length);
    for (int i = 0; i < fan.length; ++i) {
      gammas[i] = fan.gamma(i);
      in_turn[i] = static_cast<float>(weight_in_turn(fan, i));
    }
    const auto weigh = [gammas, in_turn, flipped = state.sweep_is_flipped](
                           const SweepInfo& sweep, int view, std::span<float> line) {
      const Coverage scan(sweep.geometry.angles_deg);
      const double into = std::min(scan.into(sweep.geometry.angles_deg[view]), scan.range);
      const double beta = radians(flipped ? scan.range - into : into);
      const double range = radians(scan.range);
      if (scan.is_full_turn()) return static_cast<void>(std::ranges::copy(in_turn, line.begin()));
      for (std::size_t i = 0; i < line.size(); ++i) line[i] = weight(beta, gammas[i], range);
    };
    builder.point(RedundancyWeights{builder.feed<float>(fan.length, weigh), geometry.sweep_axis});
    state.counts_rays_once = true;
  }
};

}  // namespace tomoprep::stages
