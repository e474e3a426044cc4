#include <cmath>

#include "tests/reference/corrections.hpp"
#include "tests/support/noisy_panel.hpp"

namespace tomoprep::test {

BACKEND_TEST("flat_field matches its formula for every input type", "[stage]") {
  const Size size = GENERATE(from_range(kAwkwardSizes));
  const DType type = GENERATE(DType::uint8, DType::uint16, DType::int16, DType::float32);
  const float low = type == DType::int16 ? -100 : 0;
  const float high = type == DType::uint16 ? 65000 : 250;
  const CalibrationMaps maps{random_frame(size, 5, 20), random_frame(size, 200, 260), {}};
  check_against(backend, {one_stage("flat_field"), random_counts(size, 2, low, high), maps, type},
                [&](const auto& in, int) {
                  return reference::flat_field(in, widen(maps.dark), widen(maps.flat));
                });
}

BACKEND_TEST("flat_field gives 1 at dead pixels and counts each once", "[stage]") {
  const CalibrationMaps maps{frame_of({6, 1}, {10, 10, 10, NAN, 10, 10}),
                             frame_of({6, 1}, {110, 10, 9, 110, INFINITY, 210}),
                             {}};
  const Result result =
      process(backend, {one_stage("flat_field"), Frames(3, FloatFrame({6, 1}, 60)), maps});
  check_close(result.frames[2], {6, 1, {0.5, 1, 1, 1, 1, 0.25}}, 1e-7);
  CHECK(result.defects.dead == 4);
}

BACKEND_TEST("flat_field takes no dark as 0", "[stage]") {
  const Result result = process(
      backend,
      {one_stage("flat_field"), {FloatFrame({1, 1}, 50)}, {{}, FloatFrame({1, 1}, 200), {}}});
  check_close(result.frames[0], {1, 1, {0.25}}, 1e-7);
}

BACKEND_TEST("a pixel is dead by the response around it and by the read noise", "[stage]") {
  // A beam that falls to 3% at one edge, and responses on both sides of each limit.
  const Size size{150, 70};
  const auto bright = GENERATE(8000.0F, 90.0F);
  CalibrationMaps maps{FloatFrame(size, 300), random_frame(size, 0.95F, 1.05F), {}};
  const FloatFrame weak = random_frame(size, -0.01F, 0.12F);
  const Mask is_weak = random_mask(size, 0.03F);
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      const bool is_hit =
          is_weak(x, y) != 0 || x == 100 || (x > 120 && x < 135 && y > 20 && y < 35);
      const float beam =
          std::clamp(static_cast<float>(x - 25) / 20, bright > 100 ? 0.03F : 0.2F, 1.0F);
      maps.flat(x, y) = 300 + (bright * beam * (is_hit ? weak(x, y) : maps.flat(x, y)));
    }
  }
  maps.dark_noise = 3;
  maps.darks = maps.flats = 8;
  const auto response =
      reference::like(widen(maps.flat), [&](int x, int y) { return maps.flat(x, y) - 300; });
  const auto dead = reference::dead(response, 1.5);
  const Result result = check_against(
      backend, {one_stage("flat_field"), {FloatFrame(size, 320)}, maps}, [&](const auto& in, int) {
        return reference::like(
            in, [&](int x, int y) { return dead.at(x, y) != 0 ? 1 : 20 / response.at(x, y); });
      });
  const auto found = static_cast<std::ptrdiff_t>(result.defects.dead);
  CHECK(found == std::ranges::count(dead.values, 1));
  CHECK(found > std::ranges::count_if(response.values, [](double g) { return g <= 0; }) + 100);
  CHECK(result.counts[Counter::outside] == 0);
}

BACKEND_TEST("where the flat shows no beam the line integral is 0", "[stage]") {
  const Size size{120, 90};
  NoisyPanel panel(size);
  // A slit beam, with an island that has no response in it.
  const auto is_lit = [](int x, int y) {
    return x >= 20 && y >= 30 && y < 80 && (std::abs(x - 70) > 9 || std::abs(y - 55) > 9);
  };
  const auto beam = [&](double photons) {
    return [=](int x, int y) { return is_lit(x, y) ? photons : 0; };
  };
  const std::string between = GENERATE(
      "", "{type = 'lag', decay = [1], weight = [1e-3]}, {type = 'normalize', method = 'air'}, ");
  const Trial trial{
      "stage = [{type = 'flat_field'}, {type = 'bad_pixels'}, " + between + "{type = 'log'}]",
      {panel.read(beam(4000)), panel.read(beam(4000))},
      {panel.read(beam(0)), panel.read(beam(8000)), {}},
      DType::uint16};
  const Result result = process(backend, trial);
  std::uint32_t unlit = 0;
  std::uint32_t zeros = 0;
  for (int i = 0; i < 120 * 90; ++i) {
    unlit += is_lit(i % 120, i / 120) ? 0 : 1;
    zeros += !is_lit(i % 120, i / 120) && result.frames[1].pixels[i] == 0 ? 1 : 0;
  }
  // The rest are in the beam's narrow corners, and are repaired as dead.
  CHECK(zeros > 0.97 * unlit);
  CHECK(result.counts[Counter::outside] == 2 * (unlit - result.defects.dead));
  CHECK(result.defects.unrepaired == 0);
  CHECK(std::abs(mean_in(result.frames[1], {20, 30, 40, 50}) -
                 (between.empty() ? std::log(2) : 0)) < 0.01);
}

