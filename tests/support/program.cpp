#include "tests/support/program.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <thread>

#include "tests/support/catch.hpp"

namespace tomoprep::test {
namespace {

/// Reads a process's peak resident memory from /proc. The figure from wait4 would start from the
/// parent's.
long peak_kib(pid_t process) {
  // This runs every millisecond, so it does without a stream's parsing.
  std::array<char, 4096> status{};
  const int file = open(("/proc/" + std::to_string(process) + "/status").c_str(), O_RDONLY);
  if (file < 0) return 0;
  const bool is_read = read(file, status.data(), status.size() - 1) > 0;
  close(file);
  const char* line = is_read ? std::strstr(status.data(), "VmHWM:") : nullptr;
  return line == nullptr ? 0 : std::strtol(line + std::strlen("VmHWM:"), nullptr, 10);
}

/// A pseudo-terminal, and what has been printed on it.
class Terminal {
 public:
  Terminal() { REQUIRE((grantpt(master_) == 0 && unlockpt(master_) == 0)); }
  ~Terminal() { close(master_); }
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;

  [[nodiscard]] Path path() const { return ptsname(master_); }

  [[nodiscard]] std::string text() const {
    std::string all;
    std::array<char, 4096> piece{};
    for (ssize_t got = 0; (got = read(master_, piece.data(), piece.size())) > 0;)
      all.append(piece.data(), got);
    return all;
  }

 private:
  int master_ = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK);
};

}  // namespace

Exit tomoprep(const Scratch& folder, const std::string& arguments, const Launch& launch) {
  const Scratch logs;
  const Path program =
      std::filesystem::read_symlink("/proc/self/exe").parent_path() / launch.program;
  std::optional<Terminal> terminal;
  if (launch.on_terminal) terminal.emplace();
  std::string shell = "/bin/sh";
  std::string flag = "-c";
  std::string script = concat("cd ", folder.path(), " || exit 99\n", launch.before, "\nexec ",
                              program, " >", Path(logs / "out"), " 2>",
                              terminal ? terminal->path() : Path(logs / "err"), ' ', arguments);
  std::array<char*, 4> words = {shell.data(), flag.data(), script.data(), nullptr};
  pid_t process = 0;
  REQUIRE(posix_spawn(&process, shell.c_str(), nullptr, nullptr, words.data(), environ) == 0);

  Exit exit;
  int status = 0;
  while (waitpid(process, &status, WNOHANG) == 0) {
    if (const long kib = peak_kib(process); kib > 0) exit.peak_kib = kib;
    if (launch.meanwhile) launch.meanwhile(process);
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  exit.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  exit.out = load_bytes(logs / "out");
  exit.err = terminal ? terminal->text() : load_bytes(logs / "err");
  return exit;
}

Exit must(const Scratch& folder, const std::string& arguments, const Launch& launch) {
  Exit exit = tomoprep(folder, arguments, launch);
  CAPTURE(arguments, exit.err);
  REQUIRE(exit.status == 0);
  return exit;
}

std::string on(BackendKind backend) {
  return backend == BackendKind::cuda ? " --backend cuda" : " --backend cpu";
}

Json load_json(const Path& path) { return parse_json(load_bytes(path)); }

}  // namespace tomoprep::test
