// Each view's source from a sweep of beads.

#include <cmath>

#include "analysis/fit_beads.hpp"
#include "tests/support/trial.hpp"
#include "tests/validation/figures.hpp"

namespace tomoprep::test {
namespace {

constexpr double kPitch = 0.1;

/// Twelve beads on two levels, in a holder that stands a little off and turned, under a source that
/// misses its places. The shadows have 0.1 pixel of noise.
struct BeadRig {
  BeadRig() {
    scan.pitch_mm = kPitch;
    const FloatFrame scatter = random_frame({2, 12}, -6, 6);
    for (int bead = 0; bead < 12; ++bead) {
      const int row = bead / 4;
      scan.layout.emplace_back((40.0 * (bead % 4)) - 60 + scatter(0, bead),
                               (50.0 * row) - 50 + scatter(1, bead),
                               (bead + row) % 2 == 0 ? 15 : 60);
    }
    for (int view = 0; view < 9; ++view) {
      const double angle = radians(5.0 * (view - 4));
      scan.nominal_sources.emplace_back(600 * std::sin(angle), 0, 50 + (600 * std::cos(angle)));
      const FloatFrame miss = random_frame({3, 1}, -2, 2);
      sources.push_back(scan.nominal_sources.back() + Vector3(miss(0, 0), miss(1, 0), miss(2, 0)));
      std::vector<Point2>& shadows = scan.shadows.emplace_back();
      for (const Vector3& bead : scan.layout) {
        const FloatFrame noise = random_frame({2, 1}, -0.173F, 0.173F);
        const Point2 place = seen(placed(bead), sources.back());
        shadows.push_back({place[0] + (kPitch * noise(0, 0)), place[1] + (kPitch * noise(1, 0))});
      }
      std::ranges::reverse(shadows);
    }
  }

  static Vector3 placed(Vector3 bead) {
    const double turn = radians(2);
    return {(bead[0] * std::cos(turn)) - (bead[1] * std::sin(turn)) + 2,
            (bead[0] * std::sin(turn)) + (bead[1] * std::cos(turn)) - 3, bead[2] + 1};
  }

  static Point2 seen(Vector3 point, Vector3 source) {
    const double scale = source[2] / (source[2] - point[2]);
    return {source[0] + ((point[0] - source[0]) * scale),
            source[1] + ((point[1] - source[1]) * scale)};
  }

  /// How far the fit puts the shadow of a point between the beads from the true one, in pixels.
  [[nodiscard]] double worst_miss() const {
    const BeadFit fit = fit_beads(scan);
    const Vector3 point = 0.5 * (placed(scan.layout[5]) + placed(scan.layout[6]));
    double worst = 0;
    for (std::size_t view = 0; view < sources.size(); ++view) {
      const Point2 fitted = seen(0.5 * (fit.beads[5] + fit.beads[6]), fit.views[view].source);
      const Point2 truth = seen(point, sources[view]);
      worst = std::max(worst, std::hypot(fitted[0] - truth[0], fitted[1] - truth[1]) / kPitch);
    }
    return worst;
  }

  BeadScan scan;
  std::vector<Vector3> sources;
};

}  // namespace

TEST_CASE("the bead fit places other points within the shadows' noise", "[beads]") {
  BeadRig rig;
  CHECK(rig.worst_miss() < 0.15);
  // A hidden bead, a screw, and a shadow that something has pulled aside.
  rig.scan.shadows[1].pop_back();
  rig.scan.shadows[2].push_back({3, -27});
  rig.scan.shadows[3][4][0] += 8 * kPitch;
  CHECK(rig.worst_miss() < 0.15);
}

TEST_CASE("a bead fit that cannot vouch for its heights says so", "[beads]") {
  BeadRig rig;
  CHECK(fit_beads(rig.scan).warnings.empty());
  for (Vector3& source : rig.scan.nominal_sources) source = 1.04 * source;
  CHECK_HAS(join(fit_beads(rig.scan).warnings), "times their nominal height");
}

TEST_CASE("too few beads or a wrong layout is an error", "[beads]") {
  BeadRig rig;
  SECTION("a view with three shadows") {
    rig.scan.shadows[4].resize(3);
    CHECK_FAILS(DataError, "too few beads: view 4", fit_beads(rig.scan));
  }
  SECTION("a mirrored layout") {
    for (Vector3& bead : rig.scan.layout) bead[1] = -bead[1];
    CHECK_FAILS(DataError, "check the layout", fit_beads(rig.scan));
  }
}

TEST_CASE("a bead sweep restores what roll and wobble blur",
          "[beads][validation][program][large]") {
  const Scratch folder;
  must(folder, concat(kPhantom, "-o . --roll 2 --wobble 2 --bead-plate --no-noise"));
  must(
      folder,
      "calibrate --dark darks.tif --flat flats.tif --beads beads.tif --bead-layout bead_layout.txt "
      "-c scan.toml -o maps");
  CHECK(figure("residual in pixels",
               load_json(folder / "maps/summary.json")["beads"]["residual_px"]) < 0.1);
  const auto slices_with = [&](const std::string& geometry) {
    return result_of(folder, BackendKind::cpu,
                     "projections.tif -c scan.toml --preset fbp --slices 30:50:5 " + geometry);
  };
  const Frames truth = slices_with("--set geometry.poses=true_poses.txt");
  const auto error_with = [&](const std::string& geometry) {
    return rms_difference(slices_with(geometry), truth, whole(kPhantomSize));
  };
  CHECK(figure("share of the nominal geometry's error that is left",
               error_with("--set geometry.poses=maps/poses.txt") / error_with("")) < 0.2);
}

}  // namespace tomoprep::test
