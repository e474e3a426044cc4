#include <algorithm>
#include <array>
#include <numbers>

#include "data/formats/frame_groups.hpp"
#include "data/formats/hdf5/chunks.hpp"
#include "data/formats/hdf5/contents.hpp"
#include "data/formats/hdf5/storage.hpp"

namespace tomoprep::hdf5 {
namespace {

/// NeXus's image keys.
constexpr double kProjection = 0;
constexpr double kFlat = 1;
constexpr double kDark = 2;

DType stored_type(const Id& dataset, const Path& path) {
  const Id type(H5Dget_type(*dataset));
  std::optional<DType> known;
  if (H5Tget_class(*type) == H5T_FLOAT) known = dtype_of(NumberKind::real, H5Tget_size(*type));
  if (H5Tget_class(*type) == H5T_INTEGER) {
    const bool is_signed = H5Tget_sign(*type) == H5T_SGN_2;
    known = dtype_of(is_signed ? NumberKind::signed_integer : NumberKind::unsigned_integer,
                     H5Tget_size(*type));
  }
  if (!known) throw file_error(path, "its frames are not plain integers or reals");
  return *known;
}

std::vector<double> read_list(const Id& dataset, const Path& path) {
  const hssize_t count = H5Sget_simple_extent_npoints(*Id(H5Dget_space(*dataset)));
  if (count > kMaxViews) throw file_error(path, "lists over ", kMaxViews, " views");
  std::vector<double> values(std::max<hssize_t>(count, 0));
  if (values.empty()) return values;
  check(H5Dread(*dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()), path,
        "read its angles or image keys");
  return values;
}

hsize_t frames_in_chunk(const Id& dataset) {
  const Id creation(H5Dget_create_plist(*dataset));
  std::array<hsize_t, 3> chunk{};
  const bool is_chunked = H5Pget_layout(*creation) == H5D_CHUNKED;
  return is_chunked && H5Pget_chunk(*creation, 3, chunk.data()) == 3 ? chunk[0] : 1;
}

/// Some of the frames of one dataset.
class Frames : public Stack {
 public:
  /// With `keys`, one for each frame, takes those whose key is `wanted`.
  Frames(const Path& path, Id dataset, const std::vector<double>& keys, double wanted)
      : path_(path), dataset_(std::move(dataset)) {
    std::vector<hsize_t> shape = shape_of(dataset_);
    if (shape.size() != 2 && shape.size() != 3) {
      throw file_error(path, "its frames have ", counted(shape.size(), "dimension"),
                       ", not 2 or 3");
    }
    shape.insert(shape.begin(), 3 - shape.size(), 1);
    info_.format = "HDF5";
    info_.set_shape(path, shape[0], shape[1], shape[2]);
    info_.type = stored_type(dataset_, path);
    info_.files = check_storage(dataset_, path);
    if (info_.files.front() != path) info_.files.insert(info_.files.begin(), path);
    if (!keys.empty() && keys.size() != shape[0]) {
      throw file_error(path, "has ", counted(keys.size(), "image key"), " for ",
                       counted(shape[0], "frame"));
    }
    for (hsize_t i = 0; i < shape[0]; ++i) {
      if (keys.empty() || keys[i] == wanted) indices_.push_back(i);
    }
    if (indices_.empty()) throw file_error(path, "its image_key marks no frame as a projection");
    info_.frames = static_cast<int>(indices_.size());
    frames_in_chunk_ = frames_in_chunk(dataset_);
    if (H5Tequal(*Id(H5Dget_type(*dataset_)), *sample_type(info_.type)) <= 0) return;
    chunks_ = Chunks::of(dataset_, info_);
    // Values that lie in one piece, as they do in memory, are read without HDF5 and its lock.
    offset_ = H5Dget_offset(*dataset_);
    if (offset_ != HADDR_UNDEF) plain_.emplace(File::open(file_of(dataset_)));
  }

