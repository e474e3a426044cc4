#pragma once

#include <string>
#include <vector>

#include "io/formats/hdf5/handle.hpp"

namespace tomoprep::hdf5 {

/// The parts of a file that make a scan. Any may be missing, but not all of the first three.
struct Contents {
  Id data;
  Id darks;
  Id flats;
  Id image_key;  ///< NeXus: each frame's kind, such as projection, flat or dark.
  Id control;    ///< NXtomo: image keys, with -1 for a view that serves only for alignment.
  Id angles;     ///< One angle for each frame of `data`, or for each projection among them.
};

/// Finds a scan's datasets in Data Exchange, in NeXus, or in any file with one 3-D dataset. Links
/// are followed, into other files too.
Contents find_contents(const Path& path, const ReadOptions& options);

}  // namespace tomoprep::hdf5
