// Writes Data Exchange. HDF5 lays the file out with room for the frames, which are then written
// directly at their offsets: no lock is held meanwhile, and a full disk is a plain error.

#include "io/formats/hdf5/handle.hpp"

namespace tomoprep::hdf5 {
namespace {

class Layout {
 public:
  explicit Layout(const Path& path)
      : path_(path), file_(made(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT))) {
    H5Pset_create_intermediate_group(*links_, 1);
    H5Pset_obj_track_times(*storage_, false);  // The same data gives the same bytes.
    H5Pset_alloc_time(*storage_, H5D_ALLOC_TIME_EARLY);
    H5Pset_fill_time(*storage_, H5D_FILL_TIME_NEVER);
  }

  /// Creates a dataset, and writes `values` unless that is null. An empty shape gives a scalar.
  Id add_dataset(const char* name, hid_t type, std::vector<hsize_t> shape, const void* values) {
    const Id space = made(H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr));
    Id dataset = made(H5Dcreate2(*file_, name, type, *space, *links_, *storage_, H5P_DEFAULT));
    if (values != nullptr) succeed(H5Dwrite(*dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    return dataset;
  }

  void add_attribute(const Id& object, const char* name, const std::string& text) {
    const Id type = text_type(text);
    const Id attribute = made(
        H5Acreate2(*object, name, *type, *made(H5Screate(H5S_SCALAR)), H5P_DEFAULT, H5P_DEFAULT));
    succeed(H5Awrite(*attribute, *type, text.c_str()));
  }

  void add_attribute(const Id& object, const char* name, const std::vector<double>& values) {
    const hsize_t count = values.size();
    const Id attribute =
        made(H5Acreate2(*object, name, H5T_NATIVE_DOUBLE,
                        *made(H5Screate_simple(1, &count, nullptr)), H5P_DEFAULT, H5P_DEFAULT));
    succeed(H5Awrite(*attribute, H5T_NATIVE_DOUBLE, values.data()));
  }

  Id text_type(const std::string& text) {
    Id type = made(H5Tcopy(H5T_C_S1));
    succeed(H5Tset_size(*type, text.size() + 1));
    return type;
  }

  void flush() { succeed(H5Fflush(*file_, H5F_SCOPE_LOCAL)); }

 private:
  void succeed(hid_t result) const { check(result, path_, "write it"); }
  [[nodiscard]] Id made(hid_t id) const { return Id(check(id, path_, "write it")); }

  Path path_;
  Id file_;
  Id links_{H5Pcreate(H5P_LINK_CREATE)};
  Id storage_{H5Pcreate(H5P_DATASET_CREATE)};
};

/// Writes everything but the frames, and returns the file offset at which they start.
std::uint64_t lay_out(const Path& path, const OutputInfo& info) {
  const Lock lock;
  Layout layout(path);
  const std::string implements = info.pixel_mm ? "exchange:measurement" : "exchange";
  layout.add_dataset("implements", *layout.text_type(implements), {}, implements.c_str());
  if (!info.angles_deg.empty()) {
    const Id theta = layout.add_dataset("exchange/theta", H5T_NATIVE_DOUBLE,
                                        {info.angles_deg.size()}, info.angles_deg.data());
    layout.add_attribute(theta, "units", "degrees");
  }
  const std::vector shape = {static_cast<hsize_t>(info.frames),
                             static_cast<hsize_t>(info.size.height),
                             static_cast<hsize_t>(info.size.width)};
  const Id data = layout.add_dataset("exchange/data", *sample_type(info.type), shape, nullptr);
  layout.add_attribute(data, "axes", info.heights ? "z:y:x" : "theta:y:x");
  if (info.pixel_mm) {
    // Fiji and ilastik take their scale from this attribute. An axis of views is not a length, and
    // gets the pitch along x.
    const auto [x, y] = *info.pixel_mm;
    layout.add_attribute(
        data, "element_size_um",
        std::vector{1e3 * (info.heights ? info.heights->step : x), 1e3 * y, 1e3 * x});
    if (info.heights) {
      layout.add_attribute(
          data, "origin_mm",
          std::vector{info.heights->first, info.origin_mm(Axis::y), info.origin_mm(Axis::x)});
    }
    for (const auto& [axis, pitch] : {std::pair{"x", x}, std::pair{"y", y}}) {
      const std::string name = concat("measurement/instrument/detector/actual_pixel_size_", axis);
      layout.add_attribute(layout.add_dataset(name.c_str(), H5T_NATIVE_DOUBLE, {}, &pitch), "units",
                           "mm");
    }
  }
  layout.flush();
  return H5Dget_offset(*data);
}

/// Claims the file's space first, so that a full disk is an error before HDF5 meets it. HDF5 cannot
/// close a file that it has failed to write, and then fails again at exit.
void check_room(const Path& path, const OutputInfo& info) {
  constexpr std::size_t kStructureBytes = 1 << 16;
  const std::vector<std::byte> zeros(kStructureBytes + (sizeof(double) * info.angles_deg.size()));
  const File file = File::create(path);
  file.write(0, zeros);
  file.write(zeros.size() + (info.frame_bytes() * info.frames), std::span(zeros).first(1));
}

}  // namespace

std::unique_ptr<StackWriter> create(const Path& path, const OutputInfo& info) {
  check_room(path, info);
  return write_contiguous(path, lay_out(path, info), info);
}

}  // namespace tomoprep::hdf5
