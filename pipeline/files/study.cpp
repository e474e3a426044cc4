#include "pipeline/files/study.hpp"

#include <algorithm>

#include "data/formats/number_list.hpp"
#include "data/formats/open_stack.hpp"
#include "data/presets/scanners.hpp"
#include "pipeline/files/metadata.hpp"

namespace tomoprep {
namespace {

Frame mean_of(Stack& stack) {
  Frame mean = stack.read_frame(0);
  const int frames = stack.info().frames;
  if (frames == 1) return mean;
  std::vector<double> sums(mean.pixels.begin(), mean.pixels.end());
  for (int index = 1; index < frames; ++index) {
    const Frame frame = stack.read_frame(index);
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += frame.pixels[i];
  }
  for (std::size_t i = 0; i < sums.size(); ++i)
    mean.pixels[i] = static_cast<float>(sums[i] / frames);
  return mean;
}

}  // namespace

Study::Study(const Request& request, Config config, Warn warn)
    : config_(std::move(config)), warn_(std::move(warn)) {
  if (request.inputs.empty()) throw UsageError("no input is given");
  if (!request.scanner.empty()) find_scanner(request.scanner);  // A typo comes before any file.
  std::vector<Path> excluded = named_files(config_);
  excluded.push_back(request.output);
  stack_ = open_stack(request.inputs, read_options(config_), excluded, warn_);
  note_files("projections", *stack_);
  if (!request.config_file.empty()) files_.push_back({"configuration", request.config_file});
  if (!request.angles_file.empty()) files_.push_back({"angles", request.angles_file});

  const StackInfo& info = stack_->info();
  add_metadata(request, info, config_, warn_);
  recipe_ = make_recipe(config_, info.size, info.frames, info.type);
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
  if (is_used("dark", divides, "flat_field"))
    recipe_.calibration.dark = load_mean("dark", &Stack::darks);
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
  recipe.stages.erase(recipe.stages.begin() + static_cast<std::ptrdiff_t>(stages),
                      recipe.stages.end());
  return make_plan(std::move(recipe), fuse);
}

std::vector<Frame> Study::load_images(const std::string& path, int frames) {
  std::vector<Frame>& images = images_[path];
  if (std::ssize(images) == frames) return images;
  const auto stack = open_other("parameter", path);
  if (stack->info().frames != frames) {
    throw file_error(path, "has ", counted(stack->info().frames, "frame"), " but its stage needs ",
                     frames);
  }
  images.resize(frames);
  for (int i = 0; i < frames; ++i) images[i] = stack->read_frame(i);
  return images;
}

/// Null where it is a number, or there is none.
std::unique_ptr<Stack> Study::open_calibration(const std::string& role, Embedded embedded) {
  const Arguments& settings = config_.settings;
  const std::string key = "calibration." + role;
  if (settings.has(key) && settings.is_number(key)) return nullptr;
  auto frames = settings.has(key) ? open_other(role, settings.text(key)) : ((*stack_).*embedded)();
  if (frames && !settings.has(key)) note_files(role, *frames);
  if (!frames) return nullptr;
  // Another scan's file stands for its calibration frames, not for its projections.
  if (auto own = ((*frames).*embedded)()) frames = std::move(own);
  check_size(*frames);
  return frames;
}

void Study::load_flat() {
  Calibration& calibration = recipe_.calibration;
  if (calibration.flat_is_air) return;
  const auto takes_own = [](const StageConfig& stage) {
    return stage.info->type == "flat_field" && stage.arguments.flag("per_view");
  };
  if (std::ranges::none_of(config_.stages, takes_own)) {
    calibration.flat = load_mean("flat", &Stack::flats);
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

Frame Study::load_mean(const std::string& role, Embedded embedded) {
  const std::string key = "calibration." + role;
  const auto frames = open_calibration(role, embedded);
  if (!frames)
    return config_.settings.has(key) ? Frame(sweep().size, config_.settings.real(key)) : Frame();
  Frame mean = mean_of(*frames);
  if (role == "flat") {
    const StackInfo& info = frames->info();
    const std::string doubt =
        doubt_about(mean, std::min(recipe_.saturation, info.top.value_or(top_of(info.type))));
    if (!doubt.empty()) warn_(concat(info.files.front().string(), ": ", doubt));
  }
  return mean;
}

Mask Study::load_bad_pixels() {
  if (!config_.settings.has("calibration.bad_pixels")) return {};
  const Path path = config_.settings.text("calibration.bad_pixels");
  if (format_named_by(path) == nullptr && format_of(path) == nullptr) {
    files_.push_back({"bad_pixels", path});
    return parse_pixel_list(read_text_file(path), path, sweep().size);
  }
  const auto images = open_other("bad_pixels", path);
  check_size(*images);
  Mask bad(sweep().size);
  for (int index = 0; index < images->info().frames; ++index) {
    const Frame image = images->read_frame(index);
    for (std::size_t i = 0; i < bad.pixels.size(); ++i)
      bad.pixels[i] |= image.pixels[i] != 0 ? 1 : 0;
  }
  return bad;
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

void Study::note_files(const std::string& role, const Stack& stack) {
  for (const Path& path : stack.info().files) files_.push_back({role, path});
}

}  // namespace tomoprep
