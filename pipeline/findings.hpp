#pragma once

#include <cstdint>

#include "pipeline/plan.hpp"

namespace tomoprep {

/// Adds up a sweep's counts, and turns the ones that call for action into warnings.
class Findings {
 public:
  explicit Findings(const Plan& plan);

  void add(const Counts& view);

  void report(const Warn& warn) const;

 private:
  Size size_;
  DType output_type_;
  DefectCounts defects_;
  bool replaces_shadow_;
  Tally<std::uint64_t> counts_;
  int shadowed_views_ = 0;
};

}  // namespace tomoprep
