#include <limits>

#include "app/command.hpp"
#include "app/commands/phantom_files.hpp"
#include "app/shared_options.hpp"
#include "app/summary.hpp"
#include "data/parameters/scanners.hpp"
#include "io/disk/text_file.hpp"
#include "io/lists/number_list.hpp"

namespace tomoprep::app {
namespace {

constexpr std::string_view kDefaultScanner = "siemens-inspiration";
constexpr int kDefaultBinning = 4;

/// Builds the sweep from the scanner's geometry, overridden by the user's. The detector keeps its
/// length in mm whatever the number of pixels, and the arc its extent whatever the number of views.
SweepInfo choose_sweep(const CommandLine& line) {
  Arguments settings = load_config(read_request(line), print_warning).settings;
  Scanner scanner = find_scanner(line.has("scanner") ? line.text("scanner") : kDefaultScanner);
  if (settings.has("geometry.poses"))
    throw UsageError("phantom simulates a trajectory, not geometry.poses; see --roll and --wobble");
  const auto guess = [&](std::string_view key, Value value) {
    settings.set(key, std::move(value), Origin::scanner);
  };
  guess("geometry.sweep_axis", "y");
  const auto axis = settings.choice<Axis>("geometry.sweep_axis");
  if (!settings.has("geometry.source_foot_px"))
    guess("geometry.chest_wall", axis == Axis::y ? "left" : "top");

  const int binning = line.has("scanner") ? 1 : kDefaultBinning;
  Size size{scanner.size.width / binning, scanner.size.height / binning};
  if (axis == Axis::x) std::swap(size.width, size.height);
  size = line.size("size", size);
  scanner.pixel_mm *= static_cast<double>(scanner.size.height) / size.along(axis);
  if (settings.has("geometry.angles_deg")) {
    const auto* spaced = std::get_if<Spacing>(&settings.value("geometry.angles_deg"));
    if (spaced == nullptr)
      scanner.views = static_cast<int>(settings.list("geometry.angles_deg").size());
    if (spaced != nullptr && spaced->views > 0) scanner.views = spaced->views;
  }
  scanner.views = line.integer("views", scanner.views, 1, kMaxViews);
  scanner.size = axis == Axis::y ? size : Size{size.height, size.width};
  scanner.apply(settings, size);

  SweepInfo sweep{size, scanner.views, DType::uint16, Domain::counts,
                  resolve_geometry(settings, size, scanner.views)};
  sweep.geometry.require_poses("phantom");
  return sweep;
}

void simulate(const CommandLine& line) {
  const std::string output = line.required("output");
  const SweepInfo sweep = choose_sweep(line);
  phantom::DetectorOptions options;
  options.seed = line.integer("seed", 1, 0, std::numeric_limits<int>::max());
  options.air_counts = line.number("air-counts", options.air_counts, {1, 60000});
  options.defect_fraction = line.number("defects", options.defect_fraction, {0, 0.5});
  options.noise = !line.has("no-noise");
  const CalibrationSeries series{line.integer("calibration-frames", 8, 1, kMaxViews),
                                 !line.has("no-step")};

  options.uniform = line.has("uniform");
  options.collimated_flats = line.has("collimated-flats");
  options.faults = phantom::Faults::of_any_scanner();
  for (const std::string& fault : line.all("fault")) options.faults.turn_on(fault);
  if (const Path list = line.text("bad-pixels"); !list.empty())
    options.defects = parse_pixel_list(read_text_file(list), list, sweep.size);

  const Storage storage =
      line.has("dicom") ? static_cast<Storage>(1 + line.choice("dicom", {"multiframe", "series"}))
                        : Storage::tiff;

  const Bench bench{line.number("roll", 0, {-45, 45}), line.number("wobble", 0, {0, 50}),
                    line.has("bead-plate")};
  OutputFolder folder(output, line.has("overwrite"));
  Progress progress(line.has("quiet"));
  std::string projections;
  folder.write([&] {
    projections = write_phantom(folder, sweep, options, bench, series, storage, progress);
  });
  std::vector<Path> inputs = config_files(line);
  inputs.insert(inputs.end(), {line.text("angles"), line.text("bad-pixels")});
  folder.commit(inputs);
  if (line.has("quiet")) return;
  const Path at = output;
  print_note("phantom", concat(output, ": ", in_words(sweep.size, sweep.views, sweep.type)));
  print_note("next", concat("tomoprep run ", (at / projections).string(), " -c ",
                            (at / "scan.toml").string(), " -o out.tif"));
}

}  // namespace

Command phantom_command() {
  std::vector<std::string> faults;
  for (const phantom::FaultInfo& fault : phantom::all_faults())
    faults.push_back(concat(fault.name, '=', fault.usual));
  return {
      .name = "phantom",
      .arguments = "-o FOLDER [OPTIONS]",
      .summary =
          "Simulate a sweep of a breast with beads, its calibration frames and its ground truth",
      .options =
          {output_options("FOLDER", "Where the files go"),
           {"Format",
            {{"dicom", "multiframe|series",
              "Write the projections as one Breast Projection X-Ray file, or as a Digital "
              "Mammography file for each view, in place of a TIFF"}}},
           {"Geometry",
            {{"scanner", "NAME",
              concat("One of ", scanner_names(), ", at full size. Default: ", kDefaultScanner,
                     " binned by ", kDefaultBinning)},
             {"size", "WIDTHxHEIGHT",
              "Pixels. The pitch changes so that the detector keeps its length"},
             {"views", "N", "Views over the scanner's arc"},
             {"roll", "DEGREES",
              "Turns the detector in its plane. scan.toml keeps the nominal geometry"},
             {"wobble", "MM", "The source misses its places by this standard deviation"},
             {"bead-plate", "",
              "Also writes a sweep of a bead plate and its layout, for calibrate"},
             {"config,c", "FILE", "A configuration, of which [geometry] is used", true},
             {"angles", "FILE", "One angle per view, in degrees"},
             {"set", "KEY=VALUE", "Override one key, such as geometry.trajectory=linear", true}}},
           {"Detector",
            {{"seed", "N", "The seed of the tissue, the patterns and the noise. Default: 1"},
             {"air-counts", "N", "The open beam's signal, in photons. Default: 10000"},
             {"no-noise", "", "Leave out Poisson and read-out noise"},
             {"defects", "FRACTION",
              "The share of isolated bad pixels; a line and a cluster come with them. Default: "
              "0.001"},
             {"bad-pixels", "FILE", "A list of x y pairs to plant in their place"},
             {"uniform", "",
              "No heel and no gain or offset pattern, as in images that a scanner has corrected"},
             {"fault", "NAME[=STRENGTH]",
              concat("Turn on all, none, or one of: ", join(faults),
                     ". Default: lag=0.01 and collimator"),
              true},
             {"collimated-flats", "", "The collimator shadows the flats too"},
             {"calibration-frames", "N", "Darks, and as many flats. Default: 8"},
             {"no-step", "", "Leave out the 64 frames of the lag's step response"}}}},
      .examples = {"-o scan", "-o study --dicom series --uniform --defects 0",
                   "-o scan --scanner hologic-dimensions --set geometry.chest_wall=right",
                   "-o small --size 200x256 --views 9 --no-noise --fault all --fault lag=0.1"},
      .run = simulate};
}

}  // namespace tomoprep::app
