#include "io/formats/hdf5/planes.hpp"

#include <algorithm>
#include <array>
#include <mutex>
#include <set>
#include <utility>

#include "io/formats/frame_groups.hpp"
#include "io/formats/hdf5/chunks.hpp"

namespace tomoprep::hdf5 {
namespace {

/// Planes, rows and columns.
using Triple = std::array<hsize_t, 3>;

/// The stored dimensions that hold the planes, the rows and the columns.
Triple dimensions_for(std::size_t axis) { return {axis, axis == 0 ? 1U : 0U, axis == 2 ? 1U : 2U}; }

/// Reorders a stored shape into planes, rows and columns. Dimensions before the last three count as
/// further planes.
Triple in_order(std::vector<hsize_t> stored, std::size_t axis) {
  stored = as_planes(std::move(stored));
  for (; stored.size() > 3; stored.erase(stored.begin())) stored[1] *= stored[0];
  const Triple at = dimensions_for(axis);
  return {stored[at[0]], stored[at[1]], stored[at[2]]};
}

/// Planes that are read through HDF5, or directly from the file or its raw chunks where possible.
class StoredPlanes final : public Planes {
 public:
  StoredPlanes(const Id& dataset, DType type, std::size_t axis, Triple size)
      : Planes(size[1], size[2]),
        dataset_(dataset),
        path_(file_of(dataset)),
        type_(type),
        axis_(axis),
        size_(size),
        shape_(shape_of(dataset)) {
    const Id creation(H5Dget_create_plist(*dataset));
    std::vector<hsize_t> chunk(3);
    if (H5Pget_layout(*creation) == H5D_CHUNKED && H5Pget_chunk(*creation, 3, chunk.data()) == 3) {
      chunk_ = in_order(chunk, axis);
      chunk_[0] = std::min(chunk_[0], size[0]);
    } else if (axis == 2) {
      chunk_[0] = size[0];
    }
    if (axis != 0 || H5Tequal(*Id(H5Dget_type(*dataset)), *sample_type(type)) <= 0) return;
    if (rows() <= kMaxSide && columns() <= kMaxSide)
      chunks_ = Chunks::of(dataset, {static_cast<int>(columns()), static_cast<int>(rows())}, type);
    // Contiguous values of the native type are read without HDF5 and its lock.
    offset_ = H5Dget_offset(*dataset);
    if (offset_ != HADDR_UNDEF) plain_.emplace(File::open(path_));
  }

  void read(hsize_t plane, std::span<std::byte> samples) override {
    if (plain_) return plain_->read(offset_ + (plane * samples.size()), samples);
    if (chunks_) return chunks_->read(plane, samples);
    // A chunk is decoded whole, so its other planes are kept for the next calls.
    if (chunk_[0] > 1 && chunk_[0] * samples.size() > FrameGroups::kGroupBytes)
      return spilled(plane / chunk_[0] * chunk_[0]).read(plane * samples.size(), samples);
    groups_.read(
        plane, size_[0], chunk_[0], samples, [&](hsize_t first, std::span<std::byte> group) {
          read_box({first, 0, 0}, {group.size() / samples.size(), rows(), columns()}, group);
        });
  }

 private:
  /// Reads a box of samples plane by plane, whatever its axis order in the file.
  void read_box(Triple start, Triple count, std::span<std::byte> samples) const {
    if (axis_ == 0) return read_as_stored(start, count, samples.data());
    const Triple at = dimensions_for(axis_);
    Triple stored_start{};
    Triple stored_count{};
    for (std::size_t i = 0; i < 3; ++i) {
      stored_start.at(at[i]) = start[i];
      stored_count.at(at[i]) = count[i];
    }
    std::vector<std::byte> stored(samples.size());
    read_as_stored(stored_start, stored_count, stored.data());
    const Triple strides = {stored_count[1] * stored_count[2], stored_count[2], 1};
    const hsize_t run = axis_ == 1 ? count[2] : 1;
    const std::size_t bytes = size_of(type_);
    for (hsize_t i = 0; i < samples.size() / bytes; i += run) {
      const hsize_t from = (i / (count[1] * count[2]) * strides[at[0]]) +
                           (i / count[2] % count[1] * strides[at[1]]) +
                           (i % count[2] * strides[at[2]]);
      std::copy_n(&stored[from * bytes], run * bytes, &samples[i * bytes]);
    }
  }

