#include <fmt/core.h>

#include "app/command.hpp"
#include "app/shared_options.hpp"
#include "app/terminal.hpp"
#include "runs/calibrate/calibrate.hpp"

namespace tomoprep::app {
namespace {

void calibrate(const CommandLine& line) {
  static_cast<void>(line.required("output"));
  CalibrationRequest request{.common = read_request(line),
                             .air_sweeps = line.all("air-sweep"),
                             .views = line.integer("views", 0, 1, kMaxViews),
                             .linearity = line.all("linearity"),
                             .step = line.text("step"),
                             .lag_terms = line.integer("lag-terms", 0, 1, 4),
                             .bead_layout = line.text("bead-layout"),
                             .overwrite = line.has("overwrite")};
  if (line.has("saturation")) request.saturation = line.number("saturation", 0, {});
  for (const std::string& file : line.all("beads")) request.common.inputs.emplace_back(file);
  const CalibrationResult result = calibrate_panel(request, print_warning);
  if (!line.has("quiet")) fmt::print("{}", result.text);
}

}  // namespace

Command calibrate_command() {
  return {
      .name = "calibrate",
      .arguments = "[--dark STACK] [--flat STACK] [--beads STACK] -o FOLDER [OPTIONS]",
      .summary = "Build calibration maps, find defects, and fit lag and geometry",
      .options =
          {output_options("FOLDER", "Gets the maps, calibration.toml for run -c, and summary.json"),
           {"Series",
            {{"dark", "STACK", "Dark frames: files, a folder or a quoted pattern", true, true},
             {"flat", "STACK", "Flat frames, in the same ways", true, true},
             {"air-sweep", "STACK",
              "In place of flats, a sweep with no object. Several are averaged view by view, into "
              "a flat for each view",
              true, true},
             {"views", "N", "The views of one air sweep, where a stack holds several"},
             {"linearity", "[MAS=]STACK",
              "Flats at one of several exposures, for linearize. With the exposures it also "
              "corrects what all pixels have in common",
              true},
             {"step", "STACK",
              "A step response, for lag: from a rested panel, the beam on for some frames and then "
              "off"},
             {"lag-terms", "N", "From 1 to 4. Default: as many as the data supports"},
             {"saturation", "N",
              "The level at which the detector clips. Default: the top of the integer type"}}},
           {"Geometry",
            {{"beads", "STACK",
              "A sweep of a holder with beads, to which each view's source is fitted", true, true},
             {"bead-layout", "FILE",
              "x y z in mm for each bead: from the nominal foot, and above the detector"},
             {"scanner", "NAME", "Nominal geometry, in place of a configuration's"},
             {"angles", "FILE", "The nominal angle of each view, in degrees"}}},
           {"Configuration",
            {{"config,c", "FILE",
              "A configuration, of which input.raw and the nominal geometry are used", true},
             {"set", "KEY=VALUE", "Override one key, such as input.raw.width=512", true}}}},
      .examples = {"--dark darks/ --flat flats/ -o maps",
                   "--dark d.tif --flat f.tif --beads beads.tif --bead-layout layout.txt -c "
                   "rig.toml -o maps",
                   "--dark d.tif --flat f.tif --linearity 2=low.tif --linearity 8=high.tif --step "
                   "step.tif -o maps"},
      .run = calibrate};
}

}  // namespace tomoprep::app
