#include <algorithm>

#include "io/formats/hdf5/contents.hpp"
#include "io/formats/hdf5/planes.hpp"
#include "io/lists/number_table.hpp"

namespace tomoprep::hdf5 {
namespace {

/// NeXus's image keys.
constexpr double kProjection = 0;
constexpr double kFlat = 1;
constexpr double kDark = 2;
constexpr double kInvalid = 3;
constexpr double kAlignment = -1;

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

/// The dimension that counts the views, as Data Exchange's `axes` gives it: 1 in sinogram order.
std::optional<std::size_t> stated_view_axis(const Id& dataset) {
  std::string axes = lower_case(text_attribute(dataset, "axes"));
  std::ranges::replace(axes, ':', ',');
  const std::vector<std::string> names = comma_list(axes);
  const auto views = std::ranges::find_if(names, [](std::string_view name) {
    return trimmed(name).starts_with("theta") || trimmed(name).ends_with("angle");
  });
  if (names.size() != 3 || views == names.end()) return std::nullopt;
  return views - names.begin();
}

/// A dataset of frames whose shape, type and storage have been checked.
struct FrameSet {
  FrameSet(const Id& dataset, std::size_t axis, const Path& path, const ReadOptions& options) {
    std::vector<hsize_t> shape = shape_of(dataset);
    if (shape.size() != 2 && shape.size() != 3)
      throw file_error(path, "its frames have ", counted(shape.size(), "dimension"),
                       ", not 2 or 3");
    axis = shape.size() == 3 ? stated_view_axis(dataset).value_or(axis) : 0;
    shape = as_planes(shape);
    info.format = "HDF5";
    info.set_shape(path, shape[axis], shape[axis == 0 ? 1 : 0], shape[axis == 2 ? 1 : 2]);
    info.type = stored_type(dataset, path);
    info.is_revised = axis != 0;
    const Storage storage = check_storage(dataset, path, options);
    info.files = storage.files;
    if (info.files.front() != path) info.files.insert(info.files.begin(), path);
    planes = Planes::open(dataset, storage.tiling, info.type, axis);
  }

  StackInfo info;
  std::shared_ptr<Planes> planes;
};

/// Some of the frames of one dataset.
class Frames : public Stack {
 public:
  /// Takes the frames whose image key is `wanted`, or all frames if `keys` is empty.
  Frames(const FrameSet& all, const std::vector<double>& keys, double wanted)
      : planes_(all.planes) {
    info_ = all.info;
    for (int i = 0; i < all.info.frames; ++i) {
      if (keys.empty() || keys[i] == wanted) indices_.push_back(i);
    }
    info_.frames = static_cast<int>(indices_.size());
  }

  void read(int frame, std::span<std::byte> samples) override {
    read_converted(samples,
                   [&](std::span<std::byte> stored) { planes_->read(indices_.at(frame), stored); });
  }

 protected:
  std::vector<int> indices_;

 private:
  std::shared_ptr<Planes> planes_;
};

/// What one file holds: projections, darks and flats, each in its own dataset or told apart by
/// keys.
class ScanFile {
 public:
  ScanFile(const Path& path, const ReadOptions& options)
      : path_(path), options_(options), contents_(find_contents(path, options)) {
    for (const Id* part : {&contents_.darks, &contents_.flats}) {
      if (*part) note(file_of(*part));
    }
    if (!contents_.data) return;
    StackInfo& info = data.emplace(contents_.data, 0, path, options).info;
    if (contents_.image_key) keys = read_keys(contents_.image_key);
    if (!contents_.control) return;
    const std::vector<double> control = read_keys(contents_.control);
    if (keys.empty()) keys = control;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (control[i] != kAlignment) continue;
      keys[i] = kAlignment;
      info.is_revised = true;
    }
  }

  [[nodiscard]] bool has(double key) const {
    return has_own_dataset(key) ||
           (keys.empty() ? data && key == kProjection : std::ranges::count(keys, key) > 0);
  }

  /// The file's darks or flats, as `key` selects. Null if it has none.
  [[nodiscard]] std::unique_ptr<Stack> calibration(double key) const {
    const Lock lock;
    if (!has_own_dataset(key))
      return has(key) ? std::make_unique<Frames>(data.value(), keys, key) : nullptr;
    const std::size_t axis = data ? stated_view_axis(contents_.data).value_or(0) : 0;
    return std::make_unique<Frames>(FrameSet(own_dataset(key), axis, path_, options_),
                                    std::vector<double>(), key);
  }

  /// Adds the file's angles to `info`, in degrees: one for each frame, or for each projection.
  void add_angles(StackInfo& info) {
    if (!contents_.angles) return;
    const std::string unit = lower_case(trimmed(text_attribute(contents_.angles, "units")));
    const double degrees = unit.starts_with("deg") || unit == "\u00b0" ? 1 : degrees_in(unit);
    std::vector<double> angles = read_list(contents_.angles);
    const bool is_virtual =
        H5Pget_layout(*Id(H5Dget_create_plist(*contents_.angles))) == H5D_VIRTUAL;
    if (!angles.empty() && !is_virtual && H5Dget_storage_size(*contents_.angles) == 0) {
      info.warnings.push_back(path_.string() + ": its angles were never written, and are left out");
    } else if (degrees == 0 && !unit.empty()) {
      info.warnings.push_back(concat(path_.string(), ": its angles are in '", unit,
                                     "', which is no unit of angle, and are left out"));
    } else {
      for (double& angle : angles) angle *= degrees == 0 ? 1 : degrees;
      info.angles_deg = std::move(angles);
      info.angles_have_unit = degrees != 0;
    }
  }

