#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "data/defects.hpp"
#include "stages/shared/outside.hpp"

namespace tomoprep::stages {

struct Field {
  static StageInfo info() {
    return {
        .type = "field",
        .summary = "Replaces the collimator's shadow, whose edge the ramp would spread",
        .details =
            "On each line along the sweep axis, what lies towards either end is outside if it is "
            "padding; if the flat is unlit there; if it has no signal at all, as judged with the "
            "neighbouring lines; or if it is behind a blade. A blade is a sharp, straight edge "
            "across the lines' outer third, within 5 degrees of square to them, behind which the "
            "signal stays under a tenth of the brightest along the edge. A low transmission alone "
            "is no shadow. A margin after what is outside is outside too. Outside pixels take the "
            "line's nearest inside value; a line with none takes T = 1. They stay out of later "
            "stages' statistics.",
        .parameters = {{.name = "threshold",
                        .range = kNotNegative,
                        .help =
                            "A run of pixels under this transmission is outside too. Default: off"},
                       {.name = "margin_mm",
                        .unit = "mm",
                        .range = kNotNegative,
                        .fallback = 4.0,
                        .help = "The penumbra to drop after a shadow, rounded up to pixels"}},
        .needs_linear_input = "it tells a shadow by the signal that is left",
        .rank = Rank::field,
        .needs = [](const Arguments&) { return Needs{.defect_map = true}; },
        .revision = [](const Arguments&) { return 1; }};
  }

  template <Axis kAxis>
  struct Replace {
    PerView<Extent> extents;
    PerView<EndValues> end_values;

    struct Row {
      Extent extent;
      EndValues ends;
    };

    /// All runs of a row share what it fetches, so a row's end values come with its extent.
    template <class PixelRun>
    [[nodiscard]] TOMOPREP_PORTABLE auto fetch(const PixelRun& run) const {
      if constexpr (kAxis == Axis::x) {
        return Row{run.at(extents)[run.y], run.at(end_values)[run.y]};
      } else {
        return run.read_columns(extents.as_table());
      }
    }

    template <class PixelRun>
    TOMOPREP_PORTABLE void operator()(PixelRun& run, const Row& row) const {
      if (run.x >= row.extent.first() && run.x + run.size() <= row.extent.end()) return;
      run.count_if(Counter::outside, [&](int i) { return !row.extent.has(run.x + i); });
      for (int i = 0; i < run.size(); ++i) {
        const float beyond = run.x + i < row.extent.first() ? row.ends.first : row.ends.last;
        run[i] = row.extent.has(run.x + i) ? run[i] : beyond;
      }
    }

    template <class PixelRun, class Extents>
    TOMOPREP_PORTABLE void operator()(PixelRun& run, const Extents& columns) const {
      int first = 0;
      int end = kMaxSide;
      for (int i = 0; i < run.size(); ++i) {
        first = std::max(first, columns[i].first());
        end = std::min(end, columns[i].end());
      }
      if (run.y >= first && run.y < end) [[likely]]
        return;
      run.count_if(Counter::outside, [&](int i) { return !columns[i].has(run.y); });
      for (int i = 0; i < run.size(); ++i) {
        const EndValues ends = run.at(end_values)[run.x + i];
        if (!columns[i].has(run.y)) run[i] = run.y < columns[i].first() ? ends.first : ends.last;
      }
    }

    bool operator==(const Replace&) const = default;
  };

  using Ops = TypeList<Replace<Axis::x>, Replace<Axis::y>>;

  /// Finds each line's extent between the unlit runs at its ends. It takes three consecutive lit
  /// pixels to end such a run, so that a stray hit in the flat does not.
  static std::vector<Extent> lit_parts(const Panel& panel, const Lines& lines, int repair_radius) {
    std::vector<float> repaired;
    std::vector<Extent> parts(lines.count);
    const auto response = [&](int line, int position) {
      const int x = lines.x(line, position);
      const int y = lines.y(line, position);
      if (panel.bad(x, y) == 0) return panel.response(x, y);
      repaired.clear();
      nearest_ring(
          x, y, repair_radius,
          [&](int i, int j) { return panel.bad.size.contains(i, j) && panel.bad(i, j) == 0; },
          [&](int i, int j) { repaired.push_back(panel.response(i, j)); });
      return repaired.empty() ? panel.response(x, y)
                              : median_of_few(repaired.data(), static_cast<int>(repaired.size()));
    };
    const auto unlit_depth = [&](int line, int end) {
      int depth = 0;
      for (int next = 0; next < std::min(depth + 3, lines.length); ++next) {
        if (response(line, lines.position(end, next)) < panel.unlit_level()) depth = next + 1;
      }
      return depth;
    };
    for (int line = 0; line < lines.count; ++line)
      parts[line] = Extent::of(unlit_depth(line, 0), lines.length - unlit_depth(line, 1));
    return parts;
  }

