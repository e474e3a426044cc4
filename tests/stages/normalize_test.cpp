
#include "tests/reference/corrections.hpp"
#include "tests/support/trial.hpp"

namespace tomoprep::test {

BACKEND_TEST("normalize matches its formulas", "[stage]") {
  const Size size = GENERATE(from_range(kAwkwardSizes));
  const std::string method = GENERATE("mean", "zscore", "minmax");
  const bool has_roi = GENERATE(false, true);
  const Rect roi =
      has_roi ? Rect{size.width / 3, size.height / 4, (size.width + 1) / 2, (size.height + 1) / 2}
              : whole(size);
  const std::string keys = concat(
      "method = '", method, "'",
      has_roi ? concat(", roi = [", roi.x, ",", roi.y, ",", roi.width, ",", roi.height, "]") : "");
  check_against(
      backend,
      {one_stage("normalize", keys), {random_frame(size, 1, 3), random_frame(size, -5, 50)}},
      [&](const auto& in, int) {
        return reference::normalize(in, method,
                                    reference::all_but(in, roi.x, roi.y, roi.width, roi.height));
      });
}

BACKEND_TEST("normalize keeps its digits over millions of pixels far from 0", "[stage][large]") {
  const Frame frame = random_frame({3001, 2003}, 9999, 10001);
  const double deviation = reference::deviation(widen(frame), widen(Frame(frame.size)));
  const Result result = check_against(
      backend, {one_stage("normalize", "method = 'zscore'"), {frame}},
      [](const auto& in, int) {
        return reference::normalize(in, "zscore", reference::filled(in, 0));
      },
      kStageTolerance, 1 / deviation);
  CHECK(std::abs(reference::deviation(widen(result.frames[0]), widen(Frame(frame.size))) - 1) <
        1e-6);
}

BACKEND_TEST("normalize takes its statistics in the pass before it", "[stage]") {
  const std::string producer =
      GENERATE("'gaussian', sigma = 1", "'recurrence', a = 0.5",
               "'recurrence', a = 0.5, axis = 'y'", "'ramp'", "'ramp', axis = 'y'");
  const std::string method = GENERATE("zscore", "minmax");
  Trial trial{concat("stage = [{type = ", producer, "}]"), random_frames({203, 151}, 3, 0, 1)};
  trial.launch_views = 3;
  const auto produced = widen(process(backend, trial).frames);
  trial.toml = concat("stage = [{type = ", producer,
                      "}, {type = 'normalize', roi = [37, 5, 150, 140], method = '", method, "'}]");
  CHECK(trial.plan().passes.size() == 2);
  check_against(backend, trial, [&](const auto& in, int view) {
    return reference::normalize(produced[view], method, reference::all_but(in, 37, 5, 150, 140));
  });
}

BACKEND_TEST("normalize passes a frame with no positive divisor and counts it", "[stage]") {
  const std::string method = GENERATE("mean", "zscore", "minmax");
  const Frames frames = {Frame({77, 41}, -0.1F), random_frame({77, 41}, 1, 2), Frame({77, 41}, 0)};
  const Result result =
      process(backend, {one_stage("normalize", "method = '" + method + "'"), frames});
  CHECK(result.frames[0] == frames[0]);
  CHECK(result.frames[2] == frames[2]);
  CHECK(result.counts[Counter::not_normalized] == 2);
}

TEST_CASE("normalize refuses a roi that leaves the frame") {
  CHECK_FAILS(UsageError, "normalize.roi: [1, 0, 4, 3] leaves the frame",
              Trial{one_stage("normalize", "roi = [1, 0, 4, 3]"), {Frame({4, 3})}}.plan());
}

}  // namespace tomoprep::test