  void read(int frame, std::span<std::byte> samples) override {
    const hsize_t index = indices_.at(frame);
    if (plain_)
      return read_plain(*plain_, offset_ + (index * info_.stored_bytes()), false, samples);
    if (const auto& chunks = chunks_)
      return read_converted(samples, [&](std::span<std::byte> to) { chunks->read(index, to); });
    // A chunk is decoded whole, so its other frames are kept for the next calls.
    groups_.read(index, indices_.back() + 1, frames_in_chunk_, samples,
                 [&](hsize_t first, std::span<std::byte> group) {
                   read_run(first, group.size() / samples.size(), group.data());
                 });
  }

 protected:
  Path path_;
  Id dataset_;
  std::vector<hsize_t> indices_;

 private:
  void read_run(hsize_t first, hsize_t frames, std::byte* samples) const {
    const Lock lock;
    const Id space(H5Dget_space(*dataset_));
    const std::array<hsize_t, 3> start = {first, 0, 0};
    const std::array<hsize_t, 3> count = {frames, static_cast<hsize_t>(info_.size.height),
                                          static_cast<hsize_t>(info_.size.width)};
    if (H5Sget_simple_extent_ndims(*space) == 3) {
      H5Sselect_hyperslab(*space, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr);
    }
    const Id memory(H5Screate_simple(3, count.data(), nullptr));
    check(H5Dread(*dataset_, *sample_type(working_type(info_.type)), *memory, *space, H5P_DEFAULT,
                  samples),
          path_, concat("read frame ", first));
  }

  hsize_t frames_in_chunk_ = 1;
  FrameGroups groups_;
  std::optional<Chunks> chunks_;
  std::optional<File> plain_;
  haddr_t offset_ = HADDR_UNDEF;
};

/// The projections of a file, which may hold its darks, flats and angles too.
class Scan final : public Frames {
 public:
  Scan(const Path& path, Contents contents, std::vector<double> keys)
      : Frames(path, contents.data, keys, kProjection),
        contents_(std::move(contents)),
        keys_(std::move(keys)) {
    if (contents_.angles) read_angles();
  }

  std::unique_ptr<Stack> darks() override { return calibration(contents_.darks, kDark); }
  std::unique_ptr<Stack> flats() override { return calibration(contents_.flats, kFlat); }

 private:
  [[nodiscard]] std::unique_ptr<Stack> calibration(const Id& own_dataset, double key) const {
    const Lock lock;
    if (own_dataset && std::ranges::count(shape_of(own_dataset), 0) == 0) {
      return std::make_unique<Frames>(path_, own_dataset, std::vector<double>(), key);
    }
    if (std::ranges::count(keys_, key) == 0) return nullptr;
    return std::make_unique<Frames>(path_, dataset_, keys_, key);
  }

  void read_angles() {
    std::vector<double>& angles = info_.angles_deg;
    angles = read_list(contents_.angles, path_);
    if (!keys_.empty() && angles.size() == keys_.size()) {
      for (std::size_t i = 0; i < indices_.size(); ++i) angles[i] = angles[indices_[i]];
      angles.resize(indices_.size());
    }
    const std::string unit = lower_case(trimmed(text_attribute(contents_.angles, "units")));
    info_.angles_have_unit = unit.starts_with("rad") || unit.starts_with("deg");
    if (unit.starts_with("rad")) {
      for (double& angle : angles) angle *= 180 / std::numbers::pi;
    }
  }

  Contents contents_;
  std::vector<double> keys_;
};

}  // namespace

std::unique_ptr<Stack> open(const Path& path, const ReadOptions& options) {
  const Lock lock;
  Contents contents = find_contents(path, options.dataset);
  std::vector<double> keys;
  if (contents.image_key) keys = read_list(contents.image_key, path);
  return std::make_unique<Scan>(path, std::move(contents), std::move(keys));
}

}  // namespace tomoprep::hdf5
