#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace tomoprep {

/// Evenly spaced values, one per view: `{ first = -25, last = 25 }`.
struct Spacing {
  double first = 0;
  double last = 0;
  int views = 0;  ///< The key `count`: the number of views that it requires. 0 for any.

  [[nodiscard]] std::vector<double> values(int count) const;
  bool operator==(const Spacing&) const = default;
};

/// What a configuration key can hold.
using Value =
    std::variant<bool, double, std::string, std::vector<double>, Spacing, std::vector<std::string>>;

/// The value as it is written in TOML.
std::string to_toml(const Value& value);

enum class Form : std::uint8_t {
  boolean,
  number,
  integer,
  number_or_pair,  ///< One number for both axes, or [x, y].
  point,           ///< [x, y].
  rectangle,       ///< [x, y, width, height], in whole pixels.
  list,
  per_view,  ///< A list, or a Spacing.
  choice,
  text,
  path,
  number_or_path,   ///< A number, a path, or one of `choices`.
  number_or_paths,  ///< A number, a path, a list of paths, or one of `choices`.
  list_or_path,     ///< A list of numbers, or the path of a file that holds them.
  frames,           ///< Indices and slices as text, or a list of indices.
};

/// The numbers that a parameter takes. By default, all that a float32 can hold.
struct Range {
  static constexpr double kLargest = std::numeric_limits<float>::max();

  double low = -kLargest;
  double high = kLargest;
  bool excludes_low = false;
};

inline constexpr Range kPositive{.low = 0, .excludes_low = true};
inline constexpr Range kNotNegative{.low = 0};

/// The declaration of one key. Checking, help, `--set`, the report and the docs derive from it.
struct Parameter {
  std::string name;
  Form form = Form::number;
  std::string unit{};
  Range range{};
  std::vector<std::string> choices{};
  std::optional<Value> fallback{};  ///< The default.
  bool required = false;
  std::string help;

  /// Describes the values that the parameter takes: "a number in (0, 1]".
  [[nodiscard]] std::string expectation() const;

  /// Throws UsageError, naming `key`, unless `value` is valid for the parameter.
  void check(const Value& value, const std::string& key) const;

  /// Whether `value` names one file or several.
  [[nodiscard]] bool is_path(const Value& value) const;
};

}  // namespace tomoprep
