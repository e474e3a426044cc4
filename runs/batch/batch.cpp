#include "runs/batch/batch.hpp"

#include <algorithm>
#include <chrono>
#include <deque>
#include <numeric>
#include <utility>

#include "base/parallel.hpp"
#include "data/parameters/scanners.hpp"
#include "data/slices.hpp"
#include "io/disk/output_lock.hpp"
#include "io/formats/formats.hpp"
#include "runs/batch/condition.hpp"
#include "runs/batch/page.hpp"
#include "runs/batch/record.hpp"
#include "runs/direction.hpp"

namespace tomoprep {
namespace {

namespace fs = std::filesystem;

/// The number of studies in progress on each device. While one is opened and planned, or flushed,
/// hashed and put in place, the other keeps the device and the disks busy.
constexpr int kLanes = 2;
/// The number of threads that compare studies with earlier results. They mostly wait for small
/// reads.
constexpr int kCheckers = 8;

double bytes_of(const FoundStudy& study) {
  return std::accumulate(study.files.begin(), study.files.end(), 1.0,
                         [](double sum, const Path& file) {
                           std::error_code absent;
                           const std::uintmax_t size = fs::file_size(file, absent);
                           return absent ? sum : sum + static_cast<double>(size);
                         });
}

bool is_lost(const Device& device) {
  if (device.is_hung()) return true;
  try {
    device.backend().finish_copies();
    return false;
  } catch (const DeviceError&) {
    return true;
  }
}

class Batch {
 public:
  Batch(const Request& request, const BatchOptions& options, const BatchObserver& observer)
      : request_(request), options_(options), observer_(observer) {
    if (request.inputs.size() != 1) throw UsageError("batch takes one ROOT, the studies' folder");
    summary_ = {settled(request.inputs.front()), settled(request.output), options.shard,
                options.dry_run};
    if (!options_.run.dump_folder.empty())
      options_.run.dump_folder = settled(options_.run.dump_folder);
    const std::string extension = (options.format.starts_with('.') ? "" : ".") + options.format;
    check_request(extension);

    const Warn warn = [&](const std::string& message) {
      summary_.warnings.push_back(message);
      tell(observer_.warn, message);
    };
    config_ = shared_.load(request, warn);
    if (is_dicom("STUDY" + extension) && !asks_for_slices(config_.settings))
      throw UsageError("--format ", options_.format, " holds slices only; add --slices");
    config_warnings_ = summary_.warnings;
    settle_paths(config_);
    digest_ = batch_digest(request, config_, options_.run);
    if (!options.dry_run) {
      for (const BackendOptions& device : options.devices) devices_.emplace_back(device);
      // Create the output folders before listing the studies, so that the listing skips them even
      // if another shard starts to fill them.
      make_folder(summary_.folder);
      if (!options_.run.dump_folder.empty()) make_folder(options_.run.dump_folder);
    }
    summary_.jobs = list_jobs(summary_.root, summary_.folder, extension, config_,
                              options_.run.dump_folder, options.shard, warn, request.poll);
  }

  BatchSummary run() && {
    try {
      check_all();
      if (!options_.dry_run) process_all();
    } catch (const Interrupted&) {
      summary_.interrupted = true;
    }
    if (failure_) std::rethrow_exception(failure_);
    try {
      if (!options_.dry_run) {
        summary_.write(options_.run.overwrite);
        write_page(summary_, [&](const std::string& message) { tell(observer_.warn, message); });
      }
    } catch (const BaseError&) {
      tell(observer_.summarized, summary_);
      throw;
    }
    tell(observer_.summarized, summary_);
    return std::move(summary_);
  }

 private:
  template <class Function, class Argument>
  void tell(const Function& function, const Argument& argument) {
    const std::scoped_lock lock(mutex_);
    if (function) function(argument);
  }

  void check_request(const std::string& extension) const {
    if (Path("a" + extension).extension() != extension) {
      throw UsageError("--format takes an extension, such as tif or h5, not '", options_.format,
                       "'");
    }
    check_output_name("STUDY" + extension, request_.output_type);
    if (!request_.scanner.empty()) find_scanner(request_.scanner);
    File::open(request_.inputs.front());
    if (summary_.folder == summary_.root || options_.run.dump_folder == summary_.root) {
      throw UsageError("the outputs would lie among the studies in ", summary_.root.string(),
                       "; choose a folder of their own, inside it or elsewhere");
    }
  }

