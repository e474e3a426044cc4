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

}  // namespace tomoprep::test
