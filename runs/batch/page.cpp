#include "runs/batch/page.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cmath>
#include <fstream>
#include <map>

#include "analysis/deviation.hpp"
#include "base/order_statistics.hpp"
#include "base/parallel.hpp"
#include "io/disk/output_lock.hpp"
#include "io/disk/pending_file.hpp"
#include "io/disk/text_file.hpp"
#include "runs/batch/condition.hpp"

namespace tomoprep {
namespace {

constexpr std::string_view kPage =
#include <page.html.inc>
    ;
constexpr std::string_view kGenerator = R"(<meta name="generator" content="tomoprep">)";

/// A JSON file's contents, or null if it cannot be read.
Json read_json(const Path& path) {
  try {
    std::ifstream text(path);
    return parse_json(text);
  } catch (const Json::exception&) {
    return nullptr;
  }
}

/// The points of the plot of a study's levels, as [view, mean, is flagged]. A long sweep is
/// thinned, but keeps the first flagged view of each stretch.
Json points_of(const Json& views) {
  constexpr std::size_t kMostPoints = 64;
  const std::size_t stride = divide_up(views.size(), kMostPoints);
  const auto is_flagged = [&](std::size_t i) { return !views[i].value("flags", Json()).empty(); };
  Json points = Json::array();
  for (std::size_t first = 0; first < views.size(); first += stride) {
    std::size_t shown = first;
    for (std::size_t i = first; i < std::min(first + stride, views.size()) && !is_flagged(shown);
         ++i)
      shown = is_flagged(i) ? i : shown;
    if (views[shown].contains("mean"))
      points.push_back({shown, views[shown].at("mean"), is_flagged(shown) ? 1 : 0});
  }
  return points;
}

/// A study's row, from its entry in a summary and, if it has a current output, its report.
Json row_of(const Json& study, const Path& output) {
  Json row = {{"name", study.at("name")},
              {"outcome", study.at("outcome")},
              {"error", study.at("error")},
              {"warnings", study.at("warnings")},
              {"assumed", study.at("assumed")},
              {"flags", Json::object()},
              {"odd", Json::array()}};
  if (study.at("outcome") != "done" && study.at("outcome") != "skipped") return row;
  try {
    const Json report = read_json(report_path(output));
    row.update(condition_in(report));
    row["warnings"] = report.at("warnings");
    row["assumed"] = report.at("assumed");
    row["points"] = points_of(report.at("views"));
    row["pixels"] = report.at("output").at("width").get<std::int64_t>() *
                    report.at("output").at("height").get<std::int64_t>();
    for (const char* key : {"side", "view", "picture"})
      row[key] = report.at("batch").value(key, "");
  } catch (const Json::exception&) {
    row["odd"].push_back("its report cannot be read");
  }
  return row;
}

/// Notes the studies whose number of views is rare, where most agree on another.
void compare_views(std::vector<Json>& rows) {
  std::map<int, std::size_t> counts;
  for (const Json& row : rows) {
    if (row.contains("views")) ++counts[row.at("views")];
  }
  if (counts.empty()) return;
  const auto [usual, most] =
      *std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
  for (Json& row : rows) {
    if (!row.contains("views")) continue;
    const std::size_t alike = counts[row.at("views")];
    if (alike <= std::max<std::size_t>(1, rows.size() / 10) && 3 * alike <= most)
      row["odd"].push_back(concat(counted(row.at("views"), "view"), ", where most have ", usual));
  }
}

/// Notes the studies whose level is far from those of their kind: over a factor of 2 and five
/// deviations. Frames of one size are taken to come from one kind of detector.
void compare_levels(std::vector<Json>& rows) {
  const auto log_level = [](const Json& row) {
    return static_cast<float>(std::log(std::max(row.at("level").get<double>(), 1e-30)));
  };
  const auto has_level = [](const Json& row) { return row.value("level", Json()).is_number(); };
  constexpr std::int64_t kAnySize = 0;
  std::map<std::int64_t, std::vector<float>> groups;
  for (const Json& row : rows) {
    if (!has_level(row)) continue;
    groups[row.value("pixels", kAnySize)].push_back(log_level(row));
    groups[kAnySize].push_back(log_level(row));
  }
  constexpr std::size_t kLeast = 4;
  std::map<std::int64_t, std::pair<double, double>> usual;
  for (const auto& group : groups) {
    const std::vector<float>& levels = group.second;
    if (levels.size() < kLeast) continue;
    const auto middle = static_cast<float>(quantile(levels, 0.5));
    const double deviation =
        robust_deviation(levels.size(), [&](std::size_t i) { return levels[i] - middle; });
    usual[group.first] = {middle, std::max(std::numbers::ln2, 5 * deviation)};
  }
  for (Json& row : rows) {
    if (usual.empty() || !has_level(row)) continue;
    const std::int64_t pixels = row.value("pixels", kAnySize);
    const auto [middle, allowed] = usual.at(usual.contains(pixels) ? pixels : kAnySize);
    const double off = log_level(row) - middle;
    if (std::abs(off) <= allowed || std::exp(middle) < 1e-20) continue;
    row["odd"].push_back(concat("its level is ",
                                std::round(10 * std::min(std::exp(std::abs(off)), 1e6)) / 10,
                                " times ", off < 0 ? "lower" : "higher", " than the others'"));
  }
}

/// How much a study needs looking at. 0 for not at all.
int trouble_of(const Json& row) {
  if (row.at("outcome") == "failed") return 5;
  if (!row.at("flags").empty()) return 4;
  if (!row.at("odd").empty()) return 3;
  if (row.at("outcome") == "pending") return 2;
  return row.at("warnings").empty() ? 0 : 1;
}

Json page_data(const BatchSummary& own) {
  std::vector<std::pair<Json, Path>> studies;
  Json absent = Json::array();
  for (int index = 0; index < own.shard.count; ++index) {
    if (index == own.shard.index) {
      const Json listed = own.json().at("studies");
      for (std::size_t i = 0; i < listed.size(); ++i)
        studies.emplace_back(listed[i], own.jobs[i].output);
      continue;
    }
    const Json other =
        read_json(BatchSummary{own.root, own.folder, {index, own.shard.count}}.path());
    if (!other.is_object() || other.value("root", "") != as_reported(own.root)) {
      absent.push_back(index);
      continue;
    }
    for (const Json& study : other.at("studies"))
      studies.emplace_back(study, study.at("output").get<std::string>());
  }
  std::vector<Json> rows(studies.size());
  constexpr int kReaders = 8;
  parallel_for_blocking(rows.size(), kReaders, [&](std::size_t i) {
    rows[i] = row_of(studies[i].first, studies[i].second);
  });
  compare_views(rows);
  compare_levels(rows);
  for (Json& row : rows) row["trouble"] = trouble_of(row);
  return {{"shards", own.shard.count},
          {"absent", absent},
          {"warnings", own.warnings},
          {"studies", rows}};
}

}  // namespace

Path page_path(const Path& folder) { return folder / "index.html"; }

void write_page(const BatchSummary& summary, const Warn& warn) {
  const Path path = page_path(summary.folder);
  const OutputLock lock(path, [] { return true; });
  if (std::error_code absent;
      std::filesystem::exists(path, absent) &&
      (!std::filesystem::is_regular_file(path, absent) ||
       File::open(path).read_text(0, 1024).find(kGenerator) == std::string::npos))
    return warn(path.string() + ": is not a batch's page, and is kept; move it to get one");
  std::string data = to_line(page_data(summary));
  // No name can then end the element that holds the data.
  boost::replace_all(data, "<", "\\u003c");
  PendingFile file(path, true);
  file.write([&] {
    write_text_file(file.temporary(), boost::replace_first_copy(std::string(kPage), "DATA", data));
  });
  file.commit();
}

}  // namespace tomoprep
