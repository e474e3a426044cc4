#include "data/formats/dicom/series.hpp"

#include <algorithm>
#include <cstring>
#include <map>

#include "data/formats/hash.hpp"

namespace tomoprep::dicom {
namespace {

/// What is kept of a header, as an archive may have a million.
struct Member {
  Path path;
  std::string problem;
  Role role;
  std::optional<int> series_number;
  std::optional<int> instance_number;

  [[nodiscard]] std::string name() const { return path.filename().string(); }
};

using Members = std::vector<Member>;

void sort_by_instance(Members& members) {
  std::ranges::sort(members, [](const Member& a, const Member& b) {
    if (a.instance_number != b.instance_number) return a.instance_number < b.instance_number;
    return strverscmp(a.path.c_str(), b.path.c_str()) < 0;
  });
}

/// A series may be spread over folders. Where a number comes twice, the folders are copies instead.
std::vector<Members> split_copies(const Members& members) {
  const auto is_copy = [](const Member& a, const Member& b) {
    return a.instance_number == b.instance_number && a.path.parent_path() != b.path.parent_path();
  };
  if (std::ranges::adjacent_find(members, is_copy) == members.end()) return {members};
  std::map<Path, Members> by_folder;
  for (const Member& member : members) by_folder[member.path.parent_path()].push_back(member);
  std::vector<Members> copies;
  copies.reserve(by_folder.size());
  for (auto& [folder, own] : by_folder) copies.push_back(std::move(own));
  return copies;
}

/// Other words of calibration can occur in the random names that archives give.
bool is_calibration(const Member& member) {
  const std::string name = lower_case(member.name());
  return name.find("dark") != std::string::npos || name.find("flat") != std::string::npos;
}

Series make_series(Members members) {
  Series series;
  const auto warn = [&](const Member& member, const auto&... parts) {
    series.warnings.push_back(concat(member.path.string(), ": ", parts...));
  };
  if (!std::ranges::all_of(members, is_calibration)) {
    std::erase_if(members, [&](const Member& member) {
      if (is_calibration(member)) warn(member, "left out, as not part of the stack");
      return is_calibration(member);
    });
  }
  bool is_ordered = true;
  const Member* before = nullptr;
  for (const Member& member : members) {
    if (series.problem.empty()) series.problem = member.problem;
    if (before != nullptr && member.instance_number == before->instance_number) {
      if (series.problem.empty() && member.instance_number &&
          hash_file(member.path) == hash_file(before->path)) {
        warn(member, "left out, as a copy of ", before->name());
        continue;
      }
      is_ordered = false;
    } else if (before != nullptr && before->instance_number && member.instance_number &&
               *member.instance_number - 1 > *before->instance_number) {
      warn(member, "the Instance Numbers skip from ", *before->instance_number, " to ",
           *member.instance_number, "; frames may be missing");
    }
    series.files.push_back(member.path);
    before = &member;
  }
  if (!is_ordered)
    warn(members.front(), "Instance Numbers are missing or repeated, so names decide the order");
  series.number = members.front().series_number;
  series.is_sweep = members.size() > 1 && members.front().role == Role::projection;
  return series;
}

Series one_file(const Image& image) {
  return {.files = {image.path},
          .number = image.series_number,
          .is_one_file = true,
          .is_sweep = image.role == Role::projection,
          .problem = image.problem,
          .warnings = {}};
}

void add_lost(const Image& image, std::vector<Series>& all) {
  bool is_placed = false;
  for (Series& series : all) {
    if (series.is_one_file ||
        std::ranges::count(series.files, image.path.parent_path(), &Path::parent_path) == 0) {
      continue;
    }
    is_placed = true;
    series.files.push_back(image.path);
    if (series.problem.empty()) series.problem = image.problem;
  }
  if (!is_placed) all.push_back(one_file(image));
}

}  // namespace

std::vector<Series> group_series(const std::vector<Path>& files) {
  std::vector<Series> all;
  std::map<std::string, Members> by_uid;
  std::vector<Image> lost;
  for (const Path& file : files) {
    Image image = read_header(file);
    if (image.role == Role::no_image) continue;
    if (image.frames > 1 || image.role == Role::packed || image.role == Role::slices) {
      all.push_back(one_file(image));
    } else if (!image.problem.empty() && (image.series_uid.empty() || !image.instance_number)) {
      lost.push_back(std::move(image));
    } else {
      // Files that name no series are one if they share a folder.
      by_uid[image.series_uid.empty() ? '/' + file.parent_path().string() : image.series_uid]
          .push_back({file, image.problem, image.role, image.series_number, image.instance_number});
    }
  }
  for (auto& [uid, members] : by_uid) {
    sort_by_instance(members);
    for (Members& copy : split_copies(members)) all.push_back(make_series(std::move(copy)));
  }
  for (const Image& image : lost) add_lost(image, all);
  return all;
}

}  // namespace tomoprep::dicom
