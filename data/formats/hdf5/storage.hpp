#pragma once

#include "data/formats/hdf5/handle.hpp"

namespace tomoprep::hdf5 {

/// The files that a dataset's values are in. Throws DataError, naming `path`, for a filter that
/// cannot be loaded, and unless all the values are stored: HDF5 reads what is missing as zeros, so
/// an aborted scan would pass for dark frames.
std::vector<Path> check_storage(const Id& dataset, const Path& path);

}  // namespace tomoprep::hdf5