  std::optional<FrameSet> data;
  std::vector<double> keys;
  std::vector<Path> linked;

 private:
  [[nodiscard]] const Id& own_dataset(double key) const {
    return key == kDark ? contents_.darks : contents_.flats;
  }
  [[nodiscard]] bool has_own_dataset(double key) const {
    return key != kProjection && own_dataset(key) &&
           std::ranges::count(shape_of(own_dataset(key)), 0) == 0;
  }

  void note(const Path& file) {
    if (file != path_ && (linked.empty() || linked.back() != file)) linked.push_back(file);
  }

  std::vector<double> read_list(const Id& dataset) {
    const hssize_t count = H5Sget_simple_extent_npoints(*Id(H5Dget_space(*dataset)));
    if (count > kMaxViews) throw file_error(path_, "lists over ", kMaxViews, " views");
    std::vector<double> values(std::max<hssize_t>(count, 0));
    note(file_of(dataset));
    if (values.empty()) return values;
    // Keys that were never written are rightly 0, so only a virtual list is checked.
    if (H5Pget_layout(*Id(H5Dget_create_plist(*dataset))) != H5D_VIRTUAL) {
      check(H5Dread(*dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()),
            path_, "read its angles or image keys");
      return values;
    }
    const Storage storage = check_storage(dataset, path_, options_);
    for (const Path& file : storage.files) note(file);
    const auto planes = Planes::open(dataset, storage.tiling, DType::float64);
    const std::size_t each = planes->rows() * planes->columns();
    for (std::size_t at = 0; at < values.size(); at += each)
      planes->read(at / each, std::as_writable_bytes(std::span(values).subspan(at, each)));
    return values;
  }

  std::vector<double> read_keys(const Id& dataset) {
    std::vector<double> read = read_list(dataset);
    const int frames = data.value().info.frames;
    if (read.empty()) read.resize(frames, kProjection);
    if (std::ssize(read) != frames)
      throw file_error(path_, "has ", counted(read.size(), "image key"), " for ",
                       counted(frames, "frame"));
    return read;
  }

  Path path_;
  ReadOptions options_;
  Contents contents_;
};

/// The projections of a file, which may hold its darks, flats and angles too.
class ScanWithCalibration final : public Frames {
 public:
  explicit ScanWithCalibration(ScanFile file)
      : Frames(file.data.value(), file.keys, kProjection), file_(std::move(file)) {
    file_.add_angles(info_);
    if (info_.angles_deg.size() == file_.keys.size() && !file_.keys.empty())
      info_.angles_deg = items_at(info_.angles_deg, indices_);
    info_.linked = file_.linked;
    info_.has_darks = file_.has(kDark);
    info_.has_flats = file_.has(kFlat);
    find_gaps();
  }

  std::unique_ptr<Stack> darks() override { return file_.calibration(kDark); }
  std::unique_ptr<Stack> flats() override { return file_.calibration(kFlat); }

 private:
  /// Records invalid frames between projections as gaps. Each may be a lost projection, or one that
  /// was taken again.
  void find_gaps() {
    Gaps gaps;
    for (int frame = indices_.front(); frame <= indices_.back() && !file_.keys.empty(); ++frame) {
      const double key = file_.keys[frame];
      if (key == kProjection) gaps.places.push_back(gaps.exposed);
      if (key == kInvalid) gaps.evidence = concat("frame ", frame, " is marked as invalid");
      gaps.exposed += key == kProjection || key == kInvalid ? 1 : 0;
    }
    if (!gaps.evidence.empty()) info_.gaps = std::move(gaps);
  }

  ScanFile file_;
};

}  // namespace

std::unique_ptr<Stack> open(const Path& path, const ReadOptions& options) {
  const Lock lock;
  ScanFile file(path, options);
  if (options.purpose == Purpose::dark && file.has(kDark)) return file.calibration(kDark);
  if (options.purpose == Purpose::flat && file.has(kFlat)) return file.calibration(kFlat);
  if (file.has(kProjection)) return std::make_unique<ScanWithCalibration>(std::move(file));
  if (options.purpose == Purpose::other && file.has(kFlat)) return file.calibration(kFlat);
  if (!file.has(kDark) && !file.has(kFlat))
    throw file_error(path, "has no frame that is a projection, a dark or a flat");
  throw NoProjections(path.string(), ": has only frames for ", file.has(kDark) ? "--dark" : "",
                      file.has(kDark) && file.has(kFlat) ? " and " : "",
                      file.has(kFlat) ? "--flat" : "");
}

}  // namespace tomoprep::hdf5
