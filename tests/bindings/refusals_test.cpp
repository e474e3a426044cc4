// Wrong calls get a clear error, and leave the pipeline as it was.

#include <cmath>
#include <cstring>
#include <numbers>

#include "tests/support/rig.hpp"

namespace tomoprep::test {
namespace {

template <class Call>
void check_refused(const std::string& part, const Call& call) {
  try {
    call();
    FAIL_CHECK("nothing was thrown for: " << part);
  } catch (const v1::Error& error) {
    CHECK_HAS(error.what(), part);
    CHECK(error.status() == TOMOPREP_INVALID);
  }
}

}  // namespace

TEST_CASE("a pipeline that cannot be built says why", "[stream]") {
  const Rig rig(BackendKind::cpu);
  const auto with = [&](const std::string& part, const std::function<void(v1::Options&)>& change) {
    v1::Options options = rig.options;
    change(options);
    check_refused(part, [&] { v1::Pipeline(v1::Config(rig.toml), options, rig.calibration()); });
  };
  with("from 1 to 32768", [](auto& options) { options.width = 0; });
  with("from 1 to 32768", [](auto& options) { options.height = 40000; });
  with("the queue must", [](auto& options) { options.queue = -1; });
  with("not float16", [](auto& options) { options.frame_type = v1::Type::float16; });
  with("float32 or float16", [](auto& options) { options.result_type = v1::Type::uint16; });
  with("need the CUDA", [](auto& options) { options.result_memory = v1::Memory::device; });
  with("negative", [](auto& options) { options.device = -1; });
  with("watchdog", [](auto& options) { options.watchdog = -1s; });

  const auto of = [&](const std::string& part, const std::string& toml,
                      const v1::Calibration& maps) {
    check_refused(part, [&] { v1::Pipeline(v1::Config(toml), rig.options, maps); });
  };
  const v1::Image flat = rig.calibration().flat;
  of("needs a flat", "", {});
  of("not valid TOML", "[", {});
  of("reads no files", "calibration.flat = 'flats.tif'", {});
  of("'darks' is neither", "", {.flat = flat, .named = {{"darks", flat}}});
  of("the image 'flat': the pitch", "",
     {.flat = {.data = flat.data, .type = flat.type, .pitch = 3}});
  of("the image 'flat': its type", "", {.flat = {flat.data}});
  of("geometry.source_to_detector_mm", one_stage("cosine_weight"), {});
  of("cannot run here", stage_list({"log", "log"}), {});
  check_refused("'ramp'", [] { v1::Config().add_stage("rampe"); });
  check_refused("no stage or table 'ramp'", [] { v1::Config().set("ramp.window", "hann"); });
  check_refused("log.floor", [] { v1::Config().set_number("log.floor", -1); });
  check_refused("unknown scanner", [] { v1::Config().use_scanner("other"); });
}

BACKEND_TEST("a refused sweep or frame changes nothing", "[stream]") {
  const Rig rig(backend);
  v1::Pipeline pipeline = rig.build();
  check_refused("no sweep is open", [&] { pipeline.submit(rig.frame(0)); });
  check_refused("no sweep is open", [&] { pipeline.end_sweep(); });
  const auto sweep = [&](const std::string& part, const v1::Sweep& planned) {
    check_refused(part, [&] { pipeline.begin_sweep(planned); });
  };
  sweep("normalize.mas is required", {.angles_deg = {0}});
  sweep("needs geometry.angles_deg", {.mas = {1}});
  sweep("2 values in mas", {.angles_deg = {0}, .mas = {1, 2}});
  sweep("not above a fixed", {.angles_deg = {100}, .mas = {1}});
  sweep("normalize.mas", {.angles_deg = {0}, .mas = {0}});
  sweep("geometry.angles_deg", {.angles_deg = {NAN}, .mas = {1}});
  sweep("up to 1000000 views", {.views = -1});

  v1::Sweep planned = rig.sweep();
  planned.first_id = 10;
  pipeline.begin_sweep(planned);
  sweep("open already", planned);
  const auto* data = static_cast<const std::byte*>(rig.frame(0).data);
  const auto frame = [&](const std::string& part, const v1::Frame& wrong) {
    // It takes the good one before it back out.
    check_refused(part,
                  [&] { pipeline.submit(std::array{v1::Frame{.data = data, .id = 10}, wrong}); });
  };
  frame("has no data", {.id = 11});
  frame("a row has 134 bytes", {.data = data, .pitch = 67, .id = 11});
  frame("multiples of 2", {.data = data + 1, .id = 11});
  frame("before the sweep's first", {.data = data, .id = 9});
  frame("beyond the sweep", {.data = data, .id = 16});
  frame("submitted already", {.data = data, .id = 10});
  frame("measured angle", {.data = data, .id = 11, .angle_deg = 95});
  frame("measured angle", {.data = data, .id = 11, .angle_deg = NAN});
  frame("measured mAs", {.data = data, .id = 11, .mas = 0});
  check_refused("queue of 8", [&] { pipeline.submit(std::vector(9, rig.frame(0))); });

  for (int view = 0; view < 6; ++view)
    pipeline.submit({.data = rig.frame(view).data, .id = 10U + view});
  CHECK((take(pipeline, 6) == rig.fresh(planned)));
  CHECK_FALSE(pipeline.wait(0s));
}

TEST_CASE("the C interface takes structs of later releases and refuses null", "[stream]") {
  tomoprep_config* config = nullptr;
  REQUIRE(tomoprep_config_create("calibration.flat = 2", &config) == TOMOPREP_OK);
  struct Later {
    tomoprep_options options;
    std::int64_t added;
  } later{};
  later.options.width = later.options.height = 1;
  later.options.backend = TOMOPREP_CPU;
  tomoprep_pipeline* pipeline = nullptr;
  const auto create = [&] {
    return tomoprep_create(config, &later.options, nullptr, 0, &pipeline);
  };
  CHECK(create() == TOMOPREP_INVALID);
  CHECK_HAS(tomoprep_last_error(), "struct_size");
  later.options.struct_size = sizeof(later);
  later.added = 1;
  CHECK(create() == TOMOPREP_INVALID);
  CHECK_HAS(tomoprep_last_error(), "newer tomoprep");
  later.added = 0;
  later.options.frame_type = 77;
  CHECK(create() == TOMOPREP_INVALID);
  CHECK_HAS(tomoprep_last_error(), "frame_type");
  CHECK(pipeline == nullptr);
  later.options.frame_type = TOMOPREP_UINT8;
  REQUIRE(create() == TOMOPREP_OK);
  tomoprep_config_destroy(config);

  // The caller's size is the stride of its array.
  struct LaterFrame {
    tomoprep_frame frame;
    std::int64_t added;
  };
  const std::array<std::uint8_t, 2> counts = {2, 1};
  std::array<LaterFrame, 2> frames{};
  for (std::size_t i = 0; i < 2; ++i) {
    frames.at(i).frame.struct_size = sizeof(LaterFrame);
    frames.at(i).frame.data = &counts.at(i);
    frames.at(i).frame.id = i;
  }
  REQUIRE(tomoprep_begin_sweep(pipeline, nullptr, nullptr) == TOMOPREP_OK);
  REQUIRE(tomoprep_submit(pipeline, &frames[0].frame, 2, 0) == TOMOPREP_OK);
  const tomoprep_result* result = nullptr;
  for (const double expected : {0.0, std::numbers::ln2}) {
    REQUIRE(tomoprep_wait(pipeline, TOMOPREP_FOREVER, &result) == TOMOPREP_OK);
    CHECK(std::abs(*static_cast<const float*>(result->data) - expected) < 1e-6);
    tomoprep_release(result);
  }
  CHECK(tomoprep_wait(pipeline, 0, &result) == TOMOPREP_TIMEOUT);
  CHECK(result == nullptr);
  CHECK(tomoprep_wait(pipeline, -0.5, &result) == TOMOPREP_TIMEOUT);

  for (const tomoprep_status status :
       {tomoprep_wait(pipeline, NAN, &result), tomoprep_wait(pipeline, 0, nullptr),
        tomoprep_submit(pipeline, nullptr, 1, 0), tomoprep_drain(nullptr, 0),
        tomoprep_get_info(pipeline, nullptr), tomoprep_set_calibration(pipeline, nullptr, 1),
        tomoprep_config_set(nullptr, "a.b", "1"), tomoprep_config_create("", nullptr),
        tomoprep_create(nullptr, &later.options, nullptr, 0, nullptr)}) {
    CHECK(status == TOMOPREP_INVALID);
  }
  CHECK(tomoprep_close(pipeline) == TOMOPREP_OK);
  CHECK(tomoprep_wait(pipeline, TOMOPREP_FOREVER, &result) == TOMOPREP_CLOSED);
  CHECK(tomoprep_begin_sweep(pipeline, nullptr, nullptr) == TOMOPREP_CLOSED);
  tomoprep_release(nullptr);
  tomoprep_destroy(nullptr);
  tomoprep_destroy(pipeline);
  CHECK(v1::version() == TOMOPREP_VERSION);
}

}  // namespace tomoprep::test
