#include "io/discovery/dicom_series.hpp"

#include <algorithm>
#include <cstring>
#include <map>

#include "io/discovery/file_names.hpp"
#include "io/disk/hash.hpp"
#include "io/formats/dicom/angles.hpp"

namespace tomoprep::dicom {
namespace {

/// The part of a file's header that grouping needs. It is kept small, as an archive may have a
/// million files.
struct Member {
  explicit Member(Instance image)
      : path(std::move(image.path)),
        problem(std::move(image.problem)),
        instance_uid(std::move(image.instance_uid)),
        moment(std::move(image.moment)),
        role(image.role),
        series_number(image.series_number),
        instance_number(image.instance_number),
        is_alone(image.frames > 1 || role == Role::packed || role == Role::slices) {
    if (!problem.empty()) return;
    key = sweep_key(image);
    view = std::move(image.views.front());
  }

  Path path;
  std::string problem;
  std::string instance_uid;
  std::string moment;
  std::string key;
  View view;
  Role role;
  std::optional<int> series_number;
  std::optional<int> instance_number;
  bool is_alone;  ///< The file is a study by itself, whatever else its series holds.
  std::vector<std::string> warnings;
};

using Members = std::vector<Member>;

std::string digest_of(std::span<const std::byte> bytes) {
  Hasher hasher;
  hasher.add(bytes);
  return hasher.digest();
}

/// A hash of the first frame's values. Empty if they cannot be read.
std::string pixels_of(const Member& member, const ReadOptions& options) {
  try {
    const FloatFrame frame = open({&member.path, 1}, options)->read_frame(0);
    return digest_of(std::as_bytes(std::span(frame.pixels)));
  } catch (const DataError&) {
    return {};
  }
}

/// Drops duplicate images: those with the same SOP Instance UID, Instance Number and first frame.
/// The pixels are compared because simulators and anonymisers may give many images one UID. A
/// damaged copy is dropped in favour of a sound one.
void drop_copies(Members& members, const ReadOptions& options) {
  std::map<std::tuple<std::string, std::optional<int>>, std::vector<Member*>> alike;
  for (Member& member : members) {
    if (!member.instance_uid.empty())
      alike[{member.instance_uid, member.instance_number}].push_back(&member);
  }
  for (const auto& [identity, copies] : alike) {
    if (copies.size() == 1) continue;
    std::map<std::string, Member*> originals;
    std::vector<Member*> damaged;
    const auto drop = [](Member& copy, Member& original, const char* kind) {
      original.warnings.push_back(
          concat(copy.path.string(), ": left out, as a ", kind, " of ", original.path.string()));
      copy.path.clear();
    };
    for (Member* copy : copies) {
      const std::string pixels = pixels_of(*copy, options);
      if (pixels.empty()) {
        damaged.push_back(copy);
      } else if (const auto [original, is_new] = originals.emplace(pixels, copy); !is_new) {
        drop(*copy, *original->second, "copy");
      }
    }
    if (originals.size() != 1) continue;
    for (Member* copy : damaged) drop(*copy, *originals.begin()->second, "damaged copy");
  }
  std::erase_if(members, [](const Member& member) { return member.path.empty(); });
}

void drop_calibration(Members& members) {
  const auto is_calibration = [](const Member& member) {
    return hint_in(member.path).is_dark_or_flat();
  };
  const auto view = std::ranges::find_if_not(members, is_calibration);
  if (view == members.end()) return;
  for (const Member& member : members) {
    if (is_calibration(member))
      view->warnings.push_back(member.path.string() + ": left out, as not part of the stack");
  }
  std::erase_if(members, is_calibration);
}

void sort_by_instance(Members& members) {
  std::ranges::sort(members, [](const Member& a, const Member& b) {
    if (a.instance_number != b.instance_number) return a.instance_number < b.instance_number;
    return strverscmp(a.path.c_str(), b.path.c_str()) < 0;
  });
}

template <class Key>
std::vector<Members> split_by(Members members, Key key) {
  std::map<std::string, Members> by_key;
  for (Member& member : members) by_key[key(member)].push_back(std::move(member));
  std::vector<Members> parts;
  parts.reserve(by_key.size());
  for (auto& [own_key, part] : by_key) parts.push_back(std::move(part));
  return parts;
}

/// Splits a series by folder if an Instance Number occurs in two folders. Otherwise it stays one
/// series, even if it spans folders.
std::vector<Members> split_folders(Members members) {
  const auto is_twice = [](const Member& a, const Member& b) {
    return a.instance_number == b.instance_number && a.path.parent_path() != b.path.parent_path();
  };
  const bool splits = std::ranges::adjacent_find(members, is_twice) != members.end();
  return split_by(std::move(members), [&](const Member& member) {
    return splits ? member.path.parent_path().string() : "";
  });
}

/// Sorts the members by acquisition time if their Instance Numbers restart, so that each sweep's
/// views are adjacent. Records a problem if the times do not tell the sweeps apart.
void order_by_time(Members& members) {
  int repeated = 0;
  bool is_settled = true;
  for (std::size_t i = 1; i < members.size(); ++i) {
    const Member& before = members[i - 1];
    if (!before.instance_number || before.instance_number != members[i].instance_number) continue;
    if (i == 1 || members[i - 2].instance_number != before.instance_number) ++repeated;
    is_settled = is_settled && before.moment != members[i].moment;
  }
  if (repeated < 2) return;
  if (is_settled) {
    std::ranges::sort(members, {}, [](const Member& member) {
      return std::tie(member.moment, member.instance_number);
    });
    return;
  }
  members.front().problem = concat(members.front().path.string(),
                                   ": the Instance Numbers of its series repeat, and nothing ",
                                   "tells the sweeps apart; name the files of one, in order");
}

/// Splits a series into sweeps where its laterality or view position changes, or its angles repeat.
std::vector<Members> split_sweeps(Members members) {
  if (!std::ranges::all_of(members, &std::string::empty, &Member::problem)) return {members};
  std::vector<Members> sweeps;
  for (Members& alike :
       split_by(std::move(members), [](const Member& member) { return member.key; })) {
    order_by_time(alike);
    std::vector<const View*> views;
    views.reserve(alike.size());
    for (const Member& member : alike) views.push_back(&member.view);
    std::vector<std::size_t> starts = sweep_starts(views);
    starts.push_back(alike.size());
    for (std::size_t i = 0; i + 1 < starts.size(); ++i)
      sweeps.emplace_back(alike.begin() + starts[i], alike.begin() + starts[i + 1]);
  }
  std::ranges::sort(sweeps, {}, [](const Members& sweep) {
    return std::tie(sweep[0].instance_number, sweep[0].moment, sweep[0].path);
  });
  return sweeps;
}

Series make_series(const Members& members, const std::string& uid) {
  const Member& first = members.front();
  Series series;
  for (const Member& member : members) {
    if (series.problem.empty()) series.problem = member.problem;
    series.files.push_back(member.path);
    series.warnings.insert(series.warnings.end(), member.warnings.begin(), member.warnings.end());
  }
  if (std::ranges::adjacent_find(members, {}, &Member::instance_number) != members.end())
    series.warnings.push_back(
        first.path.string() +
        ": Instance Numbers are missing or repeated, so names decide the order");
  series.number = first.series_number;
  series.is_one_file = first.is_alone;
  series.is_sweep = (members.size() > 1 || first.is_alone) && first.role == Role::projection;
  if (!uid.empty() && !uid.starts_with('/'))
    series.digest = digest_of(std::as_bytes(std::span(uid)));
  return series;
}

void add_series(const std::string& uid, Members members, const ReadOptions& options,
                std::vector<Series>& all) {
  drop_copies(members, options);
  for (const Member& member : members) {
    if (member.is_alone) all.push_back(make_series({member}, uid));
  }
  std::erase_if(members, [](const Member& member) { return member.is_alone; });
  sort_by_instance(members);
  for (Members& own : split_folders(std::move(members))) {
    drop_calibration(own);
    // Only projections are split: repeated sweeps through air are one series of flats.
    for (const Members& sweep : options.purpose == Purpose::projections
                                    ? split_sweeps(std::move(own))
                                    : std::vector<Members>{own})
      all.push_back(make_series(sweep, uid));
  }
}

void add_lost(Member lost, std::vector<Series>& all) {
  bool is_placed = false;
  for (Series& series : all) {
    if (series.is_one_file ||
        std::ranges::count(series.files, lost.path.parent_path(), &Path::parent_path) == 0) {
      continue;
    }
    is_placed = true;
    series.files.push_back(lost.path);
    if (series.problem.empty()) series.problem = lost.problem;
  }
  lost.is_alone = true;
  if (!is_placed) all.push_back(make_series({lost}, ""));
}

}  // namespace

std::vector<Series> group_series(const std::vector<Path>& files, const ReadOptions& options) {
  std::map<std::string, Members> by_uid;
  Members lost;
  for (const Path& file : files) {
    options.before_open(file);
    Instance image = read_header(file);
    if (image.role == Role::no_image) continue;
    // Files with no Series Instance UID form one series per folder.
    const std::string uid =
        image.series_uid.empty() ? '/' + file.parent_path().string() : image.series_uid;
    const bool is_placed = !image.series_uid.empty() && image.instance_number;
    Member member(std::move(image));
    (member.is_alone || member.problem.empty() || is_placed ? by_uid[uid] : lost)
        .push_back(std::move(member));
  }
  std::vector<Series> all;
  for (auto& [uid, members] : by_uid) add_series(uid, std::move(members), options, all);
  for (Member& member : lost) add_lost(std::move(member), all);
  return all;
}

}  // namespace tomoprep::dicom
