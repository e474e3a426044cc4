#pragma once

// Runs the executable as a user does.

#include <functional>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "pipeline/backend/backend.hpp"
#include "tests/support/files.hpp"

namespace tomoprep::test {

struct Exit {
  int status = 0;  ///< The exit status, or 128 plus the signal that ended the process.
  std::string out;
  std::string err;
  long peak_kib = 0;  ///< The peak resident memory.
};

struct Launch {
  /// Shell commands to run before the program, such as `ulimit -f 8`.
  std::string before{};
  /// Called repeatedly with the process's id while it runs.
  std::function<void(int)> meanwhile{};
  bool on_terminal = false;          ///< Whether stderr is a pseudo-terminal.
  std::string program = "tomoprep";  ///< The executable's name, in the tests' own folder.
};

/// Runs the program in `folder`. The shell splits and expands `arguments`.
Exit tomoprep(const Scratch& folder, const std::string& arguments, const Launch& launch = {});

/// Runs the program as tomoprep() does, and requires exit status 0.
Exit must(const Scratch& folder, const std::string& arguments, const Launch& launch = {});

/// Returns the option " --backend NAME".
std::string on(BackendKind backend);

Json load_json(const Path& path);

}  // namespace tomoprep::test
