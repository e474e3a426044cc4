#include "pipeline/live_recipe.hpp"

#include <algorithm>
#include <set>

#include "data/presets/scanners.hpp"

namespace tomoprep {
namespace {

constexpr std::string_view kAngles = "geometry.angles_deg";
constexpr std::string_view kTilts = "geometry.detector_angles_deg";

bool is_role(const std::string& name) {
  return name == "dark" || name == "flat" || name == "bad_pixels";
}

/// Calls `use(arguments, name)` for each key of the configuration that has a value for each view.
template <class Use>
void for_each_list(Config& config, Use use) {
  for_each_value(config, [&](Arguments& arguments, const std::string& name) {
    if (arguments.parameter(name).form == Form::per_view) use(arguments, name);
  });
}

int listed_views(Config& config) {
  std::size_t views = 0;
  std::string spaced;
  for_each_list(config, [&](const Arguments& arguments, const std::string& name) {
    const auto* list = std::get_if<std::vector<double>>(&arguments.value(name));
    if (list == nullptr) spaced = arguments.key(name);
    if (list != nullptr) views = std::max(views, list->size());
  });
  if (views == 0 && !spaced.empty())
    throw UsageError(spaced, " gives only a first and a last value, so give the sweep's views");
  return static_cast<int>(views);
}

}  // namespace

/// Looks maps up, and remembers which have been wanted.
class LiveRecipe::Finder {
 public:
  Finder(const Maps& maps, const Arguments& settings, Size size)
      : maps_(maps), settings_(settings), size_(size) {}

  std::optional<Pictures> given(const std::string& name) {
    wanted_.insert(name);
    const auto found = maps_.given.find(name);
    return found == maps_.given.end() ? std::nullopt : std::optional(found->second);
  }

  [[nodiscard]] Pictures open(const std::string& role, const std::string& path) const {
    if (maps_.open) return maps_.open(role, path);
    throw UsageError("the configuration names '", path, "', but a pipeline reads no files; give ",
                     "that image from memory, under that name",
                     is_role(role) ? " or as " + role : "");
  }

  /// The role's map under its own name or under the configuration's. A file is only opened if there
  /// is none `kept`.
  std::optional<Pictures> map(const std::string& role, bool kept) {
    const std::string key = "calibration." + role;
    std::optional<Pictures> found = given(role);
    if (settings_.is_path(key)) {
      const std::optional<Pictures> named = given(settings_.text(key));
      if (!found) found = named;
      if (!found && !kept) found = open(role, settings_.text(key));
    }
    if (found) check_map_size(role, found->size, size_);
    return found;
  }

  /// A number for all pixels: one that is given, or if none is `kept`, the configuration's.
  [[nodiscard]] std::optional<Frame> level(const std::string& role, bool kept) const {
    const std::string key = "calibration." + role;
    if (maps_.levels.contains(role)) return Frame(size_, maps_.levels.at(role));
    if (kept || !settings_.has(key) || !settings_.is_number(key)) return std::nullopt;
    return Frame(size_, settings_.real(key));
  }

  void check_all_wanted(const Warn& warn) const {
    for (const auto& [name, pictures] : maps_.given) {
      if (wanted_.contains(name)) continue;
      if (!is_role(name)) {
        throw UsageError("the image '", name, "' is neither dark, flat nor bad_pixels, and the ",
                         "configuration has no use for that name");
      }
      warn(concat("the ", name, " is not used by any stage"));
    }
  }

