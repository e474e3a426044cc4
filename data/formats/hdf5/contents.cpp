#include "data/formats/hdf5/contents.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <set>

#include "data/formats/hdf5/chunks.hpp"

namespace tomoprep::hdf5 {
namespace {

std::string_view leaf(std::string_view name) { return name.substr(name.rfind('/') + 1); }

/// The same for all names of one object.
std::string identity(const Id& object) {
#if H5_VERSION_GE(1, 12, 0)
  H5O_info2_t info{};
  H5Oget_info3(*object, &info, H5O_INFO_BASIC);
  return concat(info.fileno, ':',
                std::string(reinterpret_cast<const char*>(&info.token), sizeof(info.token)));
#else
  H5O_info_t info{};
  H5Oget_info2(*object, &info, H5O_INFO_BASIC);
  return concat(info.fileno, ':', info.addr);
#endif
}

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

DataError missing_file(const Path& path, const std::string& user, const std::string& file) {
  return file_error(path, user, " is in the file ", file,
                    ", which is missing or lacks it; put that beside it");
}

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

void check_filters(const Id& creation, const Path& path) {
  for (int i = 0; i < H5Pget_nfilters(*creation); ++i) {
    std::array<char, 128> name{};
    const H5Z_filter_t filter =
        H5Pget_filter2(*creation, i, nullptr, nullptr, nullptr, name.size(), name.data(), nullptr);
    if (!load_filter(filter)) {
      throw file_error(path, "is compressed with the filter ", filter, " (", name.data(),
                       "), which is not installed; install its HDF5 plugin, or name the plugin's ",
                       "folder in HDF5_PLUGIN_PATH");
    }
  }
}

/// Opens source `i` of a virtual dataset that is in the file `owner`, looking where HDF5 does.
Id open_source(const Id& creation, std::size_t i, const Path& owner, const Path& path) {
  const Path named = get_name([&](char* name, std::size_t size) {
    return H5Pget_virtual_filename(*creation, i, name, size);
  });
  const std::string dataset = get_name([&](char* name, std::size_t size) {
    return H5Pget_virtual_dsetname(*creation, i, name, size);
  });
  const Path folder = owner.parent_path();
  for (const Path& candidate : {named == "." ? owner : folder / named,
                                named.is_absolute() ? folder / named.filename() : named}) {
    const Id file(H5Fopen(candidate.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
    if (Id source(H5Dopen2(*file, dataset.c_str(), H5P_DEFAULT)); source) return source;
  }
  throw missing_file(path, "part of its data", named.string());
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

std::vector<Path> check_storage(const Id& dataset, const Path& path) {
  std::vector<Path> files;
  std::vector<Id> datasets = {dataset};
  std::set<std::string> seen = {identity(dataset)};
  for (std::size_t next = 0; next < datasets.size(); ++next) {
    const Path owner = file_of(datasets[next]);
    const Id creation(H5Dget_create_plist(*datasets[next]));
    if (std::ranges::count(files, owner) == 0) files.push_back(owner);
    check_filters(creation, path);
    std::size_t sources = 0;
    if (H5Pget_layout(*creation) == H5D_VIRTUAL) H5Pget_virtual_count(*creation, &sources);
    for (std::size_t i = 0; i < sources; ++i) {
      const Id source = open_source(creation, i, owner, path);
      if (seen.insert(identity(source)).second) datasets.push_back(source);
    }
  }
  return files;
}

}  // namespace tomoprep::hdf5
