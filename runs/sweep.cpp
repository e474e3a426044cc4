#include "runs/sweep.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/motion.hpp"
#include "base/index_list.hpp"
#include "base/parallel.hpp"
#include "pipeline/stream/view_flags.hpp"

namespace tomoprep {
namespace {

/// Each view's angle, or else the frame period in which it was exposed.
std::vector<double> places_of(const SweepInfo& sweep) {
  if (!sweep.geometry.angles_deg.empty()) return sweep.geometry.angles_deg;
  if (!sweep.periods.empty()) return {sweep.periods.begin(), sweep.periods.end()};
  std::vector<double> places(sweep.views);
  std::iota(places.begin(), places.end(), 0.0);
  return places;
}

FloatFrame attenuation_of(FloatFrame signal) {
  const float floor = std::max(std::ranges::max(signal.pixels) / 1000, 1e-30F);
  for (float& value : signal.pixels) value = -std::log(std::max(value, floor));
  return signal;
}

class StudySweep {
 public:
  StudySweep(Study& study, ExecutorCache& executors, const SweepOptions& options,
             const SweepSink& sink, RunSummary& summary)
      : study_(study), executors_(executors), options_(options), sink_(sink), summary_(summary) {}

  void run(Planned planned) {
    const SweepInfo& input = study_.sweep();
    const bool has_signal = planned.plan.survey.has_signal;
    thumbnails_ = planned.thumbnails;
    if (thumbnails_ && input.domain != Domain::slices &&
        (has_signal || is_logarithmic(input.domain)))
      motion_.emplace(input.views, thumbnails_->bin(), !has_signal);
    summary_.selection = study_.selection();
    summary_.view_geometry = planned.plan.output.geometry;
    summary_.views.resize(input.views);
    kept_.resize(input.views);
    std::iota(kept_.begin(), kept_.end(), 0);

    start(std::move(planned), options_.has_executor);
    const Warn warn = [&](const std::string& message) { summary_.warnings.push_back(message); };
    sweep(warn, std::bind_front(&StudySweep::review, this));
    if (has_signal && !summary_.output.heights && !summary_.picture.empty())
      summary_.picture = attenuation_of(std::move(summary_.picture));
    std::ranges::for_each(findings_, warn);
    if (kept_.size() < summary_.views.size()) run_without_unusable();
    for (const int view : kept_) summary_.counts += summary_.views[view];
  }

 private:
  void start(Planned planned, bool has_executor) {
    summary_.output = planned.plan.result();
    summary_.defects = planned.plan.defects;
    summary_.log_floor = planned.plan.notes.log_floor;
    sink_.begin(planned.plan);
    if (!has_executor) executors_.provide(std::move(planned), options_.graph);
    const ComputeBackend& backend = executors_.device().backend();
    summary_.backend = backend.name();
    summary_.device = backend.description();
    if (sink_.started) sink_.started(backend);
  }

  /// Only a sweep with a review judges its views. Any other keeps their flags.
  void sweep(const Warn& warn, const Review& judge) {
    const SweepInfo& output = summary_.output;
    executors_.sweep(
        [&](int view, std::span<std::byte> frame) {
          study_.read_view(view, frame);
          if (judge && thumbnails_) look_at(view, frame);
        },
        [&](int view, std::span<const std::byte> frame, const ViewCounts& counts) {
          if (!frame.empty()) sink_.write(view, frame);
          ViewCounts& own = summary_.views[kept_[view]];
          const std::uint32_t flags = own.flags;
          own = counts;
          own.flags = flags;
          sink_.step();
        },
        warn, options_.watchdog,
        [&](int slice, std::span<const std::byte> voxels) {
          sink_.write(slice, voxels);
          if (slice == output.views / 2)
            summary_.picture = Thumbnails(output.size, {}).of(output.type, voxels);
          sink_.step();
        },
        judge);
  }

  void look_at(int view, std::span<const std::byte> frame) {
    const bool is_shown = view == study_.sweep().views / 2;
    if (!is_shown && (!motion_ || motion_->has(view))) return;
    FloatFrame thumbnail = thumbnails_->of(study_.sweep().type, frame);
    if (motion_) motion_->add(view, thumbnail);
    if (is_shown) summary_.picture = std::move(thumbnail);
  }

  /// Adds what only the host can tell to the flags. Returns whether the result can stand.
  bool review(std::vector<std::uint32_t> flags) {
    const SweepInfo& input = study_.sweep();
    const bool makes_volume = executors_.current_plan().volume.has_value();
    std::vector<bool> unusable(flags.size());
    IndexList left_out;
    for (int view = 0; view < input.views; ++view) {
      flags[view] |= study_.earlier_flags(view) & ViewFlag::kUnusable;
      unusable[view] = (flags[view] & ViewFlag::kUnusable) != 0;
      if (unusable[view]) left_out.add(view);
    }
    IndexList moved;
    if (motion_) {
      for (const int view : motion_->moved(places_of(input), input.geometry.sweep_axis, unusable)) {
        flags[view] |= ViewFlag::kMotion;
        moved.add(view);
      }
    }
    if (!moved.empty())
      findings_.push_back(concat(moved.in_words("view"), ": ", kViewFlags.back().warning));
    for (int view = 0; view < input.views; ++view) summary_.views[view].flags = flags[view];
    if (!makes_volume || left_out.empty()) return true;
    findings_.push_back(left_out.in_words("view") + ": left out of the slices");
    std::erase_if(kept_, [&](int view) { return unusable[view]; });
    return false;
  }

  void run_without_unusable() {
    if (kept_.empty()) throw DataError("no view is left to make slices of");
    Planned planned;
    with_threads(executors_.device().threads(),
                 [&] { planned.plan = study_.plan_only(kept_, options_.fuse); });
    start(std::move(planned), false);
    // The first sweep's warnings stand, as they number the views as the report does.
    sweep({}, {});
  }

  Study& study_;
  ExecutorCache& executors_;
  const SweepOptions& options_;
  const SweepSink& sink_;
  RunSummary& summary_;
  std::shared_ptr<const Thumbnails> thumbnails_;
  std::optional<MotionWatch> motion_;
  std::vector<int> kept_;  ///< The report's view for each view of the current sweep.
  std::vector<std::string> findings_;
};

}  // namespace

void sweep_study(Study& study, ExecutorCache& executors, Planned planned,
                 const SweepOptions& options, const SweepSink& sink, RunSummary& summary) {
  StudySweep(study, executors, options, sink, summary).run(std::move(planned));
}

}  // namespace tomoprep
