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

/// What has been loaded from the files that one configuration names, for studies to share.
struct CalibrationCache {
  Memo<SeriesMean> means;
  Memo<std::vector<FloatFrame>> stacks;
};

/// Where calibration comes from. A role is "dark", "flat", "bad_pixels" or "parameter".
struct CalibrationSource {
  /// By role, or by a path in the configuration. They win over the configuration.
  std::map<std::string, FrameSource> given;
  std::map<std::string, float> levels{};  ///< One number for all pixels of the dark or the flat.
  /// Opens paths of the configuration that are not among those. Empty where no file is read.
  std::function<FrameSource(const std::string& role, const std::vector<std::string>& paths)> open{};
  /// The darks or the flats inside the input, for a role that the configuration leaves open.
  std::function<std::optional<FrameSource>(const std::string& role)> embedded{};
  std::shared_ptr<CalibrationCache> cache{};
};

class CalibrationLoader {
 public:
  /// For the recipe's frames and stages. One that is open keeps a copy of all that it loads; any
  /// other reads its per-view flats from the source for as long as its plans run.
  CalibrationLoader(Arguments settings, const PlanInputs& inputs);

  /// Takes what the source gives, and loads from the configuration what it has not got yet.
  void load(const CalibrationSource& source, const Warn& warn);
  /// Lets plans be made with no flat, to tell their memory.
  void allow_pending_flat() { allows_pending_flat_ = true; }

  [[nodiscard]] CalibrationMaps calibration() const;
  /// Whether a stage takes a dark and there is none.
  [[nodiscard]] bool assumes_dark() const { return needs_.dark && !dark_; }
  /// How many per-view flats there are.
  [[nodiscard]] int flats() const { return flats_ ? flats_->frames : 0; }
  /// The memory that it holds.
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
  std::optional<FrameSource> flats_;  ///< One for each view.
  bool flat_is_air_ = false;
  std::string flat_name_ = "the flat";
  Mask bad_pixels_;
  std::map<std::string, std::shared_ptr<const std::vector<FloatFrame>>> stacks_;
};

}  // namespace tomoprep
