#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "analysis/air_sweeps.hpp"
#include "analysis/find_defects.hpp"
#include "analysis/fit_lag.hpp"
#include "app/command.hpp"
#include "app/commands/calibrate_beads.hpp"
#include "app/interrupt.hpp"
#include "app/output_folder.hpp"
#include "app/shared_options.hpp"
#include "app/terminal.hpp"
#include "base/order_statistics.hpp"
#include "data/panel.hpp"
#include "data/series_mean.hpp"
#include "io/discovery/folder.hpp"
#include "runs/calibration_files.hpp"
#include "runs/json.hpp"
#include "runs/metadata.hpp"

namespace tomoprep::app {
namespace {

using calibrate::Average;

ReadOptions reading_options(const CommandLine& line) {
  Request request;
  request.config_files = config_files(line);
  request.overrides = line.all("set");
  return calibration_read_options(load_config(request, print_warning), check_interrupt);
}

/// The statistics of a series of frames taken at one exposure.
struct Exposure {
  Average pixels;
  std::vector<double> levels;  ///< The level of each frame, including the rejected ones.
  std::vector<int> kept;       ///< The frames that went into the average.
  double level = 0;
};

/// Gathers the maps, the configuration and the summary, series by series.
class Calibrator {
 public:
  explicit Calibrator(const CommandLine& line)
      : line_(line),
        folder_(line.required("output"), line.has("overwrite")),
        reading_(reading_options(line)) {
    if (line.has("beads") != line.has("bead-layout"))
      throw UsageError("--beads and --bead-layout go together");
    const auto is_given = [&](const char* option) { return line.has(option); };
    // Beads in images that a scanner has corrected need no other series.
    if (line.has("beads") &&
        std::ranges::none_of(std::array{"dark", "flat", "air-sweep", "linearity", "step"},
                             is_given))
      return;
    static_cast<void>(line.required("dark"));
    Exposure dark = average("dark", line.all("dark"));
    dark_ = std::move(dark.pixels);
    dark_level_ = dark.level;
  }

  void run() {
    folder_.write([&] { add_files(); });
    std::ranges::copy(config_files(line_), std::back_inserter(inputs_));
    folder_.commit(inputs_);
    if (!line_.has("quiet")) fmt::print("{}", text_);
  }

 private:
  void add_files() {
    if (line_.has("dark")) add_maps();
    if (line_.has("beads")) add_poses();
    // Written out, these defaults would override the geometry that an input brings.
    for (const char* key : {"geometry.trajectory", "geometry.reverse_angles"})
      config_.settings.erase(key);
    folder_.add_text("calibration.toml", config_.to_toml());
    folder_.add_text("summary.json", to_text(summary_));
  }

  void add_poses() {
    Request request = read_request(line_);
    const std::vector<std::string> files = line_.all("beads");
    request.inputs = {files.begin(), files.end()};
    Study study = open_input(request);
    study.settle_direction();
    const Path layout = line_.text("bead-layout");
    std::ranges::copy(study.paths(), std::back_inserter(inputs_));
    inputs_.push_back(layout);
    const Json& fit = summary_["beads"] =
        calibrate_beads(study, layout, {dark_.mean, flat_, defects_}, folder_, config_.settings,
                        [&](const std::string& message) { warn(message); });
    tell("beads",
         fmt::format("{}, fitted to {:.3f} pixels; beads.png shows the fit",
                     counted(fit["views"].size(), "view"), fit["residual_px"].get<double>()));
    for (std::size_t index = 0; const Json& view : fit["views"]) {
      tell("", fmt::format("view {:<4}source {:8.2f} mm, {} beads, {:.3f} pixels", index++,
                           fmt::join(view["source_mm"].get<std::vector<double>>(), " "),
                           view["beads"].get<int>(), view["residual_px"].get<double>()));
    }
  }

