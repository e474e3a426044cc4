#include "runs/earlier_output.hpp"

#include <algorithm>
#include <array>
#include <fstream>

#include "data/geometry.hpp"
#include "pipeline/stream/view_flags.hpp"
#include "runs/report.hpp"

namespace tomoprep {
namespace {

constexpr std::string_view kReverse = "geometry.reverse_angles";

/// Puts a value in canonical form, so that different spellings of the same numbers compare equal.
Value expanded(const Value& value, Form form, int views) {
  if (const auto* spacing = std::get_if<Spacing>(&value)) return spacing->values(views);
  const auto* number = std::get_if<double>(&value);
  return number != nullptr && form == Form::number_or_pair ? Value(std::vector{*number, *number})
                                                           : value;
}

class ReportReader {
 public:
  ReportReader(const Json& report, Configuration& config)
      : report_(report), config_(config), settings_(config.settings) {}

  EarlierRun read() {
    const Json& output = report_.at("output");
    // The report's poses have followed the frame, and replace those that they came from.
    if (is_repeated("geometry.poses")) config_.poses_size.reset();
    if (const Json& domain = output.at("domain"); !domain.is_null()) {
      take("input.domain", from_json(domain), Origin::file);
      // These two keys classify raw samples, and mean nothing for processed ones.
      for (const char* key : {"input.padding", "input.saturation"}) {
        if (domain != "counts" && is_repeated(key)) settings_.erase(key);
      }
    }
    for (const char* key : {"input.select", "input.skip"}) {
      if (is_repeated(key) && settings_.origin(key) == Origin::configuration) settings_.erase(key);
    }
    read_geometry();
    const Json floor = output.value("log_floor", Json());
    for (StageConfig& stage : config_.stages) {
      if (stage.info->rank == Rank::log && !floor.is_null())
        stage.arguments.set("floor", from_json(floor), Origin::file);
    }
    const Json& earlier = report_.at("configuration");
    const Json tables = {{"input", earlier.value("input", Json::object())},
                         {"geometry", earlier.at("geometry")}};
    EarlierRun run{report_.value("original", tables), floor, output.value("not_counts", "")};
    if (output.contains("slices")) run.heights = read_slices(output);
    for (const Json& view :
         output.contains("slices") ? Json::array() : report_.value("views", Json::array())) {
      const auto names = view.value("flags", std::vector<std::string>());
      std::uint32_t& flags = run.flags.emplace_back();
      for (const ViewFlag& flag : kViewFlags)
        flags |= std::ranges::count(names, flag.name) > 0 ? flag.bit : 0;
    }
    return run;
  }

 private:
  /// A volume's frames are no views, so it drops what a configuration says of each view.
  SliceHeights read_slices(const Json& output) {
    for (const char* key : {"geometry.poses", "geometry.angles_deg", "geometry.detector_angles_deg",
                            "geometry.chest_wall", "geometry.source_foot_px"})
      settings_.erase(key);
    const Json& slices = output.at("slices");
    settings_.set("geometry.source_foot_px", from_json(slices.at("origin_px")), Origin::file);
    return {slices.at("first_mm"), slices.at("step_mm"), output.at("frames")};
  }

  [[nodiscard]] bool is_stated(std::string_view key) const {
    return settings_.has(key) && settings_.origin(key) > Origin::file;
  }

  /// Whether the user has stated the value that the earlier run, or the first in its chain, had.
  [[nodiscard]] bool is_repeated(std::string_view key) const {
    if (!is_stated(key)) return false;
    const Form form = settings_.parameter(key).form;
    const int views = report_.at("output").at("frames");
    std::string name(key);
    std::ranges::replace(name, '.', '/');
    return std::ranges::any_of(std::array{"/configuration/", "/original/"}, [&](const char* table) {
      const Json::json_pointer pointer(table + name);
      return report_.contains(pointer) && expanded(from_json(report_[pointer]), form, views) ==
                                              expanded(settings_.value(key), form, views);
    });
  }

  void take(std::string_view key, Value value, Origin origin) {
    // The stack's header was written from the report's values, but does not mark the guesses.
    if (settings_.has(key) && settings_.origin(key) == Origin::file) settings_.erase(key);
    settings_.set(key, std::move(value), is_repeated(key) ? settings_.origin(key) : origin);
  }

  /// Whether the user states `reverse_angles`, either way, and the report's angles are already
  /// reversed.
  [[nodiscard]] bool was_reversed() const {
    const auto reverses = [&](const char* table) {
      return report_.value(Json::json_pointer(concat(table, "/geometry/reverse_angles")), false);
    };
    return is_stated(kReverse) && (reverses("/configuration") || reverses("/original"));
  }

  [[nodiscard]] bool has_new_trajectory() const {
    return is_stated("geometry.angles_deg") && !is_repeated("geometry.angles_deg");
  }

  void read_geometry() {
    const auto assumed = report_.at("assumed").get<std::vector<std::string>>();
    // The report has the source's foot that this chest wall gave, as the stages have moved it.
    if (is_repeated("geometry.chest_wall")) settings_.erase("geometry.chest_wall");
    for (const auto& [name, json] : report_.at("geometry").items()) {
      const std::string key = "geometry." + name;
      // A trajectory that the user states anew replaces the report's poses.
      if (key == "geometry.poses" && has_new_trajectory()) continue;
      const Form form = settings_.parameter(key).form;
      Value value = from_json(json);
      auto* angles = std::get_if<std::vector<double>>(&value);
      if (angles != nullptr && form == Form::per_view && was_reversed()) {
        for (double& angle : *angles) angle = 0 - angle;
      }
      const bool is_guess = std::ranges::count(assumed, key) > 0;
      take(key, std::move(value), is_guess ? Origin::assumed : Origin::file);
    }
  }

  const Json& report_;
  Configuration& config_;
  Arguments& settings_;
};

}  // namespace

EarlierRun read_report(const Path& path, const StackInfo& stack, Configuration& config,
                       const Warn& warn) {
  if (!is_report(path)) return {};
  std::ifstream text(path);
  return parse_report(text, path, stack, config, warn);
}

EarlierRun parse_report(std::istream& text, const Path& name, const StackInfo& stack,
                        Configuration& config, const Warn& warn) {
  try {
    const Json report = parse_json(text);
    if (report.at("format_version") != kReportVersion) {
      throw file_error(name, "is a report of a later format; it needs a newer tomoprep");
    }
    const Json& output = report.at("output");
    if (output.at("frames") != stack.frames || output.at("height") != stack.size.height ||
        output.at("width") != stack.size.width) {
      warn(name.string() + ": describes a stack of another shape, and is ignored");
      return {};
    }
    EarlierRun earlier = ReportReader(report, config).read();
    earlier.report = name;
    return earlier;
  } catch (const Json::exception& error) {
    throw file_error(name, "is a damaged report (", error.what(), "); restore or remove it");
  } catch (const UsageError& error) {
    throw file_error(name, "is a damaged report (", error.what(), "); restore or remove it");
  }
}

}  // namespace tomoprep
