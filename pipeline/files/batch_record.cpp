#include "pipeline/files/batch_record.hpp"

#include <algorithm>
#include <fstream>

#include "data/formats/folder.hpp"
#include "pipeline/files/metadata.hpp"

namespace tomoprep {
namespace {

namespace fs = std::filesystem;

constexpr int kRecordVersion = 1;

void add(Hasher& hasher, const std::string& text) {
  hasher.add(std::as_bytes(std::span(text.c_str(), text.size() + 1)));
}

/// As a report gives it back: JSON cannot hold bytes that are not UTF-8.
std::string as_reported(const Path& path) { return Json::parse(to_text(path.string())); }

/// Those of the folders that a configuration names.
std::vector<Path> named_images(const Config& config) {
  std::vector<Path> images;
  for (const Path& named : named_files(config)) {
    if (std::error_code absent; !fs::is_directory(named, absent)) continue;
    std::ranges::copy(list_folder(named, calibration_read_options(config), {}).images,
                      std::back_inserter(images));
  }
  return images;
}

/// The calibration file that a report knows as `reported`.
Path find_reported(const std::string& reported, const Config& config) {
  if (reported.find("\ufffd") == std::string::npos) return reported;
  for (const std::vector<Path>& paths : {named_files(config), named_images(config)}) {
    if (std::ranges::count(paths, reported, as_reported) == 1)
      return *std::ranges::find(paths, reported, as_reported);
  }
  return reported;
}

/// Whether the sweep's angles are not the numbers that were given for them.
bool has_wrapped_angles(const Study& study) {
  const Arguments& settings = study.config().settings;
  const Sweep& sweep = study.sweep();
  const double sign = settings.flag("geometry.reverse_angles") ? -1 : 1;
  const auto differs = [&](const char* key, const std::vector<double>& angles) {
    return settings.has(key) && !std::ranges::equal(settings.per_view(key, sweep.views), angles, {},
                                                    [&](double given) { return sign * given; });
  };
  return differs("geometry.angles_deg", sweep.geometry.angles_deg) ||
         differs("geometry.detector_angles_deg", sweep.geometry.detector_angles_deg);
}

/// What follows the output's own name in that of a file beside it.
std::string suffix_of(const Path& file, const Path& output) {
  return file.string().substr(output.string().size());
}

}  // namespace

std::string batch_digest(const Request& request, const Config& config, const RunOptions& options) {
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
  // What a release has corrected. A study that has none of it keeps its digest.
  for (const StageConfig& stage : study.config().stages) {
    if (const int revision = stage.info->revision(stage.arguments); revision > 0)
      add(hasher, concat(stage.info->type, ' ', revision));
  }
  if (has_wrapped_angles(study)) add(hasher, "unwrapped");
  return hasher.digest();
}

void add_record(Json& report, const Path& name, const std::string& digest, const Product& product,
                std::span<const FileState> inputs) {
  Json stamps = Json::array();
  for (const FileState& input : inputs) stamps.push_back(input.stamp);
  Json outputs = Json::array();
  for (const PendingFile* file : product.files()) {
    outputs.push_back({{"suffix", suffix_of(file->path(), product.name())},
                       {"bytes", fs::file_size(file->temporary())}});
  }
  report["batch"] = {{"format_version", kRecordVersion},
                     {"study", name.string()},
                     {"settings", digest},
                     {"stamps", stamps},
                     {"outputs", outputs}};
}

std::optional<Record> Record::of(const Path& output) {
  const Path path = report_path(output);
  if (!is_report(path)) return std::nullopt;
  try {
    const Json report = Json::parse(std::ifstream(path));
    if (report.at("batch").at("format_version") != kRecordVersion)
      throw file_error(path, "is of a later format; it needs a newer tomoprep, or --overwrite");
    return Record(output, report);
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

Record::Record(Path output, const Json& report) : output_(std::move(output)) {
  const Json& record = report.at("batch");
  name_ = record.at("study").get<std::string>();
  digest_ = record.at("settings");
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

bool Record::is_current(const std::string& digest, const Study& study, FileStates& shared) const {
  const auto is_whole = [](const std::pair<Path, std::uintmax_t>& output) {
    std::error_code absent;
    return fs::file_size(output.first, absent) == output.second;
  };
  if (digest != digest_ || !std::ranges::all_of(outputs_, is_whole)) return false;

  std::map<std::string, Path> own;
  for (const Path& path : study.stack().info().files) own[as_reported(path)] = path;
  FileStates own_states;
  return std::ranges::all_of(inputs_, [&](const Input& input) {
    // The digest has what these say, so their comments and their layout may change.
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
