#include "pipeline/files/study.hpp"

#include <algorithm>

#include "data/formats/open_stack.hpp"
#include "data/presets/scanners.hpp"
#include "pipeline/files/calibration_files.hpp"
#include "pipeline/files/metadata.hpp"
#include "pipeline/files/report.hpp"

namespace tomoprep {

Study::Study(const Request& request, Config config, Warn warn,
             std::shared_ptr<CalibrationCache> cache)
    : config_(std::move(config)), warn_(std::move(warn)), cache_(std::move(cache)) {
  if (request.inputs.empty()) throw UsageError("no input is given");
  if (!request.scanner.empty()) find_scanner(request.scanner);  // A typo comes before any file.
  std::vector<Path> excluded = named_files(config_);
  // With no report beside it, a file of the output's name may be one of the projections.
  if (!request.output.has_filename() || is_report(report_path(request.output)))
    excluded.push_back(request.output);
  stack_ = open_stack(request.inputs, read_options(config_), excluded, warn_);
  note_files("projections", *stack_);
  for (const Path& file : request.config_files) files_.push_back({"configuration", file});
  if (!request.angles_file.empty()) files_.push_back({"angles", request.angles_file});

  const StackInfo& info = stack_->info();
  earlier_ = add_metadata(request, info, config_, warn_);
  recipe_ = make_recipe(config_, info.size, info.frames, info.type);
  recipe_.output_type = request.output_type;
  offer_mas(recipe_.input, info.mas);
  if (needs_of(config_.stages).dark && !embedded("dark"))
    config_.settings.set("calibration.dark", 0.0, Origin::assumed);
}

Plan Study::plan(bool fuse, std::map<std::string, Pictures> given) {
  CalibrationSource source = calibration_files(
      config_, sweep().size, warn_, [this](const std::string& role, const Path& path) {
        // Several stages may name one file.
        const InputFile file{role, path};
        if (role != "parameter" || std::ranges::count(files_, file) == 0) files_.push_back(file);
      });
  source.given = std::move(given);
  source.cache = cache_;
  source.embedded = [this](const std::string& role) -> std::optional<Pictures> {
    const std::shared_ptr<Stack> frames = embedded(role);
    if (!frames) return std::nullopt;
    note_files(role, *frames);
    return frames_of(frames);
  };
  loader_.emplace(config_.settings, recipe_).load(source, warn_);
  return plan_first(recipe_.stages.size(), fuse);
}

Plan Study::plan_first(std::size_t stages, bool fuse) const {
  Recipe recipe = recipe_;
  recipe.calibration = loader_.value().calibration();
  recipe.stages.erase(recipe.stages.begin() + static_cast<std::ptrdiff_t>(stages),
                      recipe.stages.end());
  return make_plan(std::move(recipe), fuse);
}

std::string Study::recipe_key() const {
  if (needs_of(config_.stages).dark && (embedded("dark") || embedded("flat"))) return {};
  return concat(sweep().size, ' ', sweep().views, ' ', name(stack_->info().type), ' ',
                name(recipe_.output_type), '\n', config_.to_toml());
}

void Study::add_files(std::span<const InputFile> files) {
  files_.insert(files_.end(), files.begin(), files.end());
}

std::unique_ptr<Stack> Study::embedded(const std::string& role) const {
  if (config_.settings.has("calibration." + role)) return nullptr;
  return role == "dark" ? stack_->darks() : role == "flat" ? stack_->flats() : nullptr;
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
