#include "io/discovery/folder.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <set>
#include <utility>

#include "io/discovery/file_names.hpp"
#include "io/formats/foreign.hpp"

namespace tomoprep {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kNameThem =
    "; name the files you mean, in order, or one series as a quoted pattern";

bool is_named_as_note(const Path& file) {
  constexpr std::array<std::string_view, 9> kNotes = {".db",  ".ini", ".log",  ".txt", ".csv",
                                                      ".xml", ".md",  ".json", ".toml"};
  return std::ranges::count(kNotes, lower_case(file.extension().string())) > 0;
}

/// Whether the file is a note, such as a log: certainly neither a projection nor an archive of
/// them.
bool is_note(const Path& file) {
  std::error_code absent;
  if (!fs::exists(file, absent)) return false;
  if (is_named_as_note(file) || !fs::is_regular_file(file, absent)) return true;
  const auto is_text = [](unsigned char letter) { return letter >= '\t'; };
  return std::ranges::all_of(File::open(file).read_text(0, 4096), is_text) &&
         foreign_format(file).empty();
}

bool fits_raw(const fs::directory_entry& entry, const RawLayout& layout) {
  return !is_named_as_note(entry.path()) && entry.file_size() > layout.offset &&
         (entry.file_size() - layout.offset) % (layout.size.pixels() * size_of(layout.type)) == 0;
}

bool is_image(const fs::directory_entry& entry, const ReadOptions& options) {
  // A file named like an image counts even if it is empty or a dead link: it is a lost frame.
  if (format_named_by(entry.path()) != nullptr) return true;
  try {
    return entry.is_regular_file() &&
           (format_of(entry.path()) != nullptr || (options.raw && fits_raw(entry, *options.raw)));
  } catch (const std::runtime_error&) {
    return true;  // It may be an image, and opening it will report why it cannot be read.
  }
}

/// Whether `file` holds the pixels of a MetaImage header beside it, which is listed in its place.
bool has_header(const Path& file) {
  std::error_code absent;
  return lower_case(file.extension().string()) != ".mhd" &&
         lower_case(file.extension().string()).ends_with("raw") &&
         fs::exists(Path(file).replace_extension(".mhd"), absent);
}

/// Moves lost frames from `others` to `images`. A lost frame is an unrecognised file that is
/// numbered like the images, where the names have no extension to go by, or where it is a frame's
/// only copy and is in an archive, such as `p3.tif.gz`.
void add_lost_frames(std::vector<Path>& images, std::vector<Path>& others) {
  std::set<std::string> patterns;
  std::set<std::string> bare_patterns;
  for (const Path& image : images)
    (format_named_by(image) == nullptr ? bare_patterns : patterns).insert(name_pattern(image));
  std::erase_if(others, [&](const Path& other) {
    const Path unpacked = Path(other).replace_extension();
    std::error_code absent;
    const bool is_lost =
        bare_patterns.contains(name_pattern(other)) ||
        (format_named_by(unpacked) != nullptr && patterns.contains(name_pattern(unpacked)) &&
         !fs::exists(unpacked, absent) && !is_note(other));
    if (is_lost) images.push_back(other);
    return is_lost;
  });
}

/// The images of a folder whose names differ only in their numbers.
struct Namesakes {
  std::vector<Path> files;
  Hint hint{};
  bool is_kept = false;

  [[nodiscard]] bool is_series() const { return files.size() > 1; }
};

std::vector<Namesakes> group_by_name(std::span<const Path> images) {
  std::map<std::string, std::vector<Path>> by_pattern;
  for (const Path& image : images) by_pattern[name_pattern(image)].push_back(image);
  std::vector<Namesakes> groups;
  std::map<std::string, std::size_t> uses;
  for (auto& [pattern, files] : by_pattern) {
    const std::vector<std::string> words = words_in(files.front());
    for (const std::string& word : std::set(words.begin(), words.end())) ++uses[word];
    groups.push_back({std::move(files)});
  }
  // A word that is in every name does not tell the groups apart, so it gives no hint.
  std::set<std::string> common;
  for (const auto& [word, count] : uses) {
    if (count == groups.size()) common.insert(word);
  }
  for (Namesakes& group : groups) group.hint = hint_in(group.files.front(), common);
  return groups;
}

/// Marks as kept the groups whose names fit `purpose`, and any other group that those do not
/// clearly outrank.
void keep_for(Purpose purpose, std::vector<Namesakes>& groups) {
  const auto keep_if = [&](auto is) {
    for (Namesakes& group : groups) group.is_kept = group.is_kept || is(group);
    return std::ranges::any_of(groups, &Namesakes::is_kept);
  };
  const bool is_calibration = purpose == Purpose::dark || purpose == Purpose::flat;
  if (is_calibration && keep_if([&](const Namesakes& group) {
        return group.hint.purpose == purpose && group.hint.is_clear;
      }))
    return;
  std::size_t longest = 0;
  keep_if([&](const Namesakes& group) {
    const bool is_plain = group.hint.purpose == Purpose::projections;
    if (is_plain) longest = std::max(longest, group.files.size());
    return is_plain;
  });
  // A single image never displaces a series, and a shorter series never displaces one whose hint is
  // unclear.
  keep_if([&](const Namesakes& group) {
    if (longest == 0) return true;
    if (group.files.size() <= longest) return false;
    return !group.hint.is_clear || (longest == 1 && !is_calibration);
  });
}

std::string in_brief(const std::vector<Namesakes>& groups, bool kept) {
  std::vector<std::string> words;
  for (const Namesakes& group : groups) {
    if (group.is_kept != kept) continue;
    words.push_back(group.files.front().filename().string() +
                    (group.is_series() ? concat(" and ", group.files.size() - 1, " like it") : ""));
  }
  return join_first_few(std::move(words));
}

/// Throws UsageError if flats are wanted from a folder that has files named as darks and none named
/// as flats, or the other way round. Its other files are then taken to be projections.
void check_named_for(Purpose purpose, const Path& folder, const std::vector<Namesakes>& groups) {
  const auto is_for_it = [&](const Namesakes& group) { return group.hint.purpose == purpose; };
  const auto is_left_out = [](const Namesakes& group) {
    return !group.is_kept && group.hint.is_dark_or_flat();
  };
  if (std::ranges::any_of(groups, is_for_it) || std::ranges::none_of(groups, is_left_out) ||
      hint_in(without_slash(folder)).purpose == purpose)
    return;
  const bool is_dark = purpose == Purpose::dark;
  throw UsageError(folder.string(), " has files named as ", is_dark ? "flats" : "darks",
                   ", and none as ", is_dark ? "darks" : "flats", kNameThem);
}

}  // namespace

