#pragma once

// Lets go of the GIL in a way that survives the interpreter's exit.

#include <nanobind/nanobind.h>

#include <functional>

#include "pipeline/stream/messages.hpp"

namespace tomoprep::python {

/// Releases the GIL for a scope. An exiting interpreter ends any daemon thread that asks for the
/// GIL back, by unwinding its stack, which aborts in C++. Such a thread sleeps here instead.
class Unlocked {
 public:
  Unlocked() : state_(PyEval_SaveThread()) {}
  ~Unlocked();
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;

 private:
  PyThreadState* state_;
};

/// Calls `attempt` with short time-outs and without the GIL, until it succeeds or `seconds` are up.
/// Between attempts, Ctrl-C throws.
bool keep_trying(double seconds, const std::function<bool(Timeout)>& attempt);

/// Runs `work` on another thread, and passes it a function to poll, which throws after Ctrl-C and
/// when the interpreter exits.
void interruptibly(const std::function<void(const std::function<void()>&)>& work);

/// Stops the work of other threads. The package calls it as the interpreter begins to exit.
void prepare_exit();

}  // namespace tomoprep::python
