#include "pipeline/pipeline.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/parallel.hpp"
#include "base/trace.hpp"
#include "pipeline/backend/out_of_memory.hpp"
#include "pipeline/description.hpp"

namespace tomoprep {
namespace {

/// Checks the options, and fills in those that follow from others.
Setup& settled(Setup& setup) {
  ExecutorOptions& options = setup.executor;
  if (options.slots < 1 || options.slots > LivePipeline::kMaxQueue)
    throw UsageError("the queue must hold from 1 to ", LivePipeline::kMaxQueue, " frames");
  if (setup.backend.device < 0 || setup.backend.threads < 0)
    throw UsageError("the device and the threads cannot be negative");
  if (options.frames == Side::device || options.results == Side::device) {
    if (setup.backend.kind == BackendKind::cpu)
      throw UsageError("frames and results on the device need the CUDA back end");
    setup.backend.kind = BackendKind::cuda;
  }
  const bool makes_slices = asks_for_slices(setup.config.settings);
  if (makes_slices && options.external_results)
    throw UsageError(
        "a volume is made in the pipeline's own memory, so its results cannot be external");
  if (options.frames == Side::device && (options.results == Side::device || makes_slices))
    options.launch_views = std::min(options.slots, kMaxLaunchViews);
  return setup;
}

LivePlanner planner_of(const Setup& setup) { return {setup.config, setup.scanner, setup.frames}; }

Plan plan_on(int threads, LivePlanner& planner, const CalibrationSource& maps, bool fuse,
             const LogSink& log) {
  const trace::Range range("plan");
  std::vector<std::string> warnings;
  Plan plan;
  with_threads(usable_threads(threads), [&] {
    plan = planner.plan(maps, fuse, [&](const std::string& text) { warnings.push_back(text); });
  });
  for (const std::string& warning : warnings) {
    if (log) log(LogLevel::warning, warning);
  }
  return plan;
}

}  // namespace

Footprint LivePipeline::memory_need(Setup setup, const CalibrationSource& maps) {
  LivePlanner planner = planner_of(settled(setup));
  planner.loader().allow_pending_flat();
  const Plan plan = plan_on(setup.backend.threads, planner, maps, setup.fuse, {});
  Footprint need = ComputeBackend::open(setup.backend)->memory_need(plan, setup.executor);
  need.host += planner.loader().bytes();
  return need;
}

LivePipeline::LivePipeline(Setup setup, const CalibrationSource& maps)
    : process_(getpid()),
      planner_(planner_of(settled(setup))),
      fuse_(setup.fuse),
      threads_(setup.backend.threads),
      plan_(plan_on(threads_, planner_, maps, fuse_, setup.stream.log)),
      input_(plan_.input),
      output_(plan_.result()),
      thumbnail_size_(setup.frames.draws_thumbnails ? plan_.survey.kernel.frame.size : Size{}),
      backend_(ComputeBackend::open(setup.backend)),
      executor_(build_or_explain(*backend_, plan_, setup.executor)) {
  plan_.constants.clear();
  executor_->warm_up();
  stream_ = std::make_unique<Stream>(*executor_, plan_, std::move(setup.stream));
  const bool falls_back = setup.backend.kind == BackendKind::automatic && backend_->name() == "cpu";
  stream_->log(falls_back ? setup.fallback : LogLevel::info, "back end: " + backend_->in_words());
  if (planner_.loader().assumes_dark()) stream_->log(LogLevel::info, "assumed: a dark of 0");
}

LivePipeline::~LivePipeline() {
  close();
  if (stream_->is_stuck()) abandon(std::move(executor_));
}

bool LivePipeline::is_inherited() const { return getpid() != process_; }

void LivePipeline::check_process() const {
  if (is_inherited())
    throw UsageError(
        "this pipeline was built before a fork, and its threads are in the parent; build another "
        "in the child");
}

void LivePipeline::close() noexcept {
  stream_->close();
  const std::scoped_lock lock(changing_);
  // Freeing or unpinning memory synchronises with the GPU, so it would never return on a hung one.
  if (stream_->is_stuck()) abandon(std::move(registered_));
  registered_.clear();
}

std::uint64_t LivePipeline::begin(const Schedule& schedule, SweepStart start) {
  if (start.idle_frames.value_or(0) < 0) throw UsageError("the idle frames cannot be negative");
  const std::scoped_lock lock(changing_);
  start.reverses_angles = planner_.reverses_angles();
  if (start.idle_frames && has_lost_lag_) {
    throw UsageError(
        "lag cannot carry over, as the last calibration needed new passes; begin this ",
        "sweep without carry_lag");
  }
  SweepInfo sweep = planner_.sweep(schedule);
  const std::uint64_t number = stream_->begin(sweep, start);
  last_sweep_ = std::move(sweep);
  has_lost_lag_ = false;
  return number;
}

void LivePipeline::recalibrate(const CalibrationSource& maps) {
  const std::scoped_lock lock(changing_);
  stream_->pause();
  LivePlanner planner = planner_;
  Plan plan = plan_on(threads_, planner, maps, fuse_, std::bind_front(&Stream::log, stream_.get()));
  const bool is_new = !plan.has_layout_of(plan_);
  if (is_new) executor_->rebuild(plan);
  try {
    is_new ? executor_->warm_up() : executor_->load(plan);
  } catch (const DeviceError&) {
    stream_->fail(std::current_exception());  // There is no way back to the old maps.
    throw;
  }
  if (is_new) {
    has_lost_lag_ = (stream_->forget() && plan.has_state) || has_lost_lag_;
    stream_->log(LogLevel::info, "this calibration has needed new passes, so lag starts afresh");
  }
  plan.constants.clear();
  planner_ = std::move(planner);
  plan_ = std::move(plan);
}

bool LivePipeline::register_memory(void* memory, std::size_t bytes) {
  if (memory == nullptr || bytes == 0) throw UsageError("there is no memory to register");
  const std::scoped_lock lock(changing_);
  if (registered_.contains(memory)) throw UsageError("that memory is registered already");
  return registered_.emplace(memory, backend_->pin(memory, bytes)).first->second != nullptr;
}

void LivePipeline::unregister_memory(void* memory) {
  const std::scoped_lock lock(changing_);
  stream_->pause();
  if (registered_.erase(memory) == 0) throw UsageError("that memory is not registered");
}

std::string LivePipeline::describe() const {
  const std::scoped_lock lock(changing_);
  SweepInfo sweep = input_;
  try {
    sweep = last_sweep_ ? *last_sweep_ : planner_.sweep({});
  } catch (const UsageError&) {
    // The configuration leaves the number of views to each sweep.
    sweep.views = 0;
    sweep.geometry.angles_deg = sweep.geometry.detector_angles_deg = {};
  }
  SweepInfo result = output_;
  result.geometry = sweep.geometry;
  for (const Remap& remap : plan_.remaps) result.geometry.follow(remap);
  if (!result.heights) result.views = sweep.views;
  Json passes = Json::array();
  for (const PlannedPass& pass : plan_.passes)
    passes.push_back({{"kind", pass.kind()}, {"stages", pass.stages}});
  const Configuration& config = planner_.config();
  return to_text({{"format_version", 1},
                  {"backend", backend_->name()},
                  {"device", backend_->description()},
                  {"output", output_json(result)},
                  {"configuration", configuration_json(config, config.stages.size())},
                  {"geometry", geometry_json(result)},
                  {"passes", passes}});
}

DefectCounts LivePipeline::defects() const {
  const std::scoped_lock lock(changing_);
  return plan_.defects;
}

}  // namespace tomoprep
