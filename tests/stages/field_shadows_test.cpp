// What `field` takes for outside in noisy frames, held against what was simulated.

#include <cmath>
#include <numbers>

#include "tests/support/noisy_panel.hpp"

namespace tomoprep::test {

namespace {

constexpr double kAir = 10000;

/// A frame of `length` by `lines` pixels, in either orientation, and places in it in mm.
class Bench {
 public:
  Bench(char axis, int length, int lines, double pitch)
      : axis_(axis),
        length_(length),
        lines_(lines),
        pitch_(pitch),
        panel_(axis == 'x' ? Size{length, lines} : Size{lines, length}) {}

  /// `share(u, v)` of the open beam arrives, with u along the lines and v across, from the centre.
  template <class Share>
  void expose(BackendKind backend, Share share, const std::string& keys = "") {
    const auto photons = [&](int x, int y) {
      return kAir * share(u_of(axis_ == 'x' ? x : y), v_of(axis_ == 'x' ? y : x));
    };
    Trial trial{one_stage("flat_field"),
                {panel_.read(photons), panel_.read(photons)},
                panel_.true_maps(kAir),
                DType::uint16};
    before_ = process(backend, trial).frames[1];
    trial.toml = concat("stage = [{type = 'flat_field'}, {type = 'field'", keys, "}]\n",
                        "geometry = {pixel_mm = ", pitch_, ", sweep_axis = '", axis_, "'}");
    trial.launch_views = 2;
    const Result result = process(backend, trial);
    after_ = result.frames[1];
    outside = result.counts[Counter::outside];
  }

  /// The pixels for which `is(u, v)` holds, and that have been replaced or not.
  template <class Is>
  [[nodiscard]] int count(bool replaced, Is is) const {
    int found = 0;
    for (int line = 0; line < lines_; ++line) {
      for (int i = 0; i < length_; ++i) {
        const auto at = [&](const FloatFrame& frame) {
          return axis_ == 'x' ? frame(i, line) : frame(line, i);
        };
        found += is(u_of(i), v_of(line)) && (at(before_) != at(after_)) == replaced ? 1 : 0;
      }
    }
    return found;
  }

  std::uint32_t outside = 0;

 private:
  [[nodiscard]] double u_of(int i) const { return (i - ((length_ - 1) / 2.0)) * pitch_; }
  [[nodiscard]] double v_of(int line) const { return (line - ((lines_ - 1) / 2.0)) * pitch_; }

  char axis_;
  int length_;
  int lines_;
  double pitch_;
  NoisyPanel panel_;
  FloatFrame before_;
  FloatFrame after_;
};

/// The share of the beam at `inside` mm from a blade's edge.
double penumbra(double inside, double width) {
  return std::erfc(-inside / (width * std::numbers::sqrt2)) / 2;
}

}  // namespace

BACKEND_TEST("field finds blades that leak and are turned", "[stage]") {
  const char axis = GENERATE('x', 'y');
  struct Case {
    double pitch;
    double roll_deg;
    double leak;
    double width_mm;
    double opening;  ///< As a share of the frame.
  };
  const Case given = GENERATE(Case{0.5, 0, 0, 0.05, 0.9}, Case{0.5, 3.5, 0.05, 1, 0.6},
                              Case{0.2, -2, 0.02, 0.4, 0.8}, Case{0.5, 2, 0.02, 0.5, 0.96});
  CAPTURE(axis, given.pitch, given.roll_deg);
  const int length = given.pitch < 0.5 ? 421 : 261;
  const auto inside = [&](double u, double v) {
    const double roll = radians(given.roll_deg);
    return (given.opening * length * given.pitch / 2) -
           std::abs((u * std::cos(roll)) + (v * std::sin(roll)));
  };
  Bench bench(axis, length, 101, given.pitch);
  // A thick object covers half of each edge, and a third blade the first lines.
  bench.expose(backend, [&](double u, double v) {
    const double open = penumbra(inside(u, v), given.width_mm) * (v < -40 * given.pitch ? 0 : 1);
    return (given.leak + ((1 - given.leak) * open)) * (v > 0 ? 0.03 : 1);
  });
  // By chance a replaced pixel keeps its value.
  const auto is_shadow = [&](double u, double v) { return inside(u, v) < 3; };
  CHECK(bench.count(false, is_shadow) < bench.count(true, is_shadow) / 200);
  CHECK(bench.count(true, [&](double u, double v) {
    return inside(u, v) > 5.5 && (given.leak > 0 || v > -40 * given.pitch);
  }) == 0);
}

BACKEND_TEST("field takes no object for a blade", "[stage]") {
  const char axis = GENERATE('x', 'y');
  Bench bench(axis, 240, 120, 0.5);
  const auto leaves_alone = [&](const char* what, auto share) {
    CAPTURE(axis, what);
    bench.expose(backend, share);
    CHECK(bench.outside == 0);
  };
  leaves_alone("a slab that fills the frame", [](double, double) { return 0.002; });
  leaves_alone("a slab's straight edge", [](double u, double) { return u > 40 ? 0.13 : 1; });
  leaves_alone("an edge in the middle third", [](double u, double) { return u > 10 ? 0.02 : 1; });
  leaves_alone("an edge at 15 degrees",
               [](double u, double v) { return u + (0.27 * v) > 42 ? 0.02 : 1; });
  leaves_alone("an edge on half of the lines",
               [](double u, double v) { return u > 40 && v > 0 ? 0.02 : 1; });
  leaves_alone("a round edge",
               [](double u, double v) { return std::hypot(u - 80, v) < 45 ? 0.02 : 1; });
  leaves_alone("a wedge", [](double u, double) { return std::exp(-0.12 * std::max(0.0, u - 15)); });
  leaves_alone("a bar with air behind it",
               [](double u, double) { return std::abs(u - 45) < 5 ? 0.01 : 1; });
  leaves_alone("three photons a pixel at both ends",
               [](double, double v) { return std::abs(v) < 20 ? 3 / kAir : 1; });
}

BACKEND_TEST("field finds a round field by the noise alone around it", "[stage]") {
  const char axis = GENERATE('x', 'y');
  Bench bench(axis, 200, 180, 0.5);
  bench.expose(backend,
               [](double u, double v) { return std::hypot(u, v) > 40 ? 0 : (v > 0 ? 0.02 : 1); });
  const auto is_shadow = [](double u, double v) { return std::hypot(u, v) > 40; };
  CHECK(bench.count(false, is_shadow) < bench.count(true, is_shadow) / 200);
  CHECK(bench.count(true, [](double u, double v) { return std::hypot(std::abs(u) + 5, v) < 39; }) ==
        0);
}

BACKEND_TEST("a threshold adds to what field finds by itself", "[stage]") {
  Bench bench('x', 120, 40, 0.5);
  const auto dim_corner = [](double u, double v) { return u > 20 && v > 0 ? 0.002 : 1; };
  bench.expose(backend, dim_corner);
  CHECK(bench.outside == 0);
  bench.expose(backend, dim_corner, ", threshold = 0.005");
  CHECK(bench.outside == 2 * (20 + 8) * 20);
}

}  // namespace tomoprep::test
