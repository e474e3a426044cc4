#include "io/discovery/studies.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "io/discovery/dicom_series.hpp"
#include "io/discovery/file_names.hpp"
#include "io/discovery/folder.hpp"
#include "io/formats/foreign.hpp"

namespace tomoprep {
namespace {

namespace fs = std::filesystem;

/// A file's canonical path, or `path` itself if it cannot be resolved.
Path identity(const Path& path) {
  std::error_code error;
  const Path real = fs::canonical(path, error);
  return error ? path : real;
}

std::string cause_of_not_reading(const Path& file) {
  if (std::error_code absent; !fs::exists(file, absent)) return "is a link that leads nowhere";
  const std::string foreign = foreign_format(file);
  return foreign.empty()
             ? concat("is of no known format; if it is raw, check its size, or ", kRawRemedy)
             : foreign;
}

struct Candidate {
  FoundStudy study;
  std::string suffix;  ///< Appended to the name if another study shares it.
};

class Search {
 public:
  Search(Path root, const ReadOptions& options, std::span<const Path> skipped, const Warn& warn)
      : root_(std::move(root)), options_(options), skipped_(skipped), warn_(warn) {}

  std::vector<Candidate> run() && {
    if (std::error_code error; fs::is_regular_file(root_, error)) {
      add_images(root_.parent_path(), {root_});
    } else {
      walk();
    }
    for (dicom::Series& series : dicom::group_series(dicom_files_, options_))
      add_series(std::move(series));
    // A file that another one links to is part of that one's study.
    std::erase_if(found_, [&](const Candidate& candidate) {
      const std::vector<Path>& files = candidate.study.files;
      return std::ranges::all_of(files, [&](const Path& file) {
        const Path real = identity(file);
        return parts_.contains(real) ||
               (linked_.contains(real) && !candidate.study.problem.empty());
      });
    });
    warn_of_unknown();
    return std::move(found_);
  }

 private:
  /// Warns of unknown files, once for each folder and cause.
  void warn_of_unknown() const {
    std::map<std::pair<Path, std::string>, std::vector<std::string>> alike;
    for (const Path& file : unknown_) {
      if (parts_.contains(identity(file))) continue;
      alike[{file.parent_path(), cause_of_not_reading(file)}].push_back(file.filename());
    }
    for (const auto& [key, names] : alike) {
      warn_(concat(key.first.string(), ": passed over ", join_first_few(names),
                   names.size() > 1 ? ": each " : ": it ", key.second));
    }
  }

  void walk() {
    std::vector<Path> folders = {root_};
    // Links are followed last, so that a folder is named by its real path if possible.
    std::vector<Path> links;
    std::set<Path> seen;
    for (std::size_t next = 0; next < folders.size(); ++next) {
      const Path folder = folders[next];
      if (seen.insert(identity(folder)).second) {
        for (Path& inner : add_folder(folder))
          (fs::is_symlink(inner) ? links : folders).push_back(std::move(inner));
      }
      if (next + 1 == folders.size()) {
        folders.insert(folders.end(), links.begin(), links.end());
        links.clear();
      }
    }
  }

  /// Adds the studies that lie directly in `folder`, and returns its subfolders.
  std::vector<Path> add_folder(const Path& folder) {
    FolderContents contents;
    try {
      contents = list_folder(folder, options_, skipped_);
    } catch (const DataError& error) {
      if (folder == root_) throw;
      found_.push_back({{name_of(folder), {folder}, error.what()}, ""});
    }
    add_images(folder, contents.images);
    unknown_.insert(unknown_.end(), contents.unknown.begin(), contents.unknown.end());
    return contents.folders;
  }

  /// Moves DICOM files, and lost frames named like them, to `dicom_files_`. They are grouped after
  /// the walk, as a series may span folders.
  void set_dicom_aside(std::vector<Path>& images) {
    std::set<std::string> patterns;
    const auto move_aside = [&](const auto& is) {
      std::erase_if(images, [&](const Path& file) {
        if (!is(file)) return false;
        patterns.insert(name_pattern(dicom_files_.emplace_back(file)));
        return true;
      });
    };
    move_aside([&](const Path& file) {
      options_.before_open(file);
      return is_dicom(file);
    });
    move_aside([&](const Path& file) {
      return format_named_by(file) == nullptr && patterns.contains(name_pattern(file));
    });
  }

  void add_series(dicom::Series series) {
    if (options_.series && series.number != options_.series) return;
    if (series.is_one_file || series.files.front() == root_) {
      add_file(series.files.front(), series.problem);
    } else {
      Path folder = series.files.front().parent_path();
      for (const Path& file : series.files) {
        while (*file.lexically_relative(folder).begin() == "..") folder = folder.parent_path();
      }
      found_.push_back({{name_of(folder), series.files, series.problem}, ""});
    }
    auto& [study, suffix] = found_.back();
    if (series.number) suffix = concat('_', *series.number);
    study.warnings = std::move(series.warnings);
    study.is_dicom = true;
    study.is_dicom_sweep = series.is_sweep;
    study.series_number = series.number;
    study.series_digest = std::move(series.digest);
  }

