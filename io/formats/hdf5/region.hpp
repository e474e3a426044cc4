#pragma once

#include <vector>

#include "io/formats/hdf5/handle.hpp"

namespace tomoprep::hdf5 {

struct Stretch {
  hsize_t start = 0;
  hsize_t length = 0;

  auto operator<=>(const Stretch&) const = default;
};

/// The indices that are selected along one dimension, in rising order.
using Side = std::vector<Stretch>;

hsize_t length_of(const Side& side);

/// Pads a shape with leading 1s to at least three dimensions. The last two are those of a plane.
std::vector<hsize_t> as_planes(std::vector<hsize_t> shape);

/// A selection that is the Cartesian product of three or more sides.
struct Region {
  std::vector<Side> sides;

  static Region whole(const std::vector<hsize_t>& shape);

  [[nodiscard]] const Side& rows() const { return sides[sides.size() - 2]; }
  [[nodiscard]] const Side& columns() const { return sides.back(); }
  [[nodiscard]] double points() const;
  [[nodiscard]] double plane_count() const;
  [[nodiscard]] bool lies_in(const std::vector<hsize_t>& shape) const;
  /// The indices of the planes that the region meets, flattened over the shape's leading
  /// dimensions.
  [[nodiscard]] std::vector<hsize_t> planes(const std::vector<hsize_t>& shape) const;
};

/// A part of a virtual dataset, and where its values are.
struct Mapping {
  std::string file;  ///< The source file, as the virtual dataset names it.
  std::string dataset;
  Region to;
  std::optional<Region> from;  ///< The source's selection. Nullopt for all of the source.
};

/// Lists a virtual dataset's mappings. Unlimited ones are cut at the dataset's current shape, and a
/// file name pattern gives a mapping for each file. Errors name `path`.
std::vector<Mapping> mappings_of(const Id& creation, const std::vector<hsize_t>& shape,
                                 const Path& path);

}  // namespace tomoprep::hdf5
