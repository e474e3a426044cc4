#include "data/parameters/presets.hpp"

#include <array>

#include "base/named.hpp"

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
  return find_named(kPresets, &Preset::name, name, "preset");
}

}  // namespace tomoprep
