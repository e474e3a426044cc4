#include "bindings/c/convert.hpp"

#include "bindings/c/config.hpp"
#include "bindings/c/guard.hpp"
#include "data/poses.hpp"

namespace tomoprep::c {
namespace {

/// The choice that a C enum's value stands for.
template <class T>
T choose(std::int32_t value, std::initializer_list<T> choices, const char* name) {
  if (value < 0 || value >= std::ssize(choices))
    throw UsageError("`", name, "` is ", value, ", which is none of its enum's values");
  return choices.begin()[value];
}

DType to_type(std::int32_t type, DType fallback, const char* name) {
  return choose(type,
                {fallback, DType::uint8, DType::uint16, DType::int16, DType::float16,
                 DType::float32, DType::uint32, DType::int32, DType::uint16},
                name);
}

template <class T>
T unless_zero(T value, T fallback) {
  return value == 0 ? fallback : value;
}

}  // namespace

Setup to_setup(const tomoprep_config* config, const tomoprep_options& options) {
  const auto side = [](std::int32_t memory, const char* name) {
    return choose(memory, {Side::host, Side::device}, name);
  };
  if (options.watchdog < 0) throw UsageError("the watchdog's time cannot be negative");
  if (options.frame_type == TOMOPREP_FLOAT16)
    throw UsageError("frames must be integers or float32, not float16");
  const auto kinds = {BackendKind::automatic, BackendKind::cuda, BackendKind::cpu};
  return {.config = required(config, "config")->config,
          .scanner = config->scanner,
          .frames = {.size = {options.width, options.height},
                     .type = to_type(options.frame_type, DType::uint16, "frame_type"),
                     .output_type = to_type(options.result_type, DType::float32, "result_type"),
                     .is_mono12p = options.frame_type == TOMOPREP_MONO12P,
                     .region = {options.region_x, options.region_y, options.region_width,
                                options.region_height},
                     .draws_thumbnails = options.thumbnails != 0},
          .backend = {choose(options.backend, kinds, "backend"), options.device, options.threads},
          .executor = {.slots = unless_zero(options.queue, LivePipeline::kDefaultQueue),
                       .frames = side(options.frame_memory, "frame_memory"),
                       .results = side(options.result_memory, "result_memory"),
                       .external_results = options.external_results != 0,
                       .graph = options.no_graph == 0},
          .fuse = options.no_fusion == 0,
          .stream = {.watchdog = in_seconds(unless_zero(options.watchdog, kDefaultWatchdog))}};
}

CalibrationSource to_maps(const tomoprep_image* images, std::size_t count, Size size) {
  CalibrationSource maps;
  for (std::size_t i = 0; i < count; ++i) {
    const tomoprep_image image = read_struct(images, "images", i);
    const std::string name = required(image.name, "name");
    if (maps.given.contains(name)) throw UsageError("two images are named '", name, "'");
    try {
      if (image.type == TOMOPREP_DEFAULT_TYPE) throw UsageError("its type must be given");
      const bool is_packed = image.type == TOMOPREP_MONO12P;
      const int width = unless_zero(image.width, size.width);
      const FrameSource frames =
          FrameSource::in_memory(required(image.data, "data"),
                                 {is_packed ? mono12p_bytes(std::min(width, kMaxSide + 2)) : width,
                                  unless_zero(image.height, size.height)},
                                 is_packed ? DType::uint8 : to_type(image.type, {}, "type"),
                                 unless_zero(image.frames, 1), image.pitch, image.frame_pitch);
      maps.given[name] = is_packed ? from_mono12p(frames) : frames;
    } catch (const UsageError& error) {
      throw UsageError("the image '", name, "': ", error.what());
    }
  }
  return maps;
}

Schedule to_schedule(const tomoprep_sweep& sweep) {
  const auto list = [&](const double* values, std::size_t each = 1) {
    if (values == nullptr) return std::span<const double>();
    if (sweep.views <= 0) throw UsageError("a sweep with angles, poses or mAs needs its `views`");
    return std::span(values, each * sweep.views);
  };
  return {sweep.views, list(sweep.angles_deg), list(sweep.detector_angles_deg), list(sweep.mas),
          list(sweep.poses, kPoseNumbers)};
}

SweepStart to_start(const tomoprep_sweep& sweep) {
  return {.first_id = sweep.any_first_id == 0 ? std::optional(sweep.first_id) : std::nullopt,
          .idle_frames = sweep.carry_lag != 0 ? std::optional(sweep.idle_frames) : std::nullopt,
          .ids = {sweep.lowest_id, sweep.highest_id}};
}

Submission to_submission(const tomoprep_frame& frame) {
  return {.data = static_cast<const std::byte*>(frame.data),
          .pitch = frame.pitch,
          .id = frame.id,
          .angle_deg = pointed(frame.angle_deg),
          .mas = pointed(frame.mas),
          .in_place = frame.in_place != 0,
          .output = static_cast<std::byte*>(frame.output),
          .output_pitch = frame.output_pitch,
          .stream = frame.stream,
          .user = frame.user};
}

tomoprep_result to_result(const Delivery& delivery, const LivePipeline& pipeline) {
  static_assert(static_cast<int>(FrameOutcome::aborted) == TOMOPREP_ABORTED &&
                static_cast<int>(FrameOutcome::failed) == TOMOPREP_FAILED);
  static_assert(
      ViewFlag::kNoAir == TOMOPREP_NO_AIR && ViewFlag::kAirSaturated == TOMOPREP_AIR_SATURATED &&
      ViewFlag::kNotNormalized == TOMOPREP_NOT_NORMALIZED && ViewFlag::kBlank == TOMOPREP_BLANK &&
      ViewFlag::kPartial == TOMOPREP_PARTIAL && ViewFlag::kDuplicate == TOMOPREP_DUPLICATE &&
      ViewFlag::kExposure == TOMOPREP_EXPOSURE);
  const SweepInfo& shape = pipeline.output();
  return {.struct_size = sizeof(tomoprep_result),
          .data = delivery.data,
          .pitch = delivery.pitch,
          .id = delivery.id,
          .sweep = delivery.sweep,
          .view = delivery.arrival.view,
          .missed = delivery.arrival.missed,
          .late = delivery.arrival.is_late ? 1 : 0,
          .outcome = static_cast<std::int32_t>(delivery.outcome),
          .width = shape.size.width,
          .height = shape.size.height,
          .type = shape.type == DType::float16 ? TOMOPREP_FLOAT16 : TOMOPREP_FLOAT32,
          .memory = pipeline.options().results == Side::host ? TOMOPREP_HOST : TOMOPREP_DEVICE,
          .outside = delivery.counts[Counter::outside],
          .clamped = delivery.counts[Counter::clamped],
          .saturated = delivery.counts[Counter::saturated],
          .non_finite = delivery.counts[Counter::non_finite],
          .overflowed = delivery.counts[Counter::overflowed],
          .flags = delivery.counts.flags,
          .air_level = delivery.counts.air.front().level,
          .slices = static_cast<std::uint64_t>(delivery.is_volume ? shape.views : 0),
          .mean = delivery.counts.mean,
          .region_mean = delivery.counts.region_mean,
          .user = delivery.user,
          .thumbnail = delivery.thumbnail,
          .thumbnail_width = pipeline.thumbnail_size().width,
          .thumbnail_height = pipeline.thumbnail_size().height};
}

}  // namespace tomoprep::c
