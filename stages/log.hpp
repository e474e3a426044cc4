#pragma once

#include "stages/shared/outside.hpp"

namespace tomoprep::stages {

/// The corners and the middle of a frame. Counting clamped pixels in each tells a collimator's
/// shadow from photon starvation or a blank view: a collimator shadows corners, never the middle.
struct FrameZones {
  Size size;

  [[nodiscard]] constexpr Size corner() const {
    return {divide_up(size.width, 16), divide_up(size.height, 16)};
  }
  /// The width and height of the band between the frame's edge and the middle zone.
  [[nodiscard]] constexpr Size rim() const { return {size.width / 3, size.height / 3}; }

  [[nodiscard]] constexpr std::size_t corner_pixels() const {
    return Size{std::min(2 * corner().width, size.width),
                std::min(2 * corner().height, size.height)}
        .pixels();
  }
  [[nodiscard]] constexpr std::size_t middle_pixels() const {
    return Size{size.width - (2 * rim().width), size.height - (2 * rim().height)}.pixels();
  }
};

struct Log {
  static StageInfo info() {
    return {
        .type = "log",
        .summary = "Turns transmission into line integrals",
        .details =
            "p = -ln max(T, floor). Pixels under the floor are counted as clamped. For integer "
            "input the default floor is half a count, over the median of the lit F - D or over "
            "the air level, and at least 1e-5; else it is 1e-5. Padding, and pixels on which the "
            "flat shows no beam, give 0 unless field has replaced them.",
        .parameters = {{.name = "floor",
                        .range = {.low = 1.2e-38},  // The floor must be a normal float.
                        .help = "The least transmission. Default: half a count, or 1e-5"}},
        .needs_linear_input = "the logarithm would be taken twice",
        .result = Domain::line_integral,
        .rank = Rank::log,
        .revision = [](const Arguments&) { return 1; }};
  }

  template <bool kFast>
  struct NegativeLog {
    Table<float> floors;
    Size size;
    Size corner;
    Size rim;

    template <class PixelRun>
    TOMOPREP_PORTABLE void operator()(PixelRun& run) const {
      const float floor = run.read_one(floors);
      const auto is_under = [&](int i) { return !(run[i] >= floor); };
      if (run.count_if(Counter::clamped, is_under)) [[unlikely]] {
        const int row = std::min(run.y, size.height - 1 - run.y);
        const auto under_within = [&](int margin) {
          return run.count_between(margin, size.width - margin, is_under);
        };
        if (row < corner.height)
          run.add(Counter::clamped_in_corners, under_within(0) - under_within(corner.width));
        if (row >= rim.height) run.add(Counter::clamped_in_middle, under_within(rim.width));
        for (int i = 0; i < run.size(); ++i) run[i] = at_least(run[i], floor);
      }
      for (int i = 0; i < run.size(); ++i) {
        run[i] = kFast ? fast_negative_log(run[i]) : negative_log(run[i]);
      }
    }

    bool operator==(const NegativeLog&) const = default;
  };
  using FastLog = NegativeLog<true>;
  using AccurateLog = NegativeLog<false>;
  using Ops = TypeList<FastLog, AccurateLog>;

  static void plan(const Arguments& arguments, FrameState& state, Builder& builder) {
    clear_outside(state, builder);
    const bool is_given = arguments.has("floor");
    const Table<float> floor =
        !is_given && state.floor
            ? *state.floor
            : builder.constant(is_given ? arguments.real("floor") : FrameState::kLeastFloor);
    const FrameZones zones{state.size};
    state.notes.log_size = state.size;
    if (state.allows_fast_log)
      return builder.point(FastLog{floor, state.size, zones.corner(), zones.rim()});
    builder.point(AccurateLog{floor, state.size, zones.corner(), zones.rim()});
  }
};

}  // namespace tomoprep::stages
