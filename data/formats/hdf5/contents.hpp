#pragma once

#include <string>
#include <vector>

#include "data/formats/hdf5/handle.hpp"

namespace tomoprep::hdf5 {

/// The parts of a file that make a scan. All but `data` may be missing.
struct Contents {
  Id data;
  Id darks;
  Id flats;
  Id image_key;  ///< NeXus: for each frame of `data`, what it is.
  Id angles;     ///< For each frame of `data`, or each projection among them.
};

/// Finds them in Data Exchange, in NeXus, or in any file with one 3-D dataset. `dataset` names the
/// frames, if it is not empty. Links are followed, into other files too.
Contents find_contents(const Path& path, const std::string& dataset);

}  // namespace tomoprep::hdf5
