#pragma once

// Serves the calibration that a stage list needs, to runs on files and to live pipelines alike.

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "base/memo.hpp"
#include "data/series_mean.hpp"
#include "pipeline/plan/inputs.hpp"

namespace tomoprep {

/// Calibration loaded from the files that one configuration names, for studies to share.
struct CalibrationCache {
  Memo<SeriesMean> means;
  Memo<std::vector<FloatFrame>> stacks;
};

/// Where calibration comes from. A role is "dark", "flat", "bad_pixels" or "parameter".
struct CalibrationSource {
  /// Frames, keyed by role or by a path in the configuration. They override the configuration.
  std::map<std::string, FrameSource> given;
  std::map<std::string, float> levels{};  ///< One number for all pixels of the dark or the flat.
  /// Opens paths in the configuration that are not in `given`. Empty if no file may be read.
  std::function<FrameSource(const std::string& role, const std::vector<std::string>& paths)> open{};
  /// Finds the darks or the flats inside the input, for a role that the configuration does not set.
  std::function<std::optional<FrameSource>(const std::string& role)> embedded{};
  std::shared_ptr<CalibrationCache> cache{};
};

class CalibrationLoader {
 public:
  /// Makes a loader for the frames and stages of `inputs`. If `inputs.is_open`, it copies all that
  /// it loads. Otherwise it reads per-view flats from the source for as long as its plans run.
  CalibrationLoader(Arguments settings, const PlanInputs& inputs);

  /// Loads what the source gives. The first call also loads the rest from the configuration.
  void load(const CalibrationSource& source, const Warn& warn);
  /// Allows plans to be made without a flat, to estimate their memory.
  void allow_pending_flat() { allows_pending_flat_ = true; }

  [[nodiscard]] CalibrationMaps calibration() const;
  /// Whether a stage needs a dark and there is none, so that 0 is assumed.
  [[nodiscard]] bool assumes_dark() const { return needs_.dark && !dark_; }
  /// How many per-view flats there are.
  [[nodiscard]] int flats() const { return flats_ ? flats_->frames : 0; }
  /// The bytes of host memory that the calibration takes.
  [[nodiscard]] std::size_t bytes() const;

 private:
  using Mean = std::shared_ptr<const SeriesMean>;
  class Finder;

  void load_dark(Finder& finder);
  void load_flat(Finder& finder);
  void take_flats(Finder& finder, FrameSource flats);
  void load_stack(Finder& finder, const Needs::Stack& wanted);
  [[nodiscard]] double saturation_of(const FrameSource& frames) const;
  [[nodiscard]] Mean uniform(float level) const;

  Arguments settings_;
  Needs needs_;
  SweepInfo input_;
  Selection selection_;
  double saturation_;
  bool is_open_;
  bool allows_pending_flat_ = false;
  bool has_loaded_ = false;

  Mean dark_;
  Mean flat_;
  std::optional<FrameSource> flats_;  ///< The per-view flats.
  bool flat_is_air_ = false;
  std::string flat_name_ = "the flat";
  Mask bad_pixels_;
  std::map<std::string, std::shared_ptr<const std::vector<FloatFrame>>> stacks_;
};

}  // namespace tomoprep