  [[nodiscard]] Request request_for(const Job& job) const {
    Request own = request_;
    own.inputs = job.study.files;
    own.output = job.output;
    return own;
  }

  /// Runs `step`. Any exception but Interrupted marks the job as failed, and the batch goes on.
  template <class Step>
  void attempt(Job& job, Step step) {
    try {
      step();
      return;
    } catch (const Interrupted&) {
      throw;
    } catch (const UsageError& error) {
      job.error = error.what();
      job.is_wrong_usage = true;
    } catch (const std::bad_alloc&) {
      job.error = "out of memory";
    } catch (const std::exception& error) {
      job.error = error.what();
    }
    job.state = JobState::failed;
    tell(observer_.ended, job);
  }

  /// Compares every study with its earlier result before any is processed, so that the estimate of
  /// the time left covers only real work.
  void check_all() {
    const int total = static_cast<int>(summary_.jobs.size());
    int done = 0;
    parallel_for_blocking(total, kCheckers, [&](std::size_t i) {
      {
        const std::scoped_lock lock(mutex_);
        tell(observer_.progress, BatchProgress{true, done, total, 1.0 * done / total});
        ++done;
      }
      attempt(summary_.jobs[i], [&] { check(summary_.jobs[i]); });
    });
  }

  void check(Job& job) {
    if (!job.study.problem.empty()) throw DataError(job.study.problem);
    const auto record = options_.run.overwrite ? std::nullopt : Record::of(job.output);
    if (!record && !options_.run.overwrite && fs::exists(job.output)) {
      throw UsageError(job.output.string(), " exists and is not a batch's output; move it, or add ",
                       "--overwrite");
    }
    if (!record && !options_.dry_run) return;
    Study study(request_for(job), config_, [](const std::string&) {});
    job.assumed = study.config().settings.assumed();
    if (record && record->is_current(study_digest(digest_, study), study, shared_.states)) {
      // The first release did not look at the views, which may correct what it assumed.
      const bool is_corrected =
          !record->has_direction() && assumes_direction(study.config()) && study.settle_direction();
      if (is_corrected) return;
      if (options_.run.strict) refuse_warnings(record->warnings());
      job.state = JobState::skipped;
      job.condition = record->condition();
    }
  }

  void process_all() {
    clear_partials();
    // An early summary lists the pending work, and fails at once if the folder is not writable.
    summary_.write(options_.run.overwrite);
    for (Job& job : summary_.jobs) {
      if (job.state != JobState::pending) continue;
      work_.push_back({&job, bytes_of(job.study)});
      total_bytes_ += work_.back().bytes;
    }
    if (work_.empty()) return;
    // The first lanes are on different devices. One more thread waits for the devices to open.
    const std::size_t lanes = std::min(kLanes * devices_.size(), work_.size());
    parallel_for_blocking(lanes + 1, static_cast<int>(lanes + 1), [&](std::size_t lane) {
      try {
        if (lane > 0) return serve(devices_[(lane - 1) % devices_.size()]);
        for (const Device& device : devices_) tell(observer_.opened, device.backend());
      } catch (const Interrupted&) {
        stop_ = true;
        throw;
      } catch (...) {
        const std::scoped_lock lock(mutex_);
        failure_ = std::current_exception();
        stop_ = true;
      }
    });
  }

  void clear_partials() const {
    std::map<Path, Path> outputs = {{summary_.path(), summary_.path()},
                                    {page_path(summary_.folder), page_path(summary_.folder)}};
    for (const Job& job : summary_.jobs) {
      outputs[job.output] = outputs[report_path(job.output)] = job.output;
      for (const Package package : kPackages)
        outputs[geometry_path(package, job.output)] = job.output;
    }
    remove_partials(outputs);
  }

