#include "pipeline/plan/calibration_loader.hpp"

#include <tbb/parallel_invoke.h>

#include <algorithm>
#include <array>
#include <set>

#include "data/panel.hpp"

namespace tomoprep {
namespace {

constexpr std::array kRoles = {"dark", "flat", "bad_pixels"};

bool is_role(const std::string& name) { return std::ranges::count(kRoles, name) > 0; }

/// A role's name for messages, such as "the flat", followed by its file's name if it has one.
std::string name_of(const std::string& role, const FrameSource& frames) {
  return concat("the ", role == "bad_pixels" ? "bad-pixel map" : role,
                frames.file.empty() ? "" : " ", frames.file);
}

/// A frame source that owns a copy of the frames.
FrameSource copy_of(const FrameSource& frames) {
  const std::size_t bytes = frames.size.pixels() * size_of(frames.type);
  const auto samples = std::make_shared<std::vector<std::byte>>(bytes * frames.frames);
  for (int i = 0; i < frames.frames; ++i) frames.read(i, {&(*samples)[i * bytes], bytes});
  FrameSource copy = frames;
  copy.read = [samples, bytes](int index, std::span<std::byte> frame) {
    std::copy_n(&(*samples)[index * bytes], bytes, frame.begin());
  };
  return copy;
}

}  // namespace

/// Looks calibration up in one source, and remembers what has been asked for.
class CalibrationLoader::Finder {
 public:
  Finder(const CalibrationSource& source, const CalibrationLoader& loader, const Warn& warnings)
      : warn(warnings), source_(source), loader_(loader), settings_(loader.settings_) {}

  /// The frames given under these paths' name. Failing that, the first load opens the files and
  /// later loads return nothing.
  std::optional<FrameSource> named(const std::string& role, const std::vector<std::string>& paths) {
    const std::string path = join(paths);
    if (auto found = given(path); found || loader_.has_loaded_) return found;
    if (source_.open) return source_.open(role, paths);
    throw UsageError("the configuration names '", path, "', but a pipeline reads no files; give ",
                     "that image from memory, under that name",
                     is_role(role) ? " or as " + role : "");
  }

  /// A role's uniform level: the one given, else on the first load the configuration's, unless
  /// frames are given for the role.
  std::optional<float> level(const std::string& role) {
    asked_.insert(role);
    if (source_.levels.contains(role)) return source_.levels.at(role);
    if (loader_.has_loaded_ || source_.given.contains(role) || !is_configured(role) ||
        !settings_.is_number(key_of(role)))
      return std::nullopt;
    return settings_.real(key_of(role));
  }

  /// A role's frames: those given, else the configuration's, else those inside the input.
  std::optional<FrameSource> frames(const std::string& role) {
    std::optional<FrameSource> found = given(role);
    if (settings_.is_path(key_of(role))) {
      const std::vector<std::string> paths = settings_.paths(key_of(role));
      asked_.insert(join(paths));
      if (!found) found = named(role, paths);
    } else if (!found && !is_configured(role) && source_.embedded) {
      found = source_.embedded(role);
    }
    if (found && found->size != loader_.input_.size) {
      throw DataError(name_of(role, *found), " is ", found->size, " but the frames are ",
                      loader_.input_.size, "; calibration must have the projections' size");
    }
    return found;
  }

  /// Returns `make()`. If the role's frames come from the configuration's files, the mean is cached
  /// for other studies.
  template <class Make>
  [[nodiscard]] Mean shared_mean(const std::string& role, double key, Make make) const {
    if (!source_.cache || !settings_.is_path(key_of(role)) || source_.given.contains(role))
      return std::make_shared<const SeriesMean>(make());
    return source_.cache->means.get(concat(role, ' ', loader_.saturation_, ' ', key), make);
  }

  [[nodiscard]] std::shared_ptr<const std::vector<FloatFrame>> all(
      const std::string& path, const FrameSource& frames) const {
    if (!source_.cache) return std::make_shared<const std::vector<FloatFrame>>(frames.all());
    return source_.cache->stacks.get(path, [&] { return frames.all(); });
  }

