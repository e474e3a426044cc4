#pragma once

#include <memory>
#include <vector>

#include "io/formats/hdf5/region.hpp"

namespace tomoprep::hdf5 {

/// How the planes of a virtual dataset are put together from those of its sources.
struct Tiling {
  struct Source {
    Path file;
    std::string dataset;
    std::shared_ptr<const Tiling> tiling;  ///< Null unless the source is virtual itself.
    hsize_t last_use = 0;                  ///< The last plane that draws on it.
  };
  struct Tile {
    std::size_t source;
    std::array<Side, 2> from;  ///< The source's rows and columns.
    std::array<Side, 2> to;
  };
  struct Piece {
    std::size_t tile;
    hsize_t plane;  ///< The plane's index in the source.
  };

  std::vector<Source> sources;
  std::vector<Tile> tiles;
  std::vector<std::vector<Piece>> planes;
  bool has_padding = false;  ///< Every plane has a part with no source.
  bool reshapes = false;     ///< A mapping changes the planes' shape, so the pieces do not apply.
};

struct Storage {
  std::vector<Path> files;               ///< Every file that holds the dataset's values.
  std::shared_ptr<const Tiling> tiling;  ///< Null unless the dataset is virtual.
};

/// Checks a dataset's storage, and returns its files and tiling. Throws DataError, naming `path`,
/// if a filter cannot be loaded or any values are not stored: HDF5 reads what is missing as zeros,
/// so an aborted scan would pass for dark frames.
Storage check_storage(const Id& dataset, const Path& path, const ReadOptions& options);

}  // namespace tomoprep::hdf5
