#pragma once

#include <array>
#include <cmath>

#include "stages/api/stage.hpp"

namespace tomoprep::stages {

struct CosineWeight {
  static StageInfo info() {
    return {.type = "cosine_weight",
            .summary = "Weights each pixel by the cosine of its ray's angle",
            .details =
                "With the source at (us, 0, zs) and its central ray at psi to the detector's "
                "normal, the weight at (u, v) is (zs cos psi - (u - us) sin psi) / sqrt((u - us)^2 "
                "+ v^2 + zs^2). It is 1 for a parallel beam. Needs the distance, the pitch and, "
                "unless the trajectory is circular, the angles.",
            .parameters = {{.name = "reference",
                            .form = Form::choice,
                            .choices = {"central_ray", "detector_normal"},
                            .fallback = "central_ray",
                            .help = "What the angle is measured from; the normal takes psi = 0"}},
            .rank = Rank::cosine_weight};
  }

  struct CosineWeights {
    std::array<float, 2> foot{};
    std::array<float, 2> pitch{};
    std::array<float, 2> sweep{};   ///< The unit vector along the sweep axis, in x and y.
    std::array<float, 2> across{};  ///< The unit vector of v.
    bool from_normal = false;

    template <class PixelRun>
    TOMOPREP_PORTABLE void operator()(PixelRun& run) const {
      const Angles angles = run.view().angles;
      const float cos_ray = from_normal ? 1 : angles.cos_ray;
      // The parts along x or y of the source's offset from the foot, and of the central ray.
      const auto source = [&](int axis) {
        return mad(across[axis], angles.source_v, sweep[axis] * angles.source_u);
      };
      const auto ray = [&](int axis) {
        return from_normal ? 0 : mad(across[axis], angles.ray_v, sweep[axis] * angles.sin_ray);
      };
      // (dx, dy, -source_z) leads from the source to the pixel, in mm.
      const float dy = mad(static_cast<float>(run.y) - foot[1], pitch[1], -source(1));
      const float row_square = mad(dy, dy, angles.source_z * angles.source_z);
      const float row_dot = mad(dy, -ray(1), angles.source_z * cos_ray);
      const float first = mad(static_cast<float>(run.x) - foot[0], pitch[0], -source(0));
      const float ray_x = ray(0);
      for (int i = 0; i < run.size(); ++i) {
        const float dx = i == 0 ? first : mad(static_cast<float>(i), pitch[0], first);
        run[i] *= mad(dx, -ray_x, row_dot) * inverse_sqrt(mad(dx, dx, row_square));
      }
    }

    bool operator==(const CosineWeights&) const = default;
  };
  using Ops = TypeList<CosineWeights>;

  static void plan(const Arguments& arguments, FrameState& state, Builder& builder) {
    const Geometry& geometry = state.geometry;
    const bool awaits_poses = state.is_open && !geometry.source_to_detector_mm && geometry.pixel_mm;
    if (!awaits_poses && std::isinf(geometry.distance("cosine_weight"))) return;
    CosineWeights op{.from_normal = arguments.text("reference") == "detector_normal"};
    for (const Axis axis : {Axis::x, Axis::y}) {
      op.foot[index(axis)] = static_cast<float>(geometry.foot_px[index(axis)]);
      op.pitch[index(axis)] = static_cast<float>(geometry.pitch(axis, "cosine_weight"));
    }
    builder.require([](const SweepInfo& sweep) { sweep.geometry.require_poses("cosine_weight"); });
    // The angle table is that of the input, before any flip.
    op.sweep[index(geometry.sweep_axis)] = state.sweep_is_flipped ? -1 : 1;
    op.across[index(other(geometry.sweep_axis))] = state.across_is_flipped ? -1 : 1;
    builder.point(op);
  }
};

}  // namespace tomoprep::stages
