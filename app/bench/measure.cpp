#include "app/bench/measure.hpp"

#include <algorithm>
#include <cstring>

#include "app/bench/check.hpp"
#include "app/bench/timing.hpp"
#include "base/host_memory.hpp"

namespace tomoprep::app {
namespace {

/// Buffers for a sweep's frames and results. Views beyond `kept` reuse earlier views' buffers.
struct Stacks {
  Stacks(const PlanInputs& plan_inputs, int most)
      : views(plan_inputs.input.views),
        kept(std::min(views, most)),
        in_bytes(plan_inputs.input.frame_bytes()),
        out_bytes(plan_inputs.input.size.pixels() * size_of(plan_inputs.output_type)) {}

  [[nodiscard]] std::byte* input(int view) const { return inputs.get() + (view % kept * in_bytes); }
  [[nodiscard]] std::byte* output(int view) const {
    return outputs.get() + (view % kept * out_bytes);
  }

  int views;
  int kept;
  std::size_t in_bytes;
  std::size_t out_bytes;
  ComputeBackend::Buffer inputs;
  ComputeBackend::Buffer outputs;
};

/// Returns the median ms per sweep, over sweeps run back to back. The pipeline reads and writes
/// `stacks` directly, with no copy into its slots.
double time_sweeps(const BenchJob& job, const ComputeBackend& backend, const BenchOptions& options,
                   const Stacks& stacks, v1::Memory memory) {
  // The queue is deep enough for the next launch to wait while one runs.
  const int at_once = memory == v1::Memory::device ? kMaxLaunchViews : 1;
  v1::Pipeline pipeline = build_pipeline(job, backend, options,
                                         {.queue = std::max(8, 3 * std::min(stacks.views, at_once)),
                                          .frame_memory = memory,
                                          .result_memory = memory,
                                          .external_results = true,
                                          .on_result = [](v1::Result) {}});
  std::vector<v1::Frame> frames(stacks.views);
  for (int view = 0; view < stacks.views; ++view) {
    frames[view] = {.data = stacks.input(view),
                    .id = static_cast<std::uint64_t>(view),
                    .in_place = true,
                    .output = stacks.output(view)};
  }
  const auto sweep = [&] {
    pipeline.begin_sweep({.views = stacks.views});
    for (int first = 0; first < stacks.views; first += at_once)
      pipeline.submit(std::span(frames).subspan(first, std::min(at_once, stacks.views - first)));
    pipeline.end_sweep();
  };
  return median_ms(sweep, [&] { pipeline.drain(); }, options.samples);
}

Timing time_resident(ComputeBackend& backend, const BenchJob& job,
                     std::span<const std::byte> frames, const BenchOptions& options) {
  Stacks stacks(job.plan_inputs, kMaxViews);
  const std::size_t in_bytes = stacks.in_bytes * stacks.views;
  const std::size_t out_bytes = stacks.out_bytes * stacks.views;
  const std::size_t floor_bytes = (in_bytes + out_bytes) / 2;  // A copy reads and writes each byte.
  stacks.inputs = backend.allocate(std::max(in_bytes, floor_bytes));
  stacks.outputs = backend.allocate(std::max(out_bytes, floor_bytes));
  for (std::size_t done = 0; done < std::max(in_bytes, floor_bytes); done += in_bytes) {
    backend.copy(stacks.input(0) + done, frames.data(),
                 std::min(in_bytes, std::max(in_bytes, floor_bytes) - done));
  }
  backend.finish_copies();

  // The floor is timed first, so it fills the output with values that would fail the check.
  Timing timing;
  timing.floor_ms = median_ms([&] { backend.copy(stacks.output(0), stacks.input(0), floor_bytes); },
                              [&] { backend.finish_copies(); }, options.samples);
  timing.ms = time_sweeps(job, backend, options, stacks,
                          backend.name() == "cuda" ? v1::Memory::device : v1::Memory::host);

  std::vector<std::byte> result(stacks.out_bytes);
  timing.error = checked_error(
      job, [&](int view) { return frames.subspan(view * stacks.in_bytes, stacks.in_bytes); },
      [&](int view) {
        backend.copy(result.data(), stacks.output(view), result.size());
        backend.finish_copies();
        return std::span<const std::byte>(result);
      });
  return timing;
}

/// Times a sweep whose frames and results are in pinned host memory.
class Streamed {
 public:
  Streamed(ComputeBackend& backend, const BenchJob& job, std::span<const std::byte> frames,
           const BenchOptions& options)
      : job_(job),
        options_(options),
        stacks_(job.plan_inputs, kStandardViews),
        up_(backend),
        down_(ComputeBackend::open(options.backend)),
        uploaded_(backend.allocate(stacks_.in_bytes)),
        downloaded_(backend.allocate(stacks_.out_bytes)) {
    const auto pinned = [&](std::size_t frame_bytes) {
      HostMemory memory = allocate_host(frame_bytes * stacks_.kept);
      if (!pins_.emplace_back(backend.pin(memory.get(), frame_bytes * stacks_.kept)))
        throw DeviceError("the driver will not pin ", byte_size(frame_bytes * stacks_.kept));
      return memory;
    };
    stacks_.inputs = pinned(stacks_.in_bytes);
    stacks_.outputs = pinned(stacks_.out_bytes);
    std::copy_n(frames.begin(), stacks_.in_bytes * stacks_.kept, stacks_.input(0));
  }

