#include "pipeline/files/study.hpp"

#include <tbb/parallel_invoke.h>

#include <algorithm>

#include "data/formats/number_list.hpp"
#include "data/formats/open_stack.hpp"
#include "data/formats/text_file.hpp"
#include "data/presets/scanners.hpp"
#include "pipeline/files/metadata.hpp"
#include "pipeline/files/report.hpp"

namespace tomoprep {
namespace {

std::vector<Frame> only_mean(Stack& stack) {
  std::vector<Frame> one;
  one.push_back(mean_of(stack.pictures()));
  return one;
}

}  // namespace

bool is_pixel_list(const Path& path) {
  return format_named_by(path) == nullptr && format_of(path) == nullptr;
}

Study::Study(const Request& request, Config config, Warn warn, std::shared_ptr<ImageCache> images)
    : config_(std::move(config)), warn_(std::move(warn)), images_(std::move(images)) {
  if (request.inputs.empty()) throw UsageError("no input is given");
  if (!request.scanner.empty()) find_scanner(request.scanner);  // A typo comes before any file.
  std::vector<Path> excluded = named_files(config_);
  // With no report beside it, a file of the output's name may be one of the projections.
  if (!request.output.has_filename() || is_report(report_path(request.output)))
    excluded.push_back(request.output);
  stack_ = open_stack(request.inputs, read_options(config_), excluded, warn_);
  note_files("projections", *stack_);
  if (!request.config_file.empty()) files_.push_back({"configuration", request.config_file});
  if (!request.angles_file.empty()) files_.push_back({"angles", request.angles_file});

  const StackInfo& info = stack_->info();
  add_metadata(request, info, config_, warn_);
  recipe_ = make_recipe(config_, info.size, info.frames, info.type);
  recipe_.output_type = request.output_type;
}

Plan Study::plan(bool fuse) {
  const auto is_used = [&](const std::string& role, bool used, const char* user) {
    if (!used && config_.settings.has("calibration." + role) &&
        config_.settings.origin("calibration." + role) == Origin::option) {
      warn_(concat("calibration.", role, " is not used, as there is no ", user, " stage"));
    }
    return used;
  };
  const bool divides = config_.has_stage("flat_field");
  if (is_used("dark", divides, "flat_field")) dark_ = load_mean("dark", &Stack::darks);
  if (is_used("flat", divides, "flat_field")) load_flat();
  if (is_used("bad_pixels", config_.has_stage("bad_pixels") || config_.has_stage("field"),
              "bad_pixels")) {
    recipe_.calibration.bad_pixels = load_bad_pixels();
  }
  recipe_.load_images = [this](const std::string& path, int frames) {
    return load_images(path, frames);
  };
  return plan_first(recipe_.stages.size(), fuse);
}

Plan Study::plan_first(std::size_t stages, bool fuse) const {
  Recipe recipe = recipe_;
  if (config_.has_stage("flat_field")) {
    tbb::parallel_invoke([&] { recipe.calibration.dark = level("dark", dark_); },
                         [&] { recipe.calibration.flat = level("flat", flat_); });
  }
  recipe.stages.erase(recipe.stages.begin() + static_cast<std::ptrdiff_t>(stages),
                      recipe.stages.end());
  return make_plan(std::move(recipe), fuse);
}

std::string Study::recipe_key() const {
  const Arguments& settings = config_.settings;
  if (config_.has_stage("flat_field") && ((!settings.has("calibration.dark") && stack_->darks()) ||
                                          (!settings.has("calibration.flat") && stack_->flats()))) {
    return {};
  }
  return concat(sweep().size, ' ', sweep().views, ' ', name(stack_->info().type), ' ',
                name(recipe_.output_type), '\n', config_.to_toml());
}

void Study::add_files(std::span<const InputFile> files) {
  files_.insert(files_.end(), files.begin(), files.end());
}

std::vector<Frame> Study::load_images(const std::string& path, int frames) {
  // Several stages may name one file, and each dump plans them again.
  const std::string key = concat(frames, ' ', path);
  const auto stack = noted_images_.insert(key).second ? open_other("parameter", path) : nullptr;
  return *images_->get(key, [&] {
    if (stack->info().frames != frames) {
      throw file_error(path, "has ", counted(stack->info().frames, "frame"),
                       " but its stage needs ", frames);
    }
    return stack->pictures().all();
  });
}

/// Null where it is a number, or there is none.
std::unique_ptr<Stack> Study::open_calibration(const std::string& role, Embedded embedded) {
  const Arguments& settings = config_.settings;
  const std::string key = "calibration." + role;
  if (settings.has(key) && settings.is_number(key)) return nullptr;
  auto frames = settings.has(key) ? open_other(role, settings.text(key)) : ((*stack_).*embedded)();
  if (frames && !settings.has(key)) note_files(role, *frames);
  if (!frames) return nullptr;
  frames = frames_for(role, std::move(frames));
  check_size(*frames);
  return frames;
}

void Study::load_flat() {
  Calibration& calibration = recipe_.calibration;
  if (calibration.flat_is_air) return;
  if (!config_.has_flat_per_view()) {
    flat_ = load_mean("flat", &Stack::flats);
    return;
  }
  const std::shared_ptr<Stack> flats = open_calibration("flat", &Stack::flats);
  if (!flats) return;
  if (flats->info().frames != sweep().views) {
    throw file_error(flats->info().files.front(), "has ", counted(flats->info().frames, "flat"),
                     " but per_view needs one for each of the ", counted(sweep().views, "view"));
  }
  calibration.flat_of_view = [flats](int view) { return flats->read_frame(view); };
}

Study::Images Study::load_mean(const std::string& role, Embedded embedded) {
  const std::string key = "calibration." + role;
  const auto frames = open_calibration(role, embedded);
  if (!frames) return nullptr;
  const auto load = [&] { return only_mean(*frames); };
  Images mean = config_.settings.has(key)
                    ? images_->get(concat(role, ' ', config_.settings.text(key)), load)
                    : std::make_shared<const std::vector<Frame>>(load());
  if (role == "flat") {
    const StackInfo& info = frames->info();
    const std::string doubt = doubt_about(
        mean->front(), std::min(recipe_.saturation, info.top.value_or(top_of(info.type))));
    if (!doubt.empty()) warn_(concat(info.files.front().string(), ": ", doubt));
  }
  return mean;
}

Frame Study::level(const std::string& role, const Images& mean) const {
  if (mean) return mean->front();
  const Arguments& settings = config_.settings;
  const std::string key = "calibration." + role;
  return settings.has(key) && settings.is_number(key) ? Frame(sweep().size, settings.real(key))
                                                      : Frame();
}

Mask Study::load_bad_pixels() {
  if (!config_.settings.has("calibration.bad_pixels")) return {};
  const Path path = config_.settings.text("calibration.bad_pixels");
  if (is_pixel_list(path)) {
    files_.push_back({"bad_pixels", path});
    return parse_pixel_list(read_text_file(path), path, sweep().size);
  }
  const auto images = open_other("bad_pixels", path);
  check_size(*images);
  return images->pictures().marks();
}

std::unique_ptr<Stack> Study::open_other(const std::string& role, const Path& path) {
  auto stack = open_stack({&path, 1}, calibration_read_options(config_), {}, warn_);
  note_files(role, *stack);
  return stack;
}

void Study::check_size(const Stack& calibration) const {
  if (calibration.info().size == sweep().size) return;
  throw file_error(calibration.info().files.front(), "is ", calibration.info().size, " but ",
                   stack_->info().files.front().string(), " is ", sweep().size,
                   "; calibration must have the projections' size");
}

std::vector<Path> Study::paths() const {
  std::vector<Path> all(files_.size());
  std::ranges::transform(files_, all.begin(), &InputFile::path);
  return all;
}

std::vector<Path> Study::spared() const {
  std::vector<Path> all = paths();
  for (const Path& named : named_files(config_)) {
    const auto is_inside = [&](const Path& path) {
      return path.parent_path() == without_slash(named);
    };
    if (std::ranges::any_of(all, is_inside)) continue;
    all.push_back(named);
    std::error_code no_folder;
    for (const auto& entry : std::filesystem::directory_iterator(named, no_folder))
      all.push_back(entry.path());
  }
  return all;
}

void Study::note_files(const std::string& role, const Stack& stack) {
  for (const Path& path : stack.info().files) files_.push_back({role, path});
}

}  // namespace tomoprep
