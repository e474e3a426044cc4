// A configuration, then after each form feed an assignment as --set takes it.

#include "pipeline/config/config.hpp"

#include <algorithm>

#include "data/geometry.hpp"
#include "tests/fuzz/harness.hpp"

namespace tomoprep::fuzz {
namespace {

Configuration read(std::string_view input) {
  std::size_t end = std::min(input.find('\f'), input.size());
  Configuration config = Configuration::parse(input.substr(0, end));
  while (end < input.size()) {
    input.remove_prefix(end + 1);
    end = std::min(input.find('\f'), input.size());
    config.set(input.substr(0, end));
  }
  return config;
}

}  // namespace

void try_input(std::string_view input) {
  std::string written;
  try {
    Configuration config = read(input);
    written = config.to_toml();
    resolve_geometry(config.settings, {4, 3}, 2).require_poses("a stage");
  } catch (const BaseError& error) {
    require(*error.what() != '\0', "a refusal has a message");
  }
  if (written.empty()) return;
  // What `plan` prints must be taken again, so an exception here is a finding.
  const std::string again = Configuration::parse(written).to_toml();
  require(again == written, "a configuration reads back from its own TOML");
}

}  // namespace tomoprep::fuzz
