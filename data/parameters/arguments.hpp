#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/frame.hpp"
#include "data/parameters/parameter.hpp"
#include "data/selection.hpp"

namespace tomoprep {

/// Where a value came from, in rising order of precedence.
enum class Origin : std::uint8_t {
  fallback,
  assumed,
  scanner,
  images,
  file,
  configuration,
  option
};

std::string_view name(Origin origin);

/// Checked values for a list of parameters, each with its origin.
class Arguments {
 public:
  /// `prefix` goes before a name in messages. `parameters` must outlive this.
  Arguments(std::span<const Parameter> parameters, std::string prefix);

  /// Sets a value, unless the current one has an origin of higher precedence. Throws UsageError for
  /// an unknown name or an invalid value.
  void set(std::string_view name, Value value, Origin origin);
  void erase(std::string_view name);

  /// Throws UsageError if a required parameter has no value.
  void check_complete() const;

  [[nodiscard]] std::span<const Parameter> parameters() const { return parameters_; }
  /// Finds a parameter by name. Throws UsageError, suggesting the nearest name, if there is none.
  [[nodiscard]] const Parameter& parameter(std::string_view name) const;
  /// The full key, with the prefix, by which the user sets the parameter.
  [[nodiscard]] std::string key(std::string_view name) const;

  [[nodiscard]] bool has(std::string_view name) const { return entries_.contains(name); }
  [[nodiscard]] const Value& value(std::string_view name) const { return entry(name).value; }
  [[nodiscard]] Origin origin(std::string_view name) const { return entry(name).origin; }
  [[nodiscard]] bool is_number(std::string_view name) const;
  [[nodiscard]] bool is_path(std::string_view name) const;
  /// The names whose values are guesses.
  [[nodiscard]] std::vector<std::string> assumed() const { return with_origin(Origin::assumed); }
  [[nodiscard]] std::vector<std::string> with_origin(Origin wanted) const;

  [[nodiscard]] bool flag(std::string_view name) const;
  [[nodiscard]] double number(std::string_view name) const;
  /// The number as float32, the precision that stages work in.
  [[nodiscard]] float real(std::string_view name) const;
  [[nodiscard]] int integer(std::string_view name) const;
  [[nodiscard]] const std::string& text(std::string_view name) const;
  [[nodiscard]] const std::vector<double>& list(std::string_view name) const;
  [[nodiscard]] std::array<double, 2> pair(std::string_view name) const;
  /// The value as a rectangle. Throws UsageError if it does not fit in `frame`.
  [[nodiscard]] Rect rectangle(std::string_view name, Size frame) const;
  /// One value for each selected view. Throws DataError if the list's length, or the spacing's
  /// count, does not fit the selection.
  [[nodiscard]] std::vector<double> per_view(std::string_view name, const Selection& views) const;
  /// The one path that the key holds, or its list of them.
  [[nodiscard]] std::vector<std::string> paths(std::string_view name) const;
  /// Replaces each of the key's paths with `change(path)`.
  void change_paths(std::string_view name,
                    const std::function<std::string(const std::string&)>& change);

  /// The chosen word as an enum, whose values must be in the order of the parameter's choices.
  template <class Enum>
  [[nodiscard]] Enum choice(std::string_view name) const {
    return static_cast<Enum>(choice_index(name));
  }

 private:
  struct Entry {
    Value value;
    Origin origin = Origin::fallback;
  };

  [[nodiscard]] const Entry& entry(std::string_view name) const;
  [[nodiscard]] std::ptrdiff_t choice_index(std::string_view name) const;

  std::span<const Parameter> parameters_;
  std::string prefix_;
  std::map<std::string, Entry, std::less<>> entries_;
};

}  // namespace tomoprep