 private:
  const Maps& maps_;
  const Arguments& settings_;
  Size size_;
  std::set<std::string> wanted_;
};

LiveRecipe::LiveRecipe(Config config, std::string scanner, Size size, DType type, DType output_type)
    : config_(std::move(config)), scanner_(std::move(scanner)) {
  check_sides(size);
  if (working_type(type) != type)
    throw UsageError("frames must be uint8, uint16, int16 or float32, not ", name(type));
  Config general = config_;
  if (!scanner_.empty()) find_scanner(scanner_).apply(general.settings, size);
  for_each_list(general, [](Arguments& arguments, const std::string& name) {
    arguments.set(name, Spacing{1, 1}, arguments.origin(name));  // It stands for any sweep's.
  });
  recipe_ = make_recipe(general, size, 1, type);
  recipe_.output_type = output_type;
  recipe_.is_open = true;
}

Plan LiveRecipe::plan(const Maps& maps, bool fuse, const Warn& warn) {
  Finder finder(maps, config_.settings, recipe_.input.size);
  if (config_.has_stage("flat_field")) take_levels(finder, warn);
  if (config_.has_stage("bad_pixels") || config_.has_stage("field")) {
    Mask& bad = recipe_.calibration.bad_pixels;
    if (const auto found = finder.map("bad_pixels", !bad.empty())) bad = found->marks();
  }
  Recipe recipe = recipe_;
  recipe.load_images = [&](const std::string& path, int frames) {
    return load_images(finder, path, frames);
  };
  Plan plan = make_plan(std::move(recipe), fuse);
  finder.check_all_wanted(warn);
  return plan;
}

void LiveRecipe::take_levels(Finder& finder, const Warn& warn) {
  Calibration& kept = recipe_.calibration;
  if (const auto darks = finder.map("dark", !kept.dark.empty())) kept.dark = mean_of(*darks);
  if (auto level = finder.level("dark", !kept.dark.empty())) kept.dark = std::move(*level);

  const bool has_flat = !kept.flat.empty() || kept.flat_of_view || kept.flat_is_air;
  if (const auto flats = finder.map("flat", has_flat)) return take_flat(*flats, warn);
  if (auto level = finder.level("flat", has_flat)) {
    kept.flat = std::move(*level);
    kept.flat_is_air = false;
    kept.flat_of_view = nullptr;
  } else if (!has_flat) {
    throw UsageError("flat_field needs a flat: give one with the calibration, or set ",
                     "calibration.flat to a number or to auto");
  }
}

void LiveRecipe::take_flat(const Pictures& flats, const Warn& warn) {
  Calibration& kept = recipe_.calibration;
  kept.flat_is_air = false;
  if (config_.has_flat_per_view()) {
    recipe_.input.views = flats.frames;
    kept.flat_of_view = [all = std::make_shared<const std::vector<Frame>>(flats.all())](int view) {
      return (*all)[view];
    };
    return;
  }
  kept.flat = mean_of(flats);
  const std::string doubt =
      doubt_about(kept.flat, std::min(recipe_.saturation, top_of(flats.type)));
  if (!doubt.empty()) warn("the flat: " + doubt);
}

std::vector<Frame> LiveRecipe::load_images(Finder& finder, const std::string& path, int frames) {
  std::optional<Pictures> found = finder.given(path);
  if (!found && !images_.contains(path)) found = finder.open("parameter", path);
  const auto count = found ? found->frames : std::ssize(*images_.at(path));
  if (count != frames)
    throw DataError(path, " has ", counted(count, "frame"), " but its stage needs ", frames);
  if (found) images_[path] = std::make_shared<const std::vector<Frame>>(found->all());
  return *images_.at(path);
}

Sweep LiveRecipe::sweep(const Schedule& schedule) const {
  if (schedule.views < 0 || schedule.views > kMaxViews)
    throw UsageError("a sweep can have up to ", kMaxViews, " views, not ", schedule.views);
  Config config = config_;
  // As a file's own values do, these turn a scanner preset's tilts the way that the source goes.
  const auto replace = [](Arguments& arguments, std::string_view name, std::span<const double> by) {
    if (by.empty()) return;
    arguments.erase(name);
    arguments.set(name, std::vector(by.begin(), by.end()), Origin::file);
  };
  replace(config.settings, kAngles, schedule.angles_deg);
  replace(config.settings, kTilts, schedule.detector_angles_deg);
  for (StageConfig& stage : config.stages) {
    if (stage.takes_mas()) replace(stage.arguments, "mas", schedule.mas);
  }
  const Sweep& frames = recipe_.input;
  if (!scanner_.empty()) find_scanner(scanner_).apply(config.settings, frames.size);
  const int views = schedule.views > 0 ? schedule.views : listed_views(config);
  return resolve_sweep(config, frames.size, views, frames.type);
}

std::size_t LiveRecipe::bytes() const {
  const Calibration& kept = recipe_.calibration;
  std::size_t floats = kept.dark.pixels.size() + kept.flat.pixels.size();
  if (kept.flat_of_view) floats += recipe_.input.views * recipe_.input.size.pixels();
  for (const auto& [path, frames] : images_)
    floats += frames->size() * frames->front().pixels.size();
  return (sizeof(float) * floats) + kept.bad_pixels.pixels.size();
}

bool LiveRecipe::reverses_angles() const {
  return config_.settings.flag("geometry.reverse_angles");
}

}  // namespace tomoprep
