#include "runs/batch/names.hpp"

#include <algorithm>

#include "io/discovery/open_stack.hpp"

namespace tomoprep {
namespace {

std::string folded(const Path& name) { return lower_case(name.string()); }

}  // namespace

BatchNames::BatchNames(const Path& root, const Path& folder, const std::vector<FoundStudy>& studies,
                       const ReadOptions& options)
    : studies_(studies), options_(options) {
  for (const FoundStudy& study : studies) listed_.insert(folded(study.name));
  read_records(root, folder);
  match_by_paths();
  for (const Earlier& earlier : earlier_) {
    const std::vector<std::string> paths = earlier.record.paths();
    if (!paths.empty() && !claimed_.contains(folded(earlier.name)))
      by_first_file_.emplace(Path(paths.front()).filename(), &earlier);
  }
}

void BatchNames::read_records(const Path& root, const Path& folder) {
  namespace fs = std::filesystem;
  std::error_code absent;
  for (auto entry = fs::recursive_directory_iterator(
           folder, fs::directory_options::skip_permission_denied, absent);
       entry != fs::recursive_directory_iterator(); entry.increment(absent)) {
    const Path path = entry->path();
    options_.before_open(path);
    if (path == root || path.extension() == ".partial") entry.disable_recursion_pending();
    const Path output = Path(path).replace_extension();
    if (path.extension() != ".json" || format_named_by(output) == nullptr) continue;
    try {
      stamps_[output] = stamp_of(path);
      std::optional<Record> record = Record::of(output);
      if (!record) continue;
      const Path name = output.lexically_relative(folder).replace_extension();
      const bool is_nested = record->batch_folder() != folder;
      earlier_.push_back({name, *std::move(record), is_nested});
      recorded_.insert(folded(name));
    } catch (const DataError&) {
      continue;  // A study of that name fails when it is checked, and says why.
    }
  }
  std::ranges::sort(earlier_, {}, &Earlier::name);
}

void BatchNames::match_by_paths() {
  std::multimap<std::string, const Earlier*> by_path;
  for (const Earlier& earlier : earlier_) {
    for (const std::string& path : earlier.record.paths()) by_path.emplace(path, &earlier);
  }
  const auto sharing_files = [&](const FoundStudy& study) {
    std::set<const Earlier*> sharing;
    for (const Path& file : study.files) {
      for (auto [at, end] = by_path.equal_range(as_reported(file)); at != end; ++at)
        sharing.insert(at->second);
    }
    return sharing;
  };
  // A study may have outputs under several names. The name that it was found under is preferred.
  for (const bool needs_own_name : {true, false}) {
    for (std::size_t place = 0; place < studies_.size() && !earlier_.empty(); ++place) {
      if (kept_.contains(place)) continue;
      const FoundStudy& study = studies_[place];
      const std::set<const Earlier*> sharing = sharing_files(study);
      const auto own = std::ranges::find_if(sharing, [&](const Earlier* earlier) {
        return (needs_own_name ? earlier->name == study.name : !earlier->is_nested) &&
               !claimed_.contains(folded(earlier->name)) && earlier->record.is_of(study);
      });
      if (own == sharing.end()) continue;
      kept_[place] = (*own)->name;
      claimed_.insert(folded((*own)->name));
    }
  }
}

const BatchNames::Earlier* BatchNames::find_moved(const FoundStudy& study) const {
  auto [at, end] = by_first_file_.equal_range(as_reported(study.files.front().filename()));
  const auto may_be_it = [&](const auto& entry) {
    const Earlier& earlier = *entry.second;
    if (claimed_.contains(folded(earlier.name))) return false;
    std::error_code absent;
    // A copy of a DICOM series counts as that series, even if the original is still in place.
    return earlier.name == study.name ||
           (!earlier.is_nested &&
            (earlier.record.has_series_of(study) ||
             !std::filesystem::exists(earlier.record.paths().front(), absent)));
  };
  if (!study.problem.empty() || std::none_of(at, end, may_be_it)) return nullptr;
  std::vector<std::string> hashes;
  try {
    const auto stack = open_stack(study.files, options_, {}, [](const std::string&) {});
    for (const Path& file : stack->info().files) {
      options_.before_open(file);
      hashes.push_back(hash_file(file));
    }
  } catch (const Interrupted&) {
    throw;
  } catch (const BaseError&) {
    return nullptr;  // The study fails when it is checked, and says why.
  }
  const Earlier* found = nullptr;
  for (; at != end; ++at) {
    const bool is_better = found == nullptr || at->second->name == study.name;
    if (is_better && may_be_it(*at) && at->second->record.hashes() == hashes) found = at->second;
  }
  return found;
}

std::string BatchNames::report_stamp(const Path& output) const {
  return stamps_.contains(output) ? stamps_.at(output) : "";
}

Path BatchNames::name_of(std::size_t place) {
  if (const auto kept = kept_.find(place); kept != kept_.end()) return kept->second;
  const FoundStudy& study = studies_[place];
  if (const Earlier* moved = find_moved(study)) {
    claimed_.insert(folded(moved->name));
    return moved->name;
  }
  Path name = study.name;
  for (int count = 2;
       recorded_.contains(folded(name)) || (count > 2 && listed_.contains(folded(name))); ++count)
    name = concat(study.name.string(), '_', count);
  return name;
}

}  // namespace tomoprep