  void add_maps() {
    save("dark", dark_.mean, DType::float32);
    std::vector<FrameSource> sweeps = open_air_sweeps();
    std::optional<Exposure> flat;
    if (line_.has("flat")) flat = average("flat", line_.all("flat"));
    // The views of an air sweep show the defects as well as flats do.
    if (!flat && !sweeps.empty()) flat = Exposure{average_pixels(sweeps.front()), {}, {}};
    if (flat)
      check_lit(flat->pixels, "the flat " + line_.text(line_.has("flat") ? "flat" : "air-sweep"));
    find_defects(flat ? &flat->pixels : nullptr);
    if (line_.has("linearity")) add_linearize();
    add_stage("flat_field").set("per_view", !sweeps.empty(), Origin::configuration);
    add_stage("bad_pixels");
    if (line_.has("step")) add_lag();
    add_stage("log");
    if (!sweeps.empty()) {
      save_air_sweep(sweeps);
    } else if (flat) {
      save_flat(*flat);
    }
    if (flat) flat_ = std::move(flat->pixels.mean);
  }

  void warn(const std::string& message) {
    print_warning(message);
    summary_["warnings"].push_back(message);
  }

  void tell(std::string_view label, std::string_view words) {
    text_ += fmt::format("{:<11}{}\n", label, words);
  }

  FrameSource open(const std::string& role, const std::vector<std::string>& paths) {
    const bool is_first = inputs_.empty();
    const CalibrationFiles files{
        reading_, size_, [&](const std::string& message) { warn(message); }, check_interrupt,
        [&](const std::string&, const Path& file) { inputs_.push_back(file); }};
    FrameSource frames = files(role, paths);
    if (is_first) size_ = frames.size;
    if (frames.size != size_)
      throw file_error(paths.front(), "is ", frames.size, " but ", inputs_.front().string(), " is ",
                       size_);
    return frames;
  }

  [[nodiscard]] double saturation_of(const FrameSource& frames) const {
    return line_.number("saturation", frames.top.value_or(top_of(frames.type)), {});
  }

  static Average average_pixels(const FrameSource& frames) {
    return calibrate::average({frames.frames, [&](int frame) { return frames.frame(frame); }});
  }

  /// Averages a series, rejecting first the outlier frames and then each pixel's stray hits.
  Exposure screen(const std::string& role, const FrameSource& frames, const std::string& what) {
    const double top = saturation_of(frames);
    SeriesMean series = role == "dark" ? mean_of_darks(frames, what, top)
                                       : mean_of_flats(frames, what, top, dark_level_);
    for (const std::string& message : series.warnings) warn(message);
    return {average_pixels(frames.only(series.kept)), std::move(series.levels), series.kept,
            series.level};
  }

  Exposure average(const std::string& role, const std::vector<std::string>& paths) {
    const std::string path = join_first_few(paths);
    const FrameSource frames = open(role, paths);
    Exposure exposure = screen(role, frames, path);
    const Average& series = exposure.pixels;
    FloatFrame mean = series.mean;
    const std::string warning =
        calibration_warning(series.mean, void_saturated_pixels(mean, saturation_of(frames)));
    if (!warning.empty()) warn(concat(path, ": ", warning));
    const double level = quantile(series.mean.pixels, 0.5);
    const double noise = quantile(series.noise.pixels, 0.5);
    constexpr int kEnough = 8;
    if (series.frames < kEnough) {
      warn(concat(path, ": with only ", counted(series.frames, "frame"),
                  ", noise stays in the mean, and noisy pixels and stray ",
                  "hits are hard to tell; take ", kEnough, " or more"));
    }
    if (series.frames > 1 && std::ranges::max(series.noise.pixels) == 0)
      warn(path + ": all its frames are the same");
    summary_["series"].push_back({{"role", role},
                                  {"path", path},
                                  {"frames", series.frames},
                                  {"median", level},
                                  {"noise", noise},
                                  {"rejected", series.hits}});
    tell(role, fmt::format("{}, median {:.1f}, noise {:.2f}, {} left out",
                           counted(series.frames, "frame"), level, noise,
                           counted(series.hits, "stray hit")));
    return exposure;
  }

