// The volume that a streamed sweep ends with.

#include "tests/reference/slices.hpp"
#include "tests/support/program.hpp"
#include "tests/support/rig.hpp"

namespace tomoprep::test {
namespace {

/// Waits for the next volume, and lets go of the frames' results before it.
v1::Result next_volume(v1::Pipeline& pipeline) {
  v1::Result result = next_of(pipeline);
  while (result.slices() == 0) {
    CHECK(result.data() == nullptr);
    result = next_of(pipeline);
  }
  return result;
}

Frames slices_of(const v1::Result& volume) {
  REQUIRE(volume.outcome() == v1::Outcome::done);
  Frames slices(volume.slices(), FloatFrame({volume.width(), volume.height()}));
  const DType type = volume.type() == v1::Type::float16 ? DType::float16 : DType::float32;
  const auto* next = static_cast<const std::byte*>(volume.data());
  for (FloatFrame& slice : slices) {
    to_float(type, next, slice.pixels);
    next += slice.pixels.size() * size_of(type);
  }
  return slices;
}

/// Random views that are filtered already, and a pipeline that only backprojects them.
struct FilteredSweep {
  FilteredSweep(BackendKind backend, Size frame_size)
      : size(frame_size), views(random_frames(size, static_cast<int>(angles.size()), -1, 2)) {
    options.width = size.width;
    options.height = size.height;
    options.frame_type = v1::Type::float32;
    options.queue = 2 * static_cast<int>(views.size());
    options.backend = backend == BackendKind::cuda ? v1::Backend::cuda : v1::Backend::cpu;
    options.on_log = [](v1::Severity, const std::string&) {};
    scanner.foot_x = 0.4 * size.width;
    scanner.foot_y = 0.3 * size.height;
  }

  [[nodiscard]] v1::Pipeline build() const {
    const std::string toml = concat(
        "stage = []\ninput.domain = '", is_filtered ? "filtered" : "line_integral",
        "'\nslices = {first_mm = ", heights.first, ", last_mm = ", heights.at(heights.count - 1),
        ", step_mm = ", heights.step, "}\n[geometry]\ntrajectory = '", scanner.trajectory,
        "'\nsweep_axis = '", scanner.sweep_axis, "'\npixel_mm = [", scanner.pitch_x, ", ",
        scanner.pitch_y, "]\nsource_to_detector_mm = ", scanner.distance,
        "\npivot_height_mm = ", scanner.pivot, "\nsource_foot_px = [", to_toml(scanner.foot_x),
        ", ", to_toml(scanner.foot_y), "]");
    return {v1::Config(toml), options, {}};
  }

  void send(v1::Pipeline& pipeline) const {
    pipeline.begin_sweep({.angles_deg = angles, .detector_angles_deg = tilts});
    for (std::uint64_t view = 0; view < views.size(); ++view) {
      if (!views[view].empty()) pipeline.submit({.data = views[view].pixels.data(), .id = view});
    }
    pipeline.end_sweep();
  }

  void check(const v1::Result& volume, double tolerance = kChainTolerance) const {
    const Frames slices = slices_of(volume);
    REQUIRE(std::ssize(slices) == heights.count);
    const std::vector<reference::Picture> wide = widen(views);
    for (int slice = 0; slice < heights.count; ++slice) {
      CAPTURE(slice);
      check_close(slices[slice],
                  reference::slice(wide, scanner, angles, tilts, heights.at(slice), is_filtered),
                  tolerance);
    }
  }

  void check(double tolerance = kChainTolerance) const {
    v1::Pipeline pipeline = build();
    send(pipeline);
    check(next_volume(pipeline), tolerance);
  }

