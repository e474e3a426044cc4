#pragma once

#include <hdf5.h>

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "io/formats/formats.hpp"

namespace tomoprep::hdf5 {

/// The global lock around all use of HDF5, whose usual builds are not thread-safe. While held, it
/// also keeps HDF5 from printing its errors.
class Lock {
 public:
  Lock();
  ~Lock();
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;

 private:
  std::unique_lock<std::recursive_mutex> lock_;
  H5E_auto2_t printer_ = nullptr;
  void* printer_data_ = nullptr;
};

/// A shared reference to any HDF5 object. It is false where the call that made it failed.
class Id {
 public:
  explicit Id(hid_t id = H5I_INVALID_HID);

  [[nodiscard]] hid_t operator*() const { return id_ ? *id_ : H5I_INVALID_HID; }
  explicit operator bool() const { return id_ != nullptr; }

 private:
  std::shared_ptr<const hid_t> id_;
};

/// Returns an id or a status unchanged. If it is negative, throws a DataError with HDF5's own
/// message.
hid_t check(hid_t result, const Path& path, std::string_view doing);

/// Fetches a name that HDF5 returns in two calls. `get(buffer, size)` returns the name's length.
template <class Get>
std::string get_name(const Get& get) {
  std::string name(std::max<ssize_t>(get(nullptr, 0), 0), '\0');
  get(name.data(), name.size() + 1);
  return name;
}

/// The error for a missing `file` that `user`, a link or dataset in `path`, refers to.
DataError missing_file(const Path& path, const std::string& user, const std::string& file);

/// A key that all names of one HDF5 object share.
std::string identity(const Id& object);
/// The filters in a dataset's creation property list, in the order applied on writing.
std::vector<H5Z_filter_t> filters_of(const Id& creation);
/// The file that holds an object, which an external link may have led to.
Path file_of(const Id& object);
std::vector<hsize_t> shape_of(const Id& dataset);
/// Opens a dataset. Null if there is no such dataset.
Id open_dataset(const Id& file, const std::string& name);
Id open_dataset(const Path& file, const std::string& name);
/// A string attribute's text. Empty if the attribute is missing or is not a string.
std::string text_attribute(const Id& object, const char* name);
/// The HDF5 datatype for `type`, in native byte order.
Id sample_type(DType type);

std::unique_ptr<Stack> open(const Path& path, const ReadOptions& options);
std::unique_ptr<StackWriter> create(const Path& path, const OutputInfo& info);

}  // namespace tomoprep::hdf5
