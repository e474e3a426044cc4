#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "app/command.hpp"
#include "app/shared_options.hpp"
#include "app/summary.hpp"
#include "app/terminal.hpp"
#include "pipeline/stream/view_flags.hpp"
#include "runs/run.hpp"

namespace tomoprep::app {
namespace {

std::string counts_in_words(const RunSummary& summary) {
  std::vector<std::string> found;
  for (const auto& [what, count] : reported_counts(summary)) {
    if (count > 0) found.push_back(concat(count, ' ', what));
  }
  return found.empty() ? "none dead, clamped, saturated or non-finite" : join(found);
}

std::string views_in_words(const RunSummary& summary) {
  const auto [least, most] = std::ranges::minmax(summary.views, {}, &ViewCounts::mean);
  std::vector<std::string> found;
  for (const ViewFlag& flag : kViewFlags) {
    const auto has_it = [&](const ViewCounts& view) { return (view.flags & flag.bit) != 0; };
    if (const auto count = std::ranges::count_if(summary.views, has_it); count > 0)
      found.push_back(concat(count, ' ', flag.name));
  }
  return fmt::format("means from {:.5g} to {:.5g}; {}", least.mean, most.mean,
                     found.empty() ? "none flagged" : join(found));
}

void run(const CommandLine& line) {
  const auto start = std::chrono::steady_clock::now();
  const std::string output = line.required("output");
  const bool quiet = line.has("quiet");
  Progress progress(quiet);
  const RunSummary summary =
      run_request(read_request(line), read_backend(line), read_run_options(line),
                  {.warn = print_warning,
                   .started =
                       [&](const Study& study, const ComputeBackend& backend) {
                         if (quiet) return;
                         print_summary(study);
                         print_note("back end", backend.in_words());
                       },
                   .progress = [&](int done, int views) { progress.update(done, views); }});
  if (quiet) return;
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  print_note("pixels", counts_in_words(summary));
  print_note("views", views_in_words(summary));
  print_note("output",
             fmt::format("{}: {}, in {:.2f} s", output, in_words(summary.output), elapsed.count()));
}

}  // namespace

Command run_command() {
  return {.name = "run",
          .arguments = "INPUT... -o OUTPUT [OPTIONS]",
          .summary = "Process one stack: a file, a folder, or several files in the order given",
          .options = {result_options("OUTPUT",
                                     "Its extension picks the format: .tif, .h5, .npy, .mha, .raw "
                                     "or, for slices, .dcm; FOLDER/ gets a "
                                     "numbered series. A report goes to OUTPUT.json"),
                      input_options(), stage_options(), execution_options()},
          .examples = {"tiffs/ --dark dark.tif --flat flat.tif -o out.tif",
                       "scan.h5 --set log.floor=1e-4 -o out.h5",
                       "sweep.tif --flat 9000 --preset fbp --scanner victre --set "
                       "geometry.chest_wall=left -o out.npy"},
          .most_positional = kAnyNumber,
          .run = run};
}

}  // namespace tomoprep::app
