#include <algorithm>
#include <atomic>
#include <cmath>
#include <thread>

#include "pipeline/backend/slot_memory.hpp"
#include "pipeline/stream/sweep_loop.hpp"
#include "tests/reference/corrections.hpp"
#include "tests/reference/filters.hpp"
#include "tests/reference/geometry.hpp"
#include "tests/support/files.hpp"
#include "tests/support/trial.hpp"

namespace tomoprep::test {

namespace {

constexpr int kViews = 11;

/// Every access pattern in one list, on counts with a shadow, defects and saturated pixels.
Trial long_chain(Size size, char axis) {
  Trial trial{
      concat(R"(stage = [
      {type = "flat_field"}, {type = "bad_pixels"},
      {type = "field", threshold = 0.005, margin_mm = 1},
      {type = "lag", decay = [0.7, 0.1], weight = [0.05, 0.01]}, {type = "gaussian", sigma = 0.8},
      {type = "normalize"}, {type = "recurrence", a = 0.2, b = 0.8, axis = "y"}, {type = "log"},
      {type = "cosine_weight"}, {type = "ramp", window = "hann"}]
      input.saturation = 2990
      [geometry]
      pixel_mm = 0.5
      source_to_detector_mm = 200
      angles_deg = {first = -20, last = 30}
      sweep_axis = ')",
             axis, "'"),
      random_counts(size, kViews, 500, 3000),
      {random_frame(size, 90, 110), random_frame(size, 3000, 3300), random_mask(size, 0.01F)},
      DType::uint16};
  for (FloatFrame& frame : trial.frames) {
    for (int y = 0; y < size.height / 4; ++y) {
      for (int x = 0; x < size.width / 4; ++x) frame(x, y) = 80;
    }
  }
  return trial;
}

std::vector<reference::Picture> expected_of(const Trial& trial, char axis) {
  const auto dark = widen(trial.calibration.dark);
  const auto flat = widen(trial.calibration.flat);
  std::vector<reference::Picture> images = widen(trial.frames);
  std::vector<reference::Picture> outside;
  for (reference::Picture& image : images) {
    image = reference::bad_pixels(reference::flat_field(image, dark, flat),
                                  widen(trial.calibration.bad_pixels));
    outside.push_back(reference::outside(image, reference::filled(image, 0), axis, 0.005, 2));
    image = reference::field(image, outside.back(), axis);
  }
  images = reference::lag(images, {0.7, 0.1}, {0.05, 0.01});
  const reference::Scanner scanner{
      "arc", axis, 0.5, 0.5, 200, 0, (dark.width - 1) / 2.0, (dark.height - 1) / 2.0};
  for (int view = 0; view < kViews; ++view) {
    reference::Picture& image = images[view];
    image = reference::normalize(reference::gaussian(image, 0.8, 0.8), "mean", outside[view]);
    image = reference::recurrence(image, reference::filled(image, 0.2), 0.8, 'y', "forward", false);
    image = reference::cosine_weight(reference::log(image), scanner, -20 + (5 * view));
    image = reference::ramp(image, {.window = "hann", .axis = axis, .pitch = 0.5});
  }
  return images;
}

void check_same(const Result& a, const Result& b) {
  CHECK((a.frames == b.frames));
  CHECK((a.counts == b.counts));
}

}  // namespace

BACKEND_TEST("a long chain matches the reference whether fused or not", "[stage]") {
  const char axis = GENERATE('x', 'y');
  Trial trial = long_chain(GENERATE(Size{13, 11}, Size{149, 83}), axis);
  const auto expected = expected_of(trial, axis);
  const auto formula = [&](const auto&, int view) { return expected[view]; };
  const Result fused = check_against(backend, trial, formula, kChainTolerance);
  trial.fuse = false;
  const Result unfused = check_against(backend, trial, formula, kChainTolerance);
  CHECK((fused.counts == unfused.counts));
  CHECK(fused.counts[Counter::outside] > 0);
  for (int view = 0; view < kViews; ++view)
    check_close(fused.frames[view], widen(unfused.frames[view]), kStageTolerance);
}

