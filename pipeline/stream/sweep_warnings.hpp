#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/index_list.hpp"
#include "pipeline/plan/plan.hpp"
#include "pipeline/stream/air_survey.hpp"

namespace tomoprep {

/// A problem that one view can have. Entry i of kViewFlags is the bit 1 << i of a result's flags.
struct ViewFlag {
  Counter counter;
  std::string_view name;
  std::string_view warning;
};

inline constexpr std::array kViewFlags = {
    ViewFlag{Counter::no_air, "no_air",
             "no air shows as a clear peak. The level is that of the nearest view that shows air; "
             "if none does, it may be the object's, so give a flat, or a roi in air"},
    ViewFlag{Counter::air_saturated, "air_saturated",
             "the air is saturated, so the line integrals carry an unknown offset; give the true "
             "level with --flat NUMBER"},
    ViewFlag{Counter::not_normalized, "not_normalized",
             "left as it was by normalize, whose divisor was not positive"}};

/// The names of a view's flags.
std::vector<std::string_view> flags_of(const ViewCounts& counts);

/// Adds up a sweep's counts, and turns the ones that call for action into warnings.
class SweepWarnings {
 public:
  /// `views` is 0 for a sweep with no planned end.
  SweepWarnings(const Plan& plan, int views);

  /// Adds a view's counts. `frame` is the view's input, or null if that is not on the host.
  void add(std::uint64_t view, const ViewCounts& counts, const std::byte* frame, std::size_t pitch);

  void report(const Warn& warn) const;

  [[nodiscard]] const AirSurvey& air() const { return air_; }

 private:
  void sort_dark_view(std::uint64_t view, const ViewCounts& counts);
  void report_dark_views(const Warn& warn) const;

  Size size_;
  DType output_type_;
  DefectCounts defects_;
  StageNotes notes_;
  /// Whether the input is float32 of an undeclared domain, and a stage takes its logarithm.
  bool may_be_line_integrals_;
  std::optional<bool> looks_like_line_integrals_;
  Tally<std::uint64_t> counts_;
  AirSurvey air_;
  std::array<IndexList, kViewFlags.size()> flagged_;
  IndexList blank_;
  IndexList starved_;
  IndexList shadowed_;
};

}  // namespace tomoprep