  void add_images(const Path& folder, std::vector<Path> images) {
    const std::size_t count = images.size();
    set_dicom_aside(images);
    const bool has_dicom = images.size() < count;
    std::vector<Path> singles;
    std::set<std::string> patterns;
    std::vector<std::pair<Path, std::string>> unreadable;
    const std::size_t before = found_.size();
    for (const Path& image : images) {
      try {
        const StackInfo info = open_file(image, options_)->info();
        for (const Path& part : std::span(info.files).subspan(1)) parts_.insert(identity(part));
        for (const Path& other : info.linked) linked_.insert(identity(other));
        if (info.frames > 1 || image == root_) {
          add_file(image, "");
          continue;
        }
        singles.push_back(image);
        patterns.insert(name_pattern(image));
      } catch (const Interrupted&) {
        throw;
      } catch (const NoProjections& error) {
        warn_(concat("passed over ", error.what()));
      } catch (const BaseError& error) {
        unreadable.emplace_back(image, error.what());
      }
    }
    for (const auto& [image, problem] : unreadable) {
      // An unreadable file named like the single frames is a lost frame, and fails their study.
      patterns.contains(name_pattern(image)) ? singles.push_back(image) : add_file(image, problem);
    }
    if (singles.empty()) return;
    const bool has_others = has_dicom || found_.size() > before;
    const bool is_picture =
        singles.size() == 1 && lower_case(singles[0].extension().string()) == ".png";
    const auto is_calibration = [](const Path& file) { return hint_in(file).is_clear; };
    if ((has_others && is_picture) ||
        (std::ranges::all_of(singles, is_calibration) && (has_others || patterns.size() > 1))) {
      return warn_(concat(folder.string(), ": ", counted(singles.size(), "image"), " such as ",
                          singles.front().filename().string(), " left out, as no study"));
    }
    add_singles(folder, singles);
  }

  void add_file(const Path& file, const std::string& problem) {
    Path name = name_of(file);
    // Without its extension, `...tif` would name the folder above.
    const bool has_extension =
        format_named_by(file) != nullptr && name.stem() != "." && name.stem() != "..";
    const std::string suffix = has_extension ? '_' + name.extension().string().substr(1) : "";
    if (has_extension) name.replace_extension();
    found_.push_back({{name, {file}, problem}, suffix});
  }

  void add_singles(const Path& folder, const std::vector<Path>& images) {
    FoundStudy study{name_of(folder), images};
    try {
      study.files = order_frames(folder, images, options_.purpose, [&](const std::string& message) {
        study.warnings.push_back(message);
      });
    } catch (const BaseError& error) {
      study.problem = error.what();
    }
    found_.push_back({std::move(study), ""});
  }

  /// A study's name: its path relative to the root, or for the root itself, its last component.
  [[nodiscard]] Path name_of(const Path& path) const {
    if (Path inner = path.lexically_relative(root_); inner != ".") return inner;
    Path own = std::filesystem::absolute(root_).lexically_normal();
    own = without_slash(own).filename();
    return own.empty() ? "root" : own;
  }

  Path root_;
  const ReadOptions& options_;
  std::span<const Path> skipped_;
  const Warn& warn_;
  std::vector<Candidate> found_;
  std::set<Path> parts_;
  std::set<Path> linked_;
  std::vector<Path> unknown_;
  std::vector<Path> dicom_files_;
};

/// Makes the studies' names unique. Those that collide get their suffix, and then a count if
/// needed.
std::vector<FoundStudy> name_uniquely(std::vector<Candidate> candidates) {
  const auto key = [](const Path& name) { return lower_case(name.string()); };
  std::map<std::string, int> uses;
  for (const Candidate& candidate : candidates) ++uses[key(candidate.study.name)];
  std::set<std::string> taken;
  for (const auto& [name, count] : uses) {
    if (count == 1) taken.insert(name);
  }
  std::vector<FoundStudy> studies;
  for (auto& [study, suffix] : candidates) {
    if (uses[key(study.name)] > 1) {
      const std::string stem = study.name.string() + suffix;
      study.name = stem;
      for (int n = 2; !taken.insert(key(study.name)).second; ++n) study.name = concat(stem, '_', n);
    }
    studies.push_back(std::move(study));
  }
  return studies;
}

}  // namespace

std::vector<FoundStudy> find_studies(const Path& root, const ReadOptions& options,
                                     std::span<const Path> skipped, const Warn& warn) {
  std::vector<FoundStudy> studies = name_uniquely(Search(root, options, skipped, warn).run());
  std::ranges::sort(studies, {}, &FoundStudy::name);
  if (!options.sweep.empty())
    std::erase_if(studies, [&](const FoundStudy& study) { return study.name != options.sweep; });
  return studies;
}

std::string why_not_read(const Path& file) {
  return concat(file.filename().string(), ' ', cause_of_not_reading(file));
}

}  // namespace tomoprep
