#include <fmt/core.h>

#include <algorithm>

#include "app/command.hpp"
#include "app/shared_options.hpp"
#include "app/summary.hpp"
#include "app/terminal.hpp"
#include "base/parallel.hpp"
#include "io/disk/pending_file.hpp"
#include "io/disk/text_file.hpp"
#include "pipeline/plan/gpu_kernel.hpp"
#include "runs/run.hpp"
#include "runs/slots.hpp"

namespace tomoprep::app {
namespace {

/// Names the images between passes A, B, ... in the order of their first use.
class Places {
 public:
  std::string name(Place place, PassImage image, const char* frame) {
    if (place != Place::image) return place == Place::frame ? frame : "";
    if (std::ranges::count(offsets_, image.offset) == 0) offsets_.push_back(image.offset);
    const auto index = std::ranges::find(offsets_, image.offset) - offsets_.begin();
    return concat("image ", static_cast<char>('A' + (index % 26)),
                  index < 26 ? "" : concat(index / 26));
  }

 private:
  std::vector<std::size_t> offsets_;
};

/// Prints the passes and the memory as TOML comments, so that the whole output of `plan` is a valid
/// configuration.
void print_passes(const Plan& plan, int threads, bool on_cpu) {
  fmt::print("\n# {} in; {} out\n#\n", in_words(plan.input), in_words(plan.result()));
  Places places;
  int number = 0;
  for (const PlannedPass& planned : plan.passes) {
    const auto& [input, pattern, output] = planned.pass;
    const std::string from = places.name(input.place, input.image, "input");
    const std::string to = std::holds_alternative<Backprojection>(pattern)
                               ? "volume"
                               : places.name(output.place, output.image, "output");
    fmt::print("# pass {:<3}{:<18}{:<22}{}\n#{:26}on a GPU: {}\n", ++number, planned.kind(),
               concat(from.empty() ? "zeros" : from, " -> ", to.empty() ? "table" : to),
               printable(planned.work()), "", gpu_kernel(planned.pass).in_words());
  }
  const ExecutorOptions options = options_for_files(plan, threads, on_cpu);
  fmt::print("#\n# Memory, which does not grow with the views:\n");
  fmt::print("#   {:>10}  calibration, tables and state\n", byte_size(plan.fixed_bytes));
  fmt::print("#   {:>10}  images between passes\n",
             byte_size(plan.view_bytes * options.launch_views));
  fmt::print(
      "#   {:>10}  frames in flight; with a GPU they are pinned, and it holds up to four too\n",
      byte_size(slot_bytes(plan) * options.slots));
  if (const auto& volume = plan.volume) {
    fmt::print("#   {:>10}  the volume, in {}\n",
               byte_size(volume->sum_bytes() + volume->extra_bytes()),
               counted(volume->parts(), "part"));
  }
  fmt::print("#   {:>10}  in all; the kernels' scratch, large for a ramp along y, comes on top\n",
             byte_size(least_bytes(plan, options)));
}

/// Returns the plan as a Graphviz graph. A solid edge leads to each pass from the one that wrote
/// its input. Dashed edges carry a probe's table to later passes, up to the next that writes an
/// image.
std::string to_dot(const Plan& plan) {
  std::string dot =
      "digraph plan {\n  node [shape=box, fontname=Helvetica];\n"
      "  input [shape=ellipse];\n  output [shape=ellipse];\n";
  std::map<std::size_t, std::size_t> writers;
  std::vector<std::size_t> probes;
  for (std::size_t i = 0; i < plan.passes.size(); ++i) {
    const auto& [input, pattern, output] = plan.passes[i].pass;
    // TOML's string quoting also suits DOT.
    const std::string work = to_toml(printable(plan.passes[i].work()));
    dot += fmt::format("  pass{} [label=\"{}: {}\\n\" + {}];\n", i, i + 1, plan.passes[i].kind(),
                       work);
    if (input.place == Place::frame) dot += fmt::format("  input -> pass{};\n", i);
    if (input.place == Place::image)
      dot += fmt::format("  pass{} -> pass{};\n", writers[input.image.offset], i);
    if (output.place == Place::frame || std::holds_alternative<Backprojection>(pattern))
      dot += fmt::format("  pass{} -> output;\n", i);
    if (output.place == Place::image) writers[output.image.offset] = i;
    for (const std::size_t probe : probes)
      dot += fmt::format("  pass{} -> pass{} [style=dashed];\n", probe, i);
    if (output.place == Place::none) {
      probes.push_back(i);
    } else {
      probes.clear();
    }
  }
  return dot + "}\n";
}

void plan(const CommandLine& line) {
  const int threads = usable_threads(read_backend(line).threads);
  const RunOptions options = read_run_options(line);
  const Request request = read_request(line);
  Study study(request, load_config(request, print_warning), print_warning);
  study.limit_volume(options.volume_bytes > 0 ? options.volume_bytes : kDefaultVolumeBytes);
  Plan planned;
  with_threads(threads, [&] {
    study.settle_direction();
    planned = study.plan(options.fuse);
  });
  // Refuse the geometry exports that `run` would refuse.
  geometry_files(options.exports, "", planned.output);
  if (line.has("dot")) {
    PendingFile drawing(line.text("dot"), line.has("overwrite"));
    drawing.refuse_to_replace(study.protected_files());
    drawing.write([&] { write_text_file(drawing.temporary(), to_dot(planned)); });
    drawing.commit();
  }
  fmt::print("{}", study.config().to_toml());
  print_passes(planned, threads, read_backend(line).kind == BackendKind::cpu);
}

}  // namespace

Command plan_command() {
  OptionGroup output = result_options("OUTPUT", "Taken as by run; nothing is written there");
  output.options.push_back({"dot", "FILE", "Draw the passes, for Graphviz"});
  return {
      .name = "plan",
      .arguments = "INPUT... [OPTIONS]",
      .summary =
          "Show the resolved configuration, the fused passes and the memory that run would need",
      .options = {output, input_options(), stage_options(), execution_options()},
      .examples = {"scan/projections.tif -c scan/scan.toml --preset fbp",
                   "scan.h5 --dot plan.dot > resolved.toml"},
      .most_positional = kAnyNumber,
      .run = plan};
}

}  // namespace tomoprep::app
