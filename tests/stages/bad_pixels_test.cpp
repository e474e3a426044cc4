
#include "data/defects.hpp"
#include "tests/reference/corrections.hpp"
#include "tests/support/trial.hpp"

namespace tomoprep::test {

BACKEND_TEST("bad_pixels matches its formula", "[stage]") {
  const Size size = GENERATE(from_range(kAwkwardSizes));
  const float fraction = GENERATE(0.02F, 0.5F, 0.97F);
  const Mask bad = random_mask(size, fraction);
  const Result result = check_against(
      backend, {one_stage("bad_pixels"), random_frames(size, 2, -1, 1), {{}, {}, bad}},
      [&](const auto& in, int) { return reference::bad_pixels(in, widen(bad)); }, 1e-7);
  const std::size_t good = std::ranges::count(bad.pixels, 0);
  CHECK(result.defects.repaired + result.defects.unrepaired == bad.pixels.size() - good);
}

BACKEND_TEST("bad_pixels leaves and counts what it cannot reach", "[stage]") {
  const int radius = GENERATE(1, 3, 32);
  Mask bad({90, 80});
  for (int y = 5; y < 75; ++y) {
    for (int x = 10; x < 80; ++x) bad(x, y) = 1;
  }
  const Result result = check_against(
      backend,
      {one_stage("bad_pixels", concat("max_radius = ", radius)),
       random_frames(bad.size, 1, 0, 1),
       {{}, {}, bad}},
      [&](const auto& in, int) { return reference::bad_pixels(in, widen(bad), radius); }, 1e-7);
  const std::size_t core = 70 - (2 * radius);
  CHECK(result.defects.unrepaired == core * core);
}

BACKEND_TEST("bad_pixels repairs dead pixels from corrected neighbours", "[stage]") {
  const Size size{70, 33};
  CalibrationMaps maps{random_frame(size, 90, 110), random_frame(size, 900, 1100),
                       random_mask(size, 0.05F)};
  for (int y = 0; y < size.height; ++y) maps.flat(31, y) = maps.flat(32, y) = 0;
  const auto dark = widen(maps.dark);
  const auto flat = widen(maps.flat);
  check_against(backend,
                {stage_list({"flat_field", "bad_pixels"}), random_counts(size, 2, 200, 900), maps,
                 DType::uint16},
                [&](const auto& in, int) {
                  return reference::bad_pixels(
                      reference::flat_field(in, dark, flat),
                      reference::dead_or(dark, flat, widen(maps.bad_pixels)));
                });
}

}  // namespace tomoprep::test
