// What a result tells of its frame, and the kinds of frame that a panel sends.

#include "base/json.hpp"
#include "tests/support/noisy_panel.hpp"
#include "tests/support/rig.hpp"
#include "tests/support/usage.hpp"

namespace tomoprep::test {
namespace {

v1::Options options_for(BackendKind backend, Size size, v1::Type type) {
  return {.width = size.width,
          .height = size.height,
          .frame_type = type,
          .backend = backend == BackendKind::cuda ? v1::Backend::cuda : v1::Backend::cpu};
}

v1::Config plain_config() {
  return v1::Config("calibration = {dark = 300, flat = 4300}\n" + one_stage("flat_field"));
}

std::vector<std::uint8_t> mono12p_of(const FloatFrame& frame) {
  std::vector<std::uint8_t> bytes;
  for (std::size_t i = 0; i < frame.pixels.size(); i += 2) {
    const auto pair = static_cast<unsigned>(frame.pixels[i]) |
                      (static_cast<unsigned>(frame.pixels[i + 1]) << 12U);
    for (const unsigned shift : {0U, 8U, 16U})
      bytes.push_back(static_cast<std::uint8_t>(pair >> shift));
  }
  return bytes;
}

}  // namespace

BACKEND_TEST("a stream flags each faulty view, and not its neighbours", "[stream]") {
  const Size size{96, 80};
  NoisyPanel panel(size);
  Frames frames = panel.read_evenly(2000, 14);
  frames[3] = panel.read_evenly(0, 1)[0];
  frames[6] = panel.read([](int, int y) { return y < 40 ? 2000 : 0; });
  frames[9] = frames[8];
  frames[11] = panel.read_evenly(1000, 1)[0];
  const std::map<int, v1::Flag> faults = {{3, v1::Flag::blank},
                                          {6, v1::Flag::partial},
                                          {9, v1::Flag::duplicate},
                                          {11, v1::Flag::exposure}};
  v1::Pipeline pipeline(plain_config(), options_for(backend, size, v1::Type::float32));
  pipeline.begin_sweep();
  for (int view = 0; view < std::ssize(frames); ++view) {
    CAPTURE(view);
    pipeline.submit({.data = frames[view].pixels.data(), .id = static_cast<std::uint64_t>(view)});
    const v1::Result result = next_of(pipeline);
    for (const auto& [faulty, flag] : faults) CHECK(result.has(flag) == (view == faulty));
  }
}

BACKEND_TEST("a result has its frame's means, its thumbnail and the caller's pointer", "[stream]") {
  const Size size{600, 300};
  FloatFrame frame = NoisyPanel(size).read([](int x, int) { return x < 300 ? 4000 : 400; });
  v1::Options options = options_for(backend, size, v1::Type::float32);
  options.region = {.x = 291, .y = 7, .width = 33, .height = 270};
  options.thumbnails = true;
  v1::Pipeline pipeline(plain_config(), options);
  pipeline.begin_sweep();
  pipeline.submit({.data = frame.pixels.data(), .user = &frame});
  const v1::Result result = next_of(pipeline);
  CHECK(result.user() == &frame);
  CHECK(std::abs((result.mean() / mean_in(frame, whole(size))) - 1) < 1e-5);
  CHECK(std::abs((result.region_mean() / mean_in(frame, {291, 7, 33, 270})) - 1) < 1e-5);
  const v1::Thumbnail thumbnail = result.thumbnail();
  REQUIRE(
      (thumbnail.width == 2 * thumbnail.height && thumbnail.width > 100 && thumbnail.width <= 256));
  CHECK(thumbnail.data[(5 * thumbnail.width) + 5] < 15);
  CHECK(thumbnail.data[(6 * thumbnail.width) - 5] > 220);

  options.region.width = 310;
  CHECK_FAILS(v1::Error, "region", v1::Pipeline(plain_config(), options));
}

BACKEND_TEST("frames of 32-bit integers give what floats do", "[stream]") {
  const Size size{131, 17};
  const bool is_signed = GENERATE(false, true);
  FloatFrame frame = random_counts(size, 1, is_signed ? -70000 : 0, 1e6F)[0];
  frame(3, 3) = is_signed ? -2e9F : 4e9F;
  std::vector<std::uint32_t> samples;
  samples.reserve(size.pixels());
  for (const float value : frame.pixels)
    samples.push_back(static_cast<std::uint32_t>(static_cast<std::int64_t>(value)));
  v1::Pipeline pipeline(v1::Config("stage = []"),
                        options_for(backend, size, is_signed ? v1::Type::int32 : v1::Type::uint32));
  pipeline.begin_sweep();
  pipeline.submit({.data = samples.data()});
  CHECK((pixels_of(next_of(pipeline)) == frame));
}

BACKEND_TEST("frames and calibration may be packed as Mono12p", "[stream]") {
  const Size size = GENERATE(Size{2, 1}, Size{262, 9});
  const FloatFrame frame = random_counts(size, 1, 0, 4094)[0];
  const FloatFrame flat = random_counts(size, 1, 3900, 4000)[0];
  const std::vector packed = mono12p_of(frame);
  const std::vector packed_flat = mono12p_of(flat);
  const v1::Config config(one_stage("flat_field"));
  v1::Pipeline pipeline(config, options_for(backend, size, v1::Type::mono12p),
                        {.flat = {packed_flat.data(), v1::Type::mono12p}});
  pipeline.begin_sweep();
  pipeline.submit({.data = packed.data()});
  reference::Picture expected = widen(frame);
  for (std::size_t i = 0; i < expected.values.size(); ++i) expected.values[i] /= flat.pixels[i];
  check_close(pixels_of(next_of(pipeline)), expected, kStageTolerance);
  CHECK_FAILS(v1::Error, "even",
              v1::Pipeline(plain_config(), options_for(backend, {5, 4}, v1::Type::mono12p)));
}

TEST_CASE("ids that wrap and skip 0 number the views without a gap", "[stream]") {
  const Rig rig(BackendKind::cpu);
  v1::Pipeline pipeline = rig.build();
  v1::Sweep sweep = rig.sweep();
  sweep.first_id = 65534;
  sweep.lowest_id = 1;
  sweep.highest_id = 65535;
  pipeline.begin_sweep(sweep);
  for (const auto& [id, view] : {std::pair(65534U, 0), {1U, 2}, {65535U, 1}, {2U, 3}}) {
    pipeline.submit({.data = rig.frame(view).data, .id = id});
    const v1::Result result = next_of(pipeline);
    CHECK(
        (result.id() == id && std::cmp_equal(result.view(), view) && result.late() == (view == 1)));
  }
  CHECK_FAILS(v1::Error, "65535", (pipeline.submit({.data = rig.frame(4).data, .id = 0}), 0));
  CHECK(pipeline.end_sweep() == 2);
}

BACKEND_TEST("a pipeline describes its stages and its result's geometry", "[stream]") {
  const v1::Config config(
      "geometry.pixel_mm = 0.1\ncalibration.flat = 100\n"
      "stage = [{type = 'flat_field'}, {type = 'bin', factor = 2}, {type = 'log'}]");
  v1::Pipeline pipeline(config, options_for(backend, {40, 20}, v1::Type::uint16));
  pipeline.begin_sweep({.angles_deg = {-5, 0, 7}});
  const auto described = parse_json(pipeline.describe());
  CAPTURE(described.dump());
  CHECK(described.at("configuration").at("stage").at(2).at("type") == "log");
  CHECK(described.at("output").at("width") == 20);
  CHECK(described.at("output").at("domain") == "line_integral");
  CHECK(described.at("geometry").at("pixel_mm") == Json{0.2, 0.2});
  CHECK(described.at("geometry").at("angles_deg") == Json{-5, 0, 7});
}

#ifndef TOMOPREP_SANITIZED  // A sanitizer holds freed memory back.
BACKEND_TEST("a held result keeps only its own memory", "[stream]") {
  constexpr Size kSize{3000, 3000};
  const FloatFrame frame(kSize, 2300);
  v1::Options options = options_for(backend, kSize, v1::Type::float32);
  options.queue = 6;
  std::optional<v1::Pipeline> pipeline(std::in_place, plain_config(), options);
  pipeline->begin_sweep();
  pipeline->submit({.data = frame.pixels.data()});
  const v1::Result result = next_of(*pipeline);
  const std::size_t before = resident_bytes();
  pipeline.reset();
  CHECK(resident_bytes() + (10 * sizeof(float) * kSize.pixels()) < before);
  CHECK((pixels_of(result) == FloatFrame(kSize, 0.5F)));
}
#endif

}  // namespace tomoprep::test
