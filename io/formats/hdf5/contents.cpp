#include "io/formats/hdf5/contents.hpp"

#include <algorithm>
#include <deque>
#include <set>

namespace tomoprep::hdf5 {
namespace {

std::string_view leaf(std::string_view name) { return name.substr(name.rfind('/') + 1); }

/// The file that an external link names. Empty for any other link.
std::string linked_file(const Id& group, const std::string& name) {
  H5L_info_t info{};
  if (H5Lget_info(*group, name.c_str(), &info, H5P_DEFAULT) < 0 || info.type != H5L_TYPE_EXTERNAL)
    return {};
  std::vector<char> value(info.u.val_size);
  const char* file = nullptr;
  H5Lget_val(*group, name.c_str(), value.data(), value.size(), H5P_DEFAULT);
  H5Lunpack_elink_val(value.data(), value.size(), nullptr, &file, nullptr);
  return file == nullptr ? "" : file;
}

/// Lists every dataset of a file under each of its names, and the dangling external links. It keeps
/// no dataset open, as each may be in a file of its own.
class Index {
 public:
  struct Entry {
    std::string name;
    std::string identity;
    int rank;
  };

  Index(const Id& file, const ReadOptions& options) {
    std::set<std::string> seen;
    for (std::deque<std::string> groups = {""}; !groups.empty(); groups.pop_front()) {
      const Id group(H5Gopen2(*file, (groups.front() + '/').c_str(), H5P_DEFAULT));
      if (!group || !seen.insert(identity(group)).second) continue;
      const Path folder = file_of(group).parent_path();
      for (const std::string& name : links_in(group)) {
        const std::string full = concat(groups.front(), '/', name);
        const std::string target = linked_file(group, name);
        if (!target.empty()) options.before_open(folder / target);
        const Id object(H5Oopen(*group, name.c_str(), H5P_DEFAULT));
        if (!object) {
          if (!target.empty()) dangling.emplace_back(full, target);
        } else if (H5Iget_type(*object) == H5I_GROUP) {
          groups.push_back(full);
        } else if (H5Iget_type(*object) == H5I_DATASET) {
          datasets.push_back({full, identity(object), static_cast<int>(shape_of(object).size())});
        }
      }
    }
  }

  /// The distinct datasets for which `is` holds.
  template <class Predicate>
  [[nodiscard]] std::vector<Entry> where(Predicate is) const {
    std::vector<Entry> found;
    std::set<std::string> seen;
    for (const Entry& entry : datasets) {
      if (is(entry) && seen.insert(entry.identity).second) found.push_back(entry);
    }
    return found;
  }

  std::vector<Entry> datasets;
  std::vector<std::pair<std::string, std::string>> dangling;  ///< Each dangling link, and its file.

 private:
  static std::vector<std::string> links_in(const Id& group) {
    std::vector<std::string> names;
    const auto add = [](hid_t, const char* name, const H5L_info_t*, void* all) noexcept -> herr_t {
      try {
        static_cast<std::vector<std::string>*>(all)->emplace_back(name);
        return 0;
      } catch (const std::bad_alloc&) {
        return -1;
      }
    };
    check(H5Literate(*group, H5_INDEX_NAME, H5_ITER_INC, nullptr, add, &names), file_of(group),
          "list it");
    return names;
  }
};

std::string choose_frames(const Index& index, const Path& path) {
  const auto is_stack = [](const Index::Entry& entry) { return entry.rank == 3; };
  auto found =
      index.where([&](const auto& entry) { return is_stack(entry) && leaf(entry.name) == "data"; });
  if (found.empty()) {
    for (const auto& [link, file] : index.dangling) {
      // A master file links to its parts as data_000001, data_000002 and so on.
      if (leaf(link) == "data" || leaf(link).starts_with("data_0") || index.where(is_stack).empty())
        throw missing_file(path, link, file);
    }
    found = index.where(is_stack);
  }
  if (found.empty()) found = index.where([](const auto& entry) { return entry.rank == 2; });
  if (found.empty()) throw file_error(path, "holds no dataset of 2 or 3 dimensions");
  if (found.size() == 1) return found.front().name;
  std::vector<std::string> names;
  names.reserve(found.size());
  for (const Index::Entry& entry : found) names.push_back(entry.name);
  throw UsageError(path.string(), " holds several stacks (", join(names),
                   "); choose one with --set input.dataset=NAME");
}

/// Opens the dataset called `name` whose path shares the longest prefix with `frames`. Null if
/// there is none.
Id nearest(const Id& file, const Index& index, std::string_view name, const std::string& frames) {
  const auto found =
      index.where([&](const auto& entry) { return entry.rank >= 1 && leaf(entry.name) == name; });
  if (found.empty()) return Id();
  const auto shared = [&](const Index::Entry& entry) {
    return std::ranges::mismatch(entry.name, frames).in1 - entry.name.begin();
  };
  return open_dataset(file, std::ranges::max(found, {}, shared).name);
}

/// Opens a dataset. Null if there is no such link; throws DataError if the link leads to a missing
/// file.
Id open_linked(const Id& file, const std::string& name, const Path& path) {
  Id dataset = open_dataset(file, name);
  if (const std::string target = dataset ? "" : linked_file(file, name); !target.empty()) {
    throw missing_file(path, name, target);
  }
  return dataset;
}

}  // namespace

Contents find_contents(const Path& path, const ReadOptions& options) {
  const std::string& dataset = options.dataset;
  const Id file(check(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT), path, "open it"));
  const Index index(file, options);
  std::string name = dataset.empty() ? "/exchange/data" : dataset;
  if (!name.starts_with('/')) name.insert(name.begin(), '/');

  Contents contents;
  contents.data = open_linked(file, name, path);
  if (!contents.data && !dataset.empty()) {
    std::vector<std::string> known;
    for (const auto& entry : index.datasets) {
      if (entry.rank >= 2) known.push_back(entry.name);
    }
    throw UsageError("input.dataset: ", path.string(), " has no dataset ", name, "; ",
                     suggestion(name, known));
  }
  const auto is_calibration = [&](const Index::Entry& entry) {
    return entry.name == name + "_dark" || entry.name == name + "_white";
  };
  const auto stacks = index.where([](const Index::Entry& entry) { return entry.rank == 3; });
  if (!contents.data && (stacks.empty() || !std::ranges::all_of(stacks, is_calibration))) {
    name = choose_frames(index, path);
    contents.data = open_linked(file, name, path);
  }
  if (leaf(name) == "data") {
    contents.darks = open_linked(file, name + "_dark", path);
    contents.flats = open_linked(file, name + "_white", path);
    contents.angles = open_linked(file, name.substr(0, name.rfind('/')) + "/theta", path);
  }
  contents.image_key = nearest(file, index, "image_key", name);
  contents.control = nearest(file, index, "image_key_control", name);
  if (!contents.angles) contents.angles = nearest(file, index, "rotation_angle", name);
  return contents;
}

}  // namespace tomoprep::hdf5
