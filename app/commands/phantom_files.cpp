#include "app/commands/phantom_files.hpp"

#include <fmt/core.h>

#include "app/interrupt.hpp"
#include "app/phantom/projector.hpp"
#include "data/poses.hpp"
#include "io/formats/dicom/writer.hpp"
#include "pipeline/config/json.hpp"

namespace tomoprep::app {
namespace {

using phantom::Faults;
using phantom::Purpose;

/// The relative exposures of ideal_levels.tif. They reach beyond any that drift and lag produce.
constexpr Spacing kLevels{0, 1.5};
constexpr int kLevelCount = 13;

Configuration scan_config(const SweepInfo& sweep, const Faults& faults, const char* dark,
                          const char* flat) {
  Configuration config;
  config.settings = describe(sweep.geometry, sweep.size);
  config.settings.erase("geometry.reverse_angles");
  if (faults.saturation > 0)
    config.settings.set("input.saturation", faults.saturation, Origin::configuration);
  config.settings.set("calibration.dark", dark, Origin::configuration);
  config.settings.set("calibration.flat", flat, Origin::configuration);
  config.settings.set("calibration.bad_pixels", "bad_pixels.tif", Origin::configuration);
  return config;
}

/// The stages that undo the faults, in the reverse of the order in which they arise.
Configuration corrections(const SweepInfo& sweep, const phantom::DetectorOptions& options) {
  const Faults& faults = options.faults;
  Configuration config = scan_config(sweep, faults, "ideal_dark.tif", "ideal_flat.tif");
  const auto add = [&](double strength, const char* type,
                       const std::vector<std::pair<const char*, Value>>& values = {}) {
    if (strength == 0) return;
    Arguments& arguments = config.stages.emplace_back(type).arguments;
    for (const auto& [key, value] : values) arguments.set(key, value, Origin::configuration);
  };
  std::vector<double> mas(sweep.views);
  for (int view = 0; view < sweep.views; ++view) mas[view] = faults.mas(view);

  add(faults.nonlinearity, "linearize",
      {{"flats", "ideal_levels.tif"},
       {"levels", Spacing{0, kLevels.last * options.air_counts}.values(kLevelCount)}});
  add(1, "flat_field");
  add(1, "bad_pixels");
  add(faults.hits, "despeckle");
  add(faults.lag, "lag", {{"decay", Faults::lag_decays()}, {"weight", faults.lag_weights()}});
  add(faults.glare, "deglare",
      {{"fraction", faults.glare}, {"range_mm", Faults::glare_range_mm(sweep.geometry)}});
  add(faults.drift, "normalize", {{"method", "exposure"}, {"mas", mas}, {"reference_mas", 1.0}});
  add(faults.collimator, "field");
  add(faults.scatter, "scatter",
      {{"widths_mm", Faults::scatter_widths_mm()}, {"amplitudes", faults.scatter_amplitudes()}});
  add(1, "log");
  add(faults.hardening, "polynomial", {{"coefficients", faults.hardening_inverse()}});
  return config;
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

FloatFrame scaled(FloatFrame photons, double factor) {
  for (float& value : photons.pixels) value *= static_cast<float>(factor);
  return photons;
}

void write_step(OutputFolder& folder, const phantom::Detector& detector, const Faults& faults,
                const FloatFrame& flood) {
  constexpr int kLit = 24;
  constexpr int kFrames = 64;
  OutputStack& step = folder.add_stack("step.tif", {flood.size, kFrames, DType::uint16});
  phantom::Afterglow afterglow(faults);
  for (int frame = 0; frame < kFrames; ++frame) {
    check_interrupt();
    FloatFrame photons = frame < kLit ? flood : FloatFrame(flood.size);
    afterglow.add_to(photons);
    step.add(detector.read_out(photons, Purpose::step, frame));
  }
}

void write_calibration(OutputFolder& folder, const phantom::Detector& detector,
                       const Faults& faults, CalibrationSeries series) {
  const int frames = series.frames;
  const FloatFrame flood = detector.flood();
  const Size size = flood.size;
  folder.add_stack("bad_pixels.tif", {size, 1, DType::uint8}).add(detector.defects());
  folder.add_stack("ideal_dark.tif", {size, 1}).add(detector.response(FloatFrame(size)));
  folder.add_stack("ideal_flat.tif", {size, 1})
      .add(detector.response(scaled(flood, faults.lag_gain())));
  OutputStack& darks = folder.add_stack("darks.tif", {size, frames, DType::uint16});
  OutputStack& flats = folder.add_stack("flats.tif", {size, frames, DType::uint16});
  phantom::Afterglow afterglow(faults);  // The flats are taken in quick succession.
  for (int frame = 0; frame < frames; ++frame) {
    check_interrupt();
    darks.add(detector.read_out(FloatFrame(size), Purpose::darks, frame));
    FloatFrame photons = flood;
    afterglow.add_to(photons);
    flats.add(detector.read_out(photons, Purpose::flats, frame));
  }
  if (faults.lag > 0 && series.has_step) write_step(folder, detector, faults, flood);
  if (faults.nonlinearity == 0) return;
  OutputStack& levels = folder.add_stack("ideal_levels.tif", {size, kLevelCount});
  for (const double exposure : kLevels.values(kLevelCount))
    levels.add(detector.response(scaled(flood, exposure)));
}

void write_bead_sweep(OutputFolder& folder, const phantom::Detector& detector,
                      const SweepInfo& sweep) {
  const phantom::Object plate = phantom::make_bead_plate(sweep.geometry, sweep.size);
  std::string layout =
      "# x y z in mm: along the image's x and y from the foot, and above the detector\n";
  for (const phantom::Ellipsoid& bead : plate.beads) {
    const auto [u, v, z] = bead.centre;
    const bool along_x = sweep.geometry.sweep_axis == Axis::x;
    layout += fmt::format("{:.4f} {:.4f} {:.4f}\n", along_x ? u : v, along_x ? v : u, z);
  }
  folder.add_text("bead_layout.txt", layout);
  OutputStack& views = folder.add_stack("beads.tif", {sweep.size, sweep.views, DType::uint16});
  for (int view = 0; view < sweep.views; ++view) {
    check_interrupt();
    FloatFrame transmitted = phantom::project(plate, sweep.geometry, sweep.size, view);
    for (float& value : transmitted.pixels) value = std::exp(-value);
    views.add(detector.read_out(detector.absorb(transmitted, 1), Purpose::beads, view));
  }
}

/// Returns, as text, everything that the projections' pixels depend on.
std::string identity(const SweepInfo& sweep, const phantom::DetectorOptions& options) {
  std::string text =
      concat(corrections(sweep, options).to_toml(), sweep.size, ' ', options.seed, ' ',
             options.air_counts, ' ', options.defect_fraction, ' ', options.noise, options.uniform);
  for (const phantom::FaultInfo& fault : phantom::all_faults())
    text += concat(' ', options.faults.*fault.strength);
  for (std::size_t i = 0; i < options.defects.pixels.size(); ++i) {
    if (options.defects.pixels[i] != 0) text += concat(' ', i);
  }
  return text;
}

/// Writes the raw projections in the format that the user has chosen.
class Projections {
 public:
  Projections(OutputFolder& folder, const SweepInfo& sweep, const phantom::DetectorOptions& options,
              Storage storage)
      : folder_(folder), acquisition_{sweep.size, sweep.geometry, {}, identity(sweep, options)} {
    for (int view = 0; view < sweep.views; ++view)
      acquisition_.mas.push_back(options.faults.mas(view));
    if (storage != Storage::tiff) dicom::check_writable(acquisition_);
    if (storage == Storage::tiff) {
      name += ".tif";
      all_ = create_stack(name, folder.add(name), {sweep.size, sweep.views, DType::uint16});
    } else if (storage == Storage::dicom_multiframe) {
      name += ".dcm";
      all_ = dicom::create(folder.add(name), acquisition_, std::nullopt);
    }
  }

  void write(int view, const phantom::RawFrame& frame) {
    const auto bytes = std::as_bytes(std::span(frame.pixels));
    if (all_) return all_->write(view, bytes);
    dicom::create(folder_.add(fmt::format("{}/{:05}.dcm", name, view + 1)), acquisition_, view)
        ->write(0, bytes);
  }

  std::string name = "projections";

 private:
  OutputFolder& folder_;
  dicom::Acquisition acquisition_;
  std::unique_ptr<StackWriter> all_;
};

}  // namespace

std::string write_phantom(OutputFolder& folder, const SweepInfo& sweep,
                          const phantom::DetectorOptions& options, const Bench& bench,
                          CalibrationSeries series, Storage storage, Progress& progress) {
  SweepInfo actual = sweep;
  if (bench.roll_deg != 0 || bench.wobble_mm != 0) {
    phantom::misalign(actual.geometry, bench.roll_deg, bench.wobble_mm, options.seed);
    folder.add_text("true_poses.txt", poses_text(actual.geometry, sweep.size));
  }
  Projections raw(folder, actual, options, storage);
  const Faults& faults = options.faults;
  const phantom::Object object = phantom::make_breast(sweep.geometry, sweep.size, options.seed);
  folder.add_text("scan.toml", scan_config(sweep, faults, "darks.tif", "flats.tif").to_toml());
  Configuration corrected = corrections(sweep, options);
  if (!actual.geometry.free_poses.empty())
    corrected.settings.set("geometry.poses", "true_poses.txt", Origin::configuration);
  folder.add_text("corrections.toml", corrected.to_toml());
  folder.add_text("truth.json", truth_json(object));
  OutputStack& truth = folder.add_stack("line_integrals.tif", {sweep.size, sweep.views});

  const phantom::Detector detector(sweep.geometry, sweep.size, options);
  phantom::Afterglow afterglow(faults);
  for (int view = 0; view < sweep.views; ++view) {
    progress.update(view, sweep.views + 1);
    const FloatFrame line_integrals = phantom::project(object, actual.geometry, sweep.size, view);
    FloatFrame photons =
        detector.absorb(faults.transmit(line_integrals, sweep.geometry), faults.mas(view));
    afterglow.add_to(photons);
    truth.add(line_integrals);
    raw.write(view, detector.read_out(photons, Purpose::projections, view));
  }
  progress.update(sweep.views, sweep.views + 1);
  write_calibration(folder, detector, faults, series);
  if (bench.has_bead_plate) write_bead_sweep(folder, detector, actual);
  return raw.name;
}

}  // namespace tomoprep::app
