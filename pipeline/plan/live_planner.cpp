#include "pipeline/plan/live_planner.hpp"

#include <algorithm>

#include "data/parameters/scanners.hpp"
#include "data/poses.hpp"

namespace tomoprep {
namespace {

/// Calls `use(arguments, name)` for each key of the configuration that has a value for each view.
template <class Use>
void for_each_list(Configuration& config, Use use) {
  for_each_value(config, [&](Arguments& arguments, const std::string& name) {
    if (arguments.parameter(name).form == Form::per_view) use(arguments, name);
  });
}

int listed_views(Configuration& config) {
  std::size_t views = 0;
  if (config.settings.has(kPosesKey))
    return static_cast<int>(config.settings.list(kPosesKey).size() / kPoseNumbers);
  std::string spaced;
  for_each_list(config, [&](const Arguments& arguments, const std::string& name) {
    const auto* spacing = std::get_if<Spacing>(&arguments.value(name));
    if (spacing != nullptr) spaced = arguments.key(name);
    views = std::max<std::size_t>(
        views, spacing != nullptr ? spacing->views : arguments.list(name).size());
  });
  if (views == 0 && !spaced.empty())
    throw UsageError(spaced, " gives only a first and a last value, so give the sweep's views");
  return static_cast<int>(views);
}

/// The plan inputs for any sweep of frames of this size and type.
PlanInputs open_inputs(Configuration config, const std::string& scanner, const LiveFrames& frames) {
  const Size size = frames.size;
  check_sides(size);
  if (frames.is_mono12p) config.settings.set("input.saturation", top_of(12, false), Origin::file);
  for (const char* key : {"input.select", "input.skip"}) {
    if (config.settings.has(key))
      throw UsageError(key,
                       " chooses among the frames of files; here, give only the frames you mean");
  }
  if (!scanner.empty()) find_scanner(scanner).apply(config.settings, size);
  for_each_list(config, [](Arguments& arguments, const std::string& name) {
    // A placeholder for any sweep's list.
    arguments.set(name, Spacing{1, 1}, arguments.origin(name));
  });
  PlanInputs inputs =
      make_plan_inputs(config, size,
                       config.settings.has(kPosesKey) && !config.settings.is_path(kPosesKey)
                           ? std::max(1, listed_views(config))
                           : 1,
                       frames.type);
  if (frames.type == DType::uint32) inputs.input.packing = Packing::uint32;
  if (frames.type == DType::int32) inputs.input.packing = Packing::int32;
  if (frames.is_mono12p && mono12p_bytes(size.width) > 0) inputs.input.packing = Packing::mono12p;
  inputs.output_type = frames.output_type;
  inputs.region = frames.region;
  inputs.draws_thumbnails = frames.draws_thumbnails;
  inputs.is_open = true;
  return inputs;
}

/// The passes hold the pitch, the sweep axis and the foot. Checks a sweep's own poses against the
/// first two, and refers them to the third.
void fit_to_plan(Geometry& own, const Geometry& planned) {
  if (own.sweep_axis != planned.sweep_axis) {
    throw UsageError("the sweep's poses run along another image axis than the pipeline was built ",
                     "for; set geometry.sweep_axis=", own.sweep_axis == Axis::x ? 'x' : 'y');
  }
  if (!planned.pixel_mm) return;
  for (const Axis axis : {Axis::x, Axis::y}) {
    const std::size_t i = index(axis);
    const double pitch = own.pitch(axis, kPosesKey);
    if (std::abs((pitch / planned.pitch(axis, kPosesKey)) - 1) > 1e-3) {
      throw UsageError("the sweep's poses have a pitch of ", pitch,
                       " mm, but the pipeline was built for ", planned.pitch(axis, kPosesKey),
                       "; set geometry.pixel_mm");
    }
    for (Pose& pose : own.free_poses)
      pose.foot =
          pose.foot + ((planned.foot_px.at(i) - own.foot_px.at(i)) * pitch * pose.axes.at(i));
  }
  own.foot_px = planned.foot_px;
}

}  // namespace

LivePlanner::LivePlanner(Configuration config, std::string scanner, const LiveFrames& frames)
    : config_(std::move(config)),
      scanner_(std::move(scanner)),
      inputs_(open_inputs(config_, scanner_, frames)),
      loader_(config_.settings, inputs_) {}

Plan LivePlanner::plan(const CalibrationSource& source, bool fuse, const Warn& warn) {
  loader_.load(source, warn);
  PlanInputs inputs = inputs_;
  inputs.calibration = loader_.calibration();
  inputs.input.views = std::max(1, loader_.flats());
  return make_plan(std::move(inputs), fuse);
}

SweepInfo LivePlanner::sweep(const Schedule& schedule) const {
  if (schedule.views < 0 || schedule.views > kMaxViews)
    throw UsageError("a sweep can have up to ", kMaxViews, " views, not ", schedule.views);
  Configuration config = config_;
  // Origin::file makes these angles, like a file's own, turn a scanner preset's tilts in the
  // source's direction of travel.
  const auto replace = [](Arguments& arguments, std::string_view name, std::span<const double> by) {
    if (by.empty()) return;
    arguments.erase(name);
    arguments.set(name, std::vector(by.begin(), by.end()), Origin::file);
  };
  replace(config.settings, kAnglesKey, schedule.angles_deg);
  replace(config.settings, kTiltsKey, schedule.detector_angles_deg);
  if (!schedule.angles_deg.empty() && (config.settings.has(kPosesKey) || !schedule.poses.empty()))
    throw UsageError("poses take the place of angles, so give this sweep poses or nothing");
  replace(config.settings, kPosesKey, schedule.poses);
  for (StageConfig& stage : config.stages) {
    if (stage.needs().mas) replace(stage.arguments, "mas", schedule.mas);
  }
  const SweepInfo& frames = inputs_.input;
  if (!scanner_.empty()) find_scanner(scanner_).apply(config.settings, frames.size);
  const int views = schedule.views > 0 ? schedule.views : listed_views(config);
  SweepInfo sweep = resolve_sweep(config, frames.size, views, frames.type);
  offer_mas(sweep, schedule.mas);
  if (!schedule.poses.empty()) fit_to_plan(sweep.geometry, frames.geometry);
  return sweep;
}

bool LivePlanner::reverses_angles() const {
  return config_.settings.flag("geometry.reverse_angles");
}

}  // namespace tomoprep
