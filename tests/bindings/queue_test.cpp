// How frames and results pass between a scanner and its pipeline.

#include <malloc.h>
#include <tomoprep/opencv.hpp>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <future>
#include <thread>

#include "tests/support/rig.hpp"
#include "tests/support/usage.hpp"

namespace tomoprep::test {

BACKEND_TEST("the caller may overwrite its buffer as soon as submit returns", "[stream]") {
  const Rig rig(backend, 8, {300, 200});
  v1::Pipeline pipeline = rig.build();
  const std::size_t row = std::size_t{2} * rig.size.width;
  const std::size_t pitch = row + GENERATE(0, 10);
  std::vector<std::byte> buffer(pitch * rig.size.height);
  pipeline.begin_sweep(rig.sweep());
  for (int view = 0; view < 8; ++view) {
    const auto* tight = static_cast<const std::byte*>(rig.frame(view).data);
    for (int y = 0; y < rig.size.height; ++y)
      std::memcpy(&buffer[y * pitch], tight + (y * row), row);
    REQUIRE(pipeline.try_submit({buffer.data(), pitch, rig.frame(view).id}));
    std::ranges::fill(buffer, std::byte{0xee});
  }
  CHECK((take(pipeline, 8) == rig.fresh(rig.sweep())));
}

BACKEND_TEST("borrowed slots need no room of their own", "[stream]") {
  Rig rig(backend, 3);
  rig.options.queue = 3;
  v1::Pipeline pipeline = rig.build();
  std::array slots = {pipeline.borrow(), pipeline.borrow(), pipeline.borrow()};
  CHECK(pipeline.borrow(1ms) == nullptr);
  pipeline.give_back(slots[1]);
  CHECK_FAILS(v1::Error, "not that of a borrowed slot", (pipeline.give_back(slots[1]), 0));
  slots[1] = pipeline.borrow(0s);
  pipeline.begin_sweep(rig.sweep());
  CHECK_FALSE(pipeline.try_submit(rig.frame(0)));
  for (int view = 0; view < 3; ++view) {
    std::memcpy(slots.at(2 - view), rig.frame(view).data, 2 * rig.size.pixels());
    REQUIRE(pipeline.try_submit({.data = slots.at(2 - view), .id = rig.frame(view).id}));
  }
  CHECK((take(pipeline, 3) == rig.fresh(rig.sweep())));
  pipeline.end_sweep();
  pipeline.begin_sweep(rig.sweep());
  CHECK_FAILS(v1::Error, "borrowed anew", pipeline.try_submit({.data = slots[0]}));
}

BACKEND_TEST("frames and results can stay in the caller's memory", "[stream]") {
  Rig rig(backend);
  rig.options.external_results = GENERATE(false, true);
  const int stride = rig.size.width + 3;
  Raster<std::uint16_t> frames({stride, 6 * rig.size.height});
  FloatFrame results(frames.size, -7);
  v1::Pipeline pipeline = rig.build();
  const bool registers = GENERATE(false, true);
  if (registers) CHECK(pipeline.register_memory(frames.pixels.data(), 2 * frames.pixels.size()));
  pipeline.begin_sweep(rig.sweep());
  for (int view = 0; view < 6; ++view) {
    const int top = view * rig.size.height;
    for (int y = 0; y < rig.size.height; ++y)
      std::copy_n(&rig.frames[view](0, y), rig.size.width, &frames(0, top + y));
    pipeline.submit({.data = &frames(0, top),
                     .pitch = std::size_t{2} * stride,
                     .id = rig.frame(view).id,
                     .in_place = true,
                     .output = &results(0, top),
                     .output_pitch = std::size_t{4} * stride});
  }
  pipeline.end_sweep();
  const Frames expected = rig.fresh(rig.sweep());
  for (int view = 0; view < 6; ++view) {
    const v1::Result result = next_of(pipeline);
    CHECK(result.data() == &results(0, view * rig.size.height));
    CHECK((pixels_of(result) == expected[view]));
  }
  CHECK(std::ranges::count(results.pixels, -7) == 3 * frames.size.height);
  if (registers) pipeline.unregister_memory(frames.pixels.data());
  CHECK_FAILS(v1::Error, "not registered", (pipeline.unregister_memory(frames.pixels.data()), 0));
}

BACKEND_TEST("a full queue says so and results stay valid until released", "[stream]") {
  Rig rig(backend);
  rig.options.queue = 3;
  v1::Pipeline pipeline = rig.build();
  const Frames expected = rig.fresh(rig.sweep());
  pipeline.begin_sweep(rig.sweep());
  CHECK_FALSE(pipeline.wait(1ms));
  pipeline.submit(std::array{rig.frame(0), rig.frame(1)});
  CHECK_FALSE(pipeline.try_submit(std::array{rig.frame(2), rig.frame(3)}));  // All or none.
  const v1::Result kept = next_of(pipeline);
  v1::Result second = next_of(pipeline);
  pipeline.submit(rig.frame(2));
  CHECK(pipeline.drain(kLongWait));
  CHECK_FALSE(pipeline.try_submit(rig.frame(3), 5ms));
  second.release();
  for (int view = 3; view < 6; ++view) {
    REQUIRE(pipeline.try_submit(rig.frame(view)));
    CHECK((pixels_of(next_of(pipeline)) == expected[view - 1]));
  }
  CHECK((pixels_of(kept) == expected[0]));
}

BACKEND_TEST("a slow consumer holds the producer back and loses nothing", "[stream]") {
  Rig rig(backend, 20);
  Frames results;
  rig.options.queue = 2;
  rig.options.on_result = [&](const v1::Result& result) {
    std::this_thread::sleep_for(3ms);
    results.push_back(pixels_of(result));
  };
  v1::Pipeline pipeline = rig.build();
  pipeline.begin_sweep(rig.sweep());
  for (int view = 0; view < 20; ++view) REQUIRE(pipeline.try_submit(rig.frame(view), kLongWait));
  REQUIRE(pipeline.drain(kLongWait));
  CHECK((results == rig.fresh(rig.sweep())));
  CHECK_FAILS(v1::Error, "to its callback", pipeline.wait());
}

TEST_CASE("a callback may drive its pipeline and what it throws is not lost", "[stream]") {
  Rig rig(BackendKind::cpu);
  std::optional<v1::Pipeline> pipeline;
  std::promise<void> ended;
  rig.options.on_result = [&](const v1::Result& result) {
    pipeline->drain();
    if (result.id() < 5) return pipeline->submit(rig.frame(static_cast<int>(result.id()) + 1));
    pipeline->end_sweep();
    ended.set_value();
    throw DataError("from the callback");
  };
  pipeline = rig.build();
  pipeline->begin_sweep(rig.sweep());
  pipeline->submit(rig.frame(0));
  REQUIRE(ended.get_future().wait_for(kLongWait) == std::future_status::ready);
  CHECK_FAILS(DataError, "from the callback", pipeline->drain());
  CHECK_HAS(rig.messages(), "on_result has thrown: from the callback");
  CHECK(pipeline->drain());
}

TEST_CASE("a callback is refused what would wait for its own return", "[stream]") {
  Rig rig(BackendKind::cpu);
  std::optional<v1::Pipeline> pipeline;
  std::array<std::string, 3> refusals;
  rig.options.queue = 1;
  rig.options.on_result = [&](const v1::Result&) {
    refusals = {message_of<v1::Error>([&] { pipeline->submit(rig.frame(1)); }),
                message_of<v1::Error>([&] { static_cast<void>(pipeline->borrow()); }),
                message_of<v1::Error>([&] { pipeline->close(); })};
  };
  pipeline = rig.build();
  pipeline->begin_sweep(rig.sweep());
  pipeline->submit(rig.frame(0));
  REQUIRE(pipeline->drain(kLongWait));
  for (const std::string& refusal : refusals) CHECK_HAS(refusal, "callback cannot");
}

TEST_CASE("a log that blocks does not hold a submission up", "[stream]") {
  Rig rig(BackendKind::cpu);
  std::promise<void> submitted;
  bool was_submitted = false;
  rig.options.on_log = [&](v1::Severity, const std::string& text) {
    if (has(text, "missing before"))
      was_submitted = submitted.get_future().wait_for(10s) == std::future_status::ready;
  };
  v1::Pipeline pipeline = rig.build();
  pipeline.begin_sweep(rig.sweep());
  REQUIRE(pipeline.try_submit(rig.frame(2)));
  submitted.set_value();
  CHECK(next_of(pipeline).missed() == 2);
  pipeline.drain();
  CHECK(was_submitted);
}

BACKEND_TEST("closing frees the threads that wait and loses no result", "[stream]") {
  const Rig rig(backend);
  v1::Pipeline pipeline = rig.build();
  auto consumer = std::async(std::launch::async, [&] {
    Frames results;
    while (const v1::Result result = pipeline.wait()) results.push_back(pixels_of(result));
    return results;
  });
  pipeline.begin_sweep(rig.sweep());
  for (int view = 0; view < 6; ++view) pipeline.submit(rig.frame(view));
  pipeline.end_sweep();
  auto other = std::async(std::launch::async, [&] { pipeline.close(); });
  pipeline.close();
  other.get();
  CHECK((consumer.get() == rig.fresh(rig.sweep())));
  CHECK_FAILS(v1::Error, "is closed", pipeline.begin_sweep(rig.sweep()));
}

BACKEND_TEST("abort and destruction account for every frame in flight", "[stream]") {
  constexpr int kViews = 40;
  Rig rig(backend, kViews, {256, 200});
  const Frames expected = rig.fresh(rig.sweep());
  std::vector<v1::Frame> frames(kViews);
  for (int view = 0; view < kViews; ++view) {
    frames[view] = rig.frame(view);
    frames[view].in_place = true;
  }
  std::vector<v1::Result> results;
  rig.options.queue = 3 * kViews;
  rig.options.on_result = [&](v1::Result result) { results.push_back(std::move(result)); };
  const bool destroys = GENERATE(false, true);
  // The work may outrun the abort, so it has several tries.
  int aborted = 0;
  for (int attempt = 0; attempt < 20 && aborted == 0; ++attempt) {
    results.clear();
    {
      v1::Pipeline pipeline = rig.build();
      for (const bool ends : {true, false}) {
        pipeline.begin_sweep(rig.sweep());
        pipeline.submit(frames);
        if (ends) pipeline.end_sweep();
      }
      if (!destroys) {
        pipeline.abort_sweep();
        pipeline.begin_sweep(rig.sweep());
        pipeline.submit(frames);
        REQUIRE(pipeline.drain(kLongWait));
      }
    }
    // The results have outlived their pipeline.
    REQUIRE(results.size() == (destroys ? 2 : 3) * kViews);
    for (std::size_t i = 0; i < results.size(); ++i) {
      const v1::Result& result = results[i];
      CHECK((result.sweep() == i / kViews && result.id() == i % kViews));
      if (result.sweep() == 1 && (aborted > 0 || result.outcome() != v1::Outcome::done)) {
        ++aborted;
        CHECK((result.outcome() == v1::Outcome::aborted && result.data() == nullptr));
      } else {
        CHECK((pixels_of(result) == expected[i % kViews]));
      }
    }
  }
  CHECK(aborted > 0);
}

TEST_CASE("an abort frees a producer that waits for room", "[stream]") {
  Rig rig(BackendKind::cpu);
  rig.options.queue = 1;
  v1::Pipeline pipeline = rig.build();
  pipeline.begin_sweep(rig.sweep());
  pipeline.submit(rig.frame(0));
  auto waiting =
      std::async(std::launch::async, [&] { return pipeline.try_submit(rig.frame(1), kLongWait); });
  CHECK(waiting.wait_for(50ms) == std::future_status::timeout);
  pipeline.abort_sweep();
  CHECK_FAILS(v1::Error, "sweep", waiting.get());
}

BACKEND_TEST("several threads feed and drain several pipelines at once", "[stream]") {
  constexpr int kViews = 60;
  Rig rig(backend, kViews);
  rig.toml.replace(0, rig.toml.find("geometry"),
                   stage_list({"flat_field", "log", "cosine_weight", "ramp"}));
  rig.maps.bad_pixels = {};
  const Frames expected = rig.fresh(rig.sweep());
  const auto one_scanner = [&] {
    v1::Pipeline pipeline = rig.build();
    pipeline.begin_sweep(rig.sweep());
    Frames results(kViews);
    std::atomic<int> next = 0;
    const auto produce = [&] {
      for (int view = next++; view < kViews; view = next++) pipeline.submit(rig.frame(view));
    };
    const auto consume = [&] {
      for (int i = 0; i < kViews / 2; ++i) {
        const v1::Result result = next_of(pipeline);
        results[result.view()] = pixels_of(result);
      }
    };
    std::array threads = {
        std::async(std::launch::async, produce), std::async(std::launch::async, produce),
        std::async(std::launch::async, consume), std::async(std::launch::async, consume)};
    for (auto& thread : threads) thread.get();
    return pipeline.end_sweep() == 0 && results == expected;
  };
  std::array<std::future<bool>, 3> scanners;
  for (auto& scanner : scanners) scanner = std::async(std::launch::async, one_scanner);
  for (auto& scanner : scanners) CHECK(scanner.get());
}

BACKEND_TEST("100000 frames pass in order with no allocation and no growth", "[stream][large]") {
  constexpr int kFrames = 100'000;
  constexpr int kSettled = 1000;
  Rig rig(backend, 7, {40, 24});
  rig.toml.replace(0, rig.toml.find("geometry"), R"(stage = [{type = "flat_field"},
      {type = "bad_pixels"}, {type = "field"}, {type = "lag", decay = [200], weight = [0.1]},
      {type = "normalize"}, {type = "gaussian", sigma = 1}, {type = "log"},
      {type = "cosine_weight"}, {type = "ramp", slice_cutoff = 0.5}]
      )");
  // Lag forgets at once and all angles are alike, so each frame has one right result.
  Configuration plain = Configuration::parse(rig.toml);
  plain.set("geometry.angles_deg", Spacing{10, 10});
  const Frames expected =
      process(backend, {plain.to_toml(), rig.frames, rig.maps, DType::uint16}).frames;
  std::uint64_t right = 0;
  rig.options.on_result = [&](const v1::Result& result) {
    const std::vector<float>& own = expected[right % 7].pixels;
    if (result.id() == right && result.outcome() == v1::Outcome::done &&
        std::equal(own.begin(), own.end(), static_cast<const float*>(result.data()))) {
      ++right;
    }
  };
  v1::Pipeline pipeline = rig.build();
  pipeline.begin_sweep({.angles_deg = std::vector(kFrames, 10.0)});
  const auto feed = [&](int first, int end) {
    const std::size_t before = allocations();
    for (int id = first; id < end; ++id)
      pipeline.submit({.data = rig.frame(id % 7).data, .id = static_cast<std::uint64_t>(id)});
    pipeline.drain();
    return allocations() - before;
  };
  CHECK(feed(0, kSettled) == 0);
  const std::size_t resident = resident_bytes();
  CHECK(feed(kSettled, kFrames) == 0);
  CHECK(resident_bytes() < resident + (512 << 10));  // Six bytes a frame would be more.
  CHECK(right == kFrames);
  CHECK(pipeline.end_sweep() == 0);
}