  void read_as_stored(Triple start, Triple count, std::byte* samples) const {
    std::vector<hsize_t> starts(shape_.size());
    std::vector<hsize_t> counts(shape_.size(), 1);
    hsize_t plane = start[0];
    for (std::size_t i = shape_.size(), back = 0; i-- > 0; ++back) {
      starts[i] = back < 2 ? start[2 - back] : std::exchange(plane, plane / shape_[i]) % shape_[i];
      if (back < 3) counts[i] = count[2 - back];
    }
    const Lock lock;
    const Id space(H5Dget_space(*dataset_));
    if (!shape_.empty())
      H5Sselect_hyperslab(*space, H5S_SELECT_SET, starts.data(), nullptr, counts.data(), nullptr);
    const Id memory(H5Screate_simple(static_cast<int>(counts.size()), counts.data(), nullptr));
    check(H5Dread(*dataset_, *sample_type(type_), *memory, *space, H5P_DEFAULT, samples), path_,
          concat("read frame ", start.at(axis_)));
  }

  /// Decodes the layer of chunks that starts at plane `first` into a temporary file, each plane at
  /// its own offset, and returns the file. Those planes are too many for memory, and each chunk
  /// should be decoded only once.
  const File& spilled(hsize_t first) {
    const std::scoped_lock lock(spilling_);
    if (!spill_) spill_.emplace(File::temporary());
    if (spilled_.contains(first)) return *spill_;
    const std::size_t bytes = size_of(type_);
    const hsize_t planes = std::min(chunk_[0], size_[0] - first);
    const hsize_t room = FrameGroups::kGroupBytes / 2 / bytes / planes;
    const hsize_t width =
        std::min(std::max<hsize_t>(room / chunk_[1] / chunk_[2], 1) * chunk_[2], columns());
    const hsize_t height = std::max<hsize_t>(room / width / chunk_[1], 1) * chunk_[1];
    std::vector<std::byte> box;
    for (hsize_t top = 0; top < rows(); top += height) {
      for (hsize_t left = 0; left < columns(); left += width) {
        const Triple count = {planes, std::min(height, rows() - top),
                              std::min(width, columns() - left)};
        box.resize(count[0] * count[1] * count[2] * bytes);
        read_box({first, top, left}, count, box);
        const hsize_t run = width == columns() ? count[1] : 1;  // Rows that go in one write.
        for (hsize_t row = 0; row < count[0] * count[1]; row += run) {
          const hsize_t place = ((first + (row / count[1])) * rows()) + top + (row % count[1]);
          spill_->write(((place * columns()) + left) * bytes,
                        std::span(box).subspan(row * count[2] * bytes, run * count[2] * bytes));
        }
      }
    }
    spilled_.insert(first);
    return *spill_;
  }

  Id dataset_;
  Path path_;
  DType type_;
  std::size_t axis_;
  Triple size_;
  std::vector<hsize_t> shape_;
  Triple chunk_ = {1, 1, 1};
  FrameGroups groups_;
  std::optional<Chunks> chunks_;
  std::optional<File> plain_;
  haddr_t offset_ = HADDR_UNDEF;
  std::mutex spilling_;
  std::optional<File> spill_;
  std::set<hsize_t> spilled_;
};

// NOLINTNEXTLINE(misc-no-recursion): check_storage() has bounded the depth.
std::size_t count_sources(const Tiling& tiling, std::size_t most) {
  std::size_t count = tiling.sources.size();
  for (const Tiling::Source& source : tiling.sources) {
    if (source.tiling && count <= most) count += count_sources(*source.tiling, most - count);
  }
  return count;
}

}  // namespace

std::unique_ptr<Planes> Planes::open(const Id& dataset, const std::shared_ptr<const Tiling>& tiling,
                                     DType type, std::size_t axis) {
  if (tiling && !tiling->reshapes && axis == 0) return open_tiled(dataset, tiling, type);
  // HDF5 keeps all the sources open, and gives fill values for those that it cannot open.
  constexpr std::size_t kMostOpen = 100;
  if (tiling && count_sources(*tiling, kMostOpen) > kMostOpen) {
    throw file_error(file_of(dataset), "its virtual dataset rearranges the rows of over ",
                     kMostOpen, " sources; copy the values into a plain dataset");
  }
  return std::make_unique<StoredPlanes>(dataset, type, axis, in_order(shape_of(dataset), axis));
}

}  // namespace tomoprep::hdf5
