#include <algorithm>

#include "app/bench/check.hpp"
#include "app/bench/measure.hpp"
#include "app/bench/timing.hpp"

namespace tomoprep::app {
namespace {

/// Ends the sweep, and takes its results up to the volume.
v1::Result volume_of(v1::Pipeline& pipeline) {
  pipeline.end_sweep();
  while (true) {
    v1::Result result = pipeline.wait();
    if (result.outcome() != v1::Outcome::done) pipeline.drain();  // Throws the cause.
    if (result.slices() > 0) return result;
  }
}

class VolumeBench {
 public:
  VolumeBench(ComputeBackend& backend, const BenchJob& job, std::span<const std::byte> frames,
              const BenchOptions& options)
      : backend_(backend),
        job_(job),
        frames_(frames),
        options_(options),
        views_(job.plan_inputs.input.views),
        own_(backend.name() == "cuda" ? v1::Memory::device : v1::Memory::host),
        slice_bytes_(job.plan_inputs.input.size.pixels() * size_of(job.plan_inputs.output_type)),
        volume_bytes_(slice_bytes_ * job.plan_inputs.slices.value().count) {}

  /// The floor is a copy of as many bytes as the views and the volume have.
  Timing time_resident() {
    const double floor_ms = time_copy((frames_.size() + volume_bytes_) / 2);
    const ComputeBackend::Buffer resident = backend_.allocate(frames_.size());
    backend_.copy(resident.get(), frames_.data(), frames_.size());
    backend_.finish_copies();
    std::vector<v1::Frame> all(views_);
    for (int view = 0; view < views_; ++view)
      all[view] = {.data = resident.get() + (view * frame(0).size()),
                   .id = static_cast<std::uint64_t>(view),
                   .in_place = true};
    v1::Pipeline pipeline = build_pipeline(
        job_, backend_, options_, {.queue = views_, .frame_memory = own_, .result_memory = own_});
    v1::Result volume;
    const auto sweep = [&] {
      volume.release();
      pipeline.begin_sweep({.views = views_});
      pipeline.submit(all);
      volume = volume_of(pipeline);
    };
    return {median_ms(sweep, [] {}, options_.samples), floor_ms, error_of(volume)};
  }

  /// The earlier frames are finished before the last one comes, as on a scanner. The floor is a
  /// copy of the volume, which the last view has to read and write.
  Timing time_last_frame() {
    const double floor_ms = time_copy(volume_bytes_);
    v1::Pipeline pipeline =
        build_pipeline(job_, backend_, options_, {.queue = 2, .result_memory = own_});
    const auto lend = [&](int view) {
      auto* slot = static_cast<std::byte*>(pipeline.borrow());
      std::ranges::copy(frame(view), slot);
      return v1::Frame{.data = slot, .id = static_cast<std::uint64_t>(view)};
    };
    // The CPU takes seconds for a sweep, and so gives the worst of a few.
    std::vector<float> times(options_.samples.value_or(own_ == v1::Memory::device ? 100 : 3));
    v1::Result volume;
    for (float& time : times) {
      volume.release();
      pipeline.begin_sweep({.views = views_});
      for (int view = 0; view + 1 < views_; ++view) {
        pipeline.submit(lend(view));
        pipeline.wait().release();
      }
      const v1::Frame last = lend(views_ - 1);
      time = elapsed_ms([&] {
        pipeline.submit(last);
        volume = volume_of(pipeline);
      });
    }
    return {quantile(times, 0.99), floor_ms, error_of(volume)};
  }

 private:
  [[nodiscard]] std::span<const std::byte> frame(int view) const {
    const std::size_t bytes = job_.plan_inputs.input.frame_bytes();
    return frames_.subspan(view * bytes, bytes);
  }

  double time_copy(std::size_t bytes) {
    const ComputeBackend::Buffer from = backend_.allocate(bytes);
    const ComputeBackend::Buffer to = backend_.allocate(bytes);
    // Pages that nothing has written would all be one.
    backend_.copy(from.get(), to.get(), bytes);
    return median_ms([&] { backend_.copy(to.get(), from.get(), bytes); },
                     [&] { backend_.finish_copies(); }, options_.samples);
  }

  double error_of(const v1::Result& volume) {
    std::vector<std::byte> slice(slice_bytes_);
    return checked_volume_error(
        job_.plan_inputs, [&](int view) { return frame(view); },
        [&](int index) {
          backend_.copy(slice.data(),
                        static_cast<const std::byte*>(volume.data()) + (index * slice_bytes_),
                        slice_bytes_);
          backend_.finish_copies();
          return std::span<const std::byte>(slice);
        });
  }

  ComputeBackend& backend_;
  const BenchJob& job_;
  std::span<const std::byte> frames_;
  const BenchOptions& options_;
  int views_;
  v1::Memory own_;
  std::size_t slice_bytes_;
  std::size_t volume_bytes_;
};

}  // namespace

Timing time_volume(Route route, ComputeBackend& backend, const BenchJob& job,
                   std::span<const std::byte> frames, const BenchOptions& options) {
  VolumeBench bench(backend, job, frames, options);
  return route == Route::resident ? bench.time_resident() : bench.time_last_frame();
}

}  // namespace tomoprep::app
