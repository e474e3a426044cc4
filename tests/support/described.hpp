#pragma once

#include <string>
#include <vector>

#include "tests/support/program.hpp"

namespace tomoprep::test {

using List = std::vector<double>;

/// Runs `tomoprep info --json`, and holds its output and its warnings.
struct Described {
  Described(const Scratch& folder, const std::string& arguments) {
    const Exit exit = must(folder, "info --json " + arguments);
    json = parse_json(exit.out);
    warnings = exit.err;
  }

  /// Returns a setting as "VALUE (ORIGIN)".
  [[nodiscard]] std::string setting(const std::string& key) const {
    const auto& entry = json.at("settings").at(key);
    return concat(entry.at("value").dump(), " (", entry.at("origin").get<std::string>(), ')');
  }

  Json json;
  std::string warnings;
};

}  // namespace tomoprep::test
