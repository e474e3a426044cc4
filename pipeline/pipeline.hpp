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

/// All that a live pipeline is built from, but its calibration.
struct Setup {
  Configuration config;
  std::string scanner{};
  Size size;
  DType type = DType::uint16;
  DType output_type = DType::float32;
  BackendOptions backend{};
  ExecutorOptions executor{};  ///< Its launch_views follow from the rest.
  bool fuse = true;
  StreamOptions stream{};
};

/// What the bindings wrap: a recipe, a back end and a stream. Any thread may make any call.
class LivePipeline {
 public:
  static constexpr int kDefaultQueue = 8;
  static constexpr int kMaxQueue = 65536;

  /// What it would hold once it is built. It needs no flat for that.
  static Footprint memory_need(Setup setup, const CalibrationSource& maps);

  /// Does all allocation, capture and warm-up.
  LivePipeline(Setup setup, const CalibrationSource& maps);
  ~LivePipeline();
  LivePipeline(const LivePipeline&) = delete;
  LivePipeline& operator=(const LivePipeline&) = delete;

  [[nodiscard]] Stream& stream() { return *stream_; }
  std::uint64_t begin(const Schedule& schedule, SweepStart start);

  /// Between sweeps. A failure changes nothing, unless it is the stream's too.
  void recalibrate(const CalibrationSource& maps);

  /// False if frames in that memory will go through the driver's own buffers.
  bool register_memory(void* memory, std::size_t bytes);
  /// Between sweeps.
  void unregister_memory(void* memory);

  /// As Stream::close(), and lets go of the caller's memory. Not from the stream's own callback.
  void close() noexcept;

  [[nodiscard]] const ComputeBackend& backend() const { return *backend_; }
  [[nodiscard]] const ExecutorOptions& options() const { return executor_->options(); }
  [[nodiscard]] const SweepInfo& input() const { return input_; }
  [[nodiscard]] const SweepInfo& output() const { return output_; }
  [[nodiscard]] DefectCounts defects() const;

 private:
  mutable std::mutex changing_;  ///< For all below but the stream.
  LivePlanner planner_;
  bool fuse_;
  bool has_lost_lag_ = false;
  int threads_;
  Plan plan_;  ///< Without its constants.
  SweepInfo input_;
  SweepInfo output_;
  std::unique_ptr<ComputeBackend> backend_;
  std::unique_ptr<Executor> executor_;
  std::map<void*, std::shared_ptr<void>> registered_;
  std::unique_ptr<Stream> stream_;
};

}  // namespace tomoprep
