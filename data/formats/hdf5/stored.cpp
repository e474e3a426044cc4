#include "data/formats/hdf5/stored.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "data/formats/hdf5/chunks.hpp"
#include "data/formats/inflater.hpp"
#include "data/formats/stack.hpp"

namespace tomoprep::hdf5 {
namespace {

/// The most that the filters shrink anything by. That of a plugin is not known.
double most_ratio(const Id& creation) {
  double ratio = 1;
  for (int i = 0; i < H5Pget_nfilters(*creation); ++i) {
    const H5Z_filter_t filter =
        H5Pget_filter2(*creation, i, nullptr, nullptr, nullptr, 0, nullptr, nullptr);
    if (filter == H5Z_FILTER_SHUFFLE || filter == H5Z_FILTER_FLETCHER32) continue;
    if (filter != H5Z_FILTER_DEFLATE && filter != kLzf) return HUGE_VAL;
    ratio *= kMostDeflation;
  }
  return ratio;
}

std::vector<Path> check_raw_files(const Id& dataset, const Id& creation) {
  std::vector<Path> files;
  hsize_t left = H5Dget_storage_size(*dataset);
  for (int i = 0; i < H5Pget_external_count(*creation) && left > 0; ++i) {
    std::array<char, 4096> name{};
    off_t offset = 0;
    hsize_t room = 0;
    H5Pget_external(*creation, i, name.size() - 1, name.data(), &offset, &room);
    const hsize_t bytes = std::min(room, left);
    File::open(files.emplace_back(name.data())).require_size(offset + bytes);
    left -= bytes;
  }
  return files;
}

}  // namespace

std::vector<Path> check_stored(const Id& dataset, const Path& path) {
  const Id creation(H5Dget_create_plist(*dataset));
  if (H5Pget_layout(*creation) == H5D_VIRTUAL) return {};
  if (H5Pget_external_count(*creation) > 0) return check_raw_files(dataset, creation);
  const std::vector<hsize_t> shape = shape_of(dataset);
  const hsize_t stored = H5Dget_storage_size(*dataset);
  std::vector<hsize_t> chunk = shape;
  hsize_t written = stored > 0 ? 1 : 0;
  if (H5Pget_layout(*creation) == H5D_CHUNKED) {
    H5Pget_chunk(*creation, static_cast<int>(chunk.size()), chunk.data());
    if (H5Dget_num_chunks(*dataset, *Id(H5Dget_space(*dataset)), &written) < 0) return {};
  }
  hsize_t needed = 1;
  auto chunk_bytes = static_cast<double>(H5Tget_size(*Id(H5Dget_type(*dataset))));
  for (std::size_t i = 0; i < shape.size(); ++i) {
    needed *= (shape[i] + chunk[i] - 1) / std::max<hsize_t>(chunk[i], 1);
    chunk_bytes *= static_cast<double>(chunk[i]);
  }
  if (written < needed) {
    throw file_error(path, "only ", written, " of the ", counted(needed, "chunk"),
                     " of its frames were ever written; the scan or the copy was interrupted");
  }
  check_claim(path, chunk_bytes * static_cast<double>(needed),
              std::min<std::uint64_t>(stored, File::open(file_of(dataset)).size()),
              most_ratio(creation));
  return {};
}

}  // namespace tomoprep::hdf5
