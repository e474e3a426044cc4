#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kernels/cuda/launch.hpp"
#include "kernels/cuda/resources.hpp"
#include "pipeline/backend/executor.hpp"

namespace tomoprep {

/// A plan's passes on one GPU, with their memory, captured as graphs.
///
/// All passes run on one stream. That keeps views in order for the stages with state, and lets all
/// launches share one set of images and one FFT work area.
class CudaPasses {
 public:
  /// Allocates the memory, loads the constants and captures the graphs. `stream` must outlive this.
  CudaPasses(const Plan& plan, const ExecutorOptions& options, cudaStream_t stream);

  /// The bytes of device memory that a CudaPasses would allocate.
  static std::size_t bytes_for(const Plan& plan, int launch_views);

  /// Uploads the plan's constants, and waits until they are on the device.
  void load(const Plan& plan) const;
  [[nodiscard]] bool reads(const Feed& feed) const;
  /// Enqueues the copies of the next launch's feeds.
  void feed(std::span<const Work> work, std::span<const Feed> feeds) const;
  /// Does what feed() does in another stream, and has no use for the feeds' rooms once it returns.
  void feed_by_value(std::span<const Work> work, std::span<const Feed> feeds,
                     cudaStream_t stream) const;
  /// Enqueues all passes for `work`, whose `views` have their frames and readings in device memory.
  /// A stream that is being captured gets the kernels one by one, as it cannot launch a graph.
  void launch(std::span<const Work> work, std::span<View> views, cudaStream_t stream,
              bool is_captured = false) const;
  /// Reads each pass's time in the last launch, which must have ended. Needs
  /// ExecutorOptions::timed.
  void read_times(std::span<double> pass_ms) const;

 private:
  struct Prepared {
    cuda::Kernel kernel;
    Measure measure;
    std::string stages;
    std::string name;
    std::optional<Pass> custom;  ///< Set, in place of the kernel, for the caller's own code.
  };

  /// The size of each region of device memory.
  struct Bytes {
    std::size_t fixed;
    std::size_t views;
    std::size_t partials;
    std::size_t work;
  };

  /// A graph for up to `views` views. Grids and FFT batches are fixed at capture, so a launch takes
  /// the smallest graph that it fits in.
  struct Captured {
    int views;
    std::size_t nodes;
    cuda::GraphExec graph;
  };

  static std::vector<Prepared> prepare(const Plan& plan);
  static Bytes lay_out(const Plan& plan, std::span<const Prepared> passes, int views);
  void allocate(const Plan& plan, int views);
  void enqueue(int views, cudaStream_t stream, bool capturing,
               std::span<const CustomView> custom_views = {}) const;
  [[nodiscard]] Captured capture(int views) const;

  cudaStream_t stream_;
  std::vector<Prepared> passes_;
  std::vector<CustomFunction> functions_;
  Unpacking unpacking_;
  Survey survey_;
  /// The survey only reads the input, so it runs beside the passes, as a branch of the graph.
  cuda::Stream survey_stream_ = cuda::make_stream("tomoprep survey");
  cuda::Event survey_event_ = cuda::make_event();
  /// Timing events, before each pass and after the last. Empty unless the executor is timed.
  std::vector<cuda::Event> clocks_;
  std::vector<cuda::DeviceMemory> memory_;
  cuda::Descriptor* descriptor_ = nullptr;
  cuda::Buffers buffers_;
  std::vector<Captured> graphs_;
};

}  // namespace tomoprep
