#pragma once

#include <hdf5.h>

#include "io/formats/hdf5/handle.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"

namespace tomoprep::test {

using hdf5::Id;

/// Builds an HDF5 file, whose datasets are float64 unless a type is given.
class Maker {
 public:
  explicit Maker(const Path& path)
      : file_(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT)) {
    H5Pset_create_intermediate_group(*links_, 1);
  }

  Id add(const char* name, std::vector<hsize_t> shape, const std::vector<double>& values,
         hid_t creation = H5P_DEFAULT, hid_t type = H5T_IEEE_F64BE) {
    const Id space(H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr));
    Id dataset(H5Dcreate2(*file_, name, type, *space, *links_, creation, H5P_DEFAULT));
    REQUIRE(dataset);
    if (!values.empty())
      H5Dwrite(*dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data());
    return dataset;
  }

  /// Adds a dataset with a one-pixel frame for each value.
  void add_frames(const char* name, const std::vector<double>& values) {
    add(name, {values.size(), 1, 1}, values);
  }

  static void label(const Id& object, const char* name, const std::string& text) {
    const Id type(H5Tcopy(H5T_C_S1));
    H5Tset_size(*type, text.size());
    H5Awrite(
        *Id(H5Acreate2(*object, name, *type, *Id(H5Screate(H5S_SCALAR)), H5P_DEFAULT, H5P_DEFAULT)),
        *type, text.c_str());
  }

  void link(const char* name, const char* file, const char* target) {
    H5Lcreate_external(file, target, *file_, name, *links_, H5P_DEFAULT);
  }

 private:
  Id file_;
  Id links_{H5Pcreate(H5P_LINK_CREATE)};
};

inline Values values_of(const std::unique_ptr<Stack>& stack) {
  REQUIRE(stack != nullptr);
  std::vector<float> values(stack->info().frames);
  for (int i = 0; i < stack->info().frames; ++i) values[i] = stack->read_frame(i).pixels[0];
  return values;
}

}  // namespace tomoprep::test
