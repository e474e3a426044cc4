#pragma once

#include <memory>
#include <span>

#include "io/formats/hdf5/storage.hpp"

namespace tomoprep::hdf5 {

/// A dataset as a sequence of 2-D planes. Reading them all in order takes linear time, however they
/// are stored.
class Planes {
 public:
  /// Opens a dataset's planes. `tiling` comes from check_storage(). `axis` is the dimension that
  /// counts the planes, if the dataset has three. Call it under the Lock.
  static std::unique_ptr<Planes> open(const Id& dataset,
                                      const std::shared_ptr<const Tiling>& tiling, DType type,
                                      std::size_t axis = 0);

  Planes(hsize_t rows, hsize_t columns) : rows_(rows), columns_(columns) {}
  Planes(const Planes&) = delete;
  Planes& operator=(const Planes&) = delete;
  virtual ~Planes() = default;

  [[nodiscard]] hsize_t rows() const { return rows_; }
  [[nodiscard]] hsize_t columns() const { return columns_; }
  /// Fills `samples` with a plane. Several threads may call it at once.
  virtual void read(hsize_t plane, std::span<std::byte> samples) = 0;

 private:
  hsize_t rows_;
  hsize_t columns_;
};

/// A virtual dataset's planes, from sources that are opened as they are needed.
std::unique_ptr<Planes> open_tiled(const Id& dataset, std::shared_ptr<const Tiling> tiling,
                                   DType type);

}  // namespace tomoprep::hdf5
