#include "pipeline/config/toml.hpp"

#include <toml++/toml.h>

#include <algorithm>
#include <cmath>
#include <optional>

namespace tomoprep {
namespace {

std::optional<double> number_in(const toml::node* node) {
  if (node == nullptr || !node->is_number()) return std::nullopt;
  if (const auto* integer = node->as_integer()) return static_cast<double>(integer->get());
  return node->as_floating_point()->get();
}

std::optional<Value> value_in(const toml::node& node) {
  if (const auto* flag = node.as_boolean()) return flag->get();
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* array = node.as_array()) {
    if (array->is_homogeneous(toml::node_type::string)) {
      std::vector<std::string> texts;
      for (const toml::node& item : *array) texts.push_back(item.as_string()->get());
      return texts;
    }
    std::vector<double> list;
    for (const toml::node& item : *array) {
      const auto number = number_in(&item);
      if (!number) return std::nullopt;
      list.push_back(*number);
    }
    return list;
  }
  if (const auto* table = node.as_table()) {
    const auto first = number_in(table->get("first"));
    const auto last = number_in(table->get("last"));
    const auto count = number_in(table->get("count"));
    if (!first || !last || table->size() != (count ? 3U : 2U)) return std::nullopt;
    if (count && (*count < 1 || *count > kMaxViews || *count != std::floor(*count)))
      return std::nullopt;
    return Spacing{*first, *last, static_cast<int>(count.value_or(0))};
  }
  return number_in(&node);
}

Value to_value(const toml::node& node, const Parameter& parameter, const std::string& key) {
  std::optional<Value> value = value_in(node);
  if (!value) throw UsageError(key, ": must be ", parameter.expectation());
  return *std::move(value);
}

Value parse_value(std::string_view text, const Parameter& parameter, const std::string& key) {
  const bool takes_number = parameter.form != Form::text && parameter.form != Form::path;
  // TOML has no .5 or 5., but people type them.
  if (const auto number = to_number(text); number && takes_number) return *number;
  try {
    check_toml_limits(text, key);
  } catch (const UsageError&) {
    if (text.starts_with('[')) throw;
    return std::string(text);  // Not TOML but a string, such as a path with many dots.
  }
  try {
    const toml::table document = toml::parse(concat("value = ", text));
    const toml::node& node = *document.get("value");
    // The slice 10:20:30 is a time of day in TOML.
    if ((takes_number && !node.is_time()) || node.is_string())
      return to_value(node, parameter, key);
  } catch (const toml::parse_error&) {
    return std::string(text);
  }
  return std::string(text);
}

/// Whether `name` is a table of keys, as `input.raw` is.
bool is_group(const Arguments& arguments, std::string_view name) {
  return std::ranges::any_of(arguments.parameters(), [&](const Parameter& parameter) {
    return parameter.name.starts_with(concat(name, '.'));
  });
}

const toml::table& members_of(const toml::node& node, const std::string& key) {
  if (!node.is_table()) throw UsageError(key, ": must be a table, { KEY = VALUE, ... }");
  return *node.as_table();
}

class Reader {
 public:
  Reader(const std::filesystem::path& folder, Configuration& config)
      : folder_(folder), config_(config) {}

  [[nodiscard]] toml::source_index line() const { return line_; }

  void read(const toml::table& document) {
    if (const toml::node* version = document.get("version")) {
      visit(*version);
      if (!version->is_number()) throw UsageError("version: must be a number, without quotes");
      if (number_in(version) != kConfigVersion) {
        throw UsageError("this tomoprep reads configurations of version ", kConfigVersion,
                         " only; a later one needs a newer tomoprep");
      }
    }
    for (const auto& [key, node] : document) {
      visit(node);
      if (key.str() == "stage") {
        read_stages(node);
      } else if (key.str() != "version") {
        read_table(std::string(key.str()), node);
      }
    }
  }

 private:
  void visit(const toml::node& node) { line_ = node.source().begin.line; }

  void read_table(const std::string& name, const toml::node& node) {
    if (!is_setting_table(name)) {
      std::vector<std::string> known = setting_tables();
      known.insert(known.end(), {"stage", "version"});
      for (const Parameter& parameter : setting_parameters()) {
        if (parameter.name.ends_with('.' + name)) known = {parameter.name};
      }
      throw UsageError("unknown key '", name, "'; ", suggestion(name, known));
    }
    if (!node.is_table()) throw UsageError("'", name, "' must be a table: [", name, "]");
    for (const auto& [key, value] : *node.as_table()) {
      read_key(config_.settings, concat(name, '.', key.str()), value);
    }
  }

  void read_stages(const toml::node& node) {
    const toml::array* list = node.as_array();
    if (list == nullptr || (!list->empty() && !list->is_array_of_tables())) {
      throw UsageError("each stage must start with [[stage]], in double brackets");
    }
    config_.has_stage_list = true;
    for (const toml::node& item : *list) read_stage(*item.as_table());
  }

  void read_stage(const toml::table& table) {
    visit(table);
    const auto type = table["type"].value<std::string>();
    if (!type) throw UsageError("a stage needs type = \"NAME\"; `tomoprep stages` lists them");
    if (table.contains("name") && !table["name"].is_string()) {
      throw UsageError("a stage's name must be a string");
    }
    config_.add_stage(StageConfig(*type, table["name"].value_or(std::string())));
    for (const auto& [key, value] : table) {
      if (key.str() != "type" && key.str() != "name")
        read_key(config_.stages.back().arguments, key.str(), value);
    }
  }

  void read_key(Arguments& arguments, std::string_view name, const toml::node& node) {
    visit(node);
    if (!is_group(arguments, name)) return read_value(arguments, name, node);
    for (const auto& [member, value] : members_of(node, arguments.key(name)))
      read_value(arguments, concat(name, '.', member.str()), value);
  }

  void read_value(Arguments& arguments, std::string_view name, const toml::node& node) {
    const Parameter& parameter = arguments.parameter(name);
    arguments.set(name, to_value(node, parameter, arguments.key(name)), Origin::configuration);
    if (arguments.is_path(name))
      arguments.change_paths(name,
                             [&](const std::string& path) { return (folder_ / path).string(); });
  }

  const std::filesystem::path& folder_;
  Configuration& config_;
  toml::source_index line_ = 1;
};

}  // namespace

void read_toml(std::string_view text, const std::string& source,
               const std::filesystem::path& folder, Configuration& config) {
  check_toml_limits(text, source);
  Reader reader(folder, config);
  try {
    reader.read(toml::parse(text));
  } catch (const toml::parse_error& error) {
    throw UsageError(source, ':', error.source().begin.line,
                     ": not valid TOML: ", error.description());
  } catch (const UsageError& error) {
    throw UsageError(source, ':', reader.line(), ": ", error.what());
  }
}

void set_from_toml(Arguments& arguments, const std::string& name, std::string_view text) {
  const std::string key = arguments.key(name);
  if (!is_group(arguments, name))
    return arguments.set(name, parse_value(text, arguments.parameter(name), key), Origin::option);
  check_toml_limits(text, key);
  try {
    const toml::table document = toml::parse(concat("value = ", text));
    for (const auto& [member, node] : members_of(*document.get("value"), key)) {
      const std::string inner = concat(name, '.', member.str());
      arguments.set(inner, to_value(node, arguments.parameter(inner), arguments.key(inner)),
                    Origin::option);
    }
  } catch (const toml::parse_error& error) {
    throw UsageError(key, ": not a valid TOML table (", error.description(),
                     "); put strings in quotes, or set ", key, ".KEY=VALUE one by one");
  }
}

}  // namespace tomoprep
