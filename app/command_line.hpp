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
  std::string name;   ///< "output,o" has a short form too.
  std::string value;  ///< What help calls its value. Empty for a switch.
  std::string help;
  bool repeats = false;
  bool takes_series =
      false;  ///< The files that a shell's wildcard gives after its value are values too.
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
  /// Empty if it is not given.
  [[nodiscard]] std::string text(std::string_view name) const;
  [[nodiscard]] std::string required(std::string_view name) const;
  [[nodiscard]] double number(std::string_view name, double fallback, Range range) const;
  [[nodiscard]] std::vector<double> numbers(std::string_view name) const;
  [[nodiscard]] int integer(std::string_view name, int fallback, int low, int high) const;
  /// From a list with commas.
  [[nodiscard]] std::vector<int> integers(std::string_view name, int low, int high) const;
  /// From WIDTHxHEIGHT.
  [[nodiscard]] Size size(std::string_view name, Size fallback) const;
  /// The place of its value among `choices`; 0 if it is not given.
  [[nodiscard]] int choice(std::string_view name, const std::vector<std::string>& choices) const;

 private:
  std::vector<std::string> positional_;
  std::map<std::string, std::vector<std::string>, std::less<>> values_;
};

/// The table of options in a command's help.
std::string describe(std::span<const OptionGroup> groups);

}  // namespace tomoprep::app
