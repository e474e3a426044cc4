#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace tomoprep {

/// What the numbers in a frame mean.
enum class Domain : std::uint8_t { counts, transmission, line_integral, filtered, slices, unknown };

constexpr std::string_view name(Domain domain) {
  constexpr std::array kNames = {"counts",   "transmission", "line_integral",
                                 "filtered", "slices",       "unknown"};
  return kNames.at(static_cast<std::size_t>(domain));
}

constexpr bool is_logarithmic(Domain domain) {
  return domain == Domain::line_integral || domain == Domain::filtered || domain == Domain::slices;
}

}  // namespace tomoprep
