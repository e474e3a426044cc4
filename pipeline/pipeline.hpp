#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "pipeline/backend/backend.hpp"
#include "pipeline/plan/live_planner.hpp"
#include "pipeline/stream/stream.hpp"

namespace tomoprep {

/// Everything that a live pipeline is built from, except its calibration.
struct Setup {
  Configuration config;
  std::string scanner{};
  LiveFrames frames;
  BackendOptions backend{};
  ExecutorOptions executor{};  ///< Its `launch_views` is derived from the other options.
  bool fuse = true;
  StreamOptions stream{};
  /// How to log that the CPU is used because no GPU works.
  LogLevel fallback = LogLevel::warning;
};

/// The streaming pipeline that the bindings wrap: a planner, a back end and a stream. Any thread
/// may make any call.
class LivePipeline {
 public:
  static constexpr int kDefaultQueue = 8;
  static constexpr int kMaxQueue = 65536;

  /// The memory that the pipeline would hold once built. `maps` need not have a flat.
  static Footprint memory_need(Setup setup, const CalibrationSource& maps);

  /// Does all allocation, graph capture and warm-up.
  LivePipeline(Setup setup, const CalibrationSource& maps);
  ~LivePipeline();
  LivePipeline(const LivePipeline&) = delete;
  LivePipeline& operator=(const LivePipeline&) = delete;

  /// Whether this process is a forked child of the one that built the pipeline. It has none of the
  /// threads, so it may only leak the pipeline.
  [[nodiscard]] bool is_inherited() const;
  /// Throws UsageError if is_inherited().
  void check_process() const;

  [[nodiscard]] Stream& stream() { return *stream_; }
  std::uint64_t begin(const Schedule& schedule, SweepStart start);

  /// Replaces the calibration, between sweeps. An error changes nothing, unless it also fails the
  /// stream.
  void recalibrate(const CalibrationSource& maps);

  /// Pins the caller's host memory. False if the driver refuses, in which case frames there go
  /// through the driver's staging buffers.
  bool register_memory(void* memory, std::size_t bytes);
  /// Undoes register_memory(). Allowed only between sweeps.
  void unregister_memory(void* memory);

  /// Closes the stream and unpins the caller's memory. Must not be called from the result callback.
  void close() noexcept;

  [[nodiscard]] ComputeBackend& backend() const { return *backend_; }
  [[nodiscard]] const ExecutorOptions& options() const { return executor_->options(); }
  [[nodiscard]] const SweepInfo& input() const { return input_; }
  [[nodiscard]] const SweepInfo& output() const { return output_; }
  [[nodiscard]] DefectCounts defects() const;
  /// Empty unless thumbnails are drawn.
  [[nodiscard]] Size thumbnail_size() const { return thumbnail_size_; }
  /// What was built, as JSON. docs/embedding.md has its keys.
  [[nodiscard]] std::string describe() const;

 private:
  const int process_;
  mutable std::mutex changing_;  ///< Guards all members below except the stream.
  LivePlanner planner_;
  bool fuse_;
  bool has_lost_lag_ = false;
  int threads_;
  Plan plan_;  ///< The current plan, without its constants.
  SweepInfo input_;
  SweepInfo output_;
  Size thumbnail_size_;
  std::optional<SweepInfo> last_sweep_;
  std::unique_ptr<ComputeBackend> backend_;
  std::unique_ptr<Executor> executor_;
  std::map<void*, std::shared_ptr<void>> registered_;
  std::unique_ptr<Stream> stream_;
};

}  // namespace tomoprep
