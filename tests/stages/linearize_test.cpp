
#include "tests/reference/corrections.hpp"
#include "tests/reference/geometry.hpp"
#include "tests/support/trial.hpp"

namespace tomoprep::test {

namespace {

Frames rising_flats(Size size) {
  return {random_frame(size, 90, 110), random_frame(size, 400, 500), random_frame(size, 700, 800),
          random_frame(size, 850, 900)};
}

reference::Picture straightened(const reference::Picture& in,
                                const std::vector<reference::Picture>& flats) {
  return reference::linearize(in, flats, {0, 300, 700, 1000});
}

constexpr std::string_view kStage =
    "{type = 'linearize', flats = 'f', levels = [0, 300, 700, 1000]}";

}  // namespace

BACKEND_TEST("linearize matches its formula within and beyond its flats", "[stage]") {
  const Size size = GENERATE(from_range(kAwkwardSizes));
  const Frames flats = rising_flats(size);
  check_against(backend,
                {concat("stage = [", kStage, ']'),
                 random_counts(size, 2, 0, 1200),
                 {},
                 DType::uint16,
                 {{"f", flats}}},
                [&](const auto& in, int) { return straightened(in, widen(flats)); });
}

BACKEND_TEST("linearize follows the frame and straightens the dark and the flat too", "[stage]") {
  const Size size{23, 9};
  Frames flats = rising_flats(size);
  const auto curve = widen(flats);
  flats[2](4, 5) = 0;
  Mask broken(size);
  broken(4, 5) = 1;
  const CalibrationMaps maps{random_frame(size, 90, 110), random_frame(size, 750, 950), {}};
  check_against(backend,
                {concat("stage = [{type = 'flip', axis = 'x'}, ", kStage,
                        ", {type = 'flat_field'}, {type = 'bad_pixels'}]"),
                 random_frames(size, 1, 200, 900),
                 maps,
                 DType::float32,
                 {{"f", flats}}},
                [&](const auto& in, int) {
                  const auto t = reference::flat_field(straightened(in, curve),
                                                       straightened(widen(maps.dark), curve),
                                                       straightened(widen(maps.flat), curve));
                  return reference::flip(reference::bad_pixels(t, widen(broken)), 'x');
                });
}

BACKEND_TEST("linearize does not hide a dead pixel whose noise happens to rise", "[stage]") {
  const Size size{23, 9};
  Frames flats = rising_flats(size);
  for (int k = 0; k < 4; ++k) flats[k](4, 5) = 100 + static_cast<float>(k);
  FloatFrame frame = flats[1];
  frame(4, 5) = 103;
  const Result result = process(
      backend, {concat("stage = [", kStage, ", {type = 'flat_field'}, {type = 'bad_pixels'}]"),
                {frame},
                {flats[0], flats[3], {}},
                DType::float32,
                {{"f", flats}}});
  CHECK(result.defects.dead == 1);
  CHECK(std::abs(result.frames[0](4, 5) - 0.3) < 1e-6);
}

}  // namespace tomoprep::test
