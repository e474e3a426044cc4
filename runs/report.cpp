#include "runs/report.hpp"

#include <algorithm>

#include "pipeline/description.hpp"
#include "pipeline/stream/view_flags.hpp"

namespace tomoprep {
namespace {

Json view_json(const Geometry& geometry, int index) {
  Json view = Json::object();
  if (geometry.angles_deg.empty()) return view;
  view["angle_deg"] = geometry.angles_deg[index];
  if (!geometry.detector_angles_deg.empty())
    view["detector_angle_deg"] = geometry.detector_angles_deg[index];
  if (!geometry.has_poses()) return view;
  const Pose pose = geometry.pose(index);
  const std::size_t along = tomoprep::index(geometry.sweep_axis);
  const Vector3 source = pose.source_over_foot();
  const Vector3 ray = pose.local(pose.central_ray);
  view["source_u_mm"] = source[along];
  if (!geometry.free_poses.empty()) view["source_v_mm"] = source[1 - along];
  view["source_z_mm"] = source[2];
  view["ray_angle_deg"] = std::atan2(ray[along], ray[2]) / radians(1);
  return view;
}

Json views_json(const RunSummary& summary, bool is_volume) {
  const Selection& selection = summary.selection;
  Json views = Json::array();
  for (int index = 0; index < std::ssize(summary.views); ++index) {
    const ViewCounts& counts = summary.views[index];
    Json& view = views.emplace_back(view_json(summary.view_geometry, index));
    if (!selection.is_all()) view["frame"] = selection.taken()[index];
    view["mean"] = counts.mean;
    if (counts.air.front().level > 0) view["air_level"] = counts.air.front().level;
    view["flags"] = names_of_flags(counts.flags);
    if (is_volume && (counts.flags & ViewFlag::kUnusable) != 0) view["left_out"] = true;
  }
  return views;
}

}  // namespace

std::vector<std::pair<std::string, std::uint64_t>> reported_counts(const RunSummary& summary) {
  return {{"dead", summary.defects.dead},
          {"repaired", summary.defects.repaired},
          {"unrepaired", summary.defects.unrepaired},
          {"outside", summary.counts[Counter::outside]},
          {"clamped", summary.counts[Counter::clamped]},
          {"saturated", summary.counts[Counter::saturated]},
          {"non_finite", summary.counts[Counter::non_finite]},
          {"overflowed", summary.counts[Counter::overflowed]}};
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
                 const RunSummary& summary) {
  Json inputs = Json::array();
  for (std::size_t i = 0; i < hashes.size(); ++i) {
    const InputFile& file = study.files()[i];
    inputs.push_back({{"role", file.role},
                      {"path", file.path.string()},
                      {"xxh128", hashes[i].empty() ? Json() : Json(hashes[i])}});
  }
  Json counts;
  for (const auto& [what, count] : reported_counts(summary)) counts[what] = count;
  const SweepInfo& output = summary.output;
  Json report = {{"format_version", kReportVersion},
                 {"program", "tomoprep"},
                 {"program_version", TOMOPREP_VERSION},
                 {"backend", summary.backend},
                 {"device", summary.device},
                 {"output", output_json(output)},
                 {"counts", counts},
                 {"warnings", summary.warnings},
                 {"configuration", configuration_json(study.config(), summary.stages)},
                 {"assumed", study.config().settings.assumed()},
                 {"geometry", geometry_json(output)},
                 {"views", views_json(summary, output.heights.has_value())},
                 {"inputs", inputs}};
  const Arguments& settings = study.config().settings;
  if (const auto found = settings.with_origin(Origin::images); !found.empty())
    report["from_images"] = found;
  const EarlierRun& earlier = study.earlier();
  const Json floor = summary.log_floor ? Json(*summary.log_floor) : earlier.log_floor;
  if (!floor.is_null() && output.domain == Domain::transmission)
    report["output"]["log_floor"] = floor;
  if (const std::string cause = study.not_counts(summary.stages); !cause.empty())
    report["output"]["not_counts"] = cause;
  if (!earlier.original.is_null()) report["original"] = earlier.original;
  return report;
}

}  // namespace tomoprep