  /// Throws if the flat is unlit, or has been swapped with the dark.
  void check_lit(const Average& flat, const std::string& what) const {
    const double noise =
        quantile(dark_.noise.pixels, 0.5) * std::sqrt((1.0 / dark_.frames) + (1.0 / flat.frames));
    find_panel(flat.mean, dark_.mean, noise, what);
  }

  void save_flat(Exposure& flat) {
    for (double& level : flat.levels) level -= dark_level_;
    const double factor = calibrate::afterglow_factor(lag_, flat.levels, flat.kept);
    FloatFrame& mean = flat.pixels.mean;
    if (factor != 1) {
      const auto lower = [&](float lit, float dark) {
        return dark + ((lit - dark) / static_cast<float>(factor));
      };
      std::ranges::transform(mean.pixels, dark_.mean.pixels, mean.pixels.begin(), lower);
      summary_["lag"]["afterglow_in_flats"] = factor - 1;
      tell("afterglow", fmt::format("{:.2f}% taken out of the flats", 100 * (factor - 1)));
    }
    save("flat", mean, DType::float32);
  }

  std::vector<FrameSource> open_air_sweeps() {
    if (line_.has("air-sweep") && line_.has("flat"))
      throw UsageError("give --flat or --air-sweep, not both");
    std::vector<FrameSource> sweeps;
    for (const std::string& path : line_.all("air-sweep")) {
      const FrameSource frames = open("air", {path});
      const int views =
          line_.integer("views", sweeps.empty() ? frames.frames : sweeps[0].frames, 1, kMaxViews);
      if (line_.has("views") ? frames.frames % views != 0 : frames.frames != views) {
        throw file_error(path, "has ", counted(frames.frames, "frame"), ", but an air sweep has ",
                         views, "; for several sweeps in one stack, give --views");
      }
      std::ranges::move(calibrate::split_into_sweeps(frames, views), std::back_inserter(sweeps));
    }
    return sweeps;
  }

  void save_air_sweep(const std::vector<FrameSource>& sweeps) {
    const int views = sweeps.front().frames;
    OutputStack& flats = folder_.add_stack("flat.tif", {size_, views});
    calibrate::AirSweeps repeats(sweeps, lag_);
    for (int view = 0; view < views; ++view) {
      const std::string what = concat("view ", view, " of the air sweeps");
      const Average flat = screen("flat", repeats.next_view(dark_.mean), what).pixels;
      check_lit(flat, what);
      flats.add(flat.mean);
    }
    config_.settings.set("calibration.flat", "flat.tif", Origin::configuration);
    summary_["air_sweeps"] = {{"sweeps", sweeps.size()}, {"views", views}};
    tell("flat", concat(counted(sweeps.size(), "air sweep"), " of ", counted(views, "view")));
  }

  [[nodiscard]] double median_signal(FloatFrame lit) const {
    std::ranges::transform(lit.pixels, dark_.mean.pixels, lit.pixels.begin(), std::minus());
    return quantile(lit.pixels, 0.5);
  }

  template <class T>
  void save(const std::string& key, const Raster<T>& map, DType type) {
    folder_.add_stack(key + ".tif", {size_, 1, type}).add(map);
    config_.settings.set("calibration." + key, key + ".tif", Origin::configuration);
  }

  Arguments& add_stage(const char* type) { return config_.stages.emplace_back(type).arguments; }