  /// Counts the pixels outside the beam that lie within their line's lit part, and so are not
  /// replaced.
  static std::size_t count_enclosed(const Panel& panel, const Lines& lines,
                                    const std::vector<Extent>& parts) {
    if (panel.outside.empty()) return 0;
    std::size_t enclosed = 0;
    for (int y = 0; y < panel.outside.size.height; ++y) {
      for (int x = 0; x < panel.outside.size.width; ++x) {
        const Extent part = parts[lines.axis == Axis::x ? y : x];
        const int position = lines.axis == Axis::x ? x : y;
        enclosed += position >= part.first() && position < part.end() ? panel.outside(x, y) : 0;
      }
    }
    return enclosed;
  }

  static Lines lines_of(FrameState& state, Builder& builder) {
    const Axis axis = state.geometry.sweep_axis;
    Lines lines{axis, state.size.along(axis), state.size.across(axis), state.padding, false, {}};
    if (!state.beam) return lines;
    lines.has_lit_parts = true;
    const auto parts = remembered([lines, panel = state.beam, radius = state.repair_radius](
                                      int view) { return lit_parts(panel(view), lines, radius); });
    lines.lit_parts = builder.table(state.beam_varies, lines.count, parts);
    if (state.has_unlit_left)
      state.notes.unlit_pixels = count_enclosed(state.beam(0), lines, parts(0));
    return lines;
  }

  /// Lays out the search for collimator blades. Returns nullopt if the frame is too small to show
  /// that an edge is straight.
  static std::optional<FindBlades> blade_search(const Lines& lines, const Geometry& geometry) {
    // Without a pitch, the lines are taken to be as long as a mammography panel's.
    const auto pitch_of = [&](Axis axis) {
      return geometry.pixel_mm ? geometry.pitch(axis, "field") : 300.0 / lines.length;
    };
    const double pitch = pitch_of(lines.axis);
    // A penumbra reaches 2 mm either way, or less on a detector that is only a few cm long.
    const double reach = std::min(2 / pitch, lines.length / 25.0);
    FindBlades find{lines, std::min(+FindBlades::kMaxBands, lines.count), 1, 0, 1, 0, 1, {}, {}};
    find.cell = std::max({1, static_cast<int>(std::lround(reach / 4)),
                          divide_up(lines.length, 3 * (FindBlades::kMaxCells - 24))});
    find.reach = std::max(1, static_cast<int>(std::lround(reach / find.cell)));
    find.cells = std::min(divide_up(lines.length, 3 * find.cell) + (3 * find.reach),
                          lines.length / find.cell);
    if (find.bands < FindBlades::kLeastBands || BladeSearch::places(find) < 3) return std::nullopt;
    const double most_shift = std::min<double>(
        std::tan(radians(5)) * lines.count * pitch_of(other(lines.axis)) / (pitch * find.cell),
        find.cells);
    find.slope_step = std::max({1, find.reach / 2, static_cast<int>(most_shift / 20)});
    find.slopes = static_cast<int>(std::lround(most_shift / find.slope_step));
    return find;
  }

  /// The least value that counts as signal: half a count for integer input, else kLeastFloor.
  static Table<float> faint_of(const FrameState& state, Builder& builder) {
    if (state.floor) return *state.floor;
    const bool is_counts = state.input_is_integer && !state.per_count;
    return builder.constant(is_counts ? static_cast<float>(state.calibration.count / 2)
                                      : FrameState::kLeastFloor);
  }

  static int margin(double margin_mm, const FrameState& state) {
    if (margin_mm == 0) return 0;
    const double pixels = margin_mm / state.geometry.pitch(state.geometry.sweep_axis, "field");
    // 4 mm at a pitch of 0.08 mm are 50 pixels, however the division rounds.
    return static_cast<int>(std::min<double>(std::ceil(pixels * (1 - 1e-9)), kMaxSide));
  }

  static void plan(const Arguments& arguments, FrameState& state, Builder& builder) {
    const Axis axis = state.geometry.sweep_axis;
    const Lines lines = lines_of(state, builder);
    std::optional<FindBlades> blades = blade_search(lines, state.geometry);
    if (blades) {
      blades->profiles = builder.per_view<FindBlades::Profiles>(2);
      blades->result = builder.per_view<Blade>(2);
      builder.probe(*blades);
    }
    const auto extents = builder.per_view<Extent>(round_up(lines.count, kRowAlignment));
    const auto end_values = builder.per_view<EndValues>(round_up(lines.count, kRowAlignment));
    builder.probe(LineEnds{.lines = lines,
                           .has_blades = blades.has_value(),
                           .blades = blades ? blades->result : PerView<Blade>{},
                           .threshold = arguments.has("threshold")
                                            ? arguments.real("threshold")
                                            : -std::numeric_limits<float>::infinity(),
                           .faint = faint_of(state, builder),
                           .margin = margin(arguments.number("margin_mm"), state),
                           .blank = 1,
                           .extents = extents,
                           .end_values = end_values});
    if (axis == Axis::x) {
      builder.point(Replace<Axis::x>{extents, end_values});
    } else {
      builder.point(Replace<Axis::y>{extents, end_values});
    }
    state.has_padding_left = state.has_unlit_left = false;
    state.notes.field_pixels = state.size.pixels();
    if (state.later.exclusion_mask) add_beyond(state.excluded, extents, state, builder);
  }
};

}  // namespace tomoprep::stages