TEST_CASE("the memory need is what a pipeline then takes", "[stream][large]") {
  // malloc_trim() cannot give back what another thread has freed at the top of its own heap.
  mallopt(M_MMAP_THRESHOLD, 1 << 20);
  Rig rig(BackendKind::cpu, 1, {2048, 2048});
  rig.options.queue = GENERATE(2, 30);
  const v1::MemoryNeed need = v1::Pipeline::memory_need(v1::Config(rig.toml), rig.options);
  malloc_trim(0);
  const std::size_t before = resident_bytes();
  const v1::Pipeline pipeline = rig.build();
  malloc_trim(0);
  CHECK(need.device_bytes == 0);
  CHECK(std::abs((static_cast<double>(resident_bytes() - before) / need.host_bytes) - 1) < 0.1);
}

TEST_CASE("cv::Mat goes in and out without a copy", "[stream]") {
  const Rig rig(BackendKind::cpu, 1, {4, 3});
  const cv::Mat whole(10, 10, CV_16UC1, cv::Scalar(500));
  const cv::Mat frame = whole(cv::Rect(2, 2, 4, 3));
  const cv::Mat flat(3, 4, CV_32FC1, cv::Scalar(2000));
  v1::Pipeline pipeline(v1::Config(stage_list({"flat_field"})), rig.options,
                        {.flat = v1::as_image(flat)});
  pipeline.begin_sweep();
  CHECK(v1::as_frame(frame, rig.options, 0).data == frame.data);
  pipeline.submit(v1::as_frame(frame, rig.options, 0));
  const v1::Result result = next_of(pipeline);
  const cv::Mat out = v1::as_mat(result);
  CHECK((out.data == result.data() && out.size() == frame.size() && out.at<float>(2, 3) == 0.25F));
  CHECK_FAILS(v1::Error, "differs", v1::as_frame(whole, rig.options, 1));
  CHECK_FAILS(v1::Error, "one channel", v1::as_image(cv::Mat(3, 4, CV_8UC3)));
}

}  // namespace tomoprep::test
