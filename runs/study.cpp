#include "runs/study.hpp"

#include <algorithm>
#include <utility>

#include "data/parameters/scanners.hpp"
#include "io/discovery/file_names.hpp"
#include "io/discovery/folder.hpp"
#include "io/discovery/open_stack.hpp"
#include "io/disk/hash.hpp"
#include "runs/calibration_files.hpp"
#include "runs/direction.hpp"
#include "runs/frame_choice.hpp"
#include "runs/metadata.hpp"
#include "runs/report.hpp"

namespace tomoprep {
namespace {

/// Removes the `named` calibration files from `inputs`, since a shell's `*.tif` also matches darks
/// and flats beside the projections. Two kinds of file are named as both on purpose, and stay: an
/// HDF5 scan that holds its own calibration, and a frame of the projections' own series.
std::vector<Path> without_calibration(std::vector<Path> inputs, std::span<const Path> named,
                                      const Warn& warn) {
  const std::set<Path> calibration(named.begin(), named.end());
  if (std::ranges::none_of(inputs, [&](const Path& input) { return calibration.contains(input); }))
    return inputs;
  std::set<std::string> patterns;
  for (const Path& input : inputs) {
    if (!calibration.contains(input)) patterns.insert(name_pattern(input));
  }
  std::vector<std::string> dropped;
  std::erase_if(inputs, [&](const Path& input) {
    const Format* format = format_named_by(input);
    const bool is_map = calibration.contains(input) && !patterns.empty() && format != nullptr &&
                        format->name != hdf5_format().name &&
                        !patterns.contains(name_pattern(input));
    if (is_map) dropped.push_back(input);
    return is_map;
  });
  if (!dropped.empty())
    warn("left out of the projections, as calibration: " + join_first_few(dropped));
  return inputs;
}

}  // namespace

Study::Study(const Request& request, Configuration config, Warn warn,
             std::shared_ptr<CalibrationCache> cache)
    : config_(std::move(config)),
      warn_(std::move(warn)),
      poll_(request.poll),
      cache_(std::move(cache)) {
  if (request.inputs.empty() && !request.frames) throw UsageError("no input is given");
  // Report a mistyped scanner before opening any file.
  if (!request.scanner.empty()) find_scanner(request.scanner);
  std::vector<Path> excluded = named_files(config_);
  const std::vector<Path> inputs = without_calibration(request.inputs, excluded, warn_);
  // With no report beside it, a file of the output's name may be one of the projections.
  if (!request.output.has_filename() || is_report(report_path(request.output)))
    excluded.push_back(request.output);
  stack_ = request.frames
               ? stack_of(*request.frames)
               : open_stack(inputs, stamping(read_options(config_, poll_)), excluded, warn_);
  const StackInfo& info = stack_->info();
  if (!request.frames) {
    for (const Path& file : info.files) note("projections", file);
    std::ignore = first_stamp(report_path(request.inputs.front()));
  }
  for (const Path& file : request.config_files) note("configuration", file);
  if (!request.angles_file.empty()) note("angles", request.angles_file);
  if (!config_.poses_file.empty()) note("poses", config_.poses_file);
  earlier_ = add_metadata(request, info, config_, warn_);
  if (!earlier_.report.empty() && !request.frames) note("report", earlier_.report);
  for (const Path& file : info.linked) note("linked", file);

  const Selection selection = select_frames(info, config_.settings);
  if (const std::string cause = why_no_sweep(info, selection, config_.settings); !cause.empty()) {
    if (!only_describes(request, config_)) throw UsageError(cause);
    warn_(cause);
  }
  check_logarithm(config_, not_counts(0));
  const Arguments given = config_.settings;
  plan_inputs_ = make_plan_inputs(config_, info.size, selection, info.type);
  if (const std::string warning = overruled_by_poses(given, sweep().geometry); !warning.empty())
    warn_(warning);
  plan_inputs_.output_type = request.output_type;
  if (earlier_.heights) plan_inputs_.input.heights = earlier_.heights->among(selection.taken());
  channels_ = info.channels.count;
  if (!selection.is_all()) stack_ = only(std::move(stack_), selection.taken());
  offer_mas(plan_inputs_.input, stack_->info().mas);
  if (needs_of(config_.stages).dark && !embedded("dark"))
    config_.settings.set("calibration.dark", 0.0, Origin::assumed);
}

bool Study::settle_direction(bool keeps_views) {
  if (keeps_views && stack_->info().decodes_slowly) kept_views_.resize(sweep().views);
  FrameSource views = stack_->frame_source();
  views.read = [this, read = views.read](int view, std::span<std::byte> samples) {
    poll_();
    read(view, samples);
    if (!kept_views_.empty()) kept_views_[view].assign(samples.begin(), samples.end());
  };
  if (!tomoprep::settle_direction(config_, sweep(), views, warn_)) return false;
  plan_inputs_.input.geometry = resolve_geometry(config_.settings, sweep().size, selection());
  return true;
}

void Study::read_view(int view, std::span<std::byte> samples) {
  if (kept_views_.empty() || kept_views_[view].empty()) return stack_->read(view, samples);
  std::ranges::copy(std::exchange(kept_views_[view], {}), samples.begin());
}

Plan Study::plan(bool fuse, std::map<std::string, FrameSource> given) {
  given_ = std::move(given);
  load_calibration(warn_, std::bind_front(&Study::note, this));
  PlanInputs plan_inputs = plan_inputs_;
  plan_inputs.calibration = loader_.value().calibration();
  thumbnails_ = std::make_shared<const Thumbnails>(sweep().size, plan_inputs.calibration);
  return make_plan(std::move(plan_inputs), fuse);
}

Plan Study::plan_only(const std::vector<int>& views, bool fuse) {
  plan_inputs_.selection = selection().only(views);
  stack_ = only(std::move(stack_), views);
  kept_views_.clear();
  plan_inputs_.input = resolve_sweep(config_, sweep().size, selection(), stack_->info().type);
  offer_mas(plan_inputs_.input, stack_->info().mas);
  // The calibration's files and warnings are known from the first plan.
  load_calibration([](const std::string&) {}, [](const std::string&, const Path&) {});
  return plan_first(plan_inputs_.stages.size(), fuse, true);
}

std::uint32_t Study::earlier_flags(int view) const {
  if (std::ssize(earlier_.flags) != selection().frames()) return 0;
  return earlier_.flags[selection().is_all() ? view : selection().taken()[view]];
}

void Study::load_calibration(const Warn& warn, const Note& noted) {
  CalibrationSource source{given_};
  source.open = CalibrationFiles{stamping(calibration_read_options(config_, poll_)),
                                 sweep().size,
                                 warn,
                                 poll_,
                                 noted,
                                 selection().channel(),
                                 channels_};
  source.cache = cache_;
  source.embedded = [&](const std::string& role) -> std::optional<FrameSource> {
    const std::shared_ptr<Stack> frames = embedded(role);
    if (!frames) return std::nullopt;
    for (const Path& file : frames->info().files) noted(role, file);
    return frames_of(frames, poll_);
  };
  loader_.emplace(config_.settings, plan_inputs_).load(source, warn);
}

Plan Study::plan_first(std::size_t stages, bool fuse, bool with_slices) const {
  PlanInputs plan_inputs = plan_inputs_;
  if (!with_slices) plan_inputs.slices.reset();
  plan_inputs.calibration = loader_.value().calibration();
  plan_inputs.stages.erase(plan_inputs.stages.begin() + static_cast<std::ptrdiff_t>(stages),
                           plan_inputs.stages.end());
  return make_plan(std::move(plan_inputs), fuse);
}

std::string Study::plan_key() const {
  if (needs_of(config_.stages).dark && (embedded("dark") || embedded("flat"))) return {};
  return concat(sweep().size, ' ', selection().key(), ' ', name(stack_->info().type), ' ',
                name(plan_inputs_.output_type), '\n', config_.to_toml());
}

bool Study::is_filtered() const {
  Domain domain = sweep().domain;
  for (const StageConfig& stage : config_.stages) domain = stage.domain_after(domain);
  return domain == Domain::filtered;
}

std::string Study::not_counts(std::size_t stages) const {
  if (has_become_counts(config_.settings, std::span(config_.stages).first(stages))) return {};
  return earlier_.not_counts.empty() ? stack_->info().not_counts : earlier_.not_counts;
}

std::string Study::first_stamp(const Path& path) const {
  return *stamps_->get(path, [&] { return stamp_of(path); });
}

ReadOptions Study::stamping(ReadOptions options) const {
  options.before_open = [stamps = stamps_, earlier = options.before_open](const Path& path) {
    earlier(path);
    stamps->get(path, [&] { return stamp_of(path); });
  };
  return options;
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

std::vector<Path> Study::protected_files() const {
  std::vector<Path> all = paths();
  std::set<Path> folders;
  for (const Path& path : all) folders.insert(path.parent_path());
  for (const Path& named : named_files(config_)) {
    if (folders.contains(without_slash(named))) continue;
    all.push_back(named);
    std::error_code no_folder;
    for (const auto& entry : std::filesystem::directory_iterator(named, no_folder))
      all.push_back(entry.path());
  }
  return all;
}

void Study::note(const std::string& role, const Path& path) {
  // Skip duplicates: several stages may name one file, and several files may link to one.
  const bool is_new = noted_.insert(path).second;
  if (is_new || (role != "linked" &&
                 (role != "parameter" || std::ranges::count(files_, InputFile{role, path}) == 0)))
    files_.push_back({role, path});
}

}  // namespace tomoprep
