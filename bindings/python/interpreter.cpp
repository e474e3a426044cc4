#include "bindings/python/interpreter.hpp"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <future>
#include <thread>

namespace tomoprep::python {
namespace {

struct Threads {
  Threads() {
    pthread_atfork(nullptr, nullptr, [] { all().working = 0; });
  }
  static Threads& all() {
    static Threads threads;
    return threads;
  }
  [[nodiscard]] bool is_left_behind(std::thread::id thread) const {
    return exiting != std::thread::id() && exiting != thread;
  }

  std::atomic<std::thread::id> exiting;  ///< The thread that runs the interpreter's exit.
  std::atomic<int> working = 0;          ///< The calls of interruptibly() that still work.
};

[[noreturn]] void sleep_for_ever() {
  while (true) pause();
}

/// Not inlined, as a function that is noexcept need run no destructor before it terminates.
[[gnu::noinline]] void take_gil(PyThreadState* state) {
  // NOLINTNEXTLINE(cppcoreguidelines-special-member-functions)
  struct Unwinding {
    bool is_over = false;
    ~Unwinding() {
      if (!is_over) sleep_for_ever();
    }
  } unwinding;
  PyEval_RestoreThread(state);
  unwinding.is_over = true;
}

}  // namespace

Unlocked::~Unlocked() {
  if (Threads::all().is_left_behind(std::this_thread::get_id())) sleep_for_ever();
  take_gil(state_);
}

bool keep_trying(double seconds, const std::function<bool(Timeout)>& attempt) {
  constexpr std::chrono::nanoseconds kSlice = std::chrono::milliseconds(50);
  const Timeout timeout = in_seconds(seconds);
  const auto start = std::chrono::steady_clock::now();
  while (true) {
    const auto left = timeout ? *timeout - (std::chrono::steady_clock::now() - start) : 2 * kSlice;
    {
      const Unlocked unlocked;
      if (attempt(std::clamp(left, {}, kSlice))) return true;
    }
    if (left <= kSlice) return false;
    if (PyErr_CheckSignals() != 0) throw nanobind::python_error();
  }
}

void interruptibly(const std::function<void(const std::function<void()>&)>& work) {
  Threads& threads = Threads::all();
  std::atomic<bool> stop = false;
  const auto poll = [&, caller = std::this_thread::get_id()] {
    if (stop || threads.is_left_behind(caller)) throw Interrupted();
  };
  ++threads.working;
  std::shared_ptr<void> counted(nullptr, [&](void*) { --threads.working; });
  std::future<void> done = std::async(std::launch::async, [&] {
    const std::shared_ptr<void> own = std::move(counted);
    work(poll);
  });
  try {
    keep_trying(INFINITY, [&](Timeout slice) {
      return done.wait_for(slice.value_or(std::chrono::seconds(0))) == std::future_status::ready;
    });
  } catch (...) {
    stop = true;
    const Unlocked unlocked;
    done.wait();
    throw;
  }
  done.get();
}

void prepare_exit() {
  Threads& threads = Threads::all();
  threads.exiting = std::this_thread::get_id();
  // A run that is interrupted removes its partial files.
  keep_trying(kDefaultWatchdog, [&](Timeout) {
    if (threads.working > 0) std::this_thread::sleep_for(std::chrono::milliseconds(5));
    return threads.working == 0;
  });
}

}  // namespace tomoprep::python
