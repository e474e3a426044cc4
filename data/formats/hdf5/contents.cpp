#include "data/formats/hdf5/contents.hpp"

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

/// Every dataset of a file under each of its names, and the links that lead to no file.
class Index {
 public:
  struct Entry {
    std::string name;
    Id dataset;
    std::vector<hsize_t> shape;
  };

  explicit Index(const Id& file) {
    std::deque<std::pair<std::string, Id>> groups = {{"", Id(H5Gopen2(*file, "/", H5P_DEFAULT))}};
    std::set<std::string> seen;
    std::vector<Id> held;  // A linked file keeps its number only while it is open.
    for (; !groups.empty(); groups.pop_front()) {
      const auto [prefix, group] = groups.front();
      H5G_info_t info{};
      if (!seen.insert(identity(group)).second || H5Gget_info(*group, &info) < 0) continue;
      held.push_back(group);
      for (hsize_t i = 0; i < info.nlinks; ++i) {
        const std::string name = link_name(group, i);
        const std::string full = concat(prefix, '/', name);
        const Id object(H5Oopen(*group, name.c_str(), H5P_DEFAULT));
        if (!object) {
          if (auto target = linked_file(group, name); !target.empty())
            dangling.emplace_back(full, target);
        } else if (H5Iget_type(*object) == H5I_GROUP) {
          groups.emplace_back(full, object);
        } else if (H5Iget_type(*object) == H5I_DATASET) {
          datasets.push_back({full, object, shape_of(object)});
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
      if (is(entry) && seen.insert(identity(entry.dataset)).second) found.push_back(entry);
    }
    return found;
  }

  std::vector<Entry> datasets;
  std::vector<std::pair<std::string, std::string>> dangling;  ///< The link, and its file.

 private:
  static std::string link_name(const Id& group, hsize_t i) {
    return get_name([&](char* name, std::size_t size) {
      return H5Lget_name_by_idx(*group, ".", H5_INDEX_NAME, H5_ITER_INC, i, name, size,
                                H5P_DEFAULT);
    });
  }
};

std::string choose_frames(const Index& index, const Path& path) {
  const auto is_stack = [](const Index::Entry& entry) { return entry.shape.size() == 3; };
  auto found =
      index.where([&](const auto& entry) { return is_stack(entry) && leaf(entry.name) == "data"; });
  if (found.empty()) {
    for (const auto& [link, file] : index.dangling) {
      if (leaf(link) == "data" || index.where(is_stack).empty())
        throw missing_file(path, link, file);
    }
    found = index.where(is_stack);
  }
  if (found.empty()) found = index.where([](const auto& entry) { return entry.shape.size() == 2; });
  if (found.empty()) throw file_error(path, "holds no dataset of 2 or 3 dimensions");
  if (found.size() == 1) return found.front().name;
  std::vector<std::string> names;
  names.reserve(found.size());
  for (const Index::Entry& entry : found) names.push_back(entry.name);
  throw UsageError(path.string(), " holds several stacks (", join(names),
                   "); choose one with --set input.dataset=NAME");
}

/// Of the 1-D datasets with this name, the one whose path starts most like that of the frames.
Id nearest(const Index& index, std::string_view name, const std::string& frames) {
  const auto found = index.where(
      [&](const auto& entry) { return entry.shape.size() == 1 && leaf(entry.name) == name; });
  if (found.empty()) return Id();
  return std::ranges::max(found, {},
                          [&](const Index::Entry& entry) {
                            return std::ranges::mismatch(entry.name, frames).in1 -
                                   entry.name.begin();
                          })
      .dataset;
}

/// Null if there is no such link. One that leads to a missing file is an error.
Id open_dataset(const Id& file, const std::string& name, const Path& path) {
  Id dataset(H5Dopen2(*file, name.c_str(), H5P_DEFAULT));
  if (const std::string target = dataset ? "" : linked_file(file, name); !target.empty()) {
    throw missing_file(path, name, target);
  }
  return dataset;
}

}  // namespace

Contents find_contents(const Path& path, const std::string& dataset) {
  const Id file(check(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT), path, "open it"));
  const Index index(file);
  std::string name = dataset.empty() ? "/exchange/data" : dataset;
  if (!name.starts_with('/')) name.insert(name.begin(), '/');

  Contents contents;
  contents.data = open_dataset(file, name, path);
  if (!contents.data && !dataset.empty()) {
    std::vector<std::string> known;
    for (const auto& entry : index.datasets) {
      if (entry.shape.size() >= 2) known.push_back(entry.name);
    }
    throw UsageError("input.dataset: ", path.string(), " has no dataset ", name, "; ",
                     suggestion(name, known));
  }
  if (!contents.data) {
    name = choose_frames(index, path);
    contents.data = open_dataset(file, name, path);
  }
  if (leaf(name) == "data") {
    contents.darks = open_dataset(file, name + "_dark", path);
    contents.flats = open_dataset(file, name + "_white", path);
    contents.angles = open_dataset(file, name.substr(0, name.rfind('/')) + "/theta", path);
  }
  contents.image_key = nearest(index, "image_key", name);
  if (!contents.angles) contents.angles = nearest(index, "rotation_angle", name);
  return contents;
}

}  // namespace tomoprep::hdf5
