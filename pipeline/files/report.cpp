#include "pipeline/files/report.hpp"

#include <algorithm>
#include <fstream>

#include "pipeline/toml.hpp"

namespace tomoprep {
namespace {

constexpr std::string_view kGeometry = "geometry.";

/// A dotted name becomes a key in a table.
Json arguments_json(const Arguments& arguments, Json json = Json::object()) {
  for (const Parameter& parameter : arguments.parameters()) {
    const std::string& name = parameter.name;
    if (!arguments.has(name)) continue;
    std::string pointer = '/' + name;
    std::ranges::replace(pointer, '.', '/');
    json[Json::json_pointer(pointer)] = to_json(arguments.value(name));
  }
  return json;
}

Json config_json(const Config& config, std::size_t stages) {
  Json json = arguments_json(config.settings, {{"version", kConfigVersion}});
  json["stage"] = Json::array();
  for (const StageConfig& stage : std::span(config.stages).first(stages)) {
    Json head = {{"type", stage.info->type}};
    if (!stage.name.empty()) head["name"] = stage.name;
    json["stage"].push_back(arguments_json(stage.arguments, head));
  }
  return json;
}

Json views_json(const Sweep& sweep) {
  const Geometry& geometry = sweep.geometry;
  Json views = Json::array();
  for (int index = 0; index < sweep.views && !geometry.angles_deg.empty(); ++index) {
    Json& view = views.emplace_back(Json{{"angle_deg", geometry.angles_deg[index]}});
    if (!geometry.detector_angles_deg.empty())
      view["detector_angle_deg"] = geometry.detector_angles_deg[index];
    if (!geometry.has_poses()) continue;
    const Pose pose = geometry.pose(index);
    view["source_u_mm"] = pose.source_u;
    view["source_z_mm"] = pose.source_z;
    view["ray_angle_deg"] = pose.ray_angle / radians(1);
  }
  return views;
}

void apply_report(const Json& report, Arguments& settings) {
  if (const Json& domain = report.at("output").at("domain"); !domain.is_null()) {
    settings.set("input.domain", from_json(domain), Origin::file);
  }
  const auto assumed = report.at("assumed").get<std::vector<std::string>>();
  for (const auto& [name, value] : report.at("geometry").items()) {
    const std::string key = concat(kGeometry, name);
    const bool is_guess = std::ranges::count(assumed, key) > 0;
    settings.set(key, from_json(value), is_guess ? Origin::assumed : Origin::file);
  }
}

}  // namespace

std::vector<std::pair<std::string, std::uint64_t>> reported_counts(const Outcome& outcome) {
  return {{"dead", outcome.defects.dead},
          {"repaired", outcome.defects.repaired},
          {"unrepaired", outcome.defects.unrepaired},
          {"outside", outcome.counts[Counter::outside]},
          {"clamped", outcome.counts[Counter::clamped]},
          {"saturated", outcome.counts[Counter::saturated]},
          {"non_finite", outcome.counts[Counter::non_finite]},
          {"overflowed", outcome.counts[Counter::overflowed]}};
}

Path report_path(const Path& output) { return without_slash(output).string() + ".json"; }

bool is_report(const Path& path) {
  std::error_code absent;
  if (!std::filesystem::is_regular_file(path, absent)) return false;
  const std::string start = File::open(path).read_text(0, 1 << 16);
  return start.find(R"("format_version")") != std::string::npos &&
         start.find(R"("tomoprep")") != std::string::npos;
}

Json make_report(const Study& study, const std::vector<std::string>& hashes,
                 const Outcome& outcome) {
  Json inputs = Json::array();
  for (std::size_t i = 0; i < hashes.size(); ++i) {
    const InputFile& file = study.files()[i];
    inputs.push_back({{"role", file.role},
                      {"path", file.path.string()},
                      {"xxh128", hashes[i].empty() ? Json() : Json(hashes[i])}});
  }
  Json counts;
  for (const auto& [what, count] : reported_counts(outcome)) counts[what] = count;
  const Sweep& output = outcome.output;
  Json geometry = arguments_json(describe(output.geometry))["geometry"];
  geometry.erase("reverse_angles");  // The angles are final.
  return {{"format_version", kReportVersion},
          {"program", "tomoprep"},
          {"program_version", TOMOPREP_VERSION},
          {"backend", outcome.backend},
          {"device", outcome.device},
          {"output",
           {{"frames", output.views},
            {"height", output.size.height},
            {"width", output.size.width},
            {"dtype", name(output.type)},
            {"domain", output.domain == Domain::unknown ? Json() : Json(name(output.domain))}}},
          {"counts", counts},
          {"warnings", outcome.warnings},
          {"configuration", config_json(study.config(), outcome.stages)},
          {"assumed", study.config().settings.assumed()},
          {"geometry", geometry},
          {"views", views_json(output)},
          {"inputs", inputs}};
}

void read_report(const Path& path, const StackInfo& stack, Arguments& settings, const Warn& warn) {
  if (!is_report(path)) return;
  try {
    const Json report = Json::parse(std::ifstream(path));
    if (report.at("format_version") != kReportVersion) {
      throw file_error(path, "is a report of a later format; it needs a newer tomoprep");
    }
    const Json& output = report.at("output");
    if (output.at("frames") != stack.frames || output.at("height") != stack.size.height ||
        output.at("width") != stack.size.width) {
      return warn(path.string() + ": describes a stack of another shape, and is ignored");
    }
    apply_report(report, settings);
  } catch (const Json::exception& error) {
    throw file_error(path, "is a damaged report (", error.what(), "); restore or remove it");
  } catch (const UsageError& error) {
    throw file_error(path, "is a damaged report (", error.what(), "); restore or remove it");
  }
}

}  // namespace tomoprep
