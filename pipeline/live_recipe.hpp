#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>

#include "pipeline/plan.hpp"

namespace tomoprep {

/// Calibration from memory, which is only read during the call that it is given to.
struct Maps {
  /// "dark", "flat", "bad_pixels", and the paths in the configuration.
  std::map<std::string, Pictures> given;
  std::map<std::string, float> levels{};  ///< One number for all pixels of the dark or the flat.
  /// For a path that is not among those. Its role is one of the three names, or "parameter".
  std::function<Pictures(const std::string& role, const std::string& path)> open{};
};

/// What a scanner says of a sweep before it begins. Empty lists leave it to the configuration.
struct Schedule {
  int views = 0;  ///< 0 for as many as the configuration's lists have, or else no planned end.
  std::span<const double> angles_deg{};
  std::span<const double> detector_angles_deg{};
  std::span<const double> mas{};
};

/// A configuration and its calibration, for frames and sweeps that are yet to come.
class LiveRecipe {
 public:
  /// `scanner` names a preset, or is empty.
  LiveRecipe(Config config, std::string scanner, Size size, DType type, DType output_type);

  /// Takes the maps that are given, keeps the others, and plans the stages.
  Plan plan(const Maps& maps, bool fuse, const Warn& warn);

  [[nodiscard]] Sweep sweep(const Schedule& schedule) const;
  [[nodiscard]] bool reverses_angles() const;
  [[nodiscard]] bool has_lag() const { return config_.has_stage("lag"); }
  /// Of the maps that it keeps for the next plan.
  [[nodiscard]] std::size_t bytes() const;

 private:
  using Frames = std::shared_ptr<const std::vector<Frame>>;
  class Finder;

  void take_levels(Finder& finder, const Warn& warn);
  void take_flat(const Pictures& flats, const Warn& warn);
  std::vector<Frame> load_images(Finder& finder, const std::string& path, int frames);

  Config config_;
  std::string scanner_;
  Recipe recipe_;
  std::map<std::string, Frames> images_;  ///< The stages' own.
};

}  // namespace tomoprep
