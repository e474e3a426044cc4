#include "data/presets/stage_lists.hpp"

#include <array>
#include <vector>

#include "data/error.hpp"

namespace tomoprep {
namespace {

// No preset smooths: that would erase microcalcifications.
constexpr std::array kPresets = {
    Preset{"none", "Converts the format", "stage = []"},
    Preset{"line-integrals", "For iterative reconstruction, or another package's FBP", R"(
stage = [{ type = "flat_field" }, { type = "bad_pixels" }, { type = "log" }])"},
    Preset{"fbp", "For plain backprojection", R"(
stage = [{ type = "flat_field" }, { type = "bad_pixels" }, { type = "field" }, { type = "log" },
         { type = "cosine_weight" }, { type = "ramp", window = "hann" }])"},
};

}  // namespace

std::span<const Preset> presets() { return kPresets; }

const Preset& find_preset(std::string_view name) {
  std::vector<std::string> names;
  for (const Preset& preset : kPresets) {
    if (preset.name == name) return preset;
    names.emplace_back(preset.name);
  }
  throw UsageError("unknown preset '", name, "'; ", suggestion(name, names));
}

}  // namespace tomoprep
