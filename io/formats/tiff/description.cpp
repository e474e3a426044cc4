#include "io/formats/tiff/description.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/text.hpp"

namespace tomoprep::tiff {
namespace {

struct StackAxis {
  char letter;
  double length;
};

/// Finds the channel axis among `axes`, which run from the slowest to the fastest, and may end with
/// the axes within a frame.
Channels channels_among(std::vector<StackAxis> axes, int frames) {
  std::erase_if(axes, [](StackAxis axis) {
    return !(axis.length > 1) || axis.length != std::floor(axis.length);
  });
  double product = 1;
  std::size_t used = 0;
  while (product < frames && used < axes.size()) product *= axes[used++].length;
  axes.resize(used);
  if (product != frames) return {};
  auto other = std::ranges::find(axes, 'C', &StackAxis::letter);
  if (other == axes.end()) {
    if (axes.size() < 2) return {};
    other = std::ranges::min_element(axes, {}, &StackAxis::length);
  }
  Channels channels{static_cast<int>(other->length)};
  while (++other != axes.end()) channels.step *= static_cast<int>(other->length);
  return channels;
}

}  // namespace

std::string_view Description::after(std::string_view key, std::string_view ends) const {
  const std::size_t at = text_.find(key);
  if (at == std::string::npos) return {};
  const std::string_view rest = std::string_view(text_).substr(at + key.size());
  return rest.substr(0, rest.find_first_of(ends));
}

double Description::imagej(std::string_view key, double fallback) const {
  if (!text_.starts_with("ImageJ=")) return fallback;
  const auto value = to_number(trimmed(after(concat('\n', key, '='), "\n")));
  return value && std::abs(*value) < 1e18 ? *value : fallback;
}

std::uint64_t Description::announced_frames() const {
  double frames = imagej("images", 0);
  const std::vector<std::string> shape = comma_list(after(R"("shape": [)", "]"));
  if (text_.find(R"("truncated": true)") != std::string::npos && shape.size() >= 3) {
    frames = 1;
    for (std::size_t i = 0; i + 2 < shape.size(); ++i)
      frames *= to_number(trimmed(shape[i])).value_or(0);
  }
  return frames > 0 ? static_cast<std::uint64_t>(std::min(frames, 1e18)) : 0;
}

Channels Description::channels(int frames) const {
  std::vector<StackAxis> axes;
  if (text_.starts_with("ImageJ=")) {
    axes = {{'T', imagej("frames", 1)}, {'Z', imagej("slices", 1)}, {'C', imagej("channels", 1)}};
  } else if (const std::string_view order = after("DimensionOrder=\"XY", "\""); !order.empty()) {
    for (const char letter : order.substr(0, 3))
      axes.insert(axes.begin(),
                  {letter, to_number(after(concat(" Size", letter, "=\""), "\"")).value_or(1)});
  } else {
    const std::string_view letters = after(R"("axes": ")", "\"");
    for (const std::string_view length : comma_list(after(R"("shape": [)", "]")))
      axes.push_back({axes.size() < letters.size() ? letters[axes.size()] : 'Q',
                      to_number(trimmed(length)).value_or(1)});
  }
  return channels_among(std::move(axes), frames);
}

double Description::ome_frames() const {
  if (after("DimensionOrder=\"XY", "\"").empty() || text_.find("<UUID") != std::string::npos)
    return 0;
  // Colour samples count as channels.
  double frames = 1 / to_number(after("SamplesPerPixel=\"", "\"")).value_or(1);
  for (const char letter : {'Z', 'C', 'T'})
    frames *= to_number(after(concat(" Size", letter, "=\""), "\"")).value_or(1);
  return frames;
}

bool Description::has_several_images() const {
  return text_.find("DimensionOrder=") != text_.rfind("DimensionOrder=");
}

Description::Line Description::calibration() const {
  constexpr double kStraight = 0;
  constexpr double kNone = 20;
  const double function = imagej("cf", kNone);
  if (function != kStraight) return {.is_curve = function != kNone};
  return {imagej("c0", 0), imagej("c1", 1)};
}

}  // namespace tomoprep::tiff
