#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "app/bench/cases.hpp"
#include "app/bench/frames.hpp"
#include "app/bench/measure.hpp"
#include "app/command.hpp"
#include "app/shared_options.hpp"
#include "app/terminal.hpp"
#include "base/named.hpp"
#include "pipeline/config/json.hpp"

namespace tomoprep::app {
namespace {

std::vector<std::string> case_names() { return names_of(bench_cases(), &BenchCase::name); }

/// The cases that are named, or all. A case's base comes before it, named or not.
std::vector<BenchCase> chosen_cases(const CommandLine& line) {
  std::vector<BenchCase> chosen;
  const auto choose = [&](const BenchCase& work) {
    if (std::ranges::count(chosen, work.name, &BenchCase::name) == 0) chosen.push_back(work);
  };
  for (const std::string& name : line.has("case") ? line.all("case") : case_names()) {
    const BenchCase& work = find_named(bench_cases(), &BenchCase::name, name, "case");
    if (!work.base.empty()) choose(find_named(bench_cases(), &BenchCase::name, work.base, "case"));
    choose(work);
  }
  return chosen;
}

void bench(const CommandLine& line) {
  const std::vector<BenchCase> cases = chosen_cases(line);
  const Size size = line.size("size", kStandardSize);
  const int views = line.integer("views", kStandardViews, 1, kMaxViews);
  BenchOptions options{read_backend(line), !line.has("no-fusion"), !line.has("no-graph")};
  if (line.has("samples")) options.samples = line.integer("samples", 1, 1, 100'000);
  const DType output_type = read_output_type(line);
  const auto backend = ComputeBackend::open(options.backend);
  print_note("back end", backend->in_words());
  print_note("sweep", concat(counted(views, "view"), " of ", size));

  const bool as_json = line.has("json");
  if (!as_json)
    fmt::print("{:<16}{:>10}{:>10}{:>9}{:>10}{:>8}\n", "case", "ms", "floor ms", "x floor", "error",
               "adds");
  std::map<std::string, Timing> timings;
  Json results = Json::array();
  for (const BenchCase& work : cases) {
    BenchJob job = bench_job(work, size, views);
    job.plan_inputs.output_type = output_type;
    const Timing timing = timings[work.name] =
        time_case(work.route, *backend, job, bench_frames(work.content, job.plan_inputs), options);
    results.push_back({{"case", work.name}, {"ms", timing.ms}, {"floor_ms", timing.floor_ms}});
    std::string adds;
    if (!work.base.empty() && work.base != work.name) {
      const Timing& base = timings.at(work.base);
      const double floors = (timing.ms - base.ms) / base.floor_ms;
      results.back()["added_floors"] = floors;
      adds = fmt::format("{:>8.2f}", floors);
    }
    if (as_json) continue;
    fmt::print("{:<16}{:>10.3f}{:>10.3f}{:>9.2f}{:>10.1e}{}\n", work.name, timing.ms,
               timing.floor_ms, timing.ms / timing.floor_ms, timing.error, adds);
  }
  if (as_json) fmt::print("{}", to_text(results));
}

}  // namespace

Command bench_command() {
  return {.name = "bench",
          .arguments = "[OPTIONS]",
          .summary = "Time the benchmark cases, each beside a plain copy of the same traffic",
          .options = {{"Cases",
                       {{"case", "NAME", "Only this one: " + join(case_names()), true},
                        {"size", "WIDTHxHEIGHT",
                         concat("Default: ", kStandardSize.width, 'x', kStandardSize.height)},
                        {"views", "N", concat("Default: ", kStandardViews)},
                        {"samples", "N",
                         "The timings behind each figure. Default: up to 15; 500 for a frame's "
                         "latency; 100 for the slices', or 3 on the CPU"},
                        {"dtype", "float32|float16", "The output's type"},
                        {"json", "", "Print JSON"}}},
                      backend_options()},
          .examples = {"--json", "--case fbp-x --size 2048x2048 --backend cpu --threads 4"},
          .run = bench};
}

}  // namespace tomoprep::app
