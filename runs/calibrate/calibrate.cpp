#include "runs/calibrate/calibrate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "analysis/air_sweeps.hpp"
#include "analysis/find_defects.hpp"
#include "analysis/fit_lag.hpp"
#include "base/order_statistics.hpp"
#include "data/panel.hpp"
#include "data/series_mean.hpp"
#include "io/discovery/folder.hpp"
#include "pipeline/config/json.hpp"
#include "runs/calibrate/beads.hpp"
#include "runs/calibration_files.hpp"
#include "runs/description.hpp"
#include "runs/metadata.hpp"

namespace tomoprep {
namespace {

using calibrate::Average;

ReadOptions reading_options(const Request& given, const Warn& warn) {
  const Request request{.inputs = {},
                        .config_files = given.config_files,
                        .overrides = given.overrides,
                        .config_texts = given.config_texts};
  return calibration_read_options(load_config(request, warn), given.poll);
}

/// The statistics of a series of frames taken at one exposure.
struct Exposure {
  Average pixels;
  SeriesMean series;
};

/// Gathers the maps, the configuration and the summary, series by series.
class Calibrator {
 public:
  Calibrator(const CalibrationRequest& request, const Warn& warn)
      : request_(request),
        warn_(warn),
        folder_(request.common.output, request.overwrite),
        reading_(reading_options(request.common, warn)) {
    const Request& common = request.common;
    if (has_beads() == request.bead_layout.empty())
      throw UsageError("--beads and --bead-layout go together");
    if (request.lag_terms < 0 || request.lag_terms > 4 || request.views < 0)
      throw UsageError("the lag's terms must be from 1 to 4, and the views positive");
    // Beads in images that a scanner has corrected need no other series.
    if (has_beads() && common.dark.empty() && common.flat.empty() && request.air_sweeps.empty() &&
        request.linearity.empty() && request.step.empty())
      return;
    if (common.dark.empty())
      throw UsageError("--dark is required, as all other series are measured from it");
    Exposure dark = average("dark", common.dark);
    dark_ = std::move(dark.pixels);
    dark_level_ = dark.series.level;
    noise_.read_noise = dark.series.noise;
  }

  CalibrationResult run() && {
    folder_.write([&] { add_files(); });
    std::ranges::copy(request_.common.config_files, std::back_inserter(inputs_));
    folder_.commit(inputs_);
    return {std::move(summary_), std::move(text_)};
  }

 private:
  [[nodiscard]] bool has_beads() const {
    return !request_.common.inputs.empty() || request_.common.frames;
  }

  void add_files() {
    if (!dark_.mean.empty()) add_maps();
    if (has_beads()) add_poses();
    // Written out, these defaults would override the geometry that an input brings.
    for (const char* key : {"geometry.trajectory", "geometry.reverse_angles"})
      config_.settings.erase(key);
    folder_.add_text("calibration.toml", config_.to_toml());
    folder_.add_text("summary.json", to_text(summary_));
  }

  void add_poses() {
    Request request = request_.common;
    request.output.clear();
    Study study = open_input(request, warn_);
    study.settle_direction();
    const Path& layout = request_.bead_layout;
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
    const std::vector<std::string>& flats = request_.common.flat;
    if (!flats.empty()) flat = average("flat", flats);
    // The views of an air sweep show the defects as well as flats do.
    if (!flat && !sweeps.empty()) flat = Exposure{average_pixels(sweeps.front()), {}};
    if (flat)
      check_lit(flat->pixels, "the flat " + (flats.empty() ? request_.air_sweeps : flats).front());
    if (!flats.empty())
      noise_.counts_per_photon =
          counts_per_photon(flat.value().series, dark_.mean, noise_.read_noise);
    add_noise();
    find_defects(flat ? &flat->pixels : nullptr);
    if (!request_.linearity.empty()) add_linearize();
    add_stage("flat_field").set("per_view", !sweeps.empty(), Origin::configuration);
    add_stage("bad_pixels");
    if (!request_.step.empty()) add_lag();
    add_stage("log");
    if (!sweeps.empty()) {
      save_air_sweep(sweeps);
    } else if (flat) {
      save_flat(*flat);
    }
    if (flat) flat_ = std::move(flat->pixels.mean);
  }

