#include "runs/batch/record.hpp"

#include <algorithm>
#include <fstream>
#include <set>

#include "io/discovery/folder.hpp"
#include "runs/batch/condition.hpp"
#include "runs/metadata.hpp"

namespace tomoprep {
namespace {

namespace fs = std::filesystem;

constexpr int kRecordVersion = 1;

void add(Hasher& hasher, const std::string& text) {
  hasher.add(std::as_bytes(std::span(text.c_str(), text.size() + 1)));
}

/// Lists the images in the folders, and those that match the patterns, that a configuration names.
std::vector<Path> named_images(const Configuration& config) {
  std::vector<Path> images;
  const ReadOptions options = calibration_read_options(config);
  for_each_value(config, [&](const Arguments& arguments, const std::string& name) {
    if (!arguments.is_path(name)) return;
    for (const Path named : arguments.paths(name)) {
      if (std::error_code absent; fs::is_directory(named, absent)) {
        std::ranges::move(list_folder(named, options, {}).images, std::back_inserter(images));
      } else if (is_pattern(named)) {
        std::ranges::move(files_matching(named, options), std::back_inserter(images));
      }
    }
  });
  return images;
}

/// Finds the real path of the calibration file that a report calls `reported`. The two differ if
/// the path has bytes that are not UTF-8.
Path find_reported(const std::string& reported, const Configuration& config) {
  if (reported.find("\ufffd") == std::string::npos) return reported;
  for (const std::vector<Path>& paths : {named_files(config), named_images(config)}) {
    if (std::ranges::count(paths, reported, as_reported) == 1)
      return *std::ranges::find(paths, reported, as_reported);
  }
  return reported;
}

/// Whether the sweep's angles differ from the given ones, because they have been unwrapped.
bool has_wrapped_angles(const Study& study) {
  const Arguments& settings = study.config().settings;
  const SweepInfo& sweep = study.sweep();
  const double sign = settings.flag("geometry.reverse_angles") ? -1 : 1;
  const auto differs = [&](const char* key, const std::vector<double>& angles) {
    return settings.has(key) &&
           !std::ranges::equal(settings.per_view(key, study.selection()), angles, {},
                               [&](double given) { return sign * given; });
  };
  return differs("geometry.angles_deg", sweep.geometry.angles_deg) ||
         differs("geometry.detector_angles_deg", sweep.geometry.detector_angles_deg);
}

/// The suffix that a file beside the output adds to the output's name.
std::string suffix_of(const Path& file, const Path& output) {
  return file.string().substr(output.string().size());
}

}  // namespace

std::string as_reported(const Path& path) { return parse_json(to_text(path.string())); }

std::string batch_digest(const Request& request, const Configuration& config,
                         const RunOptions& options) {
  Hasher hasher;
  add(hasher, std::string(name(request.output_type)));
  for (const Package package : options.exports) add(hasher, geometry_path(package, "output"));
  add(hasher, options.dump_folder);
  for (const Path& image : named_images(config)) add(hasher, image);
  return hasher.digest();
}

std::string study_digest(const std::string& batch, const Study& study) {
  Hasher hasher;
  add(hasher, batch);
  add(hasher, study.config().to_toml());
  for (const Path& file : study.stack().info().files) add(hasher, file);
  // Add the revisions, so that results that a release corrects are redone. A study that no
  // correction affects keeps its digest.
  for (const StageConfig& stage : study.config().stages) {
    if (const int revision = stage.info->revision(stage.arguments); revision > 0)
      add(hasher, concat(stage.info->type, ' ', revision));
  }
  if (has_wrapped_angles(study)) add(hasher, "unwrapped");
  if (study.stack().info().is_revised) add(hasher, "read anew");
  return hasher.digest();
}

void add_record(Json& report, const FoundStudy& study, const std::string& digest,
                const OutputFiles& written, std::span<const FileState> inputs) {
  Json stamps = Json::array();
  for (const FileState& input : inputs) stamps.push_back(input.stamp);
  Json outputs = Json::array();
  for (const PendingFile* file : written.files()) {
    outputs.push_back({{"suffix", suffix_of(file->path(), written.name())},
                       {"bytes", fs::file_size(file->temporary())}});
  }
  report["batch"] = {{"format_version", kRecordVersion},
                     {"study", study.name.string()},
                     {"settings", digest},
                     {"direction", true},
                     {"stamps", stamps},
                     {"outputs", outputs},
                     {"picture", encoded_picture(written.summary)}};
  if (study.is_dicom) report["batch"]["series"] = study.series_digest;
}

std::optional<Record> Record::of(const Path& output) {
  const Path path = report_path(output);
  if (!is_report(path)) return std::nullopt;
  try {
    std::ifstream text(path);
    const Json report = parse_json(text);
    if (report.at("batch").at("format_version") != kRecordVersion)
      throw file_error(path, "is of a later format; it needs a newer tomoprep, or --overwrite");
    return Record(output, report);
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

Record::Record(Path output, const Json& report)
    : output_(std::move(output)),
      condition_(condition_in(report)),
      warnings_(report.value("warnings", std::vector<std::string>())) {
  const Json& record = report.at("batch");
  name_ = record.at("study").get<std::string>();
  digest_ = record.at("settings");
  series_ = record.value("series", "");
  has_direction_ = record.value("direction", false);
  for (const Json& input : report.at("inputs")) {
    const Json& hash = input.at("xxh128");
    inputs_.push_back(
        {input.at("role"),
         input.at("path"),
         {record.at("stamps").at(inputs_.size()), hash.is_null() ? "" : hash.get<std::string>()}});
  }
  for (const Json& file : record.at("outputs"))
    outputs_.emplace_back(output_.string() + file.at("suffix").get<std::string>(),
                          file.at("bytes"));
}

Path Record::batch_folder() const {
  Path folder = output_;
  for (auto depth = std::distance(name_.begin(), name_.end()); depth > 0; --depth)
    folder = folder.parent_path();
  return folder;
}

std::vector<std::string> Record::paths() const {
  std::vector<std::string> all;
  for (const Input& input : inputs_) {
    if (input.role == "projections") all.push_back(input.path);
  }
  return all;
}

std::vector<std::string> Record::hashes() const {
  std::vector<std::string> all;
  for (const Input& input : inputs_) {
    if (input.role == "projections") all.push_back(input.state.hash);
  }
  return all;
}

bool Record::is_of(const FoundStudy& study) const {
  // A DICOM export may reuse file names for another series. A damaged series has no digest to
  // compare.
  if (!series_.empty() && study.problem.empty() && series_ != study.series_digest) return false;
  const std::vector<std::string> listed = paths();
  const std::set known(listed.begin(), listed.end());
  return std::ranges::any_of(study.files,
                             [&](const Path& file) { return known.contains(as_reported(file)); });
}

bool Record::is_current(const std::string& digest, const Study& study, FileStates& shared) const {
  const auto is_whole = [](const std::pair<Path, std::uintmax_t>& output) {
    std::error_code absent;
    return fs::file_size(output.first, absent) == output.second;
  };
  if (digest != digest_ || !std::ranges::all_of(outputs_, is_whole)) return false;

  std::map<std::string, Path> own;
  for (const Path& path : study.paths()) own[as_reported(path)] = path;
  FileStates own_states;
  return std::ranges::all_of(inputs_, [&](const Input& input) {
    // The digest covers the values in these files, so their comments and formatting may change.
    if (input.role == "configuration" || input.role == "angles" || input.state.hash.empty())
      return true;
    const bool is_own = own.contains(input.path);
    const Path path = is_own ? own[input.path] : find_reported(input.path, study.config());
    return stamp_of(path) == input.state.stamp ||
           (is_own ? own_states : shared).get(path, [&] { return state_of(path); })->hash ==
               input.state.hash;
  });
}

}  // namespace tomoprep
