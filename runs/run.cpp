#include "runs/run.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <deque>
#include <iomanip>
#include <ranges>
#include <set>
#include <thread>
#include <utility>

#include "base/parallel.hpp"
#include "base/trace.hpp"
#include "io/formats/formats.hpp"
#include "runs/metadata.hpp"
#include "runs/sweep.hpp"

namespace tomoprep {
namespace {

template <class Function, class... Arguments>
void tell(const Function& function, Arguments&&... arguments) {
  if (function) function(std::forward<Arguments>(arguments)...);
}

/// Runs one study, from its files to its outputs.
///
/// Start-up takes longer than the processing, so its parts overlap: while the back end opens, the
/// inputs are hashed, the calibration is averaged, the plan is made and the slots are allocated.
class StudyRun {
 public:
  StudyRun(const Request& request, const Configuration& config, std::vector<std::string> warnings,
           const RunOptions& options, const RunObserver& observer, ExecutorCache& executors,
           SharedInputs& shared)
      : request_(request),
        options_(options),
        observer_(observer),
        executors_(executors),
        shared_(shared),
        threads_(executors.device().threads()),
        warnings_(std::move(warnings)),
        study_(request, config, std::bind_front(&StudyRun::warn, this), shared.calibration) {}

  RunSummary run() && {
    tell(observer_.opened, study_);
    const std::size_t stages = study_.config().stages.size();
    OutputFiles& main =
        outputs_.emplace_back(request_.output, options_.exports, options_.overwrite);
    main.summary.stages = stages;
    executors_.expect(study_.sweep(), request_.output_type);
    for (const auto& [role, path] : study_.files()) {
      if (role != "configuration" && role != "angles") own_.insert(path);
    }
    Hashing own_files({own_.begin(), own_.end()}, own_states_, divide_up(threads_, 4));
    with_threads(threads_, [&] { study_.settle_direction(true); });
    if (study_.makes_slices())
      study_.limit_volume(executors_.device().volume_bytes(options_.volume_bytes));

    const std::string plan_key = study_.plan_key();
    const Planned* kept = executors_.recall(plan_key, study_.sweep());
    Planned planned = kept == nullptr ? plan(plan_key) : repeat(*kept);
    if (!options_.dump_folder.empty()) add_dumps();
    for (const OutputFiles& output : outputs_) output.refuse_to_replace(study_.protected_files());
    std::vector<Path> others = study_.paths();
    std::erase_if(others, [&](const Path& path) { return own_.contains(path); });
    Hashing other_files(std::move(others), shared_.states, divide_up(threads_, 4));

    write_stack(main, std::move(planned), kept != nullptr);
    for (const std::string& finding : main.summary.warnings) tell(observer_.warn, finding);
    main.summary.warnings.insert(main.summary.warnings.begin(), warnings_.begin(), warnings_.end());
    if (options_.strict) refuse_warnings(main.summary.warnings);
    // Each dump is a run of its own, so that asking for them changes nothing in the main one.
    for (OutputFiles& dump : outputs_ | std::views::drop(1)) {
      dump.summary.warnings = warnings_;
      write_stack(dump, {"", study_.plan_first(dump.summary.stages, options_.fuse)}, false);
    }

    own_files.wait(request_.poll);
    other_files.wait(request_.poll);
    write_reports();
    tell(observer_.progress, done_, done_);
    // The main output is committed last, since its presence marks the whole run as complete.
    for (OutputFiles& dump : outputs_ | std::views::drop(1)) dump.commit();
    main.commit();
    return main.summary;
  }

 private:
  void warn(const std::string& message) {
    warnings_.push_back(message);
    tell(observer_.warn, message);
  }

  Planned plan(const std::string& plan_key) {
    const trace::Range range("plan");
    const auto files = std::ssize(study_.files());
    const auto warnings = std::ssize(warnings_);
    // Dumps need the calibration, which a recalled plan does not load.
    Planned planned{options_.dump_folder.empty() ? plan_key : "", {}};
    with_threads(threads_, [&] { planned.plan = study_.plan(options_.fuse); });
    planned.thumbnails = study_.thumbnails();
    planned.files.assign(study_.files().begin() + files, study_.files().end());
    planned.warnings.assign(warnings_.begin() + warnings, warnings_.end());
    return planned;
  }

  Planned repeat(const Planned& kept) {
    study_.add_files(kept.files);
    for (const std::string& message : kept.warnings) warn(message);
    return kept;
  }

  /// Adds the outputs of --dump-stages: 01-flat_field.tif, 02-log.tif, ... in the output's format.
  void add_dumps() {
    make_folder(options_.dump_folder);
    // DICOM holds volumes only.
    const bool holds_views = request_.output.has_filename() && !is_dicom(request_.output);
    const Path extension = holds_views ? request_.output.extension() : ".tif";
    const std::vector<StageConfig>& stages = study_.config().stages;
    for (std::size_t done = 1; done <= stages.size(); ++done) {
      const std::string name = concat(std::setfill('0'), std::setw(2), done, '-',
                                      stages[done - 1].info->type, extension.string());
      outputs_.emplace_back(options_.dump_folder / name, std::vector<Package>(), options_.overwrite)
          .summary.stages = done;
    }
    for (const Path& earlier : earlier_dumps(extension))
      outputs_.front().displace(earlier, options_.overwrite);
  }