  /// The maps are means, which show no noise, so the configuration states it.
  void add_noise() {
    std::vector<std::string> words;
    for (const auto& [key, value] : {std::pair("counts_per_photon", noise_.counts_per_photon),
                                     std::pair("read_noise", noise_.read_noise)}) {
      const std::string digits = fmt::format("{:.4g}", value);
      const std::string setting = concat("calibration.", key);
      const bool is_known = value >= 1e-6 && value <= 1e6;
      summary_["noise"][key] = is_known ? Json(to_number(digits).value()) : Json();
      if (is_known) config_.settings.set(setting, to_number(digits).value(), Origin::configuration);
      words.push_back(concat(key, is_known ? " = " + digits : " is unknown"));
    }
    tell("noise", join(words));
  }

  void warn(const std::string& message) {
    warn_(message);
    summary_["warnings"].push_back(message);
  }

  void tell(std::string_view label, std::string_view words) {
    text_ += fmt::format("{:<11}{}\n", label, words);
  }

  FrameSource open(const std::string& role, const std::vector<std::string>& paths) {
    const CalibrationFiles files{
        reading_, size_, [&](const std::string& message) { warn(message); }, request_.common.poll,
        [&](const std::string&, const Path& file) { inputs_.push_back(file); }};
    const auto given = request_.given.find(paths.front());
    FrameSource frames = given != request_.given.end() ? given->second : files(role, paths);
    if (first_stack_.empty()) {
      first_stack_ = inputs_.empty() ? Path(paths.front()) : inputs_.front();
      size_ = frames.size;
    }
    if (frames.size != size_)
      throw file_error(paths.front(), "is ", frames.size, " but ", first_stack_.string(), " is ",
                       size_);
    return frames;
  }

  [[nodiscard]] double saturation_of(const FrameSource& frames) const {
    return request_.saturation.value_or(frames.top.value_or(top_of(frames.type)));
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
    Average pixels = average_pixels(frames.only(series.kept));
    return {std::move(pixels), std::move(series)};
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
    for (double& level : flat.series.levels) level -= dark_level_;
    const double factor = calibrate::afterglow_factor(lag_, flat.series.levels, flat.series.kept);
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
    if (!request_.air_sweeps.empty() && !request_.common.flat.empty())
      throw UsageError("give --flat or --air-sweep, not both");
    std::vector<FrameSource> sweeps;
    for (const std::string& path : request_.air_sweeps) {
      const FrameSource frames = open("air", {path});
      const int views =
          request_.views > 0 ? request_.views : (sweeps.empty() ? frames : sweeps[0]).frames;
      if (request_.views > 0 ? frames.frames % views != 0 : frames.frames != views) {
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
    for (const std::string& item : request_.linearity) {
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
    const std::string& path = request_.step;
    const FrameSource step = open("step", {path});
    std::vector<double> signal(step.frames);
    for (int index = 0; index < step.frames; ++index)
      signal[index] = calibrate::mean_signal(step.frame(index), dark_.mean, defects_);
    const calibrate::LagFit& fit = lag_ = calibrate::fit_lag(signal, request_.lag_terms);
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

  const CalibrationRequest& request_;
  const Warn& warn_;
  OutputFolder folder_;
  ReadOptions reading_;
  Configuration config_;
  Json summary_ = {{"format_version", 1}, {"warnings", Json::array()}};
  std::string text_;
  std::vector<Path> inputs_;
  Path first_stack_;
  Size size_;
  NoiseModel noise_;
  Average dark_;
  FloatFrame flat_;
  double dark_level_ = 0;
  calibrate::LagFit lag_;
  Mask defects_;
};

}  // namespace

CalibrationResult calibrate_panel(const CalibrationRequest& request, const Warn& warn) {
  return Calibrator(request, warn).run();
}

}  // namespace tomoprep
