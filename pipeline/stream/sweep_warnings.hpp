#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/index_list.hpp"
#include "pipeline/plan/plan.hpp"
#include "pipeline/stream/air_survey.hpp"
#include "pipeline/stream/view_flags.hpp"
#include "pipeline/stream/view_judge.hpp"

namespace tomoprep {

/// Adds up a sweep's counts, and turns the ones that call for action into warnings.
class SweepWarnings {
 public:
  /// `views` is 0 for a sweep with no planned end.
  SweepWarnings(const Plan& plan, int views);

  /// Adds a view's readings, and returns its figures, with the flags that it has as far as the
  /// views so far tell. `frame` is the view's input, or null if that is not on the host.
  ViewCounts add(std::uint64_t index, const ViewReadings& readings, const View& view,
                 const std::byte* frame);

  /// Each view's flags, by all the views so far. Empty for a sweep with no planned end.
  [[nodiscard]] std::vector<std::uint32_t> flags() const;

  void report(const Warn& warn) const;

  [[nodiscard]] const AirSurvey& air() const { return air_; }

 private:
  bool sort_dark_view(std::uint64_t view, const ViewCounts& counts);
  void report_flags(const Warn& warn) const;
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
  Survey survey_;
  bool is_normalized_;
  ViewJudge judge_;
  /// Each view's flags from the kernels, if the sweep has a planned end.
  std::vector<std::uint8_t> counted_flags_;
  /// For a sweep with no planned end, the views that have each flag.
  std::array<IndexList, kViewFlags.size()> flagged_;
  IndexList dark_;
  bool has_lit_view_ = false;
  IndexList starved_;
  IndexList shadowed_;
};

}  // namespace tomoprep
