#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "io/formats/hdf5/handle.hpp"

namespace tomoprep::hdf5 {

inline constexpr H5Z_filter_t kLzf = 32000;

/// Whether HDF5 has the filter, or can load it. LZF is supplied here: h5py writes it without a
/// plugin, and Debian's plugin for it does not load.
bool load_filter(H5Z_filter_t filter);

/// Reads a dataset whose chunks each lie within one frame and use deflate or LZF, with or without
/// shuffle. HDF5 only fetches the raw chunks, so threads decode them in parallel, outside its lock.
class Chunks {
 public:
  /// A reader for `dataset`, or nullopt if its chunks or filters do not qualify. The samples must
  /// be in native byte order.
  static std::optional<Chunks> of(const Id& dataset, Size frame, DType type);

  /// Decodes a frame into `stored`, as samples of the stored type.
  void read(hsize_t frame, std::span<std::byte> stored) const;

 private:
  Chunks() = default;
  [[nodiscard]] std::vector<std::byte> decode(const std::array<hsize_t, 3>& start) const;

  Id dataset_;
  Path path_;
  Size frame_;
  Size chunk_;
  std::size_t sample_bytes_ = 0;
  std::vector<H5Z_filter_t> filters_;  ///< The filters, in the order applied on writing.
};

}  // namespace tomoprep::hdf5
