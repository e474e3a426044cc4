#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "app/command.hpp"
#include "app/interrupt.hpp"
#include "app/output_folder.hpp"
#include "app/shared_options.hpp"
#include "app/terminal.hpp"
#include "data/calibrate/find_defects.hpp"
#include "data/calibrate/fit_lag.hpp"
#include "data/formats/open_stack.hpp"
#include "data/order_statistics.hpp"
#include "pipeline/files/json.hpp"
#include "pipeline/files/metadata.hpp"

namespace tomoprep::app {
namespace {

using calibrate::Average;

ReadOptions reading_options(const CommandLine& line) {
  Request request;
  request.config_file = line.text("config");
  request.overrides = line.all("set");
  return calibration_read_options(load_config(request, print_warning));
}

/// Gathers the maps, the configuration and the summary, series by series.
class Calibrator {
 public:
  explicit Calibrator(const CommandLine& line)
      : line_(line),
        folder_(line.required("output"), line.has("overwrite")),
        reading_(reading_options(line)),
        dark_(average("dark", line.required("dark"))) {}

  void run() {
    folder_.write([&] { add_files(); });
    inputs_.emplace_back(line_.text("config"));
    folder_.commit(inputs_);
    if (!line_.has("quiet")) fmt::print("{}", text_);
  }

 private:
  void add_files() {
    std::optional<Average> flat;
    if (line_.has("flat")) flat = average("flat", line_.text("flat"));
    save("dark", dark_.mean, DType::float32);
    if (flat) {
      if (median_signal(flat->mean) <= 0)
        throw file_error(line_.text("flat"), "is not brighter than the dark; are the two swapped?");
      save("flat", flat->mean, DType::float32);
    }
    find_defects(flat ? &*flat : nullptr);
    if (line_.has("linearity")) add_linearize();
    add_stage("flat_field");
    add_stage("bad_pixels");
    if (line_.has("step")) add_lag();
    add_stage("log");

    // Written out, these defaults would override the geometry that an input brings.
    for (const char* key : {"geometry.trajectory", "geometry.reverse_angles"})
      config_.settings.erase(key);
    folder_.add_text("calibration.toml", config_.to_toml());
    folder_.add_text("summary.json", to_text(summary_));
  }

  void warn(const std::string& message) {
    print_warning(message);
    summary_["warnings"].push_back(message);
  }

  void tell(std::string_view label, std::string_view words) {
    text_ += fmt::format("{:<11}{}\n", label, words);
  }

  std::unique_ptr<Stack> open(const Path& path) {
    auto stack =
        open_stack({&path, 1}, reading_, {}, [&](const std::string& message) { warn(message); });
    const StackInfo& info = stack->info();
    if (inputs_.empty()) size_ = info.size;
    if (info.size != size_)
      throw file_error(path, "is ", info.size, " but ", inputs_.front().string(), " is ", size_);
    inputs_.insert(inputs_.end(), info.files.begin(), info.files.end());
    return stack;
  }

  Average average(const std::string& role, const std::string& path) {
    const std::unique_ptr<Stack> stack = frames_for(role, open(path));
    const StackInfo& info = stack->info();
    Average series = calibrate::average({info.frames, [&](int frame) {
                                           check_interrupt();
                                           return stack->read_frame(frame);
                                         }});
    const double top = line_.number("saturation", info.top.value_or(top_of(info.type)), {});
    if (const std::string doubt = doubt_about(series.mean, top); !doubt.empty())
      warn(concat(path, ": ", doubt));
    const double level = quantile(series.mean.pixels, 0.5);
    const double noise = quantile(series.noise.pixels, 0.5);
    constexpr int kEnough = 8;
    if (info.frames < kEnough) {
      warn(concat(path, ": with only ", counted(info.frames, "frame"),
                  ", noise stays in the mean, and noisy pixels and stray ",
                  "hits are hard to tell; take ", kEnough, " or more"));
    }
    if (info.frames > 1 && std::ranges::max(series.noise.pixels) == 0)
      warn(path + ": all its frames are the same");
    summary_["series"].push_back({{"role", role},
                                  {"path", path},
                                  {"frames", info.frames},
                                  {"median", level},
                                  {"noise", noise},
                                  {"rejected", series.hits}});
    tell(role,
         fmt::format("{}, median {:.1f}, noise {:.2f}, {} left out", counted(info.frames, "frame"),
                     level, noise, counted(series.hits, "stray hit")));
    return series;
  }

  [[nodiscard]] double median_signal(Frame lit) const {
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
      Frame mean;
    };
    std::vector<Level> levels;
    std::size_t given = 0;
    for (const std::string& item : line_.all("linearity")) {
      const std::size_t equals = item.find('=');
      const auto exposure =
          equals == std::string::npos ? std::nullopt : to_number(item.substr(0, equals));
      Frame mean = average("linearity", exposure ? item.substr(equals + 1) : item).mean;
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
    const auto stack = open(path);
    std::vector<double> signal(stack->info().frames);
    for (int index = 0; index < std::ssize(signal); ++index) {
      check_interrupt();
      signal[index] = calibrate::mean_signal(stack->read_frame(index), dark_.mean, defects_);
    }
    const calibrate::LagFit fit = calibrate::fit_lag(signal, line_.integer("lag-terms", 0, 1, 4));
    summary_["lag"] = {{"decay", fit.decay}, {"weight", fit.weight}, {"residual", fit.residual}};
    if (fit.residual > 0.002) {
      warn(
          fmt::format("{}: the fit is off by {:.2f}% of the lit level; the beam must switch "
                      "between frames, on a rested panel",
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
  Config config_;
  Json summary_ = {{"format_version", 1}, {"warnings", Json::array()}};
  std::string text_;
  std::vector<Path> inputs_;
  Size size_;
  Average dark_;
  Mask defects_;
};

}  // namespace

Command calibrate_command() {
  return {
      .name = "calibrate",
      .arguments = "--dark STACK [--flat STACK] -o FOLDER [OPTIONS]",
      .summary = "Build calibration maps, find defects and fit lag coefficients",
      .options =
          {output_options("FOLDER", "Gets the maps, calibration.toml for run -c, and summary.json"),
           {"Series",
            {{"dark", "STACK", "Dark frames"},
             {"flat", "STACK", "Flat frames"},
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
           {"Raw files",
            {{"config,c", "FILE", "A configuration, of which input.raw is used"},
             {"set", "KEY=VALUE", "Override one key, such as input.raw.width=512", true}}}},
      .examples = {"--dark darks/ --flat flats/ -o maps",
                   "--dark d.tif --flat f.tif --linearity 2=low.tif --linearity 8=high.tif --step "
                   "step.tif -o maps"},
      .run = [](const CommandLine& line) { Calibrator(line).run(); }};
}

}  // namespace tomoprep::app
