#include "data/parameters/scanners.hpp"

#include <algorithm>
#include <array>

#include "base/named.hpp"

namespace tomoprep {
namespace {

constexpr std::array kScanners = {
    Scanner{"hologic-dimensions", {1664, 2048}, 0.14, 15, 15, 700, 0, 4.2},
    Scanner{"siemens-inspiration", {2816, 3584}, 0.085, 25, 50, 650, 50, 0},
    Scanner{"ge-essential", {2394, 3062}, 0.1, 9, 25, 660, 40, 0},
    Scanner{"victre", {1500, 3000}, 0.085, 25, 50, 650, 50, 0, 400, "left"},
};

}  // namespace

void Scanner::apply(Arguments& settings, Size frames) const {
  if (settings.has("geometry.poses")) return;
  const auto set = [&](std::string_view key, Value value) {
    settings.set(key, std::move(value), Origin::scanner);
  };
  set("geometry.trajectory", "arc");
  set("geometry.pixel_mm", pixel_mm);
  set("geometry.source_to_detector_mm", source_to_detector_mm);
  set("geometry.pivot_height_mm", pivot_height_mm);
  set("geometry.angles_deg", Spacing{-arc_deg / 2, arc_deg / 2}.values(views));
  if (detector_arc_deg != 0) {
    std::vector<double> tilts = Spacing{-detector_arc_deg / 2, detector_arc_deg / 2}.values(views);
    // The detector follows the source, whichever way a header says that it went.
    const auto* angles = std::get_if<std::vector<double>>(&settings.value("geometry.angles_deg"));
    if (settings.origin("geometry.angles_deg") == Origin::file && angles != nullptr &&
        angles->front() > angles->back()) {
      std::ranges::reverse(tilts);
    }
    set("geometry.detector_angles_deg", tilts);
  }
  if (frames == size || frames == Size{size.height, size.width})
    set("geometry.sweep_axis", frames == size ? "y" : "x");

  if (!settings.has("geometry.sweep_axis")) {
    throw UsageError("the scanner ", name, " has frames of ", size, " but these are ", frames,
                     ", so its sweep axis is unknown; set geometry.sweep_axis=x or y");
  }
  if (!settings.has("geometry.chest_wall") && !settings.has("geometry.source_foot_px")) {
    throw UsageError("the scanner ", name, " needs the edge that the source is over; set ",
                     "geometry.chest_wall=left, right, top or bottom");
  }
}

std::string scanner_names() { return join(names_of(kScanners, &Scanner::name)); }

const Scanner& find_scanner(std::string_view name) {
  return find_named(kScanners, &Scanner::name, name, "scanner");
}

}  // namespace tomoprep
