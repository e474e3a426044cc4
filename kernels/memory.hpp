#pragma once

// A plan names memory by offset, so that one plan serves both back ends. There are two regions:
// a fixed one, for tables and for state that lasts from frame to frame, and one that each view of
// a launch has to itself.

#include <cstddef>
#include <cstdint>

#include "base/rounding.hpp"
#include "kernels/portable.hpp"

namespace tomoprep {

/// Rows of maps and images start on multiples of this many pixels, so that a vector access is
/// aligned and may reach past the last pixel.
inline constexpr int kRowAlignment = 32;

/// A GPU kernel may evaluate operations beyond the end of a row, up to the next multiple of this
/// many pixels, and drop the results. The memory that they read there may hold anything but must be
/// allocated, so each region has kSlackBytes after it.
inline constexpr int kOverhang = 256;
inline constexpr std::size_t kSlackBytes = 16 * kOverhang;

/// A read-only table that the host computes: once for all views, or for each view before its
/// launch.
template <class T>
struct Table {
  std::size_t offset = 0;
  bool per_view = false;

  bool operator==(const Table&) const = default;
};

/// An array in each view's own region, which kernels may write.
template <class T>
struct PerView {
  std::size_t offset = 0;

  /// Returns a read-only handle to the array.
  [[nodiscard]] constexpr Table<T> as_table() const { return {offset, true}; }

  bool operator==(const PerView&) const = default;
};

/// A value that one kernel updates from view to view.
template <class T>
struct Carried {
  std::size_t offset = 0;

  bool operator==(const Carried&) const = default;
};

/// A float per pixel, shared by all views, such as a gain map. A pitch of 0 means no map.
struct Map {
  std::size_t offset = 0;
  int pitch = 0;
  constexpr explicit operator bool() const { return pitch != 0; }

  bool operator==(const Map&) const = default;
};

/// An intermediate image, with a float per pixel for each view. A pitch of 0 means no image.
struct PassImage {
  std::size_t offset = 0;
  int pitch = 0;
  constexpr explicit operator bool() const { return pitch != 0; }

  bool operator==(const PassImage&) const = default;
};

/// Per-pixel state that an operation updates from view to view: `planes` maps, stored one below the
/// other.
struct State {
  static constexpr int kMaxPlanes = 4;

  Map map;
  int height = 0;
  int planes = 0;

  bool operator==(const State&) const = default;
};

/// Turns offsets into addresses, for one view.
struct PlanMemory {
  std::byte* fixed = nullptr;
  std::byte* own = nullptr;

  template <class T>
  [[nodiscard]] TOMOPREP_PORTABLE const T* at(Table<T> table) const {
    return reinterpret_cast<const T*>((table.per_view ? own : fixed) + table.offset);
  }
  template <class T>
  [[nodiscard]] TOMOPREP_PORTABLE T* at(PerView<T> values) const {
    return reinterpret_cast<T*>(own + values.offset);
  }
  template <class T>
  [[nodiscard]] TOMOPREP_PORTABLE T* at(Carried<T> value) const {
    return reinterpret_cast<T*>(fixed + value.offset);
  }
  [[nodiscard]] TOMOPREP_PORTABLE float* at(Map map, int x, int y) const {
    return reinterpret_cast<float*>(fixed + map.offset) + ((y * map.pitch) + x);
  }
  [[nodiscard]] TOMOPREP_PORTABLE float* at(PassImage image, int x, int y) const {
    return reinterpret_cast<float*>(own + image.offset) + ((y * image.pitch) + x);
  }
  [[nodiscard]] TOMOPREP_PORTABLE float* at(const State& state, int plane, int x, int y) const {
    return at(state.map, x, y) + (static_cast<std::size_t>(plane) * state.height * state.map.pitch);
  }
};

}  // namespace tomoprep
