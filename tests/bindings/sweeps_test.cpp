// What a streamed sweep computes.

#include <cmath>

#include "tests/reference/corrections.hpp"
#include "tests/reference/geometry.hpp"
#include "tests/support/program.hpp"
#include "tests/support/rig.hpp"

namespace tomoprep::test {
namespace {

/// The rig's stages in float64, for frames that come at these times, in frame periods.
class Truth {
 public:
  explicit Truth(const Rig& rig) : rig_(rig), sums_(rig.size.pixels()) {}

  reference::Picture next(int view, int periods, double angle, double scale) {
    const CalibrationMaps& maps = rig_.maps;
    reference::Picture image = reference::bad_pixels(
        reference::flat_field(widen(rig_.frames[view]), widen(maps.dark), widen(maps.flat)),
        widen(maps.bad_pixels));
    for (std::size_t i = 0; i < sums_.size(); ++i) {
      const double left = std::exp(-Rig::kDecay * periods) * sums_[i];
      const double x = (image.values[i] - (Rig::kWeight * left)) / (1 + Rig::kWeight);
      sums_[i] = x + left;
      image.values[i] = (1 + Rig::kWeight) * std::max(x, 0.0) * scale;
    }
    const reference::Scanner scanner{
        "arc", 'x', 2, 2, 200, 0, (image.width - 1) / 2.0, (image.height - 1) / 2.0};
    return reference::cosine_weight(reference::log(image), scanner, angle);
  }

  /// For a view as it was planned.
  reference::Picture next(int view, int periods) {
    const v1::Sweep sweep = rig_.sweep();
    return next(view, periods, sweep.angles_deg[view], sweep.mas[0] / sweep.mas[view]);
  }

