#include "app/interrupt.hpp"

#include <atomic>
#include <csignal>

#include "data/error.hpp"

namespace tomoprep::app {
namespace {

std::atomic<bool> interrupted = false;

}  // namespace

void catch_signals() {
  struct sigaction action{};
  action.sa_handler = [](int) {
    interrupted = true;
    for (const int second : {SIGINT, SIGTERM}) static_cast<void>(std::signal(second, SIG_DFL));
  };
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  // A limit on file size then fails the write, like a full disk, where it would kill the process.
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
}

void check_interrupt() {
  if (interrupted) throw Interrupted();
}

}  // namespace tomoprep::app
