#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

#include "stages/stage.hpp"

namespace tomoprep::stages {

struct Parker {
  static constexpr double kPi = std::numbers::pi;

  static StageInfo info() {
    return {.type = "parker",
            .summary = "Weights a circular short scan so that each ray counts once",
            .details =
                "Parker's weights, stretched over the scan's whole range, so that the two "
                "measurements of a ray sum to 1. The range must be at least 180 degrees plus the "
                "fan's angle. A full turn gets 1/2 everywhere. Needs the angles and, unless the "
                "beam is parallel, the distance and the pitch."};
  }

  /// A table has the weights along the sweep axis, so no sine is evaluated per pixel.
  struct Weigh {
    Table<float> weights;
    Axis axis = Axis::x;

    template <class Run>
    TOMOPREP_PORTABLE void operator()(Run& run) const {
      const float* first = run.at(weights) + (axis == Axis::x ? run.x : run.y);
      const int step = axis == Axis::x ? 1 : 0;
      for (int i = 0; i < run.size(); ++i) run[i] *= first[i * step];
    }
  };
  using Ops = TypeList<Weigh>;

  /// For the view `beta` into a scan of `range`. The ray at `gamma` is met again at beta + pi - 2
  /// gamma.
  static double weight(double beta, double gamma, double range) {
    const double spare = (range - kPi) / 2;
    const auto rise = [](double part, double whole) {
      return std::pow(std::sin(kPi / 2 * part / whole), 2);
    };
    if (beta < 2 * (spare + gamma)) return rise(beta, 2 * (spare + gamma));
    if (range - beta < 2 * (spare - gamma)) return rise(range - beta, 2 * (spare - gamma));
    return 1;
  }

  static void plan(const Arguments& /*arguments*/, Scene& scene, Builder& builder) {
    const Geometry& geometry = scene.geometry;
    if (geometry.trajectory != Trajectory::circular)
      throw UsageError("parker needs geometry.trajectory=circular");
    const Axis axis = geometry.sweep_axis;
    const double distance = geometry.distance("parker");
    const double pitch = std::isinf(distance) ? 0 : geometry.pitch(axis, "parker");
    std::vector<double> gammas(scene.size.along(axis));
    for (int i = 0; i < std::ssize(gammas); ++i)
      gammas[i] = std::atan((i - geometry.foot_px[index(axis)]) * pitch / distance);

    const double needed = kPi + (2 * std::max(-gammas.front(), gammas.back()));
    builder.require([needed](const Sweep& sweep) {
      const auto [low, high] = std::ranges::minmax(sweep.geometry.angles("parker"));
      if (radians(high - low) < needed - 1e-9) {
        throw UsageError("parker needs a scan of at least ", needed / radians(1),
                         " degrees, but this one covers ", high - low);
      }
    });
    const auto weigh = [gammas, flipped = scene.sweep_is_flipped](const Sweep& sweep, int view,
                                                                  std::span<float> line) {
      const std::vector<double>& angles = sweep.geometry.angles_deg;
      const auto [low, high] = std::ranges::minmax(angles);
      const double range = radians(high - low);
      const bool is_full_turn = range * sweep.views / (sweep.views - 1) >= (2 * kPi) - 1e-6;
      const double beta = radians(flipped ? high - angles[view] : angles[view] - low);
      for (std::size_t i = 0; i < gammas.size(); ++i)
        line[i] = is_full_turn ? 0.5F : static_cast<float>(weight(beta, gammas[i], range));
    };
    builder.point(Weigh{builder.feed<float>(gammas.size(), weigh), axis});
  }
};

}  // namespace tomoprep::stages
