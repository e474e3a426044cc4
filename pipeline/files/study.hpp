#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/formats/stack.hpp"
#include "pipeline/calibration_loader.hpp"
#include "pipeline/files/earlier_output.hpp"
#include "pipeline/files/request.hpp"
#include "pipeline/plan.hpp"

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
  Study(const Request& request, Config config, Warn warn,
        std::shared_ptr<CalibrationCache> cache = {});

  /// Reads the calibration that the stages need, and plans them. Frames that are `given`, by role,
  /// win over the configuration's, and must outlive the plan.
  Plan plan(bool fuse, std::map<std::string, Pictures> given = {});
  /// After that, plans the first stages alone.
  [[nodiscard]] Plan plan_first(std::size_t stages, bool fuse) const;
  /// The same for studies that would get the same plan, given the same options and files. Empty
  /// for one whose plan is its own, as it carries its calibration.
  [[nodiscard]] std::string recipe_key() const;
  /// Stands in for plan() where another study's plan is taken, with the files that it came from.
  void add_files(std::span<const InputFile> files);

  [[nodiscard]] Stack& stack() const { return *stack_; }
  [[nodiscard]] const Config& config() const { return config_; }
  [[nodiscard]] const Sweep& sweep() const { return recipe_.input; }
  /// What the report says, if the stack is an earlier output.
  [[nodiscard]] const EarlierRun& earlier() const { return earlier_; }
  /// Complete once plan() has run.
  [[nodiscard]] const std::vector<InputFile>& files() const { return files_; }

  [[nodiscard]] std::vector<Path> paths() const;
  /// What no output may replace: those, and the files and folders that are named but not needed.
  [[nodiscard]] std::vector<Path> spared() const;

 private:
  /// The darks or the flats inside the input. Null if it has none, or the configuration names some.
  [[nodiscard]] std::unique_ptr<Stack> embedded(const std::string& role) const;
  void note_files(const std::string& role, const Stack& stack);

  Config config_;
  Warn warn_;
  std::unique_ptr<Stack> stack_;
  EarlierRun earlier_;
  Recipe recipe_;
  std::vector<InputFile> files_;
  std::shared_ptr<CalibrationCache> cache_;
  std::optional<CalibrationLoader> loader_;
};

}  // namespace tomoprep