  std::vector<double> angles = {14, 9, 1, -3, -12};
  std::vector<double> tilts;
  reference::Scanner scanner{"arc", 'x', 0.5, 0.75, 500, 40};
  SliceHeights heights{-6, 9, 3};
  bool is_filtered = true;
  Size size;
  Frames views;
  v1::Options options;
};

}  // namespace

BACKEND_TEST("slices match their formula on every trajectory", "[stage][slices]") {
  FilteredSweep sweep(backend, {221, 117});
  sweep.scanner.sweep_axis = GENERATE('x', 'y');
  const std::string kind = GENERATE("arc", "linear", "circular", "tilted", "unfiltered");
  CAPTURE(kind, sweep.scanner.sweep_axis);
  if (kind == "linear" || kind == "circular") sweep.scanner.trajectory = kind;
  if (kind == "tilted") sweep.tilts = {4, 2, 0, -1, -5};
  sweep.is_filtered = kind != "unfiltered";
  sweep.check();
}

BACKEND_TEST("slices match their formula at any size and magnification", "[stage][slices]") {
  SECTION("awkward sizes") {
    FilteredSweep sweep(backend, GENERATE(from_range(kAwkwardSizes)));
    sweep.heights = {0, 0.25, 2};
    sweep.check();
  }
  SECTION("from far under the detector to near the source, where few views see a voxel") {
    FilteredSweep sweep(backend, {200, 100});
    sweep.angles = {2, 1, 0, -0.5, -2};
    sweep.heights = {-130, 50, 12};
    sweep.check();
  }
  SECTION("float16") {
    FilteredSweep sweep(backend, {200, 100});
    sweep.options.result_type = v1::Type::float16;
    sweep.check(1.0 / 2048);
  }
}

BACKEND_TEST("a lost view leaves a volume's level as it is", "[stream][slices]") {
  FilteredSweep sweep(backend, {200, 100});
  sweep.views[2] = {};
  sweep.check();
}

BACKEND_TEST("a volume has the level of the angles that were measured", "[stream][slices]") {
  FilteredSweep sweep(backend, {200, 100});
  const std::vector<double> planned = {12, 6, 0, -6, -12};
  sweep.angles = {10, 5, 0, -5, -10};
  v1::Pipeline pipeline = sweep.build();
  pipeline.begin_sweep({.angles_deg = planned});
  for (std::uint64_t view = 0; view < planned.size(); ++view)
    pipeline.submit(
        {.data = sweep.views[view].pixels.data(), .id = view, .angle_deg = sweep.angles[view]});
  pipeline.end_sweep();
  sweep.check(next_volume(pipeline));
}

BACKEND_TEST("a sweep with no frame ends with an aborted volume", "[stream][slices]") {
  const FilteredSweep sweep(backend, {70, 40});
  v1::Pipeline pipeline = sweep.build();
  pipeline.begin_sweep({.angles_deg = sweep.angles});
  pipeline.end_sweep();
  CHECK(next_of(pipeline).outcome() == v1::Outcome::aborted);
  sweep.send(pipeline);
  sweep.check(next_volume(pipeline));
}

BACKEND_TEST("later sweeps wait while a volume is held", "[stream][slices]") {
  const FilteredSweep first(backend, {70, 40});
  FilteredSweep second(backend, first.size);
  second.angles = {-20, -10, 0, 10, 20};
  v1::Pipeline pipeline = first.build();
  first.send(pipeline);
  second.send(pipeline);
  v1::Result held = next_volume(pipeline);
  CHECK_FALSE(pipeline.wait(50ms));
  first.check(held);
  held.release();
  second.check(next_volume(pipeline));
}

BACKEND_TEST("an aborted sweep leaves nothing in the next volume", "[stream][slices]") {
  const FilteredSweep sweep(backend, {70, 40});
  v1::Pipeline pipeline = sweep.build();
  pipeline.begin_sweep({.angles_deg = sweep.angles});
  pipeline.submit({.data = sweep.views.back().pixels.data(), .id = 0});
  next_of(pipeline).release();
  pipeline.abort_sweep();
  sweep.send(pipeline);
  sweep.check(next_volume(pipeline));
}

BACKEND_TEST("a stream's volume has the bits of the file's, whole or in parts",
             "[stream][slices][program]") {
  Rig rig(backend, 7, {300, 260});
  const v1::Sweep planned = rig.sweep();
  Configuration config = Configuration::parse("slices = {first_mm = 5, last_mm = 15}\n" + rig.toml);
  rig.toml = config.to_toml();
  config.set("geometry.angles_deg", planned.angles_deg);
  config.set("normalize.mas", planned.mas);
  rig.maps.bad_pixels = Mask(rig.size);
  const Scratch folder;
  save_bytes(folder / "scan.toml", config.to_toml());
  save(folder / "frames.npy", rig.frames, DType::uint16);
  save(folder / "dark.npy", {rig.maps.dark});
  save(folder / "flat.npy", {rig.maps.flat});
  const std::string study =
      " frames.npy -c scan.toml --dark dark.npy --flat flat.npy" + on(backend);
  must(folder, "run -o whole.npy" + study);
  must(folder, "run -o parts.npy --volume-memory 1" + study);
  CHECK_HAS(must(folder, "plan --volume-memory 1" + study).out, "4 parts");
  CHECK(load_bytes(folder / "parts.npy") == load_bytes(folder / "whole.npy"));

  v1::Pipeline pipeline = rig.build();
  CHECK(pipeline.info().slices == 11);
  pipeline.begin_sweep(planned);
  for (int view = 0; view < 7; ++view) {
    pipeline.submit(rig.frame(view));
    next_of(pipeline).release();
  }
  pipeline.end_sweep();
  CHECK((slices_of(next_of(pipeline)) == load(folder / "whole.npy")));
}

}  // namespace tomoprep::test
