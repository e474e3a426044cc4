#include <fmt/core.h>

#include "app/bench/pass_times.hpp"
#include "app/command.hpp"
#include "app/shared_options.hpp"
#include "app/summary.hpp"
#include "app/terminal.hpp"
#include "base/parallel.hpp"
#include "runs/run.hpp"

namespace tomoprep::app {
namespace {

/// The factor from bytes per millisecond to gigabytes per second.
constexpr double kToGbPerS = 1e-6;

/// Merges consecutive passes with the same stages into one row, summing their time and traffic.
std::vector<PassTime> by_stage(const std::vector<PassTime>& passes) {
  std::vector<PassTime> stages;
  for (const PassTime& pass : passes) {
    if (stages.empty() || stages.back().stages != pass.stages) {
      stages.push_back(pass);
      continue;
    }
    PassTime& stage = stages.back();
    if (stage.kind.find(pass.kind) == std::string::npos) stage.kind += ", " + pass.kind;
    stage.ms += pass.ms;
    stage.bytes += pass.bytes;
  }
  return stages;
}

double share_of(const PassTime& row, double copy_rate) {
  return row.ms > 0 ? static_cast<double>(row.bytes) / row.ms / copy_rate : 0;
}

void print_table(const char* title, std::vector<PassTime> rows, double copy_rate) {
  PassTime total{"all", "", 0, 0};
  for (const PassTime& row : rows) {
    total.ms += row.ms;
    total.bytes += row.bytes;
  }
  rows.push_back(total);
  fmt::print("\n{:>9}{:>9}{:>9}{:>9}  {}\n", "ms", "MB", "GB/s", "of copy", title);
  for (const PassTime& row : rows) {
    const double share = share_of(row, copy_rate);
    const std::string traffic =
        row.bytes == 0
            ? fmt::format("{0:>9}{0:>9}{0:>9}", "-")
            : fmt::format("{:>9.1f}{:>9.1f}{:>8.0f}%", static_cast<double>(row.bytes) / 1e6,
                          share * copy_rate * kToGbPerS, 100 * share);
    fmt::print("{:>9.3f}{}  {}{}\n", row.ms, traffic, printable(row.stages),
               row.kind.empty() ? "" : concat(" (", row.kind, ')'));
  }
}

Json as_json(const std::vector<PassTime>& rows, double copy_rate) {
  Json list = Json::array();
  for (const PassTime& row : rows) {
    list.push_back({{"stages", row.stages},
                    {"kind", row.kind},
                    {"ms", row.ms},
                    {"bytes", row.bytes},
                    {"share_of_copy", share_of(row, copy_rate)}});
  }
  return list;
}

void profile(const CommandLine& line) {
  const BackendOptions where = read_backend(line);
  const RunOptions options = read_run_options(line);
  const Request request = read_request(line);
  Study study(request, load_config(request, print_warning), print_warning);
  study.limit_volume(options.volume_bytes > 0 ? options.volume_bytes : kDefaultVolumeBytes);
  Plan apart;
  Plan together;
  with_threads(usable_threads(where.threads), [&] {
    study.settle_direction();
    apart = study.plan(false);
    together = study.plan_first(study.config().stages.size(), options.fuse, true);
  });
  const auto backend = ComputeBackend::open(where);
  if (!line.has("quiet")) {
    print_summary(study);
    print_note("back end", backend->in_words());
  }
  const double copy_rate = measure_copy_rate(*backend);
  const auto stages = by_stage(time_passes(*backend, apart, study.stack(), options.graph));
  const auto passes = time_passes(*backend, together, study.stack(), options.graph);
  if (line.has("json")) {
    return fmt::print("{}", to_text({{"backend", backend->name()},
                                     {"device", backend->description()},
                                     {"copy_gb_per_s", copy_rate * kToGbPerS},
                                     {"stages", as_json(stages, copy_rate)},
                                     {"passes", as_json(passes, copy_rate)}}));
  }
  fmt::print("Medians for one view. A plain copy moves {:.1f} GB/s.\n", copy_rate * kToGbPerS);
  print_table("each stage alone", stages, copy_rate);
  print_table("the passes that run makes of them", passes, copy_rate);
}

}  // namespace

Command profile_command() {
  OptionGroup output = result_options("OUTPUT", "Taken as by run; nothing is written there");
  output.options.push_back({"json", "", "Print JSON"});
  return {.name = "profile",
          .arguments = "INPUT... [OPTIONS]",
          .summary = "Time each stage and each fused pass, beside the rate of a plain copy",
          .options = {output, input_options(), stage_options(), execution_options()},
          .examples = {"scan/projections.tif -c scan/scan.toml --preset fbp", "scan.h5 --json"},
          .most_positional = kAnyNumber,
          .run = profile};
}

}  // namespace tomoprep::app
