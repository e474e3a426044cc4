
#include "tests/reference/corrections.hpp"
#include "tests/reference/geometry.hpp"
#include "tests/support/trial.hpp"

namespace tomoprep::test {

BACKEND_TEST("crop and bin and flip and transpose match their formulas", "[stage]") {
  const Size size = GENERATE(from_range(kAwkwardSizes));
  const Frames frames = random_counts(size, 2, 0, 1000);
  const auto check = [&](const std::string& type, const std::string& keys, auto formula) {
    check_against(
        backend, {one_stage(type, keys), frames, {}, DType::uint16},
        [&](const auto& in, int) { return formula(in); }, 1e-7);
  };
  const Rect roi{size.width / 3, size.height / 2, (size.width + 1) / 2, (size.height + 2) / 3};
  check("crop", concat("roi = [", roi.x, ',', roi.y, ',', roi.width, ',', roi.height, ']'),
        [&](const auto& in) { return reference::crop(in, roi.x, roi.y, roi.width, roi.height); });
  const int factor = std::min({3, size.width, size.height});
  check("bin", concat("factor = ", factor),
        [&](const auto& in) { return reference::bin(in, factor); });
  check("flip", "axis = 'x'", [](const auto& in) { return reference::flip(in, 'x'); });
  check("flip", "axis = 'y'", [](const auto& in) { return reference::flip(in, 'y'); });
  check("transpose", "", [](const auto& in) { return reference::transpose(in); });
}

BACKEND_TEST("moving the pixels first or last gives the same result", "[stage]") {
  const std::string move =
      GENERATE("{type = 'flip', axis = 'x'}", "{type = 'flip', axis = 'y'}", "{type = 'transpose'}",
               "{type = 'crop', roi = [9, 4, 30, 21]}");
  const Size size{47, 33};
  Mask bad(size);
  bad(20, 10) = bad(21, 10) = 1;
  const auto run = [&](const std::string& stages) {
    return process(backend, {"stage = [" + stages + R"(]
        [geometry]
        pixel_mm = [2, 3]
        source_to_detector_mm = 200
        source_foot_px = [12, 5]
        angles_deg = [-20, 7]
        detector_angles_deg = [-3, 1])",
                             Frames(2, FloatFrame(size, 50)),
                             {{},
                              [&] {
                                FloatFrame flat(size);
                                for (int i = 0; i < std::ssize(flat.pixels); ++i)
                                  flat.pixels[i] = static_cast<float>(100 + (i * i % 97));
                                return flat;
                              }(),
                              bad}});
  };
  const std::string work = "{type = 'flat_field'}, {type = 'bad_pixels'}, {type = 'cosine_weight'}";
  const Result last = run(work + ", " + move);
  for (const std::string& stages :
       {concat(move, ", ", work), concat("{type = 'flat_field'}, ", move,
                                         ", {type = 'bad_pixels'}, {type = 'cosine_weight'}")}) {
    const Result first = run(stages);
    for (int view = 0; view < 2; ++view)
      check_close(first.frames[view], widen(last.frames[view]), kStageTolerance);
  }
}

BACKEND_TEST("parker weighs the same rays after a flip or a transpose", "[stage]") {
  const std::string move = GENERATE("{type = 'flip', axis = 'x'}", "{type = 'flip', axis = 'y'}",
                                    "{type = 'transpose'}");
  const auto run = [&](const std::string& stages) {
    return process(backend, {"stage = [" + stages + R"(]
        [geometry]
        trajectory = 'circular'
        pixel_mm = 2
        source_to_detector_mm = 200
        source_foot_px = [12, 5]
        angles_deg = [0, 15, 120, 210, 230])",
                             Frames(5, FloatFrame({47, 3}, 1))});
  };
  const Result first = run(move + ", {type = 'parker'}");
  const Result last = run("{type = 'parker'}, " + move);
  for (int view = 0; view < 5; ++view)
    check_close(first.frames[view], widen(last.frames[view]), kStageTolerance);
}

BACKEND_TEST("a bin is bad if any of its pixels is", "[stage]") {
  const Mask bad = random_mask({40, 31}, 0.03F);
  check_against(backend,
                {"stage = [{type = 'bin', factor = 2}, {type = 'bad_pixels'}]",
                 random_frames(bad.size, 1, 0, 1),
                 {{}, {}, bad}},
                [&](const auto& in, int) {
                  return reference::bad_pixels(reference::bin(in, 2),
                                               reference::bin(widen(bad), 2));
                });
}

TEST_CASE("the output's geometry has followed the frame") {
  const Geometry geometry =
      Trial{
          R"(stage = [{type = "bin", factor = 4}, {type = "flip", axis = "x"}, {type = "transpose"}]
                                     geometry = {pixel_mm = [1, 2], source_foot_px = [1.5, 9.5], angles_deg = [5]})",
          {FloatFrame({42, 20})}}
          .plan()
          .output.geometry;
  CHECK(geometry.pixel_mm == std::array{8.0, 4.0});
  CHECK(geometry.foot_px == std::array{2.0, 9.0});
  CHECK(geometry.sweep_axis == Axis::y);
  CHECK(geometry.angles_deg == std::vector{-5.0});
  CHECK_FAILS(UsageError, "leaves the frame",
              Trial{one_stage("crop", "roi = [0, 1, 2, 2]"), {FloatFrame({2, 2})}}.plan());
  CHECK_FAILS(UsageError, "leaves nothing",
              Trial{one_stage("bin", "factor = 3"), {FloatFrame({9, 2})}}.plan());
}

}  // namespace tomoprep::test
