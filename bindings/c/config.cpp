#include "bindings/c/config.hpp"

#include <memory>

#include "bindings/c/guard.hpp"
#include "data/parameters/scanners.hpp"

using tomoprep::c::guard;
using tomoprep::c::required;

tomoprep_status tomoprep_config_create(const char* toml, tomoprep_config** config) {
  return guard([&] {
    *required(config, "config") = nullptr;
    auto made = std::make_unique<tomoprep_config>();
    if (toml != nullptr) made->config = tomoprep::Configuration::parse(toml);
    if (!made->config.has_stage_list) made->config.use_default_stages();
    *config = made.release();
  });
}

void tomoprep_config_destroy(tomoprep_config* config) { delete config; }

tomoprep_status tomoprep_config_use_preset(tomoprep_config* config, const char* name) {
  return guard([&] { required(config, "config")->config.use_preset(required(name, "name")); });
}

tomoprep_status tomoprep_config_use_scanner(tomoprep_config* config, const char* name) {
  return guard([&] {
    required(config, "config")->scanner = tomoprep::find_scanner(required(name, "name")).name;
  });
}

tomoprep_status tomoprep_config_add_stage(tomoprep_config* config, const char* type,
                                          const char* name) {
  return guard([&] {
    tomoprep::StageConfig stage(required(type, "type"), name == nullptr ? "" : name);
    required(config, "config")->config.add_stage(std::move(stage));
  });
}

tomoprep_status tomoprep_config_bind_stage(tomoprep_config* config, const char* name,
                                           tomoprep_stage_function function, void* user) {
  using tomoprep::CustomView;
  static_assert(sizeof(CustomView) == sizeof(tomoprep_stage_view) &&
                offsetof(CustomView, angle_deg) == offsetof(tomoprep_stage_view, angle_deg) &&
                offsetof(CustomView, mas) == offsetof(tomoprep_stage_view, mas));
  return guard([&] {
    const std::string label = required(name, "name");
    const auto call = [label, function = required(function, "function"),
                       user](const tomoprep::CustomCall& own) {
      const tomoprep_stage_call given{
          .struct_size = sizeof(tomoprep_stage_call),
          .input = own.input,
          .output = own.output,
          .views = reinterpret_cast<const tomoprep_stage_view*>(own.views),
          .pitch = own.pitch,
          .frame_pitch = own.frame_pitch,
          .width = own.size.width,
          .height = own.size.height,
          .frames = own.frames,
          .memory = own.is_on_device ? TOMOPREP_DEVICE : TOMOPREP_HOST,
          .stream = own.stream};
      int status = 0;
      try {
        status = function(user, &given);
      } catch (const std::exception& error) {
        throw tomoprep::UsageError("the stage ", label, " has thrown: ", error.what());
      } catch (...) {
        throw tomoprep::UsageError("the stage ", label, " has thrown");
      }
      if (status != 0)
        throw tomoprep::UsageError("the stage ", label, " has failed, with ", status);
    };
    required(config, "config")->config.bind(label, {call});
  });
}

tomoprep_status tomoprep_config_set(tomoprep_config* config, const char* key, const char* value) {
  return guard([&] {
    // Work on a copy, as setting a table of keys may fail half way.
    tomoprep::Configuration changed = required(config, "config")->config;
    changed.set(tomoprep::concat(required(key, "key"), '=', required(value, "value")));
    config->config = std::move(changed);
  });
}

tomoprep_status tomoprep_config_set_number(tomoprep_config* config, const char* key, double value) {
  return guard([&] { required(config, "config")->config.set(required(key, "key"), value); });
}

tomoprep_status tomoprep_config_set_list(tomoprep_config* config, const char* key,
                                         const double* values, size_t count) {
  return guard([&] {
    if (count > 0) required(values, "values");
    required(config, "config")
        ->config.set(required(key, "key"), std::vector(values, values + count));
  });
}