  /// Lists the earlier dumps that this run neither reads nor writes, with their reports.
  [[nodiscard]] std::vector<Path> earlier_dumps(const Path& extension) const {
    std::vector<Path> found;
    for (const auto& entry : std::filesystem::directory_iterator(options_.dump_folder)) {
      const Path& path = entry.path();
      const auto is_it = [&](const Path& other) { return is_same_file(path, other); };
      if (path.extension() == extension &&
          fnmatch("[0-9][0-9]?([0-9])-+([a-z_])", path.stem().c_str(), FNM_EXTMATCH) == 0 &&
          is_report(report_path(path)) &&
          std::ranges::none_of(outputs_, is_it, &OutputFiles::name) &&
          std::ranges::none_of(own_, is_it))
        found.insert(found.end(), {path, report_path(path)});
    }
    return found;
  }

  void write_stack(OutputFiles& output, Planned planned, bool has_executor) {
    const int views = study_.sweep().views;
    const std::optional<VolumePlan>& volume = planned.plan.volume;
    const int steps = volume ? (views * volume->parts()) + volume->heights.count : views;
    if (done_ == 0) total_ = steps + (views * static_cast<int>(outputs_.size() - 1));
    const int goal = done_ + steps;  // Views that are processed twice count once.
    std::unique_ptr<StackWriter> writer;
    std::mutex mutex;
    const SweepSink sink{
        .begin =
            [&](const Plan& plan) {
              output.write_geometry(plan.output);
              if (std::exchange(writer, nullptr) && output.name().has_filename())
                std::filesystem::resize_file(output.temporary(), 0);
              writer = create_stack(output.name(), output.temporary(),
                                    output_info(plan.result(), study_, plan.remaps));
            },
        .started =
            [&](const ComputeBackend& backend) {
              if (done_ == 0) tell(observer_.started, study_, backend);
              tell(observer_.progress, done_, total_);
            },
        .write = [&](int index, std::span<const std::byte> frame) { writer->write(index, frame); },
        .step =
            [&] {
              const std::scoped_lock lock(mutex);
              done_ = std::min(done_ + 1, goal);
              tell(observer_.progress, done_, total_);
            }};
    output.write_stack([&] {
      sweep_study(study_, executors_, std::move(planned),
                  {options_.fuse, options_.graph, options_.watchdog, has_executor}, sink,
                  output.summary);
      writer->finish();
      writer.reset();
    });
  }

  void write_reports() {
    std::vector<FileState> states;
    std::vector<std::string> hashes;
    for (const auto& [role, path] : study_.files()) {
      FileStates& known = own_.contains(path) ? own_states_ : shared_.states;
      const FileState& state =
          states.emplace_back(*known.get(path, [&] { return state_of(path); }));
      hashes.push_back(state.hash);
      if (role == "configuration" || role == "angles" || state.hash.empty()) continue;
      // If the file has changed, its hash may not match the frames that were read.
      const std::string now = stamp_of(path);
      if (was_written(study_.first_stamp(path), now) || was_written(state.stamp, now))
        throw file_error(path, "changed while it was being read; run again once it is complete");
    }
    for (OutputFiles& output : outputs_) {
      Json report = make_report(study_, hashes, output.summary);
      if (&output == &outputs_.front()) tell(observer_.reporting, report, output, states);
      output.write_report(report);
    }
  }

  const Request& request_;
  const RunOptions& options_;
  const RunObserver& observer_;
  ExecutorCache& executors_;
  SharedInputs& shared_;
  int threads_;
  std::vector<std::string> warnings_;
  Study study_;
  std::set<Path> own_;  ///< The files that come with the projections.
  FileStates own_states_;
  std::deque<OutputFiles> outputs_;
  int done_ = 0;
  int total_ = 0;
};

}  // namespace

Configuration SharedInputs::load(const Request& request, const Warn& warn) {
  std::vector<Path> files = request.config_files;
  if (!request.angles_file.empty()) files.push_back(request.angles_file);
  for (const Path& file : files) states.get(file, [&] { return state_of(file); });
  return load_config(request, warn);
}

RunSummary run_study(const Request& request, const Configuration& config,
                     std::vector<std::string> warnings, const RunOptions& options,
                     const RunObserver& observer, ExecutorCache& executors, SharedInputs& shared) {
  const trace::Range range("study");
  return StudyRun(request, config, std::move(warnings), options, observer, executors, shared).run();
}

void refuse_warnings(const std::vector<std::string>& warnings) {
  if (warnings.empty()) return;
  throw DataError("a strict run allows no warning, and this one has ", warnings.size(),
                  warnings.size() == 1 ? ": " : ", of which the first is: ", warnings.front());
}

RunSummary run_request(const Request& request, const BackendOptions& backend,
                       const RunOptions& options, const RunObserver& observer) {
  check_output_name(request.output, request.output_type);
  std::vector<std::string> warnings;
  SharedInputs shared;
  const Configuration config = shared.load(request, [&](const std::string& message) {
    warnings.push_back(message);
    tell(observer.warn, message);
  });
  Device device(backend);
  ExecutorCache executors(device);
  return run_study(request, config, std::move(warnings), options, observer, executors, shared);
}

}  // namespace tomoprep
