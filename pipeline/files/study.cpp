#include "pipeline/files/study.hpp"

#include <algorithm>

#include "data/formats/number_list.hpp"
#include "data/formats/open_stack.hpp"
#include "data/presets/scanners.hpp"
#include "pipeline/files/report.hpp"

namespace tomoprep {
namespace {

/// The files that a configuration names, which are no projections even if they lie among them.
std::vector<Path> named_files(const Config& config) {
  std::vector<Path> paths;
  const auto add = [&](const Arguments& arguments) {
    for (const Parameter& parameter : arguments.parameters()) {
      if (arguments.has(parameter.name) && parameter.is_path(arguments.value(parameter.name))) {
        paths.emplace_back(arguments.text(parameter.name));
      }
    }
  };
  add(config.settings);
  for (const StageConfig& stage : config.stages) add(stage.arguments);
  return paths;
}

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

void check_flat(const Frame& flat, double saturation, const Path& path, const Warn& warn) {
  const auto saturated = static_cast<std::size_t>(
      std::ranges::count_if(flat.pixels, [&](float value) { return value >= saturation; }));
  // A few stuck pixels are defects, and no reason to doubt the exposure.
  if (saturated * 20 > flat.pixels.size()) {
    warn(concat(path.string(), ": ", 100 * saturated / flat.pixels.size(), "% of the flat is ",
                "saturated, so the gain there is wrong; take it at a lower exposure"));
  } else if (flat.pixels.size() > 1 &&
             std::ranges::adjacent_find(flat.pixels, std::not_equal_to()) == flat.pixels.end()) {
    warn(concat(path.string(), ": the flat is constant, so it corrects no gain pattern"));
  }
}

}  // namespace

Study::Study(const Request& request, Config config, Warn warn)
    : config_(std::move(config)), warn_(std::move(warn)) {
  if (request.inputs.empty()) throw UsageError("no input is given");
  const Scanner* scanner = request.scanner.empty() ? nullptr : &find_scanner(request.scanner);
  Arguments& settings = config_.settings;
  std::vector<Path> excluded = named_files(config_);
  excluded.push_back(request.output);
  const ReadOptions options{settings.has("input.dataset") ? settings.text("input.dataset") : ""};
  stack_ = open_stack(request.inputs, options, excluded, warn_);
  note_files("projections", *stack_);
  if (!request.config_file.empty()) files_.push_back({"configuration", request.config_file});
  if (!request.angles_file.empty()) files_.push_back({"angles", request.angles_file});

  const StackInfo& info = stack_->info();
  add_metadata(request);
  if (scanner != nullptr) scanner->apply(settings, info.size);
  recipe_ = make_recipe(config_, info.size, info.frames, info.type);
}

void Study::add_metadata(const Request& request) {
  Arguments& settings = config_.settings;
  const StackInfo& info = stack_->info();
  if (info.top) settings.set("input.saturation", *info.top, Origin::file);
  if (!info.angles_deg.empty() && !settings.has("geometry.angles_deg")) {
    if (!std::ranges::all_of(info.angles_deg,
                             [](double angle) { return std::abs(angle) < Range::kLargest; })) {
      throw file_error(info.files.front(),
                       "its angles are not all numbers; give them with --angles");
    }
    if (!info.angles_have_unit) check_for_radians(info.angles_deg, info.files.front(), warn_);
    settings.set("geometry.angles_deg", info.angles_deg, Origin::file);
  }
  if (request.inputs.size() == 1)
    read_report(report_path(request.inputs.front()), info, settings, warn_);
}

Plan Study::plan(bool fuse) {
  Recipe recipe = recipe_;
  const auto is_used = [&](const std::string& role, bool used, const char* user) {
    if (!used && config_.settings.has("calibration." + role) &&
        config_.settings.origin("calibration." + role) == Origin::option) {
      warn_(concat("calibration.", role, " is not used, as there is no ", user, " stage"));
    }
    return used;
  };
  const bool divides = config_.has_stage("flat_field");
  if (is_used("dark", divides, "flat_field"))
    recipe.calibration.dark = load_mean("dark", &Stack::darks);
  if (is_used("flat", divides, "flat_field"))
    recipe.calibration.flat = load_mean("flat", &Stack::flats);
  if (is_used("bad_pixels", config_.has_stage("bad_pixels") || config_.has_stage("field"),
              "bad_pixels")) {
    recipe.calibration.bad_pixels = load_bad_pixels();
  }
  recipe.load_image = [&](const std::string& path) {
    const auto image = open_other("parameter", path);
    if (image->info().frames != 1)
      throw file_error(path, "has ", image->info().frames, " frames, not one");
    return image->read_frame(0);
  };
  return make_plan(std::move(recipe), fuse);
}

Frame Study::load_mean(const std::string& role, std::unique_ptr<Stack> (Stack::*embedded)()) {
  const Arguments& settings = config_.settings;
  const std::string key = "calibration." + role;
  if (settings.has(key) && settings.is_number(key)) return Frame(sweep().size, settings.real(key));
  const auto frames =
      settings.has(key) ? open_other(role, settings.text(key)) : ((*stack_).*embedded)();
  if (!frames) return {};
  if (!settings.has(key)) note_files(role, *frames);
  check_size(*frames);
  Frame mean = mean_of(*frames);
  if (role == "flat") {
    const StackInfo& info = frames->info();
    check_flat(mean, std::min(recipe_.saturation, info.top.value_or(top_of(info.type))),
               info.files.front(), warn_);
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
  auto stack = open_stack({&path, 1}, {}, {}, warn_);
  note_files(role, *stack);
  return stack;
}

void Study::check_size(const Stack& calibration) const {
  if (calibration.info().size == sweep().size) return;
  throw file_error(calibration.info().files.front(), "is ", calibration.info().size, " but ",
                   stack_->info().files.front().string(), " is ", sweep().size,
                   "; calibration must have the projections' size");
}

void Study::note_files(const std::string& role, const Stack& stack) {
  for (const Path& path : stack.info().files) files_.push_back({role, path});
}

}  // namespace tomoprep
