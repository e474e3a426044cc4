#include "data/formats/hdf5/storage.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "data/formats/hdf5/chunks.hpp"
#include "data/formats/inflater.hpp"
#include "data/formats/stack.hpp"

namespace tomoprep::hdf5 {
namespace {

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

/// The most that the filters shrink anything by. That of a plugin is not known.
double most_ratio(const Id& creation) {
  double ratio = 1;
  for (const H5Z_filter_t filter : filters_of(creation)) {
    if (filter == H5Z_FILTER_SHUFFLE || filter == H5Z_FILTER_FLETCHER32) continue;
    if (filter != H5Z_FILTER_DEFLATE && filter != kLzf) return HUGE_VAL;
    ratio *= kMostDeflation;
  }
  return ratio;
}

std::vector<Path> check_raw_files(const Id& dataset, const Id& creation) {
  std::vector<Path> files;
  const Path prefix =
      get_name([access = Id(H5Dget_access_plist(*dataset))](char* name, std::size_t size) {
        return H5Pget_efile_prefix(*access, name, size);
      });
  hsize_t left = H5Dget_storage_size(*dataset);
  for (int i = 0; i < H5Pget_external_count(*creation) && left > 0; ++i) {
    std::array<char, 4096> name{};
    off_t offset = 0;
    hsize_t room = 0;
    H5Pget_external(*creation, i, name.size() - 1, name.data(), &offset, &room);
    const hsize_t bytes = std::min(room, left);
    File::open(files.emplace_back(prefix / name.data())).require_size(offset + bytes);
    left -= bytes;
  }
  return files;
}

/// A dataset, and how many of its values are wanted: a virtual one may take just a part.
struct Source {
  Id dataset;
  double wanted = 0;
};

void check_written(const Source& source, const Id& creation, const Path& path) {
  const Id& dataset = source.dataset;
  const std::vector<hsize_t> shape = shape_of(dataset);
  const hsize_t stored = H5Dget_storage_size(*dataset);
  std::vector<hsize_t> chunk = shape;
  hsize_t written = stored > 0 ? 1 : 0;
  if (H5Pget_layout(*creation) == H5D_CHUNKED) {
    H5Pget_chunk(*creation, static_cast<int>(chunk.size()), chunk.data());
    if (H5Dget_num_chunks(*dataset, *Id(H5Dget_space(*dataset)), &written) < 0) return;
  }
  hsize_t needed = 1;
  double values = 1;
  double chunk_values = 1;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    needed *= (shape[i] + chunk[i] - 1) / std::max<hsize_t>(chunk[i], 1);
    values *= static_cast<double>(shape[i]);
    chunk_values *= static_cast<double>(chunk[i]);
  }
  if (source.wanted < values)
    needed = static_cast<hsize_t>(std::ceil(source.wanted / chunk_values));
  if (written < needed) {
    throw file_error(path, "only ", written, " of the ", counted(needed, "chunk"),
                     " of its frames were ever written; the scan or the copy was interrupted");
  }
  const auto value_bytes = static_cast<double>(H5Tget_size(*Id(H5Dget_type(*dataset))));
  check_claim(path, value_bytes * chunk_values * static_cast<double>(needed),
              std::min<std::uint64_t>(stored, File::open(file_of(dataset)).size()),
              most_ratio(creation));
}

/// The dataset and, if it is virtual, all that it draws on.
std::vector<Source> sources_of(const Id& dataset, const Path& path) {
  std::vector<Source> sources = {{dataset, HUGE_VAL}};
  std::map<std::string, std::size_t> places = {{identity(dataset), 0}};
  for (std::size_t next = 0; next < sources.size(); ++next) {
    const Path owner = file_of(sources[next].dataset);
    const Id creation(H5Dget_create_plist(*sources[next].dataset));
    std::size_t count = 0;
    if (H5Pget_layout(*creation) == H5D_VIRTUAL) H5Pget_virtual_count(*creation, &count);
    for (std::size_t i = 0; i < count; ++i) {
      const Id source = open_source(creation, i, owner, path);
      const auto [place, is_new] = places.emplace(identity(source), sources.size());
      if (is_new) sources.push_back({source});
      // A selection without an end has no count.
      const hssize_t taken = H5Sget_select_npoints(*Id(H5Pget_virtual_vspace(*creation, i)));
      sources[place->second].wanted += taken < 0 ? HUGE_VAL : static_cast<double>(taken);
    }
  }
  return sources;
}

}  // namespace

std::vector<Path> check_storage(const Id& dataset, const Path& path) {
  std::vector<Path> files;
  for (const Source& source : sources_of(dataset, path)) {
    const Path owner = file_of(source.dataset);
    if (std::ranges::count(files, owner) == 0) files.push_back(owner);
    const Id creation(H5Dget_create_plist(*source.dataset));
    check_filters(creation, path);
    if (H5Pget_external_count(*creation) > 0) {
      std::ranges::move(check_raw_files(source.dataset, creation), std::back_inserter(files));
    } else if (H5Pget_layout(*creation) != H5D_VIRTUAL) {
      check_written(source, creation, path);
    }
  }
  return files;
}

}  // namespace tomoprep::hdf5
