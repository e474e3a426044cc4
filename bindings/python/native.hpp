#pragma once

// What the parts of tomoprep._native share. The package's own code is its only user.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <functional>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "bindings/python/interpreter.hpp"
#include "pipeline/backend/backend.hpp"
#include "pipeline/stream/messages.hpp"
#include "runs/request.hpp"

namespace tomoprep::python {

namespace nb = nanobind;

/// Any error of a pipeline that has failed.
class FatalError : public BaseError {
 public:
  using BaseError::BaseError;
};

/// The options that all entry points share.
struct Options {
  Request request;
  BackendOptions backend;
  bool fuse = true;
  bool graph = true;
};

/// Buffers messages from any thread until Python asks for them, so that the library's threads never
/// need the GIL.
class Messages {
 public:
  void add(LogLevel severity, const std::string& text) {
    const std::scoped_lock lock(mutex_);
    kept_.emplace_back(severity == LogLevel::warning, text);
  }
  /// Removes and returns the messages, as (is_warning, text) tuples.
  nb::list take();

 private:
  std::mutex mutex_;
  std::vector<std::pair<bool, std::string>> kept_;
};

template <class T>
T item(const nb::kwargs& given, const char* name) {
  return nb::cast<T>(given[name]);
}

/// Converts to a Python string, replacing invalid UTF-8, which a path may contain.
nb::str to_str(const std::string& text);
DType type_named(const std::string& name);
nb::dlpack::dtype to_dlpack(DType type);

void bind_files(nb::module_& module);
void bind_pipeline(nb::module_& module);

}  // namespace tomoprep::python
