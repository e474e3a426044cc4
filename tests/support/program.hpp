#pragma once

// Runs the executable as a user does.

#include <functional>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "pipeline/backend/backend.hpp"
#include "tests/support/files.hpp"

namespace tomoprep::test {

struct Exit {
  int status = 0;  ///< 128 and the signal, if one ended it.
  std::string out;
  std::string err;
  long peak_kib = 0;  ///< Its resident memory.
};

struct Launch {
  /// Shell commands that come first, such as `ulimit -f 8`.
  std::string before{};
  /// Called with the process's id again and again while it runs.
  std::function<void(int)> meanwhile{};
  bool on_terminal = false;          ///< Whether its stderr is one.
  std::string program = "tomoprep";  ///< Or another that lies beside it.
};

/// `arguments` are split and expanded by the shell, in `folder`.
Exit tomoprep(const Scratch& folder, const std::string& arguments, const Launch& launch = {});

/// The same, for a command that has to succeed.
Exit must(const Scratch& folder, const std::string& arguments, const Launch& launch = {});

/// " --backend NAME".
std::string on(BackendKind backend);

nlohmann::json load_json(const Path& path);

}  // namespace tomoprep::test
