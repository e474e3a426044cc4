#pragma once

#include <cstring>
#include <string>

namespace tomoprep::test {

/// As the value lies in memory.
template <class T>
std::string bytes_of(T value) {
  std::string bytes(sizeof(T), '\0');
  std::memcpy(bytes.data(), &value, sizeof(T));
  return bytes;
}

}  // namespace tomoprep::test
