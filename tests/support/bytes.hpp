#pragma once

#include <cstring>
#include <string>

namespace tomoprep::test {

/// Returns the value's bytes as they lie in memory.
template <class T>
std::string bytes_of(T value) {
  std::string bytes(sizeof(T), '\0');
  std::memcpy(bytes.data(), &value, sizeof(T));
  return bytes;
}

}  // namespace tomoprep::test