BACKEND_TEST("the bits are the same on every run however the work is shared out", "") {
  Trial trial = long_chain({404, 290}, GENERATE('x', 'y'));
  const Result first = process(backend, trial);
  check_same(first, process(backend, trial));
  trial.threads = 1;
  check_same(first, process(backend, trial));
  for (const int views : {1, 3, 8, kViews, kMaxLaunchViews}) {
    CAPTURE(views);
    trial.launch_views = views;
    check_same(first, process(backend, trial));
  }
}

BACKEND_TEST("common chains give the same bits however they are compiled and launched", "") {
  const auto stages =
      GENERATE(stage_list({"flat_field", "log"}), stage_list({"flat_field", "bad_pixels", "log"}),
               stage_list({"flat_field", "bad_pixels", "field", "log", "cosine_weight"}),
               stage_list({"flat_field", "bad_pixels", "field", "log", "cosine_weight", "ramp"}),
               stage_list({"flat_field", "log", "cosine_weight", "ramp"}));
  Trial trial = long_chain(GENERATE(Size{132, 50}, Size{2101, 5}), 'x');
  trial.toml.replace(0, trial.toml.find("input."), stages);
  // The default floor depends on the input's type.
  trial.toml.insert(trial.toml.find("'log'") + 5, ", floor = 1e-4");
  const Result single = process(backend, trial);
  trial.launch_views = 10;
  check_same(single, process(backend, trial));
  trial.type = DType::float32;  // No chain is compiled for this type.
  check_same(single, process(backend, trial));
}

TEST_CASE("the graph gives the bits of plain launches", "[cuda]") {
  Trial trial = long_chain({404, 290}, GENERATE('x', 'y'));
  trial.launch_views = GENERATE(0, 6);
  const Result replayed = process(BackendKind::cuda, trial);
  trial.graph = false;
  check_same(replayed, process(BackendKind::cuda, trial));
}

BACKEND_TEST("a second sweep through one executor equals a fresh run on its own inputs", "") {
  const Trial first = long_chain({149, 83}, 'x');
  Trial second = first;
  second.frames = random_counts({149, 83}, kViews, 300, 2000);
  const auto opened = ComputeBackend::open({.kind = backend});
  const Plan plan = first.plan();
  const auto executor = opened->build(plan, {});
  for (const Trial* trial : {&first, &std::as_const(second), &first}) {
    const Frames expected = process(backend, *trial).frames;
    stream_sweep(
        *executor, plan,
        [&](int view, std::span<std::byte> frame) {
          std::ranges::copy(to_samples(trial->frames[view], trial->type), frame.begin());
        },
        [&](int view, std::span<const std::byte> frame, const ViewCounts&) {
          CHECK(std::ranges::equal(frame, to_samples(expected[view], DType::float32)));
        });
  }
}

BACKEND_TEST("a failure in reading or writing ends the sweep and leaves the executor usable", "") {
  const auto opened = ComputeBackend::open({.kind = backend});
  const Plan plan = Trial{"", Frames(50, FloatFrame({1, 1}))}.plan();
  const auto executor = opened->build(plan, {});
  const Calls calls = GENERATE(Calls::in_order, Calls::at_once);
  const auto sweep = [&](int bad_read, int bad_write) {
    std::atomic<int> written = 0;
    stream_sweep(
        *executor, plan,
        [&](int view, std::span<std::byte> frame) {
          if (view == bad_read) throw DataError("reading");
          std::ranges::copy(
              to_samples(FloatFrame({1, 1}, static_cast<float>(view)), DType::float32),
              frame.begin());
        },
        [&](int view, std::span<const std::byte> frame, const ViewCounts&) {
          if (view == bad_write) throw DataError("writing");
          written +=
              *reinterpret_cast<const float*>(frame.data()) == static_cast<float>(view) ? 1 : 0;
        },
        calls);
    return written.load();
  };
  CHECK_FAILS(DataError, "reading", sweep(9, -1));
  CHECK_FAILS(DataError, "writing", sweep(-1, 9));
  CHECK(sweep(-1, -1) == 50);
}

