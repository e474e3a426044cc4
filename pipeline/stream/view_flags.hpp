#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace tomoprep {

/// The problems that one view can have. Each is a bit of its flags.
struct ViewFlag {
  static constexpr std::uint32_t kNoAir = 1;
  static constexpr std::uint32_t kAirSaturated = 2;
  static constexpr std::uint32_t kNotNormalized = 4;
  static constexpr std::uint32_t kBlank = 8;
  static constexpr std::uint32_t kPartial = 16;
  static constexpr std::uint32_t kDuplicate = 32;
  static constexpr std::uint32_t kExposure = 64;
  static constexpr std::uint32_t kMotion = 128;
  /// The flags of views that do not show the object from their own angle.
  static constexpr std::uint32_t kUnusable = kBlank | kPartial | kDuplicate;

  std::uint32_t bit;
  std::string_view name;
  std::string_view warning;
};

inline constexpr std::array kViewFlags = {
    ViewFlag{ViewFlag::kNoAir, "no_air",
             "no air shows as a clear peak. The level is that of the nearest view that shows air; "
             "if none does, it may be the object's, so give a flat, or a roi in air"},
    ViewFlag{ViewFlag::kAirSaturated, "air_saturated",
             "the air is saturated, so the line integrals carry an unknown offset; give the true "
             "level as the flat"},
    ViewFlag{ViewFlag::kNotNormalized, "not_normalized",
             "left as it was by normalize, whose divisor was not positive"},
    ViewFlag{ViewFlag::kBlank, "blank",
             "blank, with no signal above the dark; check the exposure and the dark"},
    ViewFlag{ViewFlag::kPartial, "partial",
             "read only in part: a band of rows or columns has no signal, where the neighbouring "
             "views have"},
    ViewFlag{ViewFlag::kDuplicate, "duplicate", "a duplicate, with the pixels of the view before"},
    ViewFlag{ViewFlag::kExposure, "exposure",
             "the exposure is over a quarter off that of the neighbouring views, after its mAs"},
    ViewFlag{ViewFlag::kMotion, "motion",
             "motion since the view before: the object is over a pixel from where the views around "
             "it predict"}};

inline std::vector<std::string_view> names_of_flags(std::uint32_t flags) {
  std::vector<std::string_view> names;
  for (const ViewFlag& flag : kViewFlags) {
    if ((flags & flag.bit) != 0) names.push_back(flag.name);
  }
  return names;
}

}  // namespace tomoprep
