#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/frame.hpp"
#include "data/parameters/parameter.hpp"

namespace tomoprep::app {

struct Option {
  std::string name;   ///< The long name, and any short one after a comma: "output,o".
  std::string value;  ///< The value's placeholder in the help. Empty for a switch.
  std::string help;
  bool repeats = false;
  /// Whether the files that a shell wildcard expands to after the first value are values too.
  bool takes_series = false;
};

struct OptionGroup {
  std::string title;
  std::vector<Option> options;
};

/// A command's parsed arguments. A wrong value is a UsageError that names the option.
class CommandLine {
 public:
  CommandLine(std::span<const std::string> words, std::span<const OptionGroup> groups,
              bool takes_inputs = true);

  [[nodiscard]] const std::vector<std::string>& positional() const { return positional_; }
  [[nodiscard]] bool has(std::string_view name) const { return values_.contains(name); }
  [[nodiscard]] std::vector<std::string> all(std::string_view name) const;
  /// Returns the option's first value. Empty if the option is not given.
  [[nodiscard]] std::string text(std::string_view name) const;
  [[nodiscard]] std::string required(std::string_view name) const;
  [[nodiscard]] double number(std::string_view name, double fallback, Range range) const;
  [[nodiscard]] std::vector<double> numbers(std::string_view name) const;
  [[nodiscard]] int integer(std::string_view name, int fallback, int low, int high) const;
  /// Parses the option's value as a comma-separated list of integers.
  [[nodiscard]] std::vector<int> integers(std::string_view name, int low, int high) const;
  /// Parses the option's value as WIDTHxHEIGHT.
  [[nodiscard]] Size size(std::string_view name, Size fallback) const;
  /// Returns the index of the option's value in `choices`, or 0 if the option is not given.
  [[nodiscard]] int choice(std::string_view name, const std::vector<std::string>& choices) const;

 private:
  std::vector<std::string> positional_;
  std::map<std::string, std::vector<std::string>, std::less<>> values_;
};

/// The table of options in a command's help.
std::string describe(std::span<const OptionGroup> groups);

}  // namespace tomoprep::app
