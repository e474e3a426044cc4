// What the library says, and how soon, when a program leaves something out.

#include "tests/support/rig.hpp"

namespace tomoprep::test {

TEST_CASE("the library's errors name none of the executable's options", "[stream]") {
  const std::string toml = GENERATE(one_stage("flat_field"), one_stage("cosine_weight"),
                                    one_stage("parker"), one_stage("gaussian", "sigma_mm = 1"),
                                    std::string("preset = 'fbp'\ncalibration.flat = 9"));
  const std::string message = message_of<v1::Error>([&] {
    v1::Pipeline(v1::Config(toml), {.width = 8, .height = 8, .backend = v1::Backend::cpu})
        .begin_sweep();
  });
  CAPTURE(toml, message);
  CHECK((!has(message, "--") && !has(message, "nothing was thrown")));
}

TEST_CASE("an image with a type and no data is refused", "[stream]") {
  const Rig rig(BackendKind::cpu);
  v1::Calibration calibration = rig.calibration();
  calibration.dark.data = nullptr;
  CHECK_FAILS(v1::Error, "dark", v1::Pipeline(v1::Config(rig.toml), rig.options, calibration));
}

TEST_CASE("falling back to the CPU is a warning, and choosing it is not", "[stream]") {
  const v1::Backend backend = GENERATE(v1::Backend::automatic, v1::Backend::cpu);
  std::string warnings;
  const auto on_log = [&](v1::Severity severity, const std::string& text) {
    if (severity == v1::Severity::warning) warnings += text;
  };
  const v1::Pipeline pipeline(v1::Config("stage = []"),
                              {.width = 8, .height = 8, .backend = backend, .on_log = on_log});
  CHECK(has(warnings, "back end: cpu") ==
        (pipeline.info().backend != v1::Backend::cuda && backend == v1::Backend::automatic));
}

TEST_CASE("the memory need of a full frame is known at once without a flat", "[stream][large]") {
  const std::clock_t start = std::clock();
  const v1::MemoryNeed need = v1::Pipeline::memory_need(
      v1::Config(), {.width = 2816, .height = 3584, .backend = v1::Backend::cpu});
  CHECK(need.host_bytes > std::size_t{8} * 6 * 2816 * 3584);
  CHECK(std::clock() - start < 3 * CLOCKS_PER_SEC);
}

}  // namespace tomoprep::test