TEST_CASE("flat_field refuses a flat that is unlit or swapped with the dark") {
  NoisyPanel panel({64, 48});
  const Frames darks = panel.read_evenly(0, 2);
  const int lit_columns = GENERATE(3, 20, 55, 64);
  const FloatFrame flat = panel.read([=](int x, int) { return x < lit_columns ? 5000 : 0; });
  const auto plan = [&](const FloatFrame& dark, const FloatFrame& lit) {
    return Trial{one_stage("flat_field"), {flat}, {dark, lit, {}}}.plan();
  };
  CHECK_FAILS(DataError, "the flat has no lit part", plan(darks[0], darks[1]));
  CHECK_FAILS(DataError, "are the two swapped?", plan(flat, darks[0]));
  if (lit_columns != 55) CHECK(plan(darks[0], flat).defects.dead == 0);
  // A fan beam lights a few rows only.
  const FloatFrame slit = panel.read([](int, int y) { return y == 20 || y == 21 ? 5000 : 0; });
  CHECK(plan(darks[0], slit).notes.unlit_pixels == 64 * 46);
}

BACKEND_TEST("a curve or a repair before flat_field acts on the dark and the flat too", "[stage]") {
  const Size size{20, 12};
  CalibrationMaps maps{FloatFrame(size, 65535 - 300), FloatFrame(size, 65535 - 8300), Mask(size)};
  FloatFrame frame(size, 65535 - 2300);
  // A weak pixel, and one with no count.
  maps.bad_pixels(4, 4) = 1;
  maps.flat(4, 4) = 65535 - 4300;
  frame(4, 4) = 65535 - 1300;
  frame(9, 9) = 65535 - 300;
  const FloatFrame out =
      process(backend, {"stage = [{type = 'polynomial', coefficients = [32767.5, -0.5]}, "
                        "{type = 'bad_pixels'}, {type = 'flat_field'}, {type = 'log'}]",
                        {frame},
                        maps,
                        DType::uint16})
          .frames[0];
  CHECK(std::abs(out(0, 0) - std::log(4)) < 1e-6);
  CHECK(std::abs(out(4, 4) - std::log(4)) < 1e-6);
  CHECK(std::abs(out(9, 9) - std::log(16000)) < 1e-5);
}

BACKEND_TEST("a flat for each view has its own dead pixels and its own shadow", "[stage]") {
  const Size size{70, 33};
  Frames flats = random_frames(size, 5, 900, 1100);
  for (int view = 0; view < 5; ++view) {
    const Mask dead = random_mask(size, 0.01F * static_cast<float>(view));
    for (int i = 0; i < std::ssize(dead.pixels); ++i) {
      if (dead.pixels[i] != 0 || i % size.width < 3 * view)
        flats[view].pixels[i] = dead.pixels[i] != 0 ? 0 : 138;  // A leak of 3 to 5%.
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
      {FloatFrame({4, 2}, 12)},
      {{}, frame_of({4, 2}, {0, 2, 2, 2, 2, 2, 2, 2}), {}}};
  check_close(process(backend, trial).frames[0], {2, 1, {3, 3}}, 1e-7);
}

BACKEND_TEST("an automatic flat is each view's air level above the dark", "[stage]") {
  const Size size{60, 40};
  Frames frames = random_counts(size, 3, 500, 900);
  const std::array air = {3100.0F, 2100.0F, 4095.0F};
  for (int view = 0; view < 3; ++view) {
    for (float& value : frames[view].pixels) value = std::round(value * air.at(view) / air[0]);
    std::fill_n(frames[view].pixels.begin(), 300, air.at(view));
  }
  // With noise anywhere, air of one value would count as clipped.
  for (FloatFrame& frame : frames) std::sort(frame.pixels.begin() + 300, frame.pixels.end());
  const Trial trial{one_stage("flat_field") + "calibration.flat = 'auto'\ninput.saturation = 4095",
                    frames,
                    {FloatFrame(size, 100), {}, {}},
                    DType::uint16};
  const Result result = check_against(backend, trial, [&](const auto& in, int view) {
    return reference::flat_field(in, reference::filled(in, 100),
                                 reference::filled(in, air.at(view)));
  });
  CHECK(result.counts[Counter::air_saturated] == 1);
}

}  // namespace tomoprep::test
