#pragma once

#include <map>
#include <string>

#include "tests/support/program.hpp"

namespace tomoprep::test {

/// A folder with the stack `p.tif` and the output `earlier.tif`, for commands that must harm
/// nothing.
class Workplace {
 public:
  Workplace();

  /// Runs a command that has to fail with `status`, and to leave every file as it was. Returns its
  /// messages.
  [[nodiscard]] std::string fails(const std::string& arguments, int status,
                                  const Launch& launch = {}) const;

  /// Returns the hash of every file in the folder, including hidden ones.
  [[nodiscard]] std::map<Path, std::string> contents() const;

  Scratch folder;
};

}  // namespace tomoprep::test
