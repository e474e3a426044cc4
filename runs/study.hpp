#pragma once

#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/memo.hpp"
#include "io/formats/formats.hpp"
#include "pipeline/plan/calibration_loader.hpp"
#include "pipeline/plan/plan.hpp"
#include "runs/earlier_output.hpp"
#include "runs/request.hpp"

namespace tomoprep {

/// A file that a result depends on.
struct InputFile {
  std::string role;
  Path path;

  bool operator==(const InputFile&) const = default;
};

/// A stack on disk, with all that is known about it.
class Study {
 public:
  /// Opens the request's inputs. Their own metadata, and under that the scanner preset, fill in
  /// what `config` leaves open. Studies with one configuration can share a `cache`.
  Study(const Request& request, Configuration config, Warn warn,
        std::shared_ptr<CalibrationCache> cache = {});

  /// Reads the calibration that the stages need, and plans them. Frames that are `given`, by role,
  /// win over the configuration's, and must outlive the plan.
  Plan plan(bool fuse, std::map<std::string, FrameSource> given = {});
  /// After that, plans the first stages alone.
  [[nodiscard]] Plan plan_first(std::size_t stages, bool fuse) const;
  /// The same for studies that would get the same plan, given the same options and files. Empty
  /// for one whose plan is its own, as it carries its calibration.
  [[nodiscard]] std::string plan_key() const;
  /// Stands in for plan() where another study's plan is taken, with the files that it came from.
  void add_files(std::span<const InputFile> files);

  /// The selected frames alone.
  [[nodiscard]] Stack& stack() const { return *stack_; }
  [[nodiscard]] const Configuration& config() const { return config_; }
  [[nodiscard]] const SweepInfo& sweep() const { return plan_inputs_.input; }
  [[nodiscard]] const Selection& selection() const { return plan_inputs_.selection; }
  /// Why the values after the first `stages` do not follow the beam. Empty if they do.
  [[nodiscard]] std::string not_counts(std::size_t stages) const;
  /// What the report says, if the stack is an earlier output.
  [[nodiscard]] const EarlierRun& earlier() const { return earlier_; }
  /// Complete once plan() has run.
  [[nodiscard]] const std::vector<InputFile>& files() const { return files_; }

  [[nodiscard]] std::vector<Path> paths() const;
  /// The stamp that a file had before this first opened it, or else its present one.
  [[nodiscard]] std::string first_stamp(const Path& path) const;
  /// What no output may replace: those, and the files and folders that are named but not needed.
  [[nodiscard]] std::vector<Path> protected_files() const;

 private:
  /// The darks or the flats inside the input. Null if it has none, or the configuration names some.
  [[nodiscard]] std::unique_ptr<Stack> embedded(const std::string& role) const;
  void note(const std::string& role, const Path& path);
  /// `options`, which also stamp each file before it is opened.
  [[nodiscard]] ReadOptions stamping(ReadOptions options) const;

  Configuration config_;
  Warn warn_;
  std::function<void()> poll_;
  /// A plan's per-view flats may open files after this has gone.
  std::shared_ptr<Memo<std::string>> stamps_ = std::make_shared<Memo<std::string>>();
  int channels_ = 1;
  std::unique_ptr<Stack> stack_;
  EarlierRun earlier_;
  PlanInputs plan_inputs_;
  std::vector<InputFile> files_;
  std::set<Path> noted_;
  std::shared_ptr<CalibrationCache> cache_;
  std::optional<CalibrationLoader> loader_;
};

}  // namespace tomoprep