  /// Whether the job is still to be done, now that its output is locked. Another batch may have
  /// written that output in the meantime.
  bool is_still_pending(Job& job) {
    if (stamp_of(report_path(job.output)) == job.report_stamp) return true;
    if (const auto record = Record::of(job.output); record && !record->is_of(job.study))
      throw file_error(job.output,
                       "has just been written by another batch, for another study; run again, and "
                       "this one gets another name");
    check(job);
    return job.state == JobState::pending;
  }

  struct Work {
    Job* job;
    double bytes;
    double fraction = 0;
  };

  void serve(Device& device) {
    ExecutorCache executors(device);
    for (std::size_t i = next_++; i < work_.size(); i = next_++) {
      Work& work = work_[i];
      advance(work, 0);
      bool device_failed = false;
      attempt(*work.job, [&] {
        try {
          process(work, executors);
        } catch (const DeviceError&) {
          device_failed = true;
          executors.clear();
          // A device that failed to open ends the batch, and does not count against the study.
          if (!device.is_open()) throw Interrupted();
          throw;
        }
      });
      ++ended_;
      advance(work, 1);
      // Retire the lane of a lost GPU. It would drain the queue, failing studies faster than the
      // healthy devices can process them.
      if (device_failed && is_lost(device)) return;
    }
  }

  void advance(Work& work, double fraction) {
    if (stop_) throw Interrupted();
    const std::scoped_lock lock(mutex_);
    done_bytes_ += work.bytes * (fraction - std::exchange(work.fraction, fraction));
    tell(observer_.progress, BatchProgress{false, ended_, static_cast<int>(work_.size()),
                                           std::clamp(done_bytes_ / total_bytes_, 0.0, 1.0)});
  }

  void process(Work& work, ExecutorCache& executors) {
    const auto start = std::chrono::steady_clock::now();
    Job& job = *work.job;
    make_folder(job.output.parent_path());
    const OutputLock lock(job.output, [&] {
      advance(work, 0);
      return true;
    });
    if (!is_still_pending(job)) return;
    RunOptions options = options_.run;
    options.overwrite = options.overwrite || Record::of(job.output);
    if (!options.dump_folder.empty()) options.dump_folder /= job.study.name;
    const Warn warn = [&](const std::string& message) {
      job.warnings.push_back(message);
      tell(observer_.warn, concat(job.study.name.string(), ": ", message));
    };
    std::ranges::for_each(job.study.warnings, warn);
    std::vector<std::string> warnings = config_warnings_;
    warnings.insert(warnings.end(), job.warnings.begin(), job.warnings.end());

    std::string digest;
    Json position;
    const RunObserver observer{
        .warn = warn,
        .opened =
            [&](const Study& study) {
              digest = study_digest(digest_, study);
              position = {{"side", study.stack().info().side}, {"view", study.stack().info().view}};
              job.assumed = study.config().settings.assumed();
            },
        .progress = [&](int done, int views) { advance(work, 1.0 * done / views); },
        .reporting =
            [&](Json& report, const OutputFiles& written, std::span<const FileState> inputs) {
              job.assumed = report["assumed"];
              job.condition = condition_in(report);
              add_record(report, job.study, digest, written, inputs);
              report["batch"].update(position);
            }};
    const RunSummary summary = run_study(request_for(job), config_, std::move(warnings), options,
                                         observer, executors, shared_);
    job.state = JobState::done;
    job.backend = concat(summary.backend, " (", summary.device, ')');
    job.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    tell(observer_.ended, job);
  }

  const Request& request_;
  BatchOptions options_;
  const BatchObserver& observer_;
  Configuration config_;
  std::vector<std::string> config_warnings_;
  std::string digest_;
  BatchSummary summary_;
  SharedInputs shared_;
  std::deque<Device> devices_;

  std::vector<Work> work_;
  double total_bytes_ = 0;
  std::atomic<std::size_t> next_ = 0;
  std::atomic<int> ended_ = 0;
  std::atomic<bool> stop_ = false;
  std::recursive_mutex mutex_;  ///< Guards the observer's calls and the members below.
  double done_bytes_ = 0;
  std::exception_ptr failure_;
};

}  // namespace

BatchSummary run_batch(const Request& request, const BatchOptions& options,
                       const BatchObserver& observer) {
  return Batch(request, options, observer).run();
}

}  // namespace tomoprep
