#pragma once

#include <functional>
#include <stdexcept>
#include <string>

#include "base/text.hpp"

namespace tomoprep {

/// The base of the library's exceptions. A message names the file or key, the cause and, where
/// there is one, the remedy. It is one printable line, whatever bytes a file name or a header
/// holds.
class BaseError : public std::runtime_error {
 public:
  template <class... Parts>
  explicit BaseError(const Parts&... parts) : BaseError({TextPart(parts)...}) {}
  explicit BaseError(std::initializer_list<TextPart> parts);
};

/// The request itself is wrong: an option, a configuration key or a stage list.
class UsageError : public BaseError {
 public:
  using BaseError::BaseError;
};

/// A file cannot be read or written, or sizes or counts disagree.
class DataError : public BaseError {
 public:
  using BaseError::BaseError;
};

/// The GPU or one of its libraries is missing or has failed.
class DeviceError : public BaseError {
 public:
  using BaseError::BaseError;
};

/// An allocation on the GPU or on the host was refused. A smaller one may still work.
class OutOfMemory : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

/// The GPU has stopped finishing its work, so whatever waits for it may never return.
class HungDevice : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

/// The caller asked for the work to stop.
class Interrupted : public BaseError {
 public:
  Interrupted() : BaseError("interrupted") {}
};

/// Receives a warning: something the user should know that does not stop the work. The library
/// itself never prints.
using Warn = std::function<void(const std::string&)>;

}  // namespace tomoprep
