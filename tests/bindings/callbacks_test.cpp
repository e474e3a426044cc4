// Callbacks and stages of the caller's own that are slow, throw, or end the pipeline.

#include <future>

#include "tests/support/rig.hpp"

namespace tomoprep::test {

TEST_CASE("a callback may destroy its pipeline", "[stream]") {
  const bool is_log = GENERATE(false, true);
  Rig rig(BackendKind::cpu);
  std::optional<v1::Pipeline> pipeline;
  std::promise<void> submitted;
  std::promise<void> destroyed;
  const auto destroy = [&] {
    submitted.get_future().wait();
    pipeline.reset();
    destroyed.set_value();  // A second call would throw.
  };
  if (is_log) {
    rig.options.on_log = [&](v1::Severity, const std::string& text) {
      if (has(text, "missing")) destroy();
    };
  } else {
    rig.options.on_result = [&](v1::Result) { destroy(); };
  }
  pipeline = rig.build();
  pipeline->begin_sweep(rig.sweep());
  for (const int view : {1, 3, 5}) pipeline->submit(rig.frame(view));
  submitted.set_value();
  CHECK(destroyed.get_future().wait_for(kLongWait) == std::future_status::ready);
  std::this_thread::sleep_for(200ms);  // Another thread frees it, which the leak checker must see.
}

TEST_CASE("an exception out of a C callback is logged and reported", "[stream]") {
  std::string log;
  auto options = TOMOPREP_INIT(tomoprep_options);
  options.width = options.height = 1;
  options.backend = TOMOPREP_CPU;
  options.user = &log;
  options.on_result = [](void*, const tomoprep_result* result) {
    tomoprep_release(result);
    throw std::runtime_error("the console is full");
  };
  options.on_log = [](void* user, tomoprep_severity, const char* text) {
    *static_cast<std::string*>(user) += text;
  };
  tomoprep_config* config = nullptr;
  REQUIRE(tomoprep_config_create("stage = []", &config) == TOMOPREP_OK);
  tomoprep_pipeline* pipeline = nullptr;
  REQUIRE(tomoprep_create(config, &options, nullptr, 0, &pipeline) == TOMOPREP_OK);
  tomoprep_config_destroy(config);
  const std::uint16_t pixel = 5;
  auto frame = TOMOPREP_INIT(tomoprep_frame);
  frame.data = &pixel;
  CHECK(tomoprep_begin_sweep(pipeline, nullptr, nullptr) == TOMOPREP_OK);
  CHECK(tomoprep_submit(pipeline, &frame, 1, TOMOPREP_FOREVER) == TOMOPREP_OK);
  CHECK(tomoprep_drain(pipeline, TOMOPREP_FOREVER) == TOMOPREP_INVALID);
  CHECK_HAS(tomoprep_last_error(), "the console is full");
  CHECK(tomoprep_drain(pipeline, TOMOPREP_FOREVER) == TOMOPREP_OK);
  tomoprep_destroy(pipeline);
  CHECK_HAS(log, "on_result has thrown: the console is full");
}

BACKEND_TEST("a slow log callback holds up no result", "[stream]") {
  Rig rig(backend);
  std::promise<void> all_came;
  const std::shared_future<void> gate = all_came.get_future();
  std::vector<std::future_status> waits;
  rig.options.on_log = [&](v1::Severity, const std::string& text) {
    if (has(text, "missing before")) waits.push_back(gate.wait_for(20s));
  };
  v1::Pipeline pipeline = rig.build();
  pipeline.begin_sweep(rig.sweep());
  for (const int view : {1, 3, 5}) {
    pipeline.submit(rig.frame(view));
    next_of(pipeline);
  }
  all_came.set_value();
  pipeline.drain();
  CHECK((!waits.empty() && waits.front() == std::future_status::ready));
}

TEST_CASE("a stage of the caller's gets each frame and its view, between other stages",
          "[stream]") {
  const Size size{37, 5};
  v1::Config config;
  config.set_number("calibration.flat", 1000).add_stage("flat_field");
  std::vector<int> elapsed;
  config.add_stage("own", [&](const v1::StageCall& call) {
    for (int frame = 0; frame < call.frames; ++frame) {
      const v1::StageView& view = call.views[frame];
      if (view.view >= 0) elapsed.push_back(view.elapsed);
      if (view.view == 4) throw std::runtime_error("no table for this view");
      for (int y = 0; y < call.height; ++y) {
        const std::size_t row = ((frame * call.frame_pitch) + (y * call.pitch)) / sizeof(float);
        for (int x = 0; x < call.width; ++x)
          call.output[row + x] =
              call.input[row + call.width - 1 - x] * static_cast<float>(view.angle_deg) / view.mas;
      }
    }
  });
  config.add_stage("log");
  v1::Pipeline pipeline(config, {.width = size.width,
                                 .height = size.height,
                                 .frame_type = v1::Type::float32,
                                 .backend = v1::Backend::cpu});
  pipeline.begin_sweep({.angles_deg = {1, 2, 3, 4, 5}, .mas = {8, 9, 10, 11, 12}});
  const FloatFrame frame = random_frame(size, 100, 900);
  for (const std::uint64_t view : {0, 1, 3}) {
    pipeline.submit({.data = frame.pixels.data(), .id = view});
    reference::Picture expected = widen(frame);
    const auto index = static_cast<double>(view);
    for (int y = 0; y < size.height; ++y) {
      for (int x = 0; x < size.width; ++x)
        expected.at(x, y) =
            -std::log(frame(size.width - 1 - x, y) / 1000.0 * (index + 1) / (index + 8));
    }
    check_close(pixels_of(next_of(pipeline)), expected, kStageTolerance);
  }
  CHECK(elapsed == std::vector{0, 1, 2});
  pipeline.submit({.data = frame.pixels.data(), .id = 4});
  CHECK(next_of(pipeline).outcome() == v1::Outcome::failed);
  CHECK_FAILS(v1::Error, "the stage own has thrown: no table", (pipeline.drain(), 0));
}

TEST_CASE("a custom stage needs a function, and a function its stage", "[stream]") {
  v1::Config config(one_stage("custom", "name = 'secret'"));
  const v1::Options options{.width = 4, .height = 4, .backend = v1::Backend::cpu};
  CHECK_FAILS(v1::Error, "secret has no function", v1::Pipeline(config, options));
  CHECK_FAILS(v1::Error, "other", config.bind_stage("other", [](const v1::StageCall&) {}));
}

}  // namespace tomoprep::test