  void find_defects(const Average* flat) {
    defects_ = calibrate::find_defects(dark_, flat);
    save("bad_pixels", defects_, DType::uint8);
    const auto [pixels, dead, hot, noisy, lines, clusters] = calibrate::summarize(defects_);
    summary_["defects"] = {{"pixels", pixels}, {"dead", dead},   {"hot", hot},
                           {"noisy", noisy},   {"lines", lines}, {"clusters", clusters}};
    tell("defects", concat(counted(pixels, "pixel"), ": ", dead, " dead, ", hot, " hot, ", noisy,
                           " noisy; ", counted(lines, "line"), ", ", counted(clusters, "cluster")));
  }

  void add_linearize() {
    struct Level {
      double exposure;
      FloatFrame mean;
    };
    std::vector<Level> levels;
    std::size_t given = 0;
    for (const std::string& item : line_.all("linearity")) {
      const std::size_t equals = item.find('=');
      const auto exposure =
          equals == std::string::npos ? std::nullopt : to_number(item.substr(0, equals));
      FloatFrame mean =
          average("linearity", {exposure ? item.substr(equals + 1) : item}).pixels.mean;
      given += exposure ? 1 : 0;
      levels.push_back({exposure.value_or(median_signal(mean)), std::move(mean)});
    }
    if (given != 0 && given != levels.size())
      throw UsageError("--linearity: give every series its exposure, or none");
    std::ranges::sort(levels, {}, &Level::exposure);

    OutputStack& flats =
        folder_.add_stack("linearity.tif", {size_, static_cast<int>(levels.size()) + 1});
    flats.add(dark_.mean);
    std::vector<double> counts = {0};
    const double scale = median_signal(levels.front().mean) / levels.front().exposure;
    double signal = 0;
    for (const Level& level : levels) {
      const double before = std::exchange(signal, median_signal(level.mean));
      counts.push_back(scale * level.exposure);
      if (signal <= before || !std::isfinite(scale) || counts.back() <= counts[counts.size() - 2]) {
        throw DataError("--linearity: the series at ", level.exposure,
                        " is no brighter than the one below it; check the exposures");
      }
      flats.add(level.mean);
    }
    Arguments& stage = add_stage("linearize");
    stage.set("flats", "linearity.tif", Origin::configuration);
    stage.set("levels", counts, Origin::configuration);
    tell("linearize", concat(counted(levels.size(), "level"), " above the dark"));
  }

  void add_lag() {
    const std::string path = line_.text("step");
    const FrameSource step = open("step", {path});
    std::vector<double> signal(step.frames);
    for (int index = 0; index < step.frames; ++index)
      signal[index] = calibrate::mean_signal(step.frame(index), dark_.mean, defects_);
    const calibrate::LagFit& fit = lag_ =
        calibrate::fit_lag(signal, line_.integer("lag-terms", 0, 1, 4));
    summary_["lag"] = {{"decay", fit.decay}, {"weight", fit.weight}, {"residual", fit.residual}};
    if (fit.residual > 0.002) {
      warn(
          fmt::format("{}: the fit is off by {:.2f}% of the lit level; the panel must be rested, "
                      "and the beam steady while it is on",
                      path, 100 * fit.residual));
    }
    if (fit.decay.empty()) return tell("lag", "none shows");
    Arguments& stage = add_stage("lag");
    stage.set("decay", fit.decay, Origin::configuration);
    stage.set("weight", fit.weight, Origin::configuration);
    tell("lag", fmt::format("decay [{:.4g}], weight [{:.4g}]", fmt::join(fit.decay, ", "),
                            fmt::join(fit.weight, ", ")));
  }

  const CommandLine& line_;
  OutputFolder folder_;
  ReadOptions reading_;
  Configuration config_;
  Json summary_ = {{"format_version", 1}, {"warnings", Json::array()}};
  std::string text_;
  std::vector<Path> inputs_;
  Size size_;
  Average dark_;
  FloatFrame flat_;
  double dark_level_ = 0;
  calibrate::LagFit lag_;
  Mask defects_;
};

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
      .run = [](const CommandLine& line) { Calibrator(line).run(); }};
}

}  // namespace tomoprep::app