  void check_all_used() const {
    for (const auto& [name, frames] : source_.given) {
      if (asked_.contains(name) || is_role(name)) continue;
      throw UsageError("the image '", name, "' is neither dark, flat nor bad_pixels, and the ",
                       "configuration has no use for that name");
    }
    // A configuration file may serve several stage lists, but an option is meant for this one.
    for (const std::string role : kRoles) {
      const bool is_option = !loader_.has_loaded_ && settings_.has(key_of(role)) &&
                             settings_.origin(key_of(role)) == Origin::option;
      if (!asked_.contains(role) &&
          (is_option || source_.given.contains(role) || source_.levels.contains(role)))
        warn(concat(key_of(role), " is not used by any stage"));
    }
  }

  const Warn& warn;

 private:
  static std::string key_of(const std::string& role) { return "calibration." + role; }

  [[nodiscard]] bool is_configured(const std::string& role) const {
    return settings_.has(key_of(role)) && settings_.origin(key_of(role)) != Origin::assumed;
  }

  std::optional<FrameSource> given(const std::string& name) {
    asked_.insert(name);
    const auto found = source_.given.find(name);
    return found == source_.given.end() ? std::nullopt : std::optional(found->second);
  }

  const CalibrationSource& source_;
  const CalibrationLoader& loader_;
  const Arguments& settings_;
  std::set<std::string> asked_;
};

CalibrationLoader::CalibrationLoader(Arguments settings, const PlanInputs& inputs)
    : settings_(std::move(settings)),
      needs_(needs_of(inputs.stages)),
      input_(inputs.input),
      selection_(inputs.selection),
      saturation_(inputs.saturation),
      is_open_(inputs.is_open),
      flat_is_air_(inputs.calibration.flat_is_air) {}

void CalibrationLoader::load(const CalibrationSource& source, const Warn& warn) {
  Finder finder(source, *this, warn);
  if (needs_.dark) load_dark(finder);
  if (needs_.flat || needs_.flat_per_view) load_flat(finder);
  if (needs_.defect_map) {
    if (const auto marks = finder.frames("bad_pixels")) bad_pixels_ = marks->marks();
  }
  for (const Needs::Stack& wanted : needs_.stacks) load_stack(finder, wanted);
  finder.check_all_used();
  has_loaded_ = true;
}

void CalibrationLoader::load_dark(Finder& finder) {
  if (const auto level = finder.level("dark")) {
    dark_ = *level == 0 ? nullptr : uniform(*level);
  } else if (const auto darks = finder.frames("dark")) {
    dark_ = finder.shared_mean("dark", 0, [&] {
      return mean_of_darks(*darks, name_of("dark", *darks), saturation_of(*darks));
    });
    std::ranges::for_each(dark_->warnings, finder.warn);
  }
}

void CalibrationLoader::load_flat(Finder& finder) {
  if (const auto level = finder.level("flat")) {
    flat_ = uniform(*level);
    flats_.reset();
    flat_is_air_ = false;
    flat_name_ = concat("the flat of ", *level);
  } else if (auto flats = finder.frames("flat")) {
    take_flats(finder, std::move(*flats));
  }
  if (allows_pending_flat_) return;
  if (needs_.flat_per_view && !flats_) {
    throw UsageError("flat_field.per_view needs a stack of flats",
                     is_open_ ? "" : ": give --flat FILE or --flat FOLDER");
  }
  if (needs_.flat && !flat_ && !flat_is_air_) {
    throw UsageError(
        "flat_field needs a flat: ",
        is_open_ ? "give one with the calibration, or set calibration.flat to a number or to auto"
                 : "give --flat FILE, --flat FOLDER, --flat NUMBER or --flat auto (or "
                   "calibration.flat), or choose stages without it, such as --preset none");
  }
}

void CalibrationLoader::take_flats(Finder& finder, FrameSource flats) {
  flat_is_air_ = false;
  flat_name_ = name_of("flat", flats);
  if (needs_.flat) {
    const double dark_level = dark_ ? dark_->level : 0;
    flat_ = finder.shared_mean("flat", dark_level, [&] {
      SeriesMean series = mean_of_flats(flats, flat_name_, saturation_of(flats), dark_level);
      const double saturated = void_saturated_pixels(series.mean, saturation_of(flats));
      if (const std::string warning = calibration_warning(series.mean, saturated); !warning.empty())
        series.warnings.push_back(concat(flat_name_, ": ", warning));
      return series;
    });
    std::ranges::for_each(flat_->warnings, finder.warn);
  }
  if (!needs_.flat_per_view) return;
  if (is_open_) {
    flats_ = copy_of(flats);
  } else if (auto entries = selection_.entries_in(flats.frames)) {
    flats_ = flats.only(*std::move(entries));
  } else {
    throw DataError(flat_name_, " has ", counted(flats.frames, "frame"),
                    " but per_view needs one for each of the ", selection_.in_words());
  }
}

void CalibrationLoader::load_stack(Finder& finder, const Needs::Stack& wanted) {
  const std::optional<FrameSource> found = finder.named("parameter", {wanted.path});
  if (!found) return;
  if (found->frames != wanted.frames) {
    throw DataError(wanted.path, " has ", counted(found->frames, "frame"), " but its stage needs ",
                    wanted.frames);
  }
  stacks_[wanted.path] = finder.all(wanted.path, *found);
}

double CalibrationLoader::saturation_of(const FrameSource& frames) const {
  return std::min(saturation_, frames.top.value_or(top_of(frames.type)));
}

CalibrationLoader::Mean CalibrationLoader::uniform(float level) const {
  return std::make_shared<const SeriesMean>(
      SeriesMean{FloatFrame(input_.size, level), {}, {}, level, 0, {}});
}

CalibrationMaps CalibrationLoader::calibration() const {
  CalibrationMaps maps{{}, {}, bad_pixels_, flat_is_air_, {}, stacks_, flat_name_};
  tbb::parallel_invoke([&] { maps.dark = dark_ ? dark_->mean : FloatFrame(); },
                       [&] { maps.flat = flat_ ? flat_->mean : FloatFrame(); });
  if (dark_) {
    maps.dark_noise = dark_->noise;
    maps.darks = static_cast<int>(dark_->kept.size());
  }
  if (flat_) maps.flats = static_cast<int>(flat_->kept.size());
  const auto stated = [&](const char* key, double shown) {
    return settings_.has(key) ? settings_.number(key) : shown;
  };
  maps.noise.read_noise = stated("calibration.read_noise", maps.dark_noise);
  maps.noise.counts_per_photon =
      stated("calibration.counts_per_photon",
             flat_ ? counts_per_photon(*flat_, maps.dark, maps.noise.read_noise) : 0);
  if (flats_) {
    maps.flat_of_view = [flats = *flats_, saturation = saturation_of(*flats_)](int view) {
      FloatFrame flat = flats.frame(view);
      void_saturated_pixels(flat, saturation);
      return flat;
    };
  }
  maps.flat_is_pending = allows_pending_flat_ && !flat_ && !flats_ && !flat_is_air_;
  return maps;
}

std::size_t CalibrationLoader::bytes() const {
  const std::size_t pixels = input_.size.pixels();
  // Maps that are needed but not yet loaded count too.
  std::size_t floats = pixels * ((needs_.dark ? 1 : 0) + (needs_.flat && !flat_is_air_ ? 1 : 0));
  for (const auto& [path, frames] : stacks_)
    floats += frames->size() * frames->front().size.pixels();
  return (sizeof(float) * floats) + bad_pixels_.pixels.size() +
         (flats_ ? flats_->frames * pixels * size_of(flats_->type) : 0);
}

}  // namespace tomoprep
