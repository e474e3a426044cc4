#include <deque>
#include <limits>

#include "app/command.hpp"
#include "app/shared_options.hpp"
#include "app/summary.hpp"
#include "app/terminal.hpp"
#include "data/formats/formats.hpp"
#include "data/formats/pending_file.hpp"
#include "data/phantom/detector.hpp"
#include "data/phantom/projector.hpp"
#include "data/presets/scanners.hpp"
#include "pipeline/files/report.hpp"

namespace tomoprep::app {
namespace {

constexpr std::string_view kDefaultScanner = "siemens-inspiration";
constexpr int kDefaultBinning = 4;

/// The scanner's geometry under the user's. Its detector keeps its size in mm whatever the number
/// of pixels, and its arc whatever the number of views.
Sweep choose_sweep(const CommandLine& line) {
  Arguments settings = load_config(read_request(line), print_warning).settings;
  Scanner scanner = find_scanner(line.has("scanner") ? line.text("scanner") : kDefaultScanner);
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
    const auto* listed = std::get_if<std::vector<double>>(&settings.value("geometry.angles_deg"));
    if (listed != nullptr) scanner.views = static_cast<int>(listed->size());
  }
  scanner.views = line.integer("views", scanner.views, 1, kMaxViews);
  scanner.size = axis == Axis::y ? size : Size{size.height, size.width};
  scanner.apply(settings, size);

  Sweep sweep{size, scanner.views, DType::uint16, Domain::counts,
              resolve_geometry(settings, size, scanner.views)};
  sweep.geometry.require_poses("phantom");
  return sweep;
}

/// Files that appear together, once all are written.
class Folder {
 public:
  Folder(Path path, bool overwrite) : path_(std::move(path)), overwrite_(overwrite) {
    std::error_code error;
    std::filesystem::create_directories(path_, error);
    if (error) throw file_error(path_, "cannot create it: ", error.message());
  }

  const Path& add(const std::string& name) {
    return files_.emplace_back(path_ / name, overwrite_).temporary();
  }
  std::unique_ptr<StackWriter> add_stack(const std::string& name, const OutputInfo& info) {
    return create_stack(name, add(name), info);
  }

  void commit() {
    for (PendingFile& file : files_) file.flush();
    for (PendingFile& file : files_) file.commit();
  }

 private:
  Path path_;
  bool overwrite_;
  std::deque<PendingFile> files_;
};

template <class T>
void write(StackWriter& writer, const Raster<T>& frame) {
  writer.write(std::as_bytes(std::span(frame.pixels)));
}

std::string scan_toml(const Sweep& sweep) {
  Config config;
  config.settings = describe(sweep.geometry);
  config.settings.erase("geometry.reverse_angles");
  config.settings.set("calibration.dark", "darks.tif", Origin::configuration);
  config.settings.set("calibration.flat", "flats.tif", Origin::configuration);
  config.settings.set("calibration.bad_pixels", "bad_pixels.tif", Origin::configuration);
  return config.to_toml();
}

std::string truth_json(const phantom::Object& object) {
  Json beads = Json::array();
  for (const phantom::Ellipsoid& bead : object.beads) {
    beads.push_back({{"u_mm", bead.centre[0]},
                     {"v_mm", bead.centre[1]},
                     {"z_mm", bead.centre[2]},
                     {"radius_mm", bead.radii[0]}});
  }
  return to_text({{"format_version", 1}, {"beads", beads}});
}

void simulate(const CommandLine& line) {
  const std::string output = line.required("output");
  const Sweep sweep = choose_sweep(line);
  phantom::DetectorOptions options;
  options.seed = line.integer("seed", 1, 0, std::numeric_limits<int>::max());
  options.air_counts = line.number("air-counts", options.air_counts, {1, 60000});
  options.defect_fraction = line.number("defects", options.defect_fraction, {0, 0.5});
  options.noise = !line.has("no-noise");
  const int frames = line.integer("calibration-frames", 8, 1, kMaxViews);

  const phantom::Object object = phantom::make_breast(sweep.geometry, sweep.size, options.seed);
  const phantom::Detector detector(sweep.geometry, sweep.size, options);
  Folder folder(output, line.has("overwrite"));
  write_text_file(folder.add("scan.toml"), scan_toml(sweep));
  write_text_file(folder.add("truth.json"), truth_json(object));
  write(*folder.add_stack("bad_pixels.tif", {sweep.size, 1, DType::uint8}), detector.defects());
  {
    const auto darks = folder.add_stack("darks.tif", {sweep.size, frames, DType::uint16});
    const auto flats = folder.add_stack("flats.tif", {sweep.size, frames, DType::uint16});
    const auto raw = folder.add_stack("projections.tif", {sweep.size, sweep.views, DType::uint16});
    const auto truth = folder.add_stack("line_integrals.tif", {sweep.size, sweep.views});
    Progress progress(line.has("quiet"));
    for (int frame = 0; frame < frames; ++frame) {
      progress.update(frame, frames + sweep.views);
      write(*darks, detector.dark(frame));
      write(*flats, detector.flat(frame));
    }
    for (int view = 0; view < sweep.views; ++view) {
      const Frame line_integrals = phantom::project(object, sweep.geometry, sweep.size, view);
      write(*truth, line_integrals);
      write(*raw, detector.projection(view, line_integrals));
      progress.update(frames + view + 1, frames + sweep.views);
    }
  }
  folder.commit();
  if (line.has("quiet")) return;
  const Path at = output;
  print_note("phantom", concat(output, ": ", in_words(sweep.size, sweep.views, sweep.type)));
  print_note("next", concat("tomoprep run ", (at / "projections.tif").string(), " -c ",
                            (at / "scan.toml").string(), " -o out.tif"));
}

}  // namespace

Command phantom_command() {
  return {
      .name = "phantom",
      .arguments = "-o FOLDER [OPTIONS]",
      .summary =
          "Simulate a sweep of a breast with beads, its calibration frames and its ground truth",
      .options = {output_options("FOLDER", "Where the files go"),
                  {"Geometry",
                   {{"scanner", "NAME",
                     concat("One of ", scanner_names(), ", at full size. Default: ",
                            kDefaultScanner, " binned by ", kDefaultBinning)},
                    {"size", "WIDTHxHEIGHT",
                     "Pixels. The pitch changes so that the detector keeps its length"},
                    {"views", "N", "Views over the scanner's arc"},
                    {"config,c", "FILE", "A configuration, of which [geometry] is used"},
                    {"angles", "FILE", "One angle per view, in degrees"},
                    {"set", "KEY=VALUE", "Override one key, such as geometry.trajectory=linear",
                     true}}},
                  {"Detector",
                   {{"seed", "N", "Of the tissue, the patterns and the noise. Default: 1"},
                    {"air-counts", "N", "The open beam's signal, in photons. Default: 10000"},
                    {"no-noise", "", "Leave out Poisson and read-out noise"},
                    {"defects", "FRACTION",
                     "Of isolated bad pixels; a line and a cluster come with them. Default: 0.001"},
                    {"calibration-frames", "N", "Darks, and as many flats. Default: 8"}}}},
      .examples = {"-o scan",
                   "-o scan --scanner hologic-dimensions --set geometry.chest_wall=right",
                   "-o small --size 200x256 --views 9 --no-noise"},
      .run = simulate};
}

}  // namespace tomoprep::app
