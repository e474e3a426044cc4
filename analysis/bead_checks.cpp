#include "analysis/bead_checks.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"

namespace tomoprep {
namespace {

/// Five shadows give ten equations for a source's three unknowns: enough to show a false one.
constexpr int kLeastBeads = 5;

double hundredths(double value) { return std::round(100 * value) / 100; }

std::string rejected_in_words(const BeadFit& fit) {
  return concat(
      std::round(100 * fit.rejected),
      "% of the shadows lie beside the places that the others give their beads; check the "
      "pitch, and the layout's scale and heights");
}

}  // namespace

void check_layout(const BeadScan& scan) {
  if (scan.layout.size() < kLeastBeads)
    throw DataError("too few beads: the layout has ", scan.layout.size(), ", and the fit needs ",
                    kLeastBeads);
  for (const Vector3& bead : scan.layout) {
    const bool is_in_beam =
        bead[2] > 0 && bead[2] < 0.9 * scan.nominal_sources.front()[2] && bead.length() < 1e4;
    if (!is_in_beam)
      throw DataError("the layout has a bead at z = ", bead[2],
                      "; z is in mm above the detector, and under the source");
  }
}

void check_fit(const BeadScan& scan, const BeadFit& fit) {
  constexpr std::string_view kCheck =
      "; check the layout, and the nominal geometry's pitch, foot, sweep_axis and reverse_angles";
  for (std::size_t view = 0; view < fit.views.size(); ++view) {
    const auto found = static_cast<int>(std::min(scan.shadows[view].size(), scan.layout.size()));
    if (fit.views[view].beads >= std::max(kLeastBeads, found / 2)) continue;
    throw DataError(
        "too few beads: view ", view, " shows ", counted(scan.shadows[view].size(), "shadow"),
        ", of which ", fit.views[view].beads, " match the layout",
        found < kLeastBeads ? concat(", and each view needs ", kLeastBeads, " that lie apart")
                            : std::string(kCheck),
        "; without --dark and --flat bad pixels can pass for beads, and line integrals need "
        "input.domain");
  }
  if (fit.rejected > 0.2) throw DataError("the fit is poor: ", rejected_in_words(fit));
  // A pixel's worth of blur is what the calibration is meant to remove.
  if (!(fit.residual_px < std::max(0.7, 0.05 / scan.pitch_mm)))
    throw DataError("the fit is poor: the shadows lie ", hundredths(fit.residual_px),
                    " pixels from it, and the beads must lie as listed to about half a pixel",
                    kCheck);
  for (std::size_t view = 0; view < fit.views.size(); ++view) {
    const Vector3 nominal = scan.nominal_sources[view];
    const double off = (fit.views[view].source - nominal).length();
    if (!(off < 0.15 * nominal.length()))
      throw DataError("the fit is poor: it puts the source of view ", view, ' ', std::round(off),
                      " mm from its nominal place", kCheck);
  }
}

std::vector<std::string> doubts_about(const BeadScan& scan, const BeadFit& fit) {
  std::vector<std::string> warnings;
  if (fit.rejected > 0.04) warnings.push_back("the fit leaves some out: " + rejected_in_words(fit));
  const auto [lowest, highest] =
      std::ranges::minmax(scan.layout, {}, [](Vector3 bead) { return bead[2]; });
  if (constexpr double kLeastDepthMm = 5; highest[2] - lowest[2] < kLeastDepthMm) {
    warnings.emplace_back(
        "the beads lie at one height, so the heights of slices are only as good as the nominal "
        "distance, the pitch and the layout's scale; beads at a second height would measure them");
  }
  double ratio = 0;
  for (std::size_t view = 0; view < fit.views.size(); ++view) {
    ratio += fit.views[view].source[2] / scan.nominal_sources[view][2] /
             static_cast<double>(fit.views.size());
  }
  if (std::abs(ratio - 1) > 0.02) {
    warnings.push_back(concat("the fit puts the sources at ", hundredths(ratio),
                              " times their nominal height; if the nominal one is right, the pitch "
                              "or the layout is off, and so are the heights of slices"));
  }
  return warnings;
}

}  // namespace tomoprep
