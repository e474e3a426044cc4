#pragma once

// Random sweeps and stage lists, made from what the registry declares.

#include <cstdint>

#include "tests/properties/model.hpp"

namespace tomoprep::test {

struct Draw {
  /// With its first `stages` only.
  [[nodiscard]] Trial first(std::size_t stages) const;
  [[nodiscard]] Trial all() const { return first(config.stages.size()); }
  /// With x and y swapped in the frames, the maps, the geometry and the stages' arguments.
  [[nodiscard]] Draw transposed() const;

  Configuration config;
  Trial inputs;  ///< Without the configuration.
};

enum class Lists : std::uint8_t {
  any,  ///< All that the planner takes.
  /// Those that have exact formulas and are well conditioned: float32's rounding between the stages
  /// does not by itself use up the tolerance, as it would at a tie or where a divisor cancels.
  checkable,
};

/// The same for the same seed. The seeds go round the registry, so each stage is in some lists.
Draw draw(int seed, Lists lists);

/// How many seeds a property is tried on. TOMOPREP_TEST_SEEDS asks for another number.
int seeds();

}  // namespace tomoprep::test
