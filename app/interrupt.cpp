#include "app/interrupt.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

#include "base/error.hpp"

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
  // Leave SIGHUP ignored if it already is, as under nohup.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  // Exceeding the file size limit fails the write, like a full disk, and does not kill the process.
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
}

void fill_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    // open() returns the lowest free descriptor, which is this stream's.
    if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", O_RDWR) != stream)
      throw DataError("cannot open /dev/null");
  }
}

void check_interrupt() {
  if (interrupted) throw Interrupted();
}

}  // namespace tomoprep::app
