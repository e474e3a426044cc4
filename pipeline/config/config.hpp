#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/frame.hpp"
#include "data/parameters/arguments.hpp"
#include "data/parameters/settings.hpp"
#include "stages/api/stage.hpp"

namespace tomoprep {

inline constexpr std::size_t kMaxStages = 256;

struct StageConfig {
  /// Throws UsageError for an unknown type.
  explicit StageConfig(std::string_view type, std::string own_name = {});

  /// The stage's name, or its type if it has no name.
  [[nodiscard]] const std::string& label() const { return name.empty() ? info->type : name; }

  [[nodiscard]] Needs needs() const { return info->needs(arguments); }
  /// The domain of the stage's result, for input of this one.
  [[nodiscard]] Domain domain_after(Domain input) const;

  const StageInfo* info;
  std::string name;
  Arguments arguments;
  bool is_from_preset = false;
  CustomFunction function{};  ///< The caller's, for a stage of the type `custom`.
};

/// The union of the stages' calibration needs.
Needs needs_of(std::span<const StageConfig> stages);

/// A configuration: settings, and a list of stages.
class Configuration {
 public:
  /// Reads TOML. `source` names it in messages, and relative paths in it start from `folder`.
  static Configuration parse(std::string_view toml, const std::string& source = "configuration",
                             const std::filesystem::path& folder = {});

  /// Merges more TOML into this configuration. Its tables win key by key, and its stage list, if it
  /// has one, replaces the current list.
  void merge(std::string_view toml, const std::string& source, const std::filesystem::path& folder);

  /// Makes the stage list end where the preset's does. Stages that belong before that end stay,
  /// unless an earlier preset added them. The preset's stages that are missing are inserted.
  void use_preset(std::string_view name);
  /// Takes the stages for a configuration that names none: `fbp` for slices, else the default
  /// preset.
  void use_default_stages();
  /// Drops those of the default stages that the input of this domain has had already, for slices.
  void resume_default_stages(Domain domain);

  /// Appends a stage, whose keys can then be set.
  void add_stage(StageConfig stage);

  /// Gives a function to the stage of the type `custom` that has this name.
  void bind(const std::string& label, CustomFunction function);

  /// Overrides one key, from `KEY=VALUE`. VALUE is TOML, or else a string.
  void set(std::string_view assignment);
  void set(const std::string& key, Value value);

  [[nodiscard]] bool has_stage(std::string_view type) const;

  /// The configuration as TOML, from which parse() would rebuild it.
  [[nodiscard]] std::string to_toml() const;

  Arguments settings = default_settings();
  std::vector<StageConfig> stages;
  /// Whether `stages` has been given, even as an empty list. If not, the default preset applies.
  bool has_stage_list = false;
  bool has_default_stages = false;
  std::filesystem::path poses_file;  ///< Where the numbers of `geometry.poses` were read from.
  std::optional<Size> poses_size;    ///< The size of frame that this file says it is for.

 private:
  /// The settings or stage arguments that hold `key`, and the key's name within them.
  std::pair<Arguments&, std::string> locate(const std::string& key, std::string_view given);
  void add_missing(std::vector<StageConfig> preset);
  void follow_slices();
  Arguments& stage_arguments(const std::string& label, const std::string& key);
};

/// Calls `use(arguments, name)` for each of the settings and the stages' keys that has a value.
template <class AnyConfig, class Use>
void for_each_value(AnyConfig& config, Use use) {
  const auto visit = [&](auto& arguments) {
    for (const Parameter& parameter : arguments.parameters()) {
      if (arguments.has(parameter.name)) use(arguments, parameter.name);
    }
  };
  visit(config.settings);
  for (auto& stage : config.stages) visit(stage.arguments);
}

}  // namespace tomoprep
