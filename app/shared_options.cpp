#include "app/shared_options.hpp"

#include "app/interrupt.hpp"
#include "app/terminal.hpp"
#include "base/named.hpp"
#include "data/parameters/presets.hpp"
#include "data/parameters/scanners.hpp"
#include "runs/run.hpp"

namespace tomoprep::app {

OptionGroup input_options() {
  return {
      "Input",
      {{"config,c", "FILE", "A TOML configuration. Of several, a later one wins key by key", true},
       {"scanner", "NAME", "Nominal geometry: " + scanner_names()},
       {"dark", "X",
        "Dark frames: files, a folder or a quoted pattern. Or one number for all pixels", true,
        true},
       {"flat", "X", "Flat frames, in the same ways, or auto for each view's air level", true,
        true},
       {"select", "LIST", "The frames to take: indices from 0 and slices, such as 0::2 or 3,5:9"},
       {"skip", "LIST", "The frames to leave out"},
       {"bad-pixels", "FILE", "An image, non-zero where bad; or a list of x y pairs"},
       {"angles", "FILE", "One angle per view, in degrees"},
       {"set", "KEY=VALUE", "Override one key, such as geometry.sweep_axis=y or ramp.window=hann",
        true}}};
}

OptionGroup stage_options() {
  return {"Stages",
          {{"preset", "NAME",
            concat("Where the stage list ends. The configured stages before that stay, and those "
                   "that are missing are added: ",
                   join(names_of(presets(), &Preset::name)), ". Default: ", kDefaultPreset)},
           {"slices", "FIRST:LAST[:STEP]",
            "Make the output a volume, with slices at these heights in mm. Default stages: fbp"},
           {"dump-stages", "FOLDER", "Also write the stack after each stage"}}};
}

OptionGroup backend_options() {
  return {"Execution",
          {{"backend", "auto|cuda|cpu", "auto, the default, takes CUDA where a GPU works"},
           {"device", "N", "Which GPU, from 0"},
           {"threads", "N", "How many CPU threads at most. Default: all"},
           {"no-fusion", "", "Give each stage its own passes"},
           {"no-graph", "", "Launch kernels one by one, not as a CUDA Graph"}}};
}

OptionGroup execution_options() {
  OptionGroup group = backend_options();
  group.options.push_back(
      {"watchdog", "SECONDS",
       concat("A GPU that finishes no view for so long is given up. Default: ", kDefaultWatchdog)});
  group.options.push_back({"volume-memory", "MIB",
                           concat("A larger volume is made in parts. Default: ",
                                  kDefaultVolumeBytes >> 20, ", or a quarter of the memory")});
  return group;
}

OptionGroup output_options(const std::string& value, const std::string& help) {
  return {"Output",
          {{"output,o", value, help},
           {"overwrite", "", "Replace an existing output"},
           {"quiet", "", "Print only warnings and errors"}}};
}

OptionGroup result_options(const std::string& value, const std::string& help) {
  OptionGroup group = output_options(value, help);
  group.options.insert(
      group.options.begin() + 1,
      {{"dtype", "float32|float16", "The output's type. float16 halves it, and keeps 3 digits"},
       {"export-geometry", "rtk,astra,leap",
        "Write the geometry beside the output, for any of these packages"},
       {"strict", "", "Fail, with no output, on any warning"}});
  return group;
}

DType read_output_type(const CommandLine& line) {
  return line.choice("dtype", {"float32", "float16"}) == 0 ? DType::float32 : DType::float16;
}

std::vector<Path> config_files(const CommandLine& line) {
  const std::vector<std::string> names = line.all("config");
  return {names.begin(), names.end()};
}

Request read_request(const CommandLine& line) {
  return {.inputs = {line.positional().begin(), line.positional().end()},
          .config_files = config_files(line),
          .preset = line.text("preset"),
          .scanner = line.text("scanner"),
          .dark = line.all("dark"),
          .flat = line.all("flat"),
          .select = line.text("select"),
          .skip = line.text("skip"),
          .slices = line.text("slices"),
          .bad_pixels = line.text("bad-pixels"),
          .angles_file = line.text("angles"),
          .overrides = line.all("set"),
          .output = line.text("output"),
          .output_type = read_output_type(line),
          .poll = check_interrupt};
}

RunOptions read_run_options(const CommandLine& line) {
  return {.fuse = !line.has("no-fusion"),
          .graph = !line.has("no-graph"),
          .overwrite = line.has("overwrite"),
          .strict = line.has("strict"),
          .dump_folder = line.text("dump-stages"),
          .exports = parse_packages(line.text("export-geometry")),
          .watchdog = line.number("watchdog", kDefaultWatchdog, kPositive),
          .volume_bytes = std::size_t{1 << 20} *
                          line.integer("volume-memory", 0, 1, std::numeric_limits<int>::max())};
}

BackendOptions read_backend(const CommandLine& line) {
  constexpr int kMostThreads = 4096;
  return {.kind = static_cast<BackendKind>(line.choice("backend", {"auto", "cuda", "cpu"})),
          .device = line.integer("device", 0, 0, kMostDevices),
          .threads = line.integer("threads", 0, 1, kMostThreads)};
}

}  // namespace tomoprep::app