BACKEND_TEST("views that are read and written at once are still processed in order", "") {
  const Trial trial = long_chain({149, 83}, 'x');
  const Plan plan = trial.plan();
  constexpr int kSlots = 4;
  const auto memory = std::make_shared<SlotMemory>(SlotLayout(plan, {}).bytes() * kSlots);
  memory->touch(3, {});
  const auto opened = ComputeBackend::open({.kind = backend});
  const auto executor = opened->build(plan, {.slots = kSlots, .memory = memory});
  CHECK(executor->input(0) == memory->data());

  // The first view is read last, and written last, of its round.
  std::atomic<int> read = 0;
  std::atomic<int> written = 0;
  const auto after_others = [](int view, std::atomic<int>& count) {
    const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(60);
    while (view == 0 && count < kSlots - 1) {
      if (std::chrono::steady_clock::now() > end) throw BaseError("the calls do not overlap");
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    ++count;
  };
  Frames results(kViews, FloatFrame(plan.output.size));
  stream_sweep(
      *executor, plan,
      [&](int view, std::span<std::byte> frame) {
        after_others(view, read);
        std::ranges::copy(to_samples(trial.frames[view], trial.type), frame.begin());
      },
      [&](int view, std::span<const std::byte> frame, const ViewCounts&) {
        after_others(view, written);
        to_float(DType::float32, frame.data(), results[view].pixels);
      },
      Calls::at_once);
  CHECK((results == process(backend, trial).frames));
}

BACKEND_TEST("non-finite and saturated samples are counted once even where passes overlap",
             "[stage]") {
  const std::string stages =
      GENERATE("", "{type = 'gaussian', sigma = 3}", "{type = 'bad_pixels'}, {type = 'normalize'}",
               "{type = 'recurrence', a = 0.5}", "{type = 'ramp', axis = 'y'}");
  const Size size{301, 75};
  FloatFrame clean = random_frame(size, 1, 100);
  FloatFrame dirty = clean;
  std::size_t planted = 0;
  for (std::size_t i = 0; i < dirty.pixels.size(); i += 17) {
    clean.pixels[i] = 0;
    dirty.pixels[i] = std::array{NAN, INFINITY, -INFINITY}.at(planted++ % 3);
  }
  const Trial trial{"input.saturation = 90\nstage = [" + stages + "]",
                    {dirty, clean},
                    {{}, {}, random_mask(size, 0.1F)}};
  const Result result = process(backend, trial);
  CHECK((result.frames[0] == result.frames[1]));
  CHECK(result.counts[Counter::non_finite] == planted);
  CHECK(result.counts[Counter::saturated] ==
        2 * std::ranges::count_if(clean.pixels, [](float x) { return x >= 90; }));
}

BACKEND_TEST("an integer type's top is saturated", "[stage]") {
  const DType type = GENERATE(DType::uint8, DType::uint16, DType::int16);
  const auto top = static_cast<float>(top_of(type));
  const Result result = process(backend, {"", {frame_of({3, 1}, {top, top - 1, top})}, {}, type});
  CHECK(result.counts[Counter::saturated] == 2);
  CHECK(result.frames[0].pixels == std::vector{top, top - 1, top});
}

BACKEND_TEST("an overflow is clamped and counted", "[stage]") {
  const Result scaled =
      process(backend, {one_stage("separable", "taps_x = [1e30]"), {frame_of({1, 1}, {-1e30F})}});
  CHECK(scaled.frames[0].pixels[0] == -std::numeric_limits<float>::max());
  CHECK(scaled.counts[Counter::overflowed] == 1);

  const std::string toml = GENERATE(one_stage("ramp"), one_stage("recurrence", "a = 1"),
                                    one_stage("normalize", "method = 'zscore'"),
                                    one_stage("lag", "decay = [0], weight = [-0.9]"),
                                    one_stage("gaussian", "sigma = 9"));
  for (const FloatFrame& frame :
       process(backend, {toml, random_frames({70, 9}, 3, 1e38F, 3e38F)}).frames) {
    CHECK(std::ranges::all_of(frame.pixels, [](float value) { return std::isfinite(value); }));
  }
}

}  // namespace tomoprep::test
