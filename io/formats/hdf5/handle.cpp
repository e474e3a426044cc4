#include "io/formats/hdf5/handle.hpp"

namespace tomoprep {
namespace hdf5 {
namespace {

std::recursive_mutex& library_mutex() {
  static std::recursive_mutex mutex;
  return mutex;
}

}  // namespace

Lock::Lock() : lock_(library_mutex()) {
  H5Eget_auto2(H5E_DEFAULT, &printer_, &printer_data_);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

Lock::~Lock() {
  // HDF5 cannot shut down at exit while any thread's error stack holds an error.
  H5Eclear2(H5E_DEFAULT);
  H5Eset_auto2(H5E_DEFAULT, printer_, printer_data_);
}

Id::Id(hid_t id) {
  if (id < 0) return;
  id_ = {new hid_t(id), [](const hid_t* owned) {
           const Lock lock;
           H5Idec_ref(*owned);
           delete owned;
         }};
}

hid_t check(hid_t result, const Path& path, std::string_view doing) {
  if (result >= 0) return result;
  std::string cause = "unknown cause";
  const auto keep_innermost = [](unsigned depth, const H5E_error2_t* error, void* kept) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(kept) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &cause);
  if (cause.starts_with("truncated")) throw file_error(path, "is cut short; copy it again");
  throw file_error(path, "cannot ", doing, ": ", cause);
}

DataError missing_file(const Path& path, const std::string& user, const std::string& file) {
  return file_error(path, user, " is in the file ", file,
                    ", which is missing or lacks it; put that beside it");
}

std::string identity(const Id& object) {
#if H5_VERSION_GE(1, 12, 0)
  H5O_info2_t info{};
  H5Oget_info3(*object, &info, H5O_INFO_BASIC);
  return concat(identity_of(file_of(object)), ':',
                std::string(reinterpret_cast<const char*>(&info.token), sizeof(info.token)));
#else
  H5O_info_t info{};
  H5Oget_info2(*object, &info, H5O_INFO_BASIC);
  return concat(identity_of(file_of(object)), ':', info.addr);
#endif
}

std::vector<H5Z_filter_t> filters_of(const Id& creation) {
  std::vector<H5Z_filter_t> filters(std::max(H5Pget_nfilters(*creation), 0));
  for (unsigned i = 0; i < filters.size(); ++i)
    filters[i] = H5Pget_filter2(*creation, i, nullptr, nullptr, nullptr, 0, nullptr, nullptr);
  return filters;
}

Path file_of(const Id& object) {
  return get_name([&](char* name, std::size_t size) { return H5Fget_name(*object, name, size); });
}

std::vector<hsize_t> shape_of(const Id& dataset) {
  const Id space(H5Dget_space(*dataset));
  std::vector<hsize_t> shape(std::max(H5Sget_simple_extent_ndims(*space), 0));
  H5Sget_simple_extent_dims(*space, shape.data(), nullptr);
  return shape;
}

Id open_dataset(const Id& file, const std::string& name) {
  // Where a pattern names a virtual dataset's sources, HDF5 would by default take the first missing
  // one for the end.
  constexpr hsize_t kMostMissing = 100;
  const Id access(H5Pcreate(H5P_DATASET_ACCESS));
  H5Pset_virtual_printf_gap(*access, kMostMissing);
  return Id(H5Dopen2(*file, name.c_str(), *access));
}

Id open_dataset(const Path& file, const std::string& name) {
  return open_dataset(Id(H5Fopen(file.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT)), name);
}

std::string text_attribute(const Id& object, const char* name) {
  const Id attribute(H5Aopen(*object, name, H5P_DEFAULT));
  const Id type(H5Aget_type(*attribute));
  if (H5Tget_class(*type) != H5T_STRING ||
      H5Sget_simple_extent_npoints(*Id(H5Aget_space(*attribute))) != 1) {
    return {};
  }
  if (H5Tis_variable_str(*type) > 0) {
    char* held = nullptr;
    if (H5Aread(*attribute, *type, static_cast<void*>(&held)) < 0 || held == nullptr) return {};
    std::string text = held;
    H5free_memory(held);
    return text;
  }
  std::string text(H5Tget_size(*type), '\0');
  H5Aread(*attribute, *type, text.data());
  return text.substr(0, text.find('\0'));
}

Id sample_type(DType type) {
  if (kind_of(type) != NumberKind::real) {
    Id integer(
        H5Tcopy(kind_of(type) == NumberKind::signed_integer ? H5T_STD_I64LE : H5T_STD_U64LE));
    H5Tset_size(*integer, size_of(type));
    return integer;
  }
  Id real(H5Tcopy(type == DType::float64 ? H5T_IEEE_F64LE : H5T_IEEE_F32LE));
  if (type == DType::float16) {  // IEEE 754 binary16, which h5py knows by these fields.
    H5Tset_fields(*real, 15, 10, 5, 0, 10);
    H5Tset_size(*real, 2);
    H5Tset_ebias(*real, 15);
  }
  return real;
}

}  // namespace hdf5

Format hdf5_format() {
  const auto recognizes = [](const File& file) {
    // The signature follows a user block, if there is one, of 512 bytes times a power of two.
    for (std::uint64_t at = 0; at < file.size(); at = std::max<std::uint64_t>(512, 2 * at)) {
      if (file.read_text(at, 8) == "\x89HDF\r\n\x1a\n") return true;
    }
    return false;
  };
  return {"HDF5", {".h5", ".hdf5", ".hdf", ".nxs", ".nx"}, recognizes, hdf5::open, hdf5::create};
}

}  // namespace tomoprep
