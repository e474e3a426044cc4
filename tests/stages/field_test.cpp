#include <numeric>

#include "tests/reference/corrections.hpp"
#include "tests/support/noisy_panel.hpp"

namespace tomoprep::test {

namespace {

/// Transmission with a ragged shadow at the ends of the lines, and a line that is all dark.
FloatFrame shadowed(Size size, char axis) {
  FloatFrame frame = random_frame(size, 0.11F, 1);
  const Axis along = axis == 'x' ? Axis::x : Axis::y;
  const int length = size.along(along);
  const FloatFrame depths = random_frame({2, size.across(along)}, -0.2F * length, 0.2F * length);
  for (int line = 0; line < size.across(along); ++line) {
    for (int i = 0; i < length; ++i) {
      if (i < depths(0, line) || length - 1 - i < depths(1, line) || line == 9)
        (axis == 'x' ? frame(i, line) : frame(line, i)) *= 0.004F;
    }
  }
  return frame;
}

std::string geometry(char axis) {
  return concat("[geometry]\npixel_mm = [0.8, 2.5]\nsweep_axis = '", axis, "'");
}

}  // namespace

BACKEND_TEST("field with a threshold matches its formula", "[stage]") {
  const Size size = GENERATE(from_range(kAwkwardSizes));
  const char axis = GENERATE('x', 'y');
  const bool has_margin = GENERATE(false, true);
  const int margin = !has_margin ? 0 : (axis == 'x' ? 5 : 2);
  double outside = 0;
  const Result result = check_against(
      backend,
      {one_stage("field", has_margin ? "threshold = 0.005" : "threshold = 0.005, margin_mm = 0") +
           geometry(axis),
       {shadowed(size, axis), shadowed(size, axis)}},
      [&](const auto& in, int) {
        const auto marks = reference::outside(in, reference::filled(in, 0), axis, 0.005, margin);
        outside += std::reduce(marks.values.begin(), marks.values.end());
        return reference::field(in, marks, axis);
      },
      0);
  CHECK(result.counts[Counter::outside] == outside);
}

BACKEND_TEST("field's threshold stops at the first pixel over it", "[stage]") {
  // Most of the noisy object lies under the threshold, and all of it has signal.
  const char axis = GENERATE('x', 'y');
  check_against(
      backend,
      {one_stage("field", "threshold = 0.8, margin_mm = 0") + geometry(axis),
       random_frames({211, 203}, 1, 0.5, 0.85)},
      [&](const auto& in, int) {
        return reference::field(in, reference::outside(in, reference::filled(in, 0), axis, 0.8, 0),
                                axis);
      },
      0);
}

BACKEND_TEST("field finds a shadow that is in the flat too", "[stage]") {
  const char axis = GENERATE('x', 'y');
  const Size size{83, 71};
  CalibrationMaps maps{FloatFrame(size, 100), random_frame(size, 1000, 1100), {}};
  Frames frames = random_frames(size, 2, 400, 900);
  const FloatFrame noise = random_frame(size, 128, 145);  // A leak of 3 to 4%.
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      if (x < 12 || y > 60) maps.flat(x, y) = frames[0](x, y) = frames[1](x, y) = noise(x, y);
    }
  }
  maps.flat(size.width - 1, 0) = 0;  // A dead pixel in a lit corner is no shadow.
  const auto dark = widen(maps.dark);
  const auto flat = widen(maps.flat);
  const auto bad = reference::dead_or(dark, flat, reference::filled(flat, 0));
  double outside = 0;
  const Result result = check_against(
      backend, {stage_list({"flat_field", "bad_pixels", "field"}) + geometry(axis), frames, maps},
      [&](const auto& in, int) {
        const auto t = reference::bad_pixels(reference::flat_field(in, dark, flat), bad);
        const auto marks = reference::outside(t, reference::unlit(dark, flat, bad), axis, 0.005,
                                              axis == 'x' ? 5 : 2);
        outside += std::reduce(marks.values.begin(), marks.values.end());
        return reference::field(t, marks, axis);
      });
  CHECK(result.counts[Counter::outside] == outside);
  CHECK(outside > 2 * ((83 * 71) - ((83 - 12) * 61)));
}

