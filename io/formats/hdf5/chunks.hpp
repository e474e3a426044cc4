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

/// Reads a dataset whose chunks lie within one frame and have the usual filters. HDF5 only fetches
/// their bytes, so threads decode them side by side, outside its lock.
class Chunks {
 public:
  /// Nothing if the dataset is not of that kind. Its samples must be in the machine's byte order.
  static std::optional<Chunks> of(const Id& dataset, Size frame, DType type);

  /// `stored` takes samples of the stored type.
  void read(hsize_t frame, std::span<std::byte> stored) const;

 private:
  Chunks() = default;
  [[nodiscard]] std::vector<std::byte> decode(const std::array<hsize_t, 3>& start) const;

  Id dataset_;
  Path path_;
  Size frame_;
  Size chunk_;
  std::size_t sample_bytes_ = 0;
  std::vector<H5Z_filter_t> filters_;  ///< In the order of writing.
};

}  // namespace tomoprep::hdf5
