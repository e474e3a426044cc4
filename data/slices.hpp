#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "data/parameters/arguments.hpp"

namespace tomoprep {

/// The heights of a volume's slices, in mm.
struct SliceHeights {
  double first = 0;
  double step = 1;
  int count = 1;

  [[nodiscard]] double at(int slice) const { return first + (step * slice); }
  /// The heights of some of the slices, or of all for an empty list. Throws UsageError unless they
  /// are evenly spaced upwards.
  [[nodiscard]] SliceHeights among(std::span<const int> slices) const;
};

/// Whether the settings have any key of the table `slices`.
bool asks_for_slices(const Arguments& settings);
/// The heights that the table `slices` gives, if any. Throws UsageError if it is incomplete.
std::optional<SliceHeights> slice_heights(const Arguments& settings);
void erase_slices(Arguments& settings);

}  // namespace tomoprep
