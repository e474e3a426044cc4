#include "pipeline/config/config.hpp"

#include <algorithm>
#include <utility>

#include "data/parameters/presets.hpp"
#include "data/slices.hpp"
#include "pipeline/config/toml.hpp"
#include "stages/registry.hpp"

namespace tomoprep {
namespace {

/// A key's table: "geometry" for "geometry.pixel_mm".
std::string table_of(std::string_view key) { return std::string(key.substr(0, key.find('.'))); }

Rank rank_of(const StageConfig& stage) { return stage.info->rank; }

/// Where to insert a stage of this rank into a list that lacks it.
std::vector<StageConfig>::iterator place_for(Rank rank, std::vector<StageConfig>& stages) {
  // `normalize` and `polynomial` are also valid out of rank order, so they do not bound the search.
  const auto must_follow = [&](const StageConfig& stage) {
    return rank_of(stage) > rank && rank_of(stage) != Rank::normalize &&
           rank_of(stage) != Rank::polynomial;
  };
  const auto limit = std::ranges::find_if(stages, must_follow);
  auto place = limit;
  while (place != stages.begin() &&
         (rank_of(place[-1]) == Rank::anywhere || rank_of(place[-1]) > rank))
    --place;
  // Filters and changes of the grid stay after the corrections, and before the logarithm.
  while (rank >= Rank::log && place != limit && rank_of(*place) == Rank::anywhere) ++place;
  return place;
}

}  // namespace

StageConfig::StageConfig(std::string_view type, std::string own_name)
    : info(&find_stage(type)),
      name(std::move(own_name)),
      arguments(info->parameters, label() + '.') {
  if (name.find_first_of(".=") != std::string::npos || is_setting_table(name)) {
    throw UsageError("a stage cannot be named '", name, "', which a key could not tell apart");
  }
}

Domain StageConfig::domain_after(Domain input) const {
  return arguments.has("domain") ? arguments.choice<Domain>("domain")
                                 : info->result.value_or(input);
}

Needs needs_of(std::span<const StageConfig> stages) {
  Needs all;
  for (const StageConfig& stage : stages) all += stage.needs();
  return all;
}

Configuration Configuration::parse(std::string_view toml, const std::string& source,
                                   const std::filesystem::path& folder) {
  Configuration config;
  read_toml(toml, source, folder, config);
  return config;
}

void Configuration::merge(std::string_view toml, const std::string& source,
                          const std::filesystem::path& folder) {
  Configuration later = parse(toml, source, folder);
  const auto is_stated = [&](const std::string& key) {
    return later.settings.has(key) && later.settings.origin(key) != Origin::fallback;
  };
  // These two keys specify the same thing, so stating either replaces both.
  if (is_stated("geometry.chest_wall") || is_stated("geometry.source_foot_px")) {
    settings.erase("geometry.chest_wall");
    settings.erase("geometry.source_foot_px");
  }
  for (const Parameter& parameter : settings.parameters()) {
    const std::string& key = parameter.name;
    if (is_stated(key)) settings.set(key, later.settings.value(key), later.settings.origin(key));
  }
  if (later.has_stage_list) stages = std::move(later.stages);
  has_stage_list = has_stage_list || later.has_stage_list;
}

void Configuration::use_preset(std::string_view name) {
  std::vector<StageConfig> own = parse(find_preset(name).toml).stages;
  has_stage_list = true;
  has_default_stages = false;
  std::erase_if(stages,
                [&](const StageConfig& stage) { return stage.is_from_preset || own.empty(); });
  if (!own.empty() && rank_of(own.back()) < Rank::cosine_weight) {
    // The preset ends at line integrals or earlier, so drop the weights, the ramp, and the stages
    // after the ramp, which are meant for its result.
    stages.erase(std::ranges::find(stages, Rank::ramp, rank_of), stages.end());
    std::erase_if(stages,
                  [](const StageConfig& stage) { return rank_of(stage) >= Rank::cosine_weight; });
  }
  add_missing(std::move(own));
}

void Configuration::add_missing(std::vector<StageConfig> preset) {
  for (StageConfig& stage : preset) {
    if (has_stage(stage.info->type)) continue;
    stage.is_from_preset = true;
    const auto place = place_for(rank_of(stage), stages);
    stages.insert(place, std::move(stage));
  }
}

void Configuration::use_default_stages() {
  use_preset(kDefaultPreset);
  has_default_stages = true;
  follow_slices();
}

/// Extends the default stages to `fbp` once slices are asked for. What has been set in them stays.
void Configuration::follow_slices() {
  if (has_default_stages && asks_for_slices(settings))
    add_missing(parse(find_preset("fbp").toml).stages);
}

void Configuration::resume_default_stages(Domain domain) {
  if (!has_default_stages || !asks_for_slices(settings)) return;
  Rank done = Rank::anywhere;
  if (domain == Domain::transmission) done = Rank::bad_pixels;
  if (is_logarithmic(domain)) done = domain == Domain::line_integral ? Rank::log : Rank::ramp;
  std::erase_if(stages, [&](const StageConfig& stage) { return rank_of(stage) <= done; });
}

void Configuration::add_stage(StageConfig stage) {
  if (std::exchange(has_default_stages, false)) stages.clear();
  if (stages.size() == kMaxStages) throw UsageError("there can be at most ", kMaxStages, " stages");
  if (!stage.name.empty() && std::ranges::count(stages, stage.name, &StageConfig::name) > 0)
    throw UsageError("two stages are named '", stage.name, "'; rename one");
  stages.push_back(std::move(stage));
  has_stage_list = true;
}

void Configuration::bind(const std::string& label, CustomFunction function) {
  const auto is_it = [&](const StageConfig& stage) {
    return stage.info->type == "custom" && stage.label() == label;
  };
  if (std::ranges::count_if(stages, is_it) != 1)
    throw UsageError("a function needs exactly one stage of the type custom that is named '", label,
                     "'");
  std::ranges::find_if(stages, is_it)->function = std::move(function);
}

void Configuration::set(std::string_view assignment) {
  const std::size_t equals = assignment.find('=');
  const bool has_value = equals != std::string_view::npos;
  const auto [arguments, name] =
      locate(std::string(has_value ? trimmed(assignment.substr(0, equals)) : ""), assignment);
  set_from_toml(arguments, name, trimmed(assignment.substr(equals + 1)));
  follow_slices();
}

void Configuration::set(const std::string& key, Value value) {
  const auto [arguments, name] = locate(key, key);
  arguments.set(name, std::move(value), Origin::option);
  follow_slices();
}

std::pair<Arguments&, std::string> Configuration::locate(const std::string& key,
                                                         std::string_view given) {
  const std::string table = table_of(key);
  if (table == key) {
    throw UsageError("a setting is TABLE.KEY=VALUE or STAGE.KEY=VALUE, such as ramp.window=hann, ",
                     "not '", given, "'");
  }
  if (is_setting_table(table)) return {settings, key};
  return {stage_arguments(table, key), key.substr(table.size() + 1)};
}

Arguments& Configuration::stage_arguments(const std::string& label, const std::string& key) {
  if (const auto named = std::ranges::find(stages, label, &StageConfig::name);
      named != stages.end()) {
    return named->arguments;
  }
  const auto is_of_type = [&](const StageConfig& stage) { return stage.info->type == label; };
  const auto count = std::ranges::count_if(stages, is_of_type);
  if (count == 1) return std::ranges::find_if(stages, is_of_type)->arguments;
  if (count > 1) {
    throw UsageError("cannot set ", key, ": there are ", count, " stages of type ", label,
                     "; give the one you mean a `name`, and use that");
  }
  std::vector<std::string> known = setting_tables();
  for (const StageConfig& stage : stages) known.push_back(stage.label());
  throw UsageError("cannot set ", key, ": there is no stage or table '", label, "'; ",
                   suggestion(label, known));
}

bool Configuration::has_stage(std::string_view type) const {
  return std::ranges::any_of(stages, [&](const auto& stage) { return stage.info->type == type; });
}

std::string Configuration::to_toml() const {
  std::string text = concat("version = ", kConfigVersion, '\n');
  if (has_stage_list && stages.empty()) text += "stage = []\n";
  const auto add = [&](std::string_view name, const Value& value) {
    text += concat(name, " = ", tomoprep::to_toml(value), '\n');
  };
  std::string table;
  for (const Parameter& parameter : settings.parameters()) {
    if (!settings.has(parameter.name)) continue;
    if (table != table_of(parameter.name)) {
      table = table_of(parameter.name);
      text += concat("\n[", table, "]\n");
    }
    add(parameter.name.substr(table.size() + 1), settings.value(parameter.name));
  }
  for (const StageConfig& stage : stages) {
    text += "\n[[stage]]\n";
    add("type", stage.info->type);
    if (!stage.name.empty()) add("name", stage.name);
    for (const Parameter& parameter : stage.info->parameters) {
      if (stage.arguments.has(parameter.name))
        add(parameter.name, stage.arguments.value(parameter.name));
    }
  }
  return text;
}

}  // namespace tomoprep
