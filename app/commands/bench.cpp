#include <fmt/core.h>

#include <map>

#include "app/bench/cases.hpp"
#include "app/bench/measure.hpp"
#include "app/command.hpp"
#include "app/shared_options.hpp"
#include "app/terminal.hpp"
#include "base/named.hpp"
#include "runs/json.hpp"

namespace tomoprep::app {
namespace {

std::vector<std::string> case_names() { return names_of(bench_cases(), &BenchCase::name); }

std::vector<BenchCase> chosen_cases(const CommandLine& line) {
  std::vector<BenchCase> chosen;
  for (const std::string& name : line.has("case") ? line.all("case") : case_names())
    chosen.push_back(find_named(bench_cases(), &BenchCase::name, name, "case"));
  return chosen;
}

void bench(const CommandLine& line) {
  const std::vector<BenchCase> cases = chosen_cases(line);
  const Size size = line.size("size", kStandardSize);
  const int views = line.integer("views", kStandardViews, 1, kMaxViews);
  const BenchOptions options{read_backend(line), !line.has("no-fusion"), !line.has("no-graph")};
  const DType output_type = read_output_type(line);
  const auto backend = ComputeBackend::open(options.backend);
  print_note("back end", backend->in_words());
  print_note("sweep", concat(counted(views, "view"), " of ", size));

  const bool as_json = line.has("json");
  if (!as_json)
    fmt::print("{:<16}{:>10}{:>10}{:>9}{:>10}\n", "case", "ms", "floor ms", "x floor", "error");
  std::map<DType, std::vector<std::byte>> frames;
  Json results = Json::array();
  for (const BenchCase& work : cases) {
    if (!frames.contains(work.input))
      frames[work.input] = random_frames(work.input, size.pixels() * views);
    BenchJob job = bench_job(work, size, views);
    job.plan_inputs.output_type = output_type;
    const Timing timing = time_case(work.route, *backend, job, frames[work.input], options);
    results.push_back({{"case", work.name}, {"ms", timing.ms}, {"floor_ms", timing.floor_ms}});
    if (as_json) continue;
    fmt::print("{:<16}{:>10.3f}{:>10.3f}{:>9.2f}{:>10.1e}\n", work.name, timing.ms, timing.floor_ms,
               timing.ms / timing.floor_ms, timing.error);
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
                        {"dtype", "float32|float16", "The output's type"},
                        {"json", "", "Print JSON"}}},
                      backend_options()},
          .examples = {"--json", "--case fbp-x --size 2048x2048 --backend cpu --threads 4"},
          .run = bench};
}

}  // namespace tomoprep::app
