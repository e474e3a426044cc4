#include "tests/support/rig.hpp"

#include "tests/support/files.hpp"

namespace tomoprep::test {

Rig::Rig(BackendKind backend, int views, Size frame_size)
    : size(frame_size),
      toml(concat(R"(stage = [{type = "flat_field"}, {type = "bad_pixels"},
          {type = "lag", decay = [)",
                  kDecay, "], weight = [", kWeight, R"(]},
          {type = "normalize", method = "exposure"}, {type = "log"}, {type = "cosine_weight"}]
          geometry = {pixel_mm = 2, source_to_detector_mm = 200}
          )")),
      frames(random_counts(size, views, 2000, 3000)),
      maps{random_frame(size, 90, 110), random_frame(size, 3000, 3300), random_mask(size, 0.01F)},
      backend_(backend) {
  for (const FloatFrame& one : frames) samples_.push_back(to_samples(one, DType::uint16));
  options.width = size.width;
  options.height = size.height;
  options.backend = backend == BackendKind::cuda ? v1::Backend::cuda : v1::Backend::cpu;
  options.on_log = [this](v1::Severity, const std::string& text) {
    const std::scoped_lock lock(mutex_);
    messages_ += text + '\n';
  };
}

v1::Calibration Rig::calibration() const {
  return {{maps.dark.pixels.data(), v1::Type::float32},
          {maps.flat.pixels.data(), v1::Type::float32},
          maps.bad_pixels.empty() ? v1::Image{}
                                  : v1::Image{maps.bad_pixels.pixels.data(), v1::Type::uint8}};
}

v1::Pipeline Rig::build() const { return {v1::Config(toml), options, calibration()}; }

v1::Sweep Rig::sweep() const {
  const auto views = static_cast<int>(frames.size());
  return {.angles_deg = Spacing{-30, 40}.values(views), .mas = Spacing{2, 5}.values(views)};
}

v1::Frame Rig::frame(int view) const {
  return {.data = samples_.at(view).data(), .id = static_cast<std::uint64_t>(view)};
}

Frames Rig::fresh(const v1::Sweep& planned) const {
  Configuration config = Configuration::parse(toml);
  config.set("geometry.angles_deg", planned.angles_deg);
  if (config.has_stage("normalize")) config.set("normalize.mas", planned.mas);
  const Frames some(frames.begin(), frames.begin() + std::ssize(planned.angles_deg));
  return process(backend_, {config.to_toml(), some, maps, DType::uint16}).frames;
}

Frames Rig::scan(v1::Pipeline& pipeline, const v1::Sweep& planned) const {
  Frames results;
  pipeline.begin_sweep(planned);
  for (int view = 0; view < std::ssize(planned.angles_deg); ++view) {
    pipeline.submit(frame(view));
    results.push_back(pixels_of(next_of(pipeline)));
  }
  CHECK(pipeline.end_sweep() == 0);
  return results;
}

std::string Rig::messages() const {
  const std::scoped_lock lock(mutex_);
  return messages_;
}

FloatFrame pixels_of(const v1::Result& result) {
  if (result.outcome() != v1::Outcome::done) throw BaseError("frame ", result.id(), " is not done");
  FloatFrame frame({result.width(), result.height()});
  const DType type = result.type() == v1::Type::float16 ? DType::float16 : DType::float32;
  for (int y = 0; y < result.height(); ++y) {
    to_float(type, static_cast<const std::byte*>(result.data()) + (y * result.pitch()),
             std::span(&frame(0, y), result.width()));
  }
  return frame;
}

v1::Result next_of(v1::Pipeline& pipeline) {
  v1::Result result = pipeline.wait(kLongWait);
  if (!result) throw BaseError("no result has come");
  return result;
}

Frames take(v1::Pipeline& pipeline, std::size_t count) {
  Frames results(count);
  for (FloatFrame& frame : results) frame = pixels_of(next_of(pipeline));
  return results;
}

}  // namespace tomoprep::test
