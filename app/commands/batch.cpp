#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <map>

#include "app/command.hpp"
#include "app/shared_options.hpp"
#include "app/terminal.hpp"
#include "runs/batch/batch.hpp"
#include "runs/batch/page.hpp"

namespace tomoprep::app {
namespace {

std::vector<BackendOptions> read_devices(const CommandLine& line, const Shard& shard) {
  BackendOptions backend = read_backend(line);
  if (!line.has("devices")) {
    if (shard.local_rank && !line.has("device")) {
      backend.device = *shard.local_rank;
      backend.device_wraps = true;
    }
    return {backend};
  }
  if (line.has("device") || backend.kind == BackendKind::cpu) {
    throw UsageError(
        "--devices names the GPUs, so it goes with neither --device nor --backend cpu");
  }
  backend.kind = BackendKind::cuda;
  std::vector<BackendOptions> devices;
  for (const int device : line.integers("devices", 0, kMostDevices)) {
    if (std::ranges::count(devices, device, &BackendOptions::device) > 0)
      throw UsageError("--devices has GPU ", device, " twice");
    backend.device = device;
    devices.push_back(backend);
  }
  return devices;
}

std::string studies(std::size_t count) { return concat(count, count == 1 ? " study" : " studies"); }

std::string detail_of(const Job& job, const BatchSummary& summary) {
  if (job.state == JobState::failed) return job.error;
  const std::string output = job.output.lexically_relative(summary.folder);
  if (job.state == JobState::skipped) return output + " is up to date";
  if (job.state == JobState::pending)
    return concat(summary.dry_run ? "would write " : "still to write ", output);
  return fmt::format(
      "{} in {:.2f} s{}", output, job.seconds,
      job.warnings.empty() ? "" : ", with " + counted(job.warnings.size(), "warning"));
}

void print_table(const BatchSummary& summary, double seconds) {
  constexpr std::size_t kWidest = 40;
  std::size_t width = 0;
  std::map<std::string, int> assumed;
  for (const Job& job : summary.jobs) {
    width = std::clamp(printable(job.study.name.string()).size(), width, kWidest);
    for (const std::string& key : job.assumed) ++assumed[key];
  }
  for (const Job& job : summary.jobs) {
    fmt::print("{:<9}{:<{}}  {}\n", name(job.state), printable(job.study.name.string()), width,
               printable(detail_of(job, summary)));
  }
  fmt::print("\n");
  if (!summary.dry_run) fmt::print("page     {}\n", printable(page_path(summary.folder).string()));
  for (const auto& [key, count] : assumed) fmt::print("assumed  {}, in {}\n", key, studies(count));
  const Shard& shard = summary.shard;
  fmt::print("{}{}: {} done, {} skipped, {} failed, {} pending; {}\n", studies(summary.jobs.size()),
             shard.count == 1 ? "" : concat(" in shard ", shard.index, '/', shard.count),
             summary.count(JobState::done), summary.count(JobState::skipped),
             summary.count(JobState::failed), summary.count(JobState::pending),
             summary.dry_run ? "a dry run, so nothing was written" : "in " + duration(seconds));
}

/// Throws the exception that sets the exit status, if the batch was interrupted or a study failed.
void judge(const BatchSummary& summary) {
  if (summary.interrupted) throw Interrupted();
  const int failed = summary.count(JobState::failed);
  if (failed == 0) return;
  // If every study failed with a usage error, the command is at fault, not the archive.
  if (std::ranges::all_of(summary.jobs, &Job::is_wrong_usage))
    throw UsageError("no study can be done as asked: ", summary.jobs.front().error);
  throw DataError(failed, " of ", studies(summary.jobs.size()), " failed",
                  summary.dry_run ? "" : concat("; ", summary.path().string(), " lists them"));
}

void batch(const CommandLine& line) {
  const auto start = std::chrono::steady_clock::now();
  static_cast<void>(line.required("output"));
  const bool quiet = line.has("quiet");
  BatchOptions options{.run = read_run_options(line),
                       .shard = parse_shard(line.text("shard")),
                       .dry_run = line.has("dry-run")};
  if (line.has("format")) options.format = line.text("format");
  options.devices = read_devices(line, options.shard);

  Progress progress(quiet);
  const BatchObserver observer{.warn = print_warning,
                               .opened =
                                   [&](const ComputeBackend& backend) {
                                     if (!quiet) print_note("back end", backend.in_words());
                                   },
                               .ended =
                                   [&](const Job& job) {
                                     const std::string study = job.study.name;
                                     if (job.state == JobState::failed)
                                       return print_error(concat(study, ": ", job.error).c_str());
                                     if (!quiet) print_note("done", study);
                                   },
                               .progress =
                                   [&](const BatchProgress& now) {
                                     progress.update(now.done, now.total, now.fraction,
                                                     now.is_checking ? " checked" : " studies");
                                   },
                               .summarized =
                                   [&](const BatchSummary& summary) {
                                     clear_progress();
                                     const std::chrono::duration<double> elapsed =
                                         std::chrono::steady_clock::now() - start;
                                     if (line.has("json"))
                                       return fmt::print("{}", to_text(summary.json()));
                                     if (!quiet || summary.dry_run)
                                       print_table(summary, elapsed.count());
                                   }};
  judge(run_batch(read_request(line), options, observer));
}

}  // namespace

Command batch_command() {
  OptionGroup output =
      result_options("FOLDER", "Gets FOLDER/a/b.EXT for the study ROOT/a/b, and a summary");
  std::ranges::find(output.options, "overwrite", &Option::name)->help =
      "Redo every study, and replace outputs that no batch wrote";
  const OptionGroup own{
      "Batch",
      {{"format", "EXT",
        "The outputs' format: tif, the default, h5, npy, mha, raw or, for slices, dcm"},
       {"dry-run", "", "List the work, and write nothing"},
       {"json", "", "Print the summary as JSON"},
       {"devices", "N,N...", "Spread the studies over these GPUs"},
       {"shard", "I/N|auto",
        "Take share I, from 0, of N. auto asks Slurm or mpirun, and picks the GPU by local rank"}}};
  return {.name = "batch",
          .arguments = "ROOT -o FOLDER [OPTIONS]",
          .summary = "Process every study under a folder, but for those that are done already",
          .options = {output, own, input_options(), stage_options(), execution_options()},
          .examples = {"export/ -o ready/ --preset fbp --flat auto --format mha",
                       "scans/ -o ready/ -c bench.toml --devices 0,1",
                       "scans/ -o ready/ -c bench.toml --shard 2/8 --dry-run"},
          .most_positional = 1,
          .run = batch};
}

}  // namespace tomoprep::app
