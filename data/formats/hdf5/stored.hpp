#pragma once

#include "data/formats/hdf5/handle.hpp"

namespace tomoprep::hdf5 {

/// Throws DataError, naming `path`, unless a dataset stores all that its shape claims. HDF5 reads
/// what is missing as zeros, which an aborted scan would pass for dark frames. Returns the raw
/// files that hold its values, if it has such.
std::vector<Path> check_stored(const Id& dataset, const Path& path);

}  // namespace tomoprep::hdf5
