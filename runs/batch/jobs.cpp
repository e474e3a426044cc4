#include "runs/batch/jobs.hpp"

#include <algorithm>
#include <set>

#include "runs/batch/names.hpp"
#include "runs/metadata.hpp"

namespace tomoprep {
namespace {

/// Whether `path` is somewhere below `top`.
bool is_under(const Path& path, const Path& top) {
  const auto [in_top, in_path] = std::ranges::mismatch(top, path);
  return in_top == top.end() && in_path != path.end();
}

/// Drops the studies that are outputs of an earlier batch whose folder is below `root`. If `root`
/// is itself a batch's folder they are kept, since the user means to process them further.
void drop_earlier_outputs(std::vector<FoundStudy>& studies, const Path& root, const Warn& warn) {
  std::set<Path> folders;
  std::erase_if(studies, [&](const FoundStudy& study) {
    return std::ranges::all_of(study.files, [&](const Path& file) {
      try {
        const auto record = Record::of(file);
        if (!record || !is_under(record->batch_folder(), root)) return false;
        folders.insert(record->batch_folder());
        return true;
      } catch (const DataError&) {
        return false;  // The error is reported when the study is opened.
      }
    });
  });
  for (const Path& folder : folders)
    warn(folder.string() + ": the outputs of an earlier batch in it are left out");
}

}  // namespace

Path settled(const Path& path) {
  std::error_code error;
  Path real = std::filesystem::weakly_canonical(std::filesystem::absolute(path), error);
  if (error) real = std::filesystem::absolute(path).lexically_normal();
  return without_slash(real);
}

void settle_paths(Configuration& config) {
  for_each_value(config, [](Arguments& arguments, const std::string& key) {
    if (!arguments.is_path(key)) return;
    arguments.change_paths(key, [](const std::string& path) {
      // A file's own name is not resolved: a symlink's name may be what gives the format.
      const Path given = std::filesystem::absolute(path);
      const bool is_file = !std::filesystem::is_directory(given);
      return (is_file ? settled(given.parent_path()) / given.filename() : settled(given)).string();
    });
  });
}

std::vector<Job> list_jobs(const Path& root, const Path& folder, const std::string& extension,
                           const Configuration& config, const Path& others, const Shard& shard,
                           const Warn& warn, const std::function<void()>& poll) {
  std::vector<Path> skipped = named_files(config);
  skipped.push_back(folder);
  if (!others.empty()) skipped.push_back(others);
  const ReadOptions options = read_options(config, poll);
  std::vector<FoundStudy> studies = find_studies(root, options, skipped, warn);
  drop_earlier_outputs(studies, root, warn);
  if (studies.empty()) {
    throw file_error(root, "holds no study: no DICOM series, no file of several frames and no ",
                     "folder of single frames; `tomoprep info FILE` says why a file is not read");
  }

  BatchNames names(root, folder, studies, options);
  std::vector<Job> jobs;
  for (std::size_t place = 0; place < studies.size(); ++place) {
    if (!shard.has(place)) continue;
    const Path name = names.name_of(place);
    const Path output = (folder / name).string() + extension;
    Job& job = jobs.emplace_back(Job{studies[place], output, names.report_stamp(output)});
    job.study.name = name;
    if (is_under(output, root) && !is_under(folder, root)) {
      job.study.problem = concat("its output ", output.string(), " would lie among the inputs; ",
                                 "choose an output folder that does not hold ", root.string());
    }
  }
  return jobs;
}

}  // namespace tomoprep