 private:
  const Rig& rig_;
  std::vector<double> sums_;
};

}  // namespace

BACKEND_TEST("every frame in flight has its own measured angle and mAs", "[stream]") {
  constexpr int kViews = 12;
  Rig rig(backend, kViews);
  const double sign = GENERATE(1, -1);
  if (sign < 0) rig.toml.insert(rig.toml.find("pixel_mm"), "reverse_angles = true, ");
  rig.options.queue = kViews;
  v1::Pipeline pipeline = rig.build();
  pipeline.begin_sweep(rig.sweep());
  std::vector<v1::Frame> frames;
  for (int view = 0; view < kViews; ++view) {
    frames.push_back(rig.frame(view));
    frames.back().angle_deg = 50 - (9 * view);
    frames.back().mas = 9 - (0.5 * view);
  }
  pipeline.submit(frames);
  Truth truth(rig);
  for (int view = 0; view < kViews; ++view) {
    check_close(pixels_of(next_of(pipeline)),
                truth.next(view, 1, sign * (50 - (9 * view)), 2 / (9 - (0.5 * view))),
                kStageTolerance);
  }
}

BACKEND_TEST("sweeps back to back equal fresh runs", "[stream]") {
  Rig rig(backend, 7);
  v1::Sweep first = rig.sweep();
  v1::Sweep second{.angles_deg = {25, 10, -5, -20}, .mas = {7, 1, 3, 2}};
  // Two stages have tables that follow the planned angles.
  const std::string extra =
      GENERATE("", "{type = 'ramp', slice_cutoff = 0.3}", "{type = 'parker'}");
  if (!extra.empty()) rig.toml.insert(rig.toml.find("{type = \"cosine"), extra + ", ");
  if (has(extra, "parker")) {
    rig.toml.insert(rig.toml.find("pixel_mm"), "trajectory = 'circular', ");
    first.angles_deg = Spacing{0, 240}.values(7);
    second.angles_deg = Spacing{270, 0}.values(4);
  }
  rig.options.queue = 18;
  v1::Pipeline pipeline = rig.build();
  std::uint64_t number = 0;
  for (const v1::Sweep& sweep : {first, second, first}) {
    CHECK(pipeline.begin_sweep(sweep) == number++);
    for (int view = 0; view < std::ssize(sweep.angles_deg); ++view)
      REQUIRE(pipeline.try_submit(rig.frame(view)));
    CHECK(pipeline.end_sweep() == 0);
  }
  for (const v1::Sweep& sweep : {first, second, first})
    CHECK((take(pipeline, sweep.angles_deg.size()) == rig.fresh(sweep)));
}

BACKEND_TEST("a gap in the ids is reported and lag decays over it", "[stream]") {
  const Rig rig(backend, 12);
  v1::Pipeline pipeline = rig.build();
  v1::Sweep sweep = rig.sweep();
  sweep.first_id = 1000;
  pipeline.begin_sweep(sweep);
  Truth truth(rig);
  int last = -1;
  for (const int view : {1, 2, 4, 10}) {
    pipeline.submit({.data = rig.frame(view).data, .id = 1000U + view});
    const v1::Result result = next_of(pipeline);
    CHECK(result.id() == 1000U + view);
    CHECK(std::cmp_equal(result.view(), view));
    CHECK(std::cmp_equal(result.missed(), view - last - 1));
    check_close(pixels_of(result), truth.next(view, view - last), kStageTolerance);
    last = view;
  }
  pipeline.drain();
  CHECK_HAS(rig.messages(), "5 frames missing before frame 1010, which is view 10");

  // One that others have overtaken is not lost, but it is taken only once.
  const v1::Frame late{.data = rig.frame(7).data, .id = 1007};
  pipeline.submit(late);
  const v1::Result result = next_of(pipeline);
  CHECK((result.late() && result.view() == 7 && result.missed() == 0));
  check_close(pixels_of(result), truth.next(7, 1), kStageTolerance);
  CHECK_FAILS(v1::Error, "submitted already", (pipeline.submit(late), 0));
  CHECK(pipeline.end_sweep() == 7);
  pipeline.drain();
  CHECK_HAS(rig.messages(), "7 views missing");
}

TEST_CASE("a lost first frame shows unless any id may be the first", "[stream]") {
  const Rig rig(BackendKind::cpu);
  v1::Pipeline pipeline = rig.build();
  v1::Sweep sweep = rig.sweep();
  const bool takes_any = GENERATE(false, true);
  if (takes_any) sweep.first_id.reset();
  pipeline.begin_sweep(sweep);
  pipeline.submit(rig.frame(1));
  const v1::Result result = next_of(pipeline);
  CHECK(result.view() == (takes_any ? 0 : 1));
  CHECK(result.missed() == result.view());
}

BACKEND_TEST("lag carries over from a scout on request", "[stream]") {
  const Rig rig(backend);
  v1::Pipeline pipeline = rig.build();
  Truth truth(rig);
  pipeline.begin_sweep({.angles_deg = {0}, .mas = {1}, .carry_lag = true});  // From nothing.
  pipeline.submit({.data = rig.frame(5).data});
  check_close(pixels_of(next_of(pipeline)), truth.next(5, 1, 0, 1), kStageTolerance);
  pipeline.end_sweep();

  v1::Sweep sweep = rig.sweep();
  sweep.carry_lag = true;
  sweep.idle_frames = GENERATE(0, 6);
  const Frames results = rig.scan(pipeline, sweep);
  for (int view = 0; view < std::ssize(results); ++view) {
    check_close(results[view], truth.next(view, view == 0 ? sweep.idle_frames + 1 : 1),
                kStageTolerance);
  }
}

BACKEND_TEST("each result has its own counts and a sweep its warnings", "[stream]") {
  Rig rig(backend);
  rig.options.frame_type = v1::Type::float32;
  rig.options.result_type = v1::Type::float16;
  v1::Pipeline pipeline(v1::Config("input.saturation = 5000").set_number("calibration.flat", 4000),
                        rig.options);
  pipeline.begin_sweep();
  for (std::uint64_t id = 0; id < 4; ++id) {
    FloatFrame frame(rig.size, 1000);
    std::fill_n(&frame(5, 5), id, NAN);
    std::fill_n(&frame(5, 7), 2 * id, 6000);
    pipeline.submit({.data = frame.pixels.data(), .id = id});
  }
  pipeline.end_sweep();
  for (std::uint64_t id = 0; id < 4; ++id) {
    const v1::Result result = next_of(pipeline);
    CHECK((result.counts() == v1::Counts{.clamped = id, .saturated = 2 * id, .non_finite = id}));
    CHECK(std::abs(pixels_of(result)(0, 0) - std::log(4.0)) < 1e-3);
  }
  pipeline.drain();
  CHECK_HAS(rig.messages(), "6 non-finite input samples");
}

BACKEND_TEST("each result has its own flags and air level", "[stream]") {
  Rig rig(backend);
  rig.options.frame_type = v1::Type::float32;
  v1::Pipeline pipeline(v1::Config("calibration.flat = 'auto'\ninput.saturation = 5000"),
                        rig.options);
  pipeline.begin_sweep();
  std::uint64_t id = 0;
  for (const float air : {4000.0F, 500.0F, 5000.0F}) {
    FloatFrame frame(rig.size, 500);
    std::fill_n(frame.pixels.begin(), frame.pixels.size() / 4, air);
    pipeline.submit({.data = frame.pixels.data(), .id = id++});
    const v1::Result result = next_of(pipeline);
    CHECK(result.has(v1::Flag::no_air) == (air == 500));
    CHECK(result.has(v1::Flag::air_saturated) == (air == 5000));
    CHECK(std::abs(result.air_level() - std::max(air, 4000.0F)) < 1);
  }
}

BACKEND_TEST("streamed results equal those of run", "[stream][program]") {
  const Scratch folder;
  must(folder, "phantom --no-step -o . --size 96x128 --views 9 --quiet");
  const std::string toml = load_bytes(folder / "scan.toml");
  must(folder, "run projections.tif -c scan.toml --preset fbp -o out.npy" + on(backend));

  // The configuration is taken as it is, with its files from memory.
  const Configuration parsed = Configuration::parse(toml);
  std::map<std::string, std::vector<float>> stacks;
  v1::Calibration calibration;
  for (const char* key : {"calibration.dark", "calibration.flat", "calibration.bad_pixels"}) {
    if (!parsed.settings.has(key)) continue;
    const std::string& path = parsed.settings.text(key);
    const Frames frames = load(folder / path);
    for (const FloatFrame& frame : frames)
      stacks[path].insert(stacks[path].end(), frame.pixels.begin(), frame.pixels.end());
    calibration.named[path] = {stacks[path].data(), v1::Type::float32,
                               static_cast<int>(frames.size())};
  }
  REQUIRE(stacks.size() >= 2);
  const Rig rig(backend, 1, {96, 128});
  v1::Pipeline pipeline(v1::Config(toml).use_preset("fbp"), rig.options, calibration);
  pipeline.begin_sweep({.views = 9});
  Frames results;
  for (const FloatFrame& frame : load(folder / "projections.tif")) {
    pipeline.submit({.data = to_samples(frame, DType::uint16).data(), .id = results.size()});
    results.push_back(pixels_of(next_of(pipeline)));
  }
  CHECK((results == load(folder / "out.npy")));
}

BACKEND_TEST("new maps between sweeps need no new passes", "[stream]") {
  Rig rig(backend);
  rig.toml.insert(rig.toml.find("{type = \"log"), "{type = 'field'}, ");
  rig.maps.bad_pixels = {};
  v1::Pipeline pipeline = rig.build();
  const auto check_as_fresh = [&] {
    CHECK((rig.scan(pipeline, rig.sweep()) == rig.fresh(rig.sweep())));
  };
  check_as_fresh();

  rig.maps.dark = random_frame(rig.size, 200, 300);
  pipeline.set_calibration({.dark = rig.calibration().dark});
  check_as_fresh();
  rig.maps.flat = random_frame(rig.size, 4000, 5000);
  rig.maps.flat(3, 4) = 0;
  rig.maps.bad_pixels = random_mask(rig.size, 0.03F);
  pipeline.set_calibration(
      {.flat = rig.calibration().flat, .bad_pixels = rig.calibration().bad_pixels});
  check_as_fresh();
  CHECK(pipeline.info().dead == 1);
  CHECK(pipeline.info().repaired > 40);
  CHECK_FALSE(has(rig.messages(), "new passes"));

  // A refused one changes nothing.
  const FloatFrame other(rig.size, 1);
  const v1::Image good{other.pixels.data(), v1::Type::float32};
  const v1::Image narrow{other.pixels.data(), v1::Type::float32, 1, 5};
  CHECK_FAILS(v1::Error, "the flat is 5 x 41", (pipeline.set_calibration({good, narrow}), 0));
  pipeline.begin_sweep(rig.sweep());
  CHECK_FAILS(v1::Error, "between sweeps", (pipeline.set_calibration({good}), 0));
  pipeline.abort_sweep();
  check_as_fresh();

  // Far more defects than there is room for are still taken.
  rig.maps.bad_pixels = random_mask(rig.size, 0.4F);
  pipeline.set_calibration({.bad_pixels = rig.calibration().bad_pixels});
  pipeline.drain();
  CHECK_HAS(rig.messages(), "new passes");
  v1::Sweep carrying = rig.sweep();
  carrying.carry_lag = true;
  CHECK_FAILS(v1::Error, "lag cannot carry over", pipeline.begin_sweep(carrying));
  check_as_fresh();
  CHECK_NOTHROW(pipeline.begin_sweep(carrying));
}

BACKEND_TEST("calibration stacks are averaged or taken view by view", "[stream]") {
  const Rig rig(backend, 1, {2, 1});
  // Two frames of one row, with gaps after them.
  const std::array<std::uint16_t, 6> flats = {100, 200, 9, 300, 600, 9};
  const v1::Image stack{
      .data = flats.data(), .type = v1::Type::uint16, .frames = 2, .frame_pitch = 6};
  const std::array<std::uint16_t, 2> counts = {50, 100};
  const bool per_view = GENERATE(false, true);
  v1::Config config;
  config.add_stage("flat_field").set("flat_field.per_view", per_view ? "true" : "false");
  v1::Pipeline pipeline(config, rig.options, {.flat = stack});
  if (per_view) CHECK_FAILS(v1::Error, "has 2 flats", pipeline.begin_sweep({.views = 3}));
  pipeline.begin_sweep({.views = 2});
  for (const std::uint64_t id : {0, 1}) {
    pipeline.submit({.data = counts.data(), .id = id});
    const double expected = !per_view ? 0.25 : id == 0 ? 0.5 : 1.0 / 6;
    check_close(pixels_of(next_of(pipeline)), {2, 1, {expected, expected}}, kStageTolerance);
  }
}

TEST_CASE("a configuration can be put together in code", "[stream]") {
  const Rig rig(BackendKind::cpu);
  v1::Config config;
  config.add_stage("flat_field").add_stage("bad_pixels").add_stage("lag", "ghost");
  config.add_stage("normalize").add_stage("log").add_stage("cosine_weight");
  config.set_list("ghost.decay", {Rig::kDecay}).set_list("lag.weight", {Rig::kWeight});
  config.set("normalize.method", "exposure").set_list("normalize.mas", rig.sweep().mas);
  config.use_scanner("victre").set("geometry.sweep_axis", "x").set_number("geometry.pixel_mm", 2);
  config.set_number("geometry.source_to_detector_mm", 200).set("geometry.pivot_height_mm", "0");
  config.set_list("geometry.source_foot_px", {33, 20});
  v1::Pipeline pipeline(config, rig.options, rig.calibration());
  CHECK((rig.scan(pipeline, {.angles_deg = rig.sweep().angles_deg}) == rig.fresh(rig.sweep())));
}

}  // namespace tomoprep::test
