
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
  const FloatFrame frame = random_frame({3001, 2003}, 9999, 10001);
  const double deviation = reference::deviation(widen(frame), widen(FloatFrame(frame.size)));
  const Result result = check_against(
      backend, {one_stage("normalize", "method = 'zscore'"), {frame}},
      [](const auto& in, int) {
        return reference::normalize(in, "zscore", reference::filled(in, 0));
      },
      kStageTolerance, 1 / deviation);
  CHECK(std::abs(reference::deviation(widen(result.frames[0]), widen(FloatFrame(frame.size))) - 1) <
        1e-6);
}

BACKEND_TEST("normalize takes its statistics in the pass before it", "[stage]") {
  const std::string producer = GENERATE("'gaussian', sigma = 1", "'recurrence', a = 0.5",
                                        "'recurrence', a = 0.5, axis = 'y'", "'ramp', cutoff = 0.9",
                                        "'ramp', cutoff = 0.9, axis = 'y'");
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
  const Frames frames = {FloatFrame({77, 41}, -0.1F), random_frame({77, 41}, 1, 2),
                         FloatFrame({77, 41}, 0)};
  const Result result =
      process(backend, {one_stage("normalize", "method = '" + method + "'"), frames});
  CHECK(result.frames[0] == frames[0]);
  CHECK(result.frames[2] == frames[2]);
  CHECK(result.counts[Counter::not_normalized] == 2);
}

TEST_CASE("normalize refuses a roi that leaves the frame") {
  CHECK_FAILS(UsageError, "normalize.roi: [1, 0, 4, 3] leaves the frame",
              Trial{one_stage("normalize", "roi = [1, 0, 4, 3]"), {FloatFrame({4, 3})}}.plan());
}

BACKEND_TEST("normalize scales by exposure", "[stage]") {
  const bool has_reference = GENERATE(false, true);
  const std::vector<double> mas = {4, 5, 2.5, 8, 1};
  Trial trial{one_stage("normalize", concat("method = 'exposure', mas = ", to_toml(mas),
                                            has_reference ? ", reference_mas = 10" : "")),
              random_frames({13, 11}, 5, 0, 1)};
  trial.launch_views = has_reference ? 5 : 0;
  check_against(backend, trial, [&](const auto& in, int view) {
    return reference::like(
        in, [&](int x, int y) { return in.at(x, y) * (has_reference ? 10 : 4) / mas[view]; });
  });
  trial.frames.pop_back();
  CHECK_FAILS(DataError, "has 5 values but the input has 4 views", trial.plan());
}

BACKEND_TEST("normalize finds the air above a taller peak and below hot pixels", "[stage]") {
  const Size size = GENERATE(Size{1, 1}, Size{131, 67}, Size{40, 1031});
  const std::array levels = {0.83F, 3e-5F, 4.1e6F};
  Frames frames;
  for (const float level : levels) {
    FloatFrame& frame = frames.emplace_back(random_frame(size, 0.19F * level, 0.21F * level));
    for (std::size_t i = 0; i < frame.pixels.size(); i += 7)
      frame.pixels[i] = i % 497 == 7 ? 3 * level : level;
  }
  Trial trial{one_stage("normalize", "method = 'air'"), frames};
  trial.launch_views = 2;
  const Result result = check_against(backend, trial, [&](const auto& in, int view) {
    return reference::like(in, [&](int x, int y) { return in.at(x, y) / levels.at(view); });
  });
  CHECK(result.counts[Counter::no_air] == 0);
}

BACKEND_TEST("normalize looks for air in its roi and says where none shows", "[stage]") {
  FloatFrame frame = random_frame({90, 60}, 0.1F, 0.9F);
  CHECK(
      process(backend, {one_stage("normalize", "method = 'air'"), {frame, FloatFrame(frame.size)}})
          .counts[Counter::no_air] == 2);
  for (int y = 7; y < 10; ++y) frame(35, y) = frame(36, y) = 0.5F;
  const Result result =
      process(backend, {one_stage("normalize", "method = 'air', roi = [35, 7, 2, 3]"), {frame}});
  CHECK(result.frames[0](35, 7) == 1);
  CHECK(result.counts[Counter::no_air] == 0);
}

BACKEND_TEST("padding stays out of statistics wherever the frame moves", "[stage]") {
  FloatFrame frame = random_frame({50, 31}, 1, 2);
  for (int x = 0; x < 50; ++x) frame(x, x / 3) = frame(x, 30) = 1000;
  check_against(
      backend, {stage_list({"transpose", "normalize"}) + "input.padding = [999, 1001]", {frame}},
      [](const auto& in, int) {
        const auto moved = reference::transpose(in);
        return reference::normalize(moved, "mean", reference::like(moved, [&](int x, int y) {
                                      return moved.at(x, y) > 2 ? 1 : 0;
                                    }));
      });
}

BACKEND_TEST("padding of any type and two fields stay out of the statistics", "[stage]") {
  const DType type = GENERATE(DType::uint8, DType::int16, DType::uint16, DType::float32);
  const std::string stages =
      GENERATE("", "{type = 'field', margin_mm = 0}, {type = 'field', margin_mm = 0}, ");
  FloatFrame frame({70, 9}, 7);
  for (int y = 0; y < frame.size.height; ++y) {
    for (int x = 3 + y; x < 61; ++x) frame(x, y) = x == 3 + y ? 90 : 100;
  }
  // A row has 58 - y pixels of image, of which one is 90.
  const double mean = 100 - (10.0 / 54);
  const Result result = process(
      backend,
      {"input.padding = 7\nstage = [" + stages + "{type = 'normalize'}]", {frame}, {}, type});
  CHECK(std::abs(result.frames[0](30, 4) - (100 / mean)) < 1e-6);
}

BACKEND_TEST("a large frame's air level and clipping are found from a sample of its rows",
             "[stage][large]") {
  // Air covers 3% of the rows, and even and odd rows differ in gain.
  const Size size{2100, 1101};
  FloatFrame frame = random_counts(size, 1, 900, 1100).front();
  const FloatFrame air = random_counts(size, 1, 9900, 10100).front();
  const float top = GENERATE(20000, 9950);
  for (int y = 0; y < 36; ++y) {
    for (int x = 0; x < size.width; ++x)
      frame(x, y) = std::min(air(x, y) + (y % 2 == 0 ? 20 : -20), top);
  }
  const Result result =
      process(backend, {one_stage("normalize", "method = 'air'"), {frame}, {}, DType::uint16});
  const auto clipped = static_cast<double>(std::ranges::count(frame.pixels, top));
  CHECK(std::abs(result.counts[Counter::saturated] - clipped) <= 0.02 * clipped);
  if (clipped == 0) CHECK(std::abs(result.views[0].air[0].level - 10000) < 5);
}

}  // namespace tomoprep::test
