#pragma once

// What every function of the C interface does at the boundary.

#include <tomoprep/tomoprep.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <span>

#include "base/error.hpp"

namespace tomoprep::c {

/// Stores the message of the exception being handled for tomoprep_last_error(), and returns its
/// status.
tomoprep_status current_status() noexcept;

/// Runs `body`, and turns any exception into a status. `body` may return false for a time-out.
template <class Body>
tomoprep_status guard(const Body& body) noexcept {
  try {
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return TOMOPREP_OK;
    } else {
      return body() ? TOMOPREP_OK : TOMOPREP_TIMEOUT;
    }
  } catch (...) {
    return current_status();
  }
}

template <class T>
T* required(T* pointer, const char* name) {
  if (pointer == nullptr) throw UsageError("the argument `", name, "` is NULL");
  return pointer;
}

template <class T>
std::optional<T> pointed(const T* value) {
  return value == nullptr ? std::nullopt : std::optional(*value);
}

/// Writes an optional output argument, unless it is null.
template <class T, class Value>
void give(T* to, Value value) {
  if (to != nullptr) *to = static_cast<T>(value);
}

/// Each struct's size in the first release, which is the least that a caller may give.
template <class T>
inline constexpr std::size_t kFirstSize = 0;
template <>
inline constexpr std::size_t kFirstSize<tomoprep_image> = 56;
template <>
inline constexpr std::size_t kFirstSize<tomoprep_options> = 96;
template <>
inline constexpr std::size_t kFirstSize<tomoprep_info> = 56;
template <>
inline constexpr std::size_t kFirstSize<tomoprep_sweep> = 56;
template <>
inline constexpr std::size_t kFirstSize<tomoprep_frame> = 80;

/// The struct's size in the caller's header. Throws UsageError if that is implausible.
template <class T>
std::size_t size_given(const T* given, const char* name) {
  static_assert(kFirstSize<T> > 0 && kFirstSize<T> <= sizeof(T));
  constexpr std::size_t kAbsurd = 4096;
  const std::size_t size = required(given, name)->struct_size;
  if (size < kFirstSize<T> || size > kAbsurd)
    throw UsageError("the struct_size of `", name, "` is ", size,
                     "; set it to the struct's sizeof");
  return size;
}

/// Reads item `index` of an array of structs from any release's header. Members that the caller's
/// struct lacks are read as zero. Members that this release lacks must be zero.
template <class T>
T read_struct(const T* given, const char* name, std::size_t index = 0) {
  const std::size_t size = size_given(given, name);
  const std::span bytes(reinterpret_cast<const unsigned char*>(given) + (index * size), size);
  T own{};
  const std::size_t known = std::min(size, sizeof(T));
  std::memcpy(&own, bytes.data(), known);
  const bool is_newer = [&] {
    if constexpr (requires { own.reserved; }) {
      if (own.reserved != 0) return true;
    }
    return std::ranges::any_of(bytes.subspan(known), [](auto byte) { return byte != 0; });
  }();
  if (own.struct_size != size) throw UsageError("each of `", name, "` needs its struct_size");
  if (is_newer) {
    throw UsageError("`", name, "` sets a member that this release lacks; zero the struct before ",
                     "filling it, or install a newer tomoprep");
  }
  return own;
}

}  // namespace tomoprep::c
