#include "app/bench/cases.hpp"

#include <algorithm>
#include <iterator>

#include "app/bench/frames.hpp"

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

std::vector<BenchCase> basic_cases() {
  return {
      {"correct", DType::uint16, R"({type = "flat_field"}, {type = "log"})"},
      {"gaussian", DType::float32, R"({type = "gaussian", sigma = 1})"},
      {"recurrence-x", DType::float32, R"({type = "recurrence", a = 0.9, axis = "x"})"},
      {"recurrence-y", DType::float32, R"({type = "recurrence", a = 0.9, axis = "y"})"},
      {"normalize", DType::float32, R"({type = "normalize", method = "zscore"})"},
      {"despeckle", DType::float32, R"({type = "despeckle"})"},
      {"fbp-x", DType::uint16, std::string(kFbp)},
      {"fbp-y", DType::uint16, std::string(kFbp), Axis::y},
      {"preset-x", DType::uint16, std::string(kPreset)},
      {"preset-y", DType::uint16, std::string(kPreset), Axis::y},
      {"full", DType::uint16, std::string(kFull)},
      {"host", DType::uint16, std::string(kFull), Axis::x, Route::host},
      {"latency", DType::uint16, std::string(kFull), Axis::x, Route::latency},
      {"slices", DType::float32, "", Axis::x, Route::resident, true},
      {"slices-y", DType::float32, "", Axis::y, Route::resident, true},
      {"slices-latency", DType::uint16, std::string(kPreset), Axis::x, Route::volume_latency, true},
  };
}

/// The preset `fbp` on an object, and then with one thing added or changed at a time.
std::vector<BenchCase> list_cases(Axis axis) {
  const std::string suffix = axis == Axis::x ? "-x" : "-y";
  std::vector<BenchCase> cases;
  const auto add = [&](const std::string& name, const std::string& stages,
                       std::vector<std::string> settings = {}, DType input = DType::uint16) {
    cases.push_back({.name = name + suffix,
                     .input = input,
                     .stages = stages,
                     .sweep_axis = axis,
                     .content = name == "padding" ? Content::padded : Content::object,
                     .settings = std::move(settings),
                     .base = "object" + suffix});
  };
  const std::string polynomial = "{type = 'polynomial', coefficients = [0, 1, 0.03, 0.002]}";
  const std::string air = "{type = 'normalize', method = 'air'}";
  const std::string scatter = "{type = 'scatter', widths_mm = [8, 24], amplitudes = [0.1, 0.2]}";
  const std::string deglare = "{type = 'deglare', fraction = 0.08, range_mm = 2}";
  add("object", "");
  add("polynomial", polynomial);
  add("exposure", "{type = 'normalize', method = 'exposure'}");
  add("parker", "{type = 'parker'}",
      {"geometry.trajectory=circular", "geometry.angles_deg={first = 0, last = 240}"});
  add("int16", "", {}, DType::int16);
  add("padding", "", {"input.padding=0"});
  add("float32", "", {}, DType::float32);
  add("flat-auto", "", {"calibration.flat=auto"});
  add("air", air);
  add("scatter", scatter);
  add("deglare", deglare);
  add("gaussian8", "{type = 'gaussian', sigma = 8}");
  add("despeckle5", "{type = 'despeckle', size = 5}");
  add("denoise", "{type = 'denoise', counts_per_photon = 1, read_noise = 3}");
  add("cutoff", "", {"ramp.cutoff=0.75"});
  add("slice-cutoff", "", {"ramp.slice_cutoff=0.1"});
  add("all",
      concat("{type = 'despeckle'}, {type = 'lag', decay = [0.8, 0.1], weight = [0.02, 0.005]}, ",
             deglare, ", ", air, ", ", scatter, ", ", polynomial),
      {"ramp.cutoff=0.75", "ramp.slice_cutoff=0.1"});
  return cases;
}

}  // namespace

std::span<const BenchCase> bench_cases() {
  static const std::vector<BenchCase> kCases = [] {
    std::vector<BenchCase> all = basic_cases();
    for (const Axis axis : {Axis::x, Axis::y})
      std::ranges::move(list_cases(axis), std::back_inserter(all));
    return all;
  }();
  return kCases;
}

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
  if (!work.base.empty()) {
    if (work.stages.find("exposure") != std::string::npos)
      config.set("normalize.mas", std::vector(views, 2.5));
    config.use_preset("fbp");
    config.set("ramp.window=hann");
    for (const std::string& setting : work.settings) config.set(setting);
  } else if (config.has_stage("flat_field") && config.has_stage("normalize")) {
    config.set(concat("normalize.roi=[0, 0, ", divide_up(size.width, 16), ", ",
                      divide_up(size.height, 16), ']'));
  }
  if (work.makes_slices) {
    config.set("slices.first_mm", 20.0);
    config.set("slices.last_mm", 79.0);
    if (work.stages.empty()) config.set("input.domain=filtered");
  }
  BenchJob job{config.to_toml(), make_plan_inputs(config, size, views, work.input)};
  if (work.content != Content::random)
    job.allowance = 1e-6 * object_line_integral() /
                    (2 * job.plan_inputs.input.geometry.pitch(work.sweep_axis, "bench"));
  if (config.has_stage("flat_field")) add_random_maps(size, job.plan_inputs.calibration);
  return job;
}

}  // namespace tomoprep::app
