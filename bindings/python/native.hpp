#pragma once

// What the parts of tomoprep._native share. The package's own code is its only user.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <functional>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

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

/// Keeps messages from any thread until Python asks, so that none of ours needs the GIL.
class Messages {
 public:
  void add(LogLevel severity, const std::string& text) {
    const std::scoped_lock lock(mutex_);
    kept_.emplace_back(severity == LogLevel::warning, text);
  }
  /// Each with whether it is a warning.
  nb::list take();

 private:
  std::mutex mutex_;
  std::vector<std::pair<bool, std::string>> kept_;
};

/// Bytes that are not UTF-8, as a path may have, are replaced.
nb::str to_str(const std::string& text);
DType type_named(const std::string& name);
nb::dlpack::dtype to_dlpack(DType type);

/// Calls `attempt` with short time-outs and without the GIL, until it succeeds or `seconds` are up.
/// Ctrl-C ends it in between.
bool keep_trying(double seconds, const std::function<bool(Timeout)>& attempt);

void bind_files(nb::module_& module);
void bind_pipeline(nb::module_& module);

}  // namespace tomoprep::python
