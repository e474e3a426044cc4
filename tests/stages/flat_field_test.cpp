#include <cmath>

#include "tests/reference/corrections.hpp"
#include "tests/support/trial.hpp"

namespace tomoprep::test {

BACKEND_TEST("flat_field matches its formula for every input type", "[stage]") {
  const Size size = GENERATE(from_range(kAwkwardSizes));
  const DType type = GENERATE(DType::uint8, DType::uint16, DType::int16, DType::float32);
  const float low = type == DType::int16 ? -100 : 0;
  const float high = type == DType::uint16 ? 65000 : 250;
  const Calibration maps{random_frame(size, 5, 20), random_frame(size, 200, 260), {}};
  check_against(backend, {one_stage("flat_field"), random_counts(size, 2, low, high), maps, type},
                [&](const auto& in, int) {
                  return reference::flat_field(in, widen(maps.dark), widen(maps.flat));
                });
}

BACKEND_TEST("flat_field gives 1 at dead pixels and counts each once", "[stage]") {
  const Calibration maps{frame_of({6, 1}, {10, 10, 10, NAN, 10, 10}),
                         frame_of({6, 1}, {110, 10, 9, 110, INFINITY, 210}),
                         {}};
  const Result result =
      process(backend, {one_stage("flat_field"), Frames(3, Frame({6, 1}, 60)), maps});
  check_close(result.frames[2], {6, 1, {0.5, 1, 1, 1, 1, 0.25}}, 1e-7);
  CHECK(result.defects.dead == 4);
}

BACKEND_TEST("flat_field takes no dark as 0", "[stage]") {
  const Result result = process(
      backend, {one_stage("flat_field"), {Frame({1, 1}, 50)}, {{}, Frame({1, 1}, 200), {}}});
  check_close(result.frames[0], {1, 1, {0.25}}, 1e-7);
}

TEST_CASE("flat_field refuses to run without a flat of the right size") {
  Trial trial{one_stage("flat_field"), {Frame({4, 3})}};
  CHECK_FAILS(UsageError, "--flat NUMBER", trial.plan());
  trial.calibration.flat = Frame({3, 4}, 1);
  CHECK_FAILS(DataError, "is 3 x 4 but the frames are 4 x 3", trial.plan());
}

BACKEND_TEST("a flat for each view has its own dead pixels and its own shadow", "[stage]") {
  const Size size{70, 33};
  Frames flats = random_frames(size, 5, 900, 1100);
  for (int view = 0; view < 5; ++view) {
    const Mask dead = random_mask(size, 0.01F * static_cast<float>(view));
    for (int i = 0; i < std::ssize(dead.pixels); ++i) {
      if (dead.pixels[i] != 0 || i % size.width < 3 * view)
        flats[view].pixels[i] = dead.pixels[i] != 0 ? 0 : 120;
    }
  }
  Trial trial{
      "stage = [{type = 'flat_field', per_view = true}, {type = 'bad_pixels'}, {type = 'field', "
      "margin_mm = 0}]",
      random_frames(size, 5, 300, 800)};
  trial.calibration.dark = random_frame(size, 90, 110);
  trial.calibration.flat_of_view = [&](int view) { return flats.at(view); };
  trial.launch_views = GENERATE(0, 4);
  const auto dark = widen(trial.calibration.dark);
  check_against(backend, trial, [&](const auto& in, int view) {
    const auto flat = widen(flats[view]);
    const auto bad = reference::dead_or(dark, flat, reference::filled(flat, 0));
    const auto t = reference::bad_pixels(reference::flat_field(in, dark, flat), bad);
    return reference::field(
        t, reference::outside(t, reference::unlit(dark, flat, bad), 'x', 0.005, 0), 'x');
  });
}

BACKEND_TEST("a pixel that one flat_field finds dead stays bad after another", "[stage]") {
  const Frames flats = {frame_of({3, 1}, {2, 0, 2}), frame_of({3, 1}, {2, 2, 0})};
  Trial trial{
      "stage = [{type = 'flat_field', per_view = true}, {type = 'flat_field'}, "
      "{type = 'bad_pixels'}]",
      Frames(2, frame_of({3, 1}, {8, 16, 40})),
      {{}, frame_of({3, 1}, {2, 1, 1}), {}, false, [&](int view) { return flats.at(view); }}};
  const Result result = process(backend, trial);
  check_close(result.frames[0], {3, 1, {2, 11, 20}}, 1e-7);
  check_close(result.frames[1], {3, 1, {2, 8, 8}}, 1e-7);

  // A bin's mean flat is positive, though one of its pixels is dead.
  trial = {
      "stage = [{type = 'flat_field'}, {type = 'bin', factor = 2}, {type = 'flat_field'}, "
      "{type = 'bad_pixels'}]",
      {Frame({4, 2}, 12)},
      {{}, frame_of({4, 2}, {0, 2, 2, 2, 2, 2, 2, 2}), {}}};
  check_close(process(backend, trial).frames[0], {2, 1, {3, 3}}, 1e-7);
}

BACKEND_TEST("an automatic flat is each view's air level above the dark", "[stage]") {
  const Size size{60, 40};
  Frames frames = random_counts(size, 3, 500, 900);
  const std::array air = {3100.0F, 2100.0F, 4095.0F};
  for (int view = 0; view < 3; ++view) std::fill_n(frames[view].pixels.begin(), 300, air.at(view));
  const Trial trial{one_stage("flat_field") + "calibration.flat = 'auto'\ninput.saturation = 4095",
                    frames,
                    {Frame(size, 100), {}, {}},
                    DType::uint16};
  const Result result = check_against(backend, trial, [&](const auto& in, int view) {
    return reference::flat_field(in, reference::filled(in, 100),
                                 reference::filled(in, air.at(view)));
  });
  CHECK(result.counts[Counter::air_saturated] == 1);
}

}  // namespace tomoprep::test