  Timing time_whole() {
    const auto copy_all = [&] {
      for (int view = 0; view < stacks_.views; ++view) {
        upload(stacks_.input(view));
        download(view);
      }
    };
    const double floor_ms = median_ms(
        copy_all,
        [&] {
          up_.finish_copies();
          down_->finish_copies();
        },
        options_.samples);
    const double ms = time_sweeps(job_, up_, options_, stacks_, v1::Memory::host);
    return {ms, floor_ms, error()};
  }

  /// Times the latency of single frames. Each frame is written into a borrowed slot before the
  /// clock starts, also when the floor is timed.
  Timing time_frames() {
    v1::Pipeline pipeline = build_pipeline(job_, up_, options_, {.queue = 2});
    const auto lend = [&](int view) {
      auto* slot = static_cast<std::byte*>(pipeline.borrow());
      std::copy_n(stacks_.input(view), stacks_.in_bytes, slot);
      return slot;
    };
    // Whole sweeps, with enough frames for a 99th percentile.
    const int frames = round_up(options_.samples.value_or(500), stacks_.views);
    std::vector<float> floors(divide_up(frames, 5));
    for (int n = 0; n < std::ssize(floors); ++n) {
      std::byte* slot = lend(n % stacks_.views);
      floors[n] = elapsed_ms([&] {
        upload(slot);
        up_.finish_copies();
        download(n % stacks_.views);
        down_->finish_copies();
      });
      pipeline.give_back(slot);
    }
    std::vector<float> times(frames);
    for (int n = 0; n < frames; ++n) {
      const int view = n % stacks_.views;
      if (view == 0) pipeline.begin_sweep({.views = stacks_.views});
      const v1::Frame frame{.data = lend(view), .id = static_cast<std::uint64_t>(view)};
      v1::Result result;
      times[n] = elapsed_ms([&] {
        pipeline.submit(frame);
        result = pipeline.wait();
      });
      if (result.outcome() != v1::Outcome::done) pipeline.drain();  // Throws the failure's cause.
      if (view + 1 == stacks_.views) pipeline.end_sweep();
      if (n + stacks_.views >= frames)
        std::memcpy(stacks_.output(view), result.data(), stacks_.out_bytes);
    }
    return {quantile(times, 0.99), quantile(floors, 0.5), error()};
  }

 private:
  void upload(const std::byte* frame) { up_.copy(uploaded_.get(), frame, stacks_.in_bytes); }

  /// Copies a result's worth of bytes to the host for the floor, leaving wrong values in the
  /// output.
  void download(int view) {
    down_->copy(stacks_.output(view), downloaded_.get(), stacks_.out_bytes);
  }

  [[nodiscard]] double error() const {
    return checked_error(
        job_, [&](int view) { return std::span(stacks_.input(view), stacks_.in_bytes); },
        [&](int view) {
          return std::span(stacks_.output(view),
                           view + stacks_.kept < stacks_.views ? 0 : stacks_.out_bytes);
        });
  }

  const BenchJob& job_;
  const BenchOptions& options_;
  Stacks stacks_;
  std::vector<std::shared_ptr<void>> pins_;
  ComputeBackend& up_;
  /// A second back end, so that uploads and downloads overlap.
  std::unique_ptr<ComputeBackend> down_;
  ComputeBackend::Buffer uploaded_;
  ComputeBackend::Buffer downloaded_;
};

}  // namespace

v1::Pipeline build_pipeline(const BenchJob& job, const ComputeBackend& backend,
                            const BenchOptions& options, v1::Options own) {
  const SweepInfo& input = job.plan_inputs.input;
  own.width = input.size.width;
  own.height = input.size.height;
  own.frame_type = input.type == DType::uint16 ? v1::Type::uint16 : v1::Type::float32;
  if (input.type == DType::int16) own.frame_type = v1::Type::int16;
  if (job.plan_inputs.output_type == DType::float16) own.result_type = v1::Type::float16;
  own.backend = backend.name() == "cuda" ? v1::Backend::cuda : v1::Backend::cpu;
  own.device = options.backend.device;
  own.threads = options.backend.threads;
  own.fusion = options.fuse;
  own.graph = options.graph;
  const CalibrationMaps& maps = job.plan_inputs.calibration;
  const auto image = [](const auto& map, v1::Type type) {
    return map.empty() ? v1::Image{} : v1::Image{map.pixels.data(), type};
  };
  return {v1::Config(job.toml),
          own,
          {image(maps.dark, v1::Type::float32),
           maps.flat_is_air ? v1::Image{} : image(maps.flat, v1::Type::float32),
           image(maps.bad_pixels, v1::Type::uint8)}};
}

Timing time_case(Route route, ComputeBackend& backend, const BenchJob& job,
                 std::span<const std::byte> frames, const BenchOptions& options) {
  if (job.plan_inputs.slices) return time_volume(route, backend, job, frames, options);
  if (route == Route::resident) return time_resident(backend, job, frames, options);
  Streamed streamed(backend, job, frames, options);
  return route == Route::host ? streamed.time_whole() : streamed.time_frames();
}

}  // namespace tomoprep::app
