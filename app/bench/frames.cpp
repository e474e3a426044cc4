#include "app/bench/frames.hpp"

#include <tbb/parallel_for.h>

#include <cmath>
#include <random>

#include "kernels/samples.hpp"

namespace tomoprep::app {
namespace {

/// A fast, repeatable uniform generator: the top bits of a 64-bit linear congruential one.
class Uniform {
 public:
  explicit Uniform(std::uint64_t seed) : engine_(seed) {}

  float operator()(float low, float high) {
    constexpr float kScale = 1.0F / (1 << 24);
    return low + ((high - low) * kScale * static_cast<float>(engine_() >> 40));
  }

 private:
  std::linear_congruential_engine<std::uint64_t, 6364136223846793005U, 1442695040888963407U, 0>
      engine_;
};

/// A half ellipse against the chest wall, which transmits 5% but for its rounded rim, and moves a
/// little from view to view. `along` and `across` go from 0 to 1.
float transmission(float along, float across, float progress) {
  const float u = (along - 0.47F - (0.06F * progress)) / 0.38F;
  const float v = across / 0.7F;
  const float square = std::min((u * u) + (v * v), 1.0F);
  const float fourth = square * square;
  return 0.05F + (0.95F * fourth * fourth * fourth * fourth);
}

template <class T>
void draw_view(Content content, const PlanInputs& inputs, int view, T* samples) {
  constexpr int kPadding = 64;
  const Size size = inputs.input.size;
  const Axis axis = inputs.input.geometry.sweep_axis;
  const CalibrationMaps& maps = inputs.calibration;
  const auto share = [](int part, int whole) {
    return static_cast<float>(part) / static_cast<float>(whole);
  };
  Uniform uniform(view + 1);
  const auto counts_at = [&](int x, int y) {
    if (content == Content::random) return uniform(1500, 12000);
    const int position = axis == Axis::x ? x : y;
    const int length = size.along(axis);
    if (content == Content::padded &&
        std::min(position, length - 1 - position) < std::min(kPadding, length / 8))
      return 0.0F;
    const float signal =
        (maps.flat(x, y) - maps.dark(x, y)) *
        transmission(share(position, length), share(axis == Axis::x ? y : x, size.across(axis)),
                     share(view, inputs.input.views));
    // The sum of three uniform values is nearly normal, with a deviation of 1.
    const float noise = uniform(-1, 1) + uniform(-1, 1) + uniform(-1, 1);
    const float hit = uniform(0, 1) < 1e-5F ? 5000 : 0;
    return maps.dark(x, y) + signal + (noise * std::sqrt(signal)) + hit;
  };
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) *samples++ = static_cast<T>(counts_at(x, y));
  }
}

}  // namespace

void add_random_maps(Size size, CalibrationMaps& maps) {
  Uniform uniform(0);
  maps.dark = maps.flat = FloatFrame(size);
  maps.bad_pixels = Mask(size);
  for (std::size_t i = 0; i < size.pixels(); ++i) {
    maps.dark.pixels[i] = uniform(350, 450);
    maps.flat.pixels[i] = uniform(12000, 14000);
    maps.bad_pixels.pixels[i] = uniform(0, 1) < 0.002F ? 1 : 0;
  }
}

double object_line_integral() {
  constexpr int kSteps = 100;
  const auto place = [](int step) { return (static_cast<float>(step) + 0.5F) / kSteps; };
  double squares = 0;
  for (int i = 0; i < kSteps * kSteps; ++i)
    squares += std::pow(std::log(transmission(place(i % kSteps), place(i / kSteps), 0.5F)), 2);
  return std::sqrt(squares) / kSteps;
}

std::vector<std::byte> bench_frames(Content content, const PlanInputs& inputs) {
  const SweepInfo& sweep = inputs.input;
  std::vector<std::byte> bytes(sweep.frame_bytes() * sweep.views);
  tbb::parallel_for(0, sweep.views, [&](int view) {
    with_sample_type(sweep.type, [&]<class T>(T) {
      draw_view(content, inputs, view, reinterpret_cast<T*>(&bytes[sweep.frame_bytes() * view]));
    });
  });
  return bytes;
}

}  // namespace tomoprep::app
