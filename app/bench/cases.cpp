#include "app/bench/cases.hpp"

#include <array>
#include <cstring>
#include <random>

namespace tomoprep::app {
namespace {

constexpr std::string_view kFbp = R"({type = "flat_field"}, {type = "log"},
    {type = "cosine_weight"}, {type = "ramp", window = "hann"})";

constexpr std::string_view kPreset = R"({type = "flat_field"}, {type = "bad_pixels"},
    {type = "field"}, {type = "log"}, {type = "cosine_weight"}, {type = "ramp", window = "hann"})";

constexpr std::string_view kFull = R"({type = "flat_field"}, {type = "bad_pixels"},
    {type = "lag", decay = [0.8, 0.1], weight = [0.02, 0.005]}, {type = "normalize"},
    {type = "gaussian", sigma = 1}, {type = "log"}, {type = "cosine_weight"},
    {type = "ramp", window = "hann"})";

constexpr std::array kCases = {
    BenchCase{"correct", DType::uint16, R"({type = "flat_field"}, {type = "log"})"},
    BenchCase{"gaussian", DType::float32, R"({type = "gaussian", sigma = 1})"},
    BenchCase{"recurrence-x", DType::float32, R"({type = "recurrence", a = 0.9, axis = "x"})"},
    BenchCase{"recurrence-y", DType::float32, R"({type = "recurrence", a = 0.9, axis = "y"})"},
    BenchCase{"normalize", DType::float32, R"({type = "normalize", method = "zscore"})"},
    BenchCase{"despeckle", DType::float32, R"({type = "despeckle"})"},
    BenchCase{"fbp-x", DType::uint16, kFbp},
    BenchCase{"fbp-y", DType::uint16, kFbp, Axis::y},
    BenchCase{"preset-x", DType::uint16, kPreset},
    BenchCase{"preset-y", DType::uint16, kPreset, Axis::y},
    BenchCase{"full", DType::uint16, kFull},
    BenchCase{"host", DType::uint16, kFull, Axis::x, Route::host},
    BenchCase{"latency", DType::uint16, kFull, Axis::x, Route::latency},
    BenchCase{"slices", DType::float32, "", Axis::x, Route::resident, true},
    BenchCase{"slices-y", DType::float32, "", Axis::y, Route::resident, true},
    BenchCase{"slices-latency", DType::uint16, kPreset, Axis::x, Route::volume_latency, true},
};

/// A fast, repeatable uniform generator: the top bits of a 64-bit linear congruential one.
class Uniform {  // NOLINT(bugprone-random-generator-seed)
 public:
  float operator()(float low, float high) {
    constexpr float kScale = 1.0F / (1 << 24);
    return low + ((high - low) * kScale * static_cast<float>(engine_() >> 40));
  }

 private:
  std::linear_congruential_engine<std::uint64_t, 6364136223846793005U, 1442695040888963407U, 0>
      engine_;
};

template <class T>
std::vector<std::byte> random_samples(std::size_t count) {
  Uniform uniform;
  std::vector<std::byte> bytes(count * sizeof(T));
  for (std::size_t i = 0; i < count; ++i) {
    const auto sample = static_cast<T>(uniform(1500, 12000));
    std::memcpy(&bytes[i * sizeof(T)], &sample, sizeof(T));
  }
  return bytes;
}

}  // namespace

std::span<const BenchCase> bench_cases() { return kCases; }

BenchJob bench_job(const BenchCase& work, Size size, int views) {
  const bool along_x = work.sweep_axis == Axis::x;
  if (!along_x) std::swap(size.width, size.height);
  Configuration config = Configuration::parse(concat(
      "stage = [", work.stages, R"(]
      [geometry]
      pixel_mm = 0.085
      source_to_detector_mm = 650
      pivot_height_mm = 50
      angles_deg = {first = -25, last = 25}
      )",
      along_x ? "sweep_axis = 'x'\nchest_wall = 'top'" : "sweep_axis = 'y'\nchest_wall = 'left'"));
  if (config.has_stage("flat_field") && config.has_stage("normalize")) {
    config.set(concat("normalize.roi=[0, 0, ", divide_up(size.width, 16), ", ",
                      divide_up(size.height, 16), ']'));
  }
  if (work.makes_slices) {
    config.set("slices.first_mm", 20.0);
    config.set("slices.last_mm", 79.0);
    if (work.stages.empty()) config.set("input.domain=filtered");
  }
  BenchJob job{config.to_toml(), make_plan_inputs(config, size, views, work.input)};
  if (!config.has_stage("flat_field")) return job;

  Uniform uniform;
  CalibrationMaps& maps =
      job.plan_inputs.calibration = {FloatFrame(size), FloatFrame(size), Mask(size)};
  for (std::size_t i = 0; i < size.pixels(); ++i) {
    maps.dark.pixels[i] = uniform(350, 450);
    maps.flat.pixels[i] = uniform(12000, 14000);
    maps.bad_pixels.pixels[i] = uniform(0, 1) < 0.002F ? 1 : 0;
  }
  return job;
}

std::vector<std::byte> random_frames(DType type, std::size_t pixels) {
  return type == DType::uint16 ? random_samples<std::uint16_t>(pixels)
                               : random_samples<float>(pixels);
}

}  // namespace tomoprep::app