BACKEND_TEST("field replaces a shadow in which the flat has only noise", "[stage]") {
  const char axis = GENERATE('x', 'y');
  const Size size{83, 71};
  NoisyPanel panel(size);
  const auto beam = [&](double photons) {
    return panel.read([=](int x, int y) { return (axis == 'x' ? x : y) < 12 ? 0 : photons; });
  };
  const Result result =
      process(backend, {stage_list({"flat_field", "bad_pixels", "field"}) + geometry(axis),
                        {beam(10000)},
                        {beam(0), beam(20000), {}},
                        DType::uint16});
  check_close(result.frames[0], widen(FloatFrame(size, 0.5)), 0.02);
  const auto depth = static_cast<double>(result.counts[Counter::outside]) / (axis == 'x' ? 71 : 83);
  CHECK(std::abs(depth - (12 + (axis == 'x' ? 5 : 2))) < 0.5);
}

BACKEND_TEST("field keeps the outside out of later statistics", "[stage]") {
  const char axis = GENERATE('x', 'y');
  check_against(
      backend,
      {"stage = [{type = 'field', threshold = 0.005}, {type = 'log'}, {type = 'normalize'}]\n" +
           geometry(axis),
       {shadowed({131, 67}, axis), shadowed({131, 67}, axis)}},
      [&](const auto& in, int) {
        const auto marks =
            reference::outside(in, reference::filled(in, 0), axis, 0.005, axis == 'x' ? 5 : 2);
        return reference::normalize(reference::log(reference::field(in, marks, axis)), "mean",
                                    marks);
      });
}

BACKEND_TEST("field keeps the outside out of an automatic flat whatever follows it", "[stage]") {
  // The shadow's end values are brighter than the air, and would be taken for it.
  FloatFrame frame = random_frame({400, 40}, 995, 1005);
  for (int y = 0; y < 40; ++y) {
    for (int x = 0; x <= 20; ++x) frame(x, y) = x < 20 ? 0 : 1500;
  }
  const std::string start =
      "calibration.flat = 'auto'\nstage = [{type = 'field', margin_mm = 0, threshold = 1}, "
      "{type = 'flat_field'}";
  const FloatFrame alone = process(backend, {start + "]", {frame}}).frames[0];
  CHECK(std::abs(alone(60, 20) - 1) < 0.01);
  CHECK((
      process(backend, {start + ", {type = 'normalize', method = 'exposure', mas = [1]}]", {frame}})
          .frames[0] == alone));
}

BACKEND_TEST("field does not round an exact margin up", "[stage]") {
  FloatFrame line({100, 1}, 1);
  line(0, 0) = 0;
  const Result result = process(backend, {one_stage("field", "threshold = 0.005, margin_mm = 2.1") +
                                              "geometry.pixel_mm = 0.07",
                                          {line}});
  CHECK(result.counts[Counter::outside] == 1 + 30);
}

TEST_CASE("field needs the pitch for a margin") {
  CHECK_FAILS(UsageError, "geometry.pixel_mm",
              Trial{one_stage("field"), {FloatFrame({4, 3})}}.plan());
}

BACKEND_TEST("field takes padding for dark", "[stage]") {
  const Result result = process(backend, {one_stage("field", "margin_mm = 0") + "input.padding = 7",
                                          {frame_of({6, 1}, {7, 7, 2, 7, 3, 7})}});
  CHECK(result.frames[0].pixels == std::vector<float>{2, 2, 2, 7, 3, 3});
}

BACKEND_TEST("field does not take a repaired pixel at a line's end for a shadow", "[stage]") {
  const char axis = GENERATE('x', 'y');
  FloatFrame frame({45, 39}, 1);
  Mask bad(frame.size);
  for (const int x : {0, 44}) {
    for (const int y : {0, 38}) {
      frame(x, y) = 0;
      bad(x, y) = 1;
    }
  }
  const Result result = process(
      backend, {stage_list({"bad_pixels", "field"}) + geometry(axis), {frame}, {{}, {}, bad}});
  CHECK(result.counts[Counter::outside] == 0);
}

}  // namespace tomoprep::test