std::string join_first_few(std::vector<std::string> names) {
  constexpr std::size_t kMostShown = 6;
  if (names.size() <= kMostShown) return join(names);
  const std::size_t more = names.size() - kMostShown;
  names.resize(kMostShown);
  return concat(join(names), " and ", more, " more");
}

std::set<std::string> identities_of(std::span<const Path> paths) {
  std::set<std::string> identities;
  for (const Path& path : paths) identities.insert(identity_of(path));
  identities.erase("");
  return identities;
}

FolderContents list_folder(const Path& folder, const ReadOptions& options,
                           std::span<const Path> excluded) {
  std::error_code error;
  const fs::directory_iterator entries(folder, error);
  if (error) throw file_error(folder, "cannot list it: ", error.message());
  FolderContents contents;
  const std::set<std::string> unwanted = identities_of(excluded);
  for (const fs::directory_entry& entry : entries) {
    const Path& path = entry.path();
    if (path.filename().string().starts_with('.') || unwanted.contains(identity_of(path))) continue;
    options.before_open(path);
    if (entry.is_directory(error)) {
      contents.folders.push_back(path);
    } else if (!has_header(path)) {
      (is_image(entry, options) ? contents.images : contents.unknown).push_back(path);
    }
  }
  add_lost_frames(contents.images, contents.unknown);
  std::erase_if(contents.unknown, is_note);
  for (auto* list : {&contents.images, &contents.folders, &contents.unknown})
    std::ranges::sort(*list);
  return contents;
}

std::vector<Path> order_frames(const Path& folder, std::span<const Path> images, Purpose purpose,
                               const Warn& warn) {
  std::vector<Namesakes> groups = group_by_name(images);
  keep_for(purpose, groups);
  if (purpose == Purpose::dark || purpose == Purpose::flat)
    check_named_for(purpose, folder, groups);
  std::vector<Namesakes*> kept;
  for (Namesakes& group : groups) {
    if (group.is_kept) kept.push_back(&group);
  }
  const auto differs = [&](const Namesakes* group) {
    return group->hint.is_clear && kept[0]->hint.is_clear &&
           group->hint.purpose != kept[0]->hint.purpose;
  };
  if (std::ranges::count_if(kept, &Namesakes::is_series) > 1 ||
      std::ranges::any_of(kept, differs)) {
    throw SeveralStacks(folder.string(), " holds several series (", in_brief(groups, true), ')',
                        kNameThem);
  }

  std::vector<Path> files;
  if (const auto main = std::ranges::find_if(kept, &Namesakes::is_series); main != kept.end()) {
    files = (*main)->files;
    if (purpose == Purpose::projections && counts_again(files)) {
      throw SeveralStacks(folder.string(), " holds several series: in names such as ",
                          files.back().filename().string(), " the last number starts again",
                          kNameThem);
    }
    sort_series(files);
    for (Namesakes* group : kept) {
      group->is_kept = group == *main;
      if (group->is_kept || purpose != Purpose::projections ||
          !may_be_first_of(group->files[0], files[0]))
        continue;
      throw UsageError(group->files[0].string(), ": may be the frame before ",
                       files[0].filename().string(),
                       ", or no frame at all; give it a number, or name the files you mean");
    }
  } else {
    for (const Namesakes* group : kept) files.push_back(group->files.front());
    if (files.size() > 1) {
      warn(concat(folder.string(), ": the files are not numbered, and are taken in the order of ",
                  "their names: ", in_brief(groups, true)));
    }
  }
  if (const std::string others = in_brief(groups, false); !others.empty())
    warn(concat(folder.string(), ": left out, as not part of the stack: ", others));
  return files;
}

bool is_pattern(const Path& path) {
  std::error_code absent;
  return path.filename().string().find_first_of("*?[") != std::string::npos &&
         !fs::exists(path, absent);
}

std::vector<Path> files_matching(const Path& pattern, const ReadOptions& options) {
  std::vector<Path> files;
  std::error_code absent;
  const Path folder = pattern.parent_path();
  for (const auto& entry : fs::directory_iterator(folder.empty() ? "." : folder, absent)) {
    const Path name = entry.path().filename();
    if (fnmatch(pattern.filename().c_str(), name.c_str(), FNM_PERIOD) != 0) continue;
    options.before_open(folder / name);
    if (!has_header(entry.path()) && is_image(entry, options)) files.push_back(folder / name);
  }
  sort_naturally(files);
  return files;
}

void sort_naturally(std::vector<Path>& paths) {
  std::ranges::sort(
      paths, [](const Path& a, const Path& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
  if (paths.size() > 1 && is_one_series(paths)) sort_series(paths);
}

}  // namespace tomoprep
