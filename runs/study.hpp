#pragma once

#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "analysis/thumbnails.hpp"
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
  /// Opens the request's inputs. Their own metadata, and with lower priority the scanner preset,
  /// fill in what `config` leaves unset. Studies with the same configuration can share a `cache`.
  Study(const Request& request, Configuration config, Warn warn,
        std::shared_ptr<CalibrationCache> cache = {});

  /// Looks at the views for the sweep's axis and sign, which settle those that are only assumed.
  /// Returns whether that has changed the geometry. It comes before plan(). With `keeps_views`,
  /// those that were slow to decode wait for read_view().
  bool settle_direction(bool keeps_views = false);
  /// Reads a view as the stack does. Several threads may call it at once, for different views.
  void read_view(int view, std::span<std::byte> samples);
  /// Has any volume made in parts of at most so many bytes.
  void limit_volume(std::size_t bytes) { plan_inputs_.volume_bytes = bytes; }
  [[nodiscard]] bool makes_slices() const { return plan_inputs_.slices.has_value(); }

  /// Reads the calibration that the stages need, and plans them. Frames that are `given`, by role,
  /// win over the configuration's, and must outlive the plan.
  Plan plan(bool fuse, std::map<std::string, FrameSource> given = {});
  /// Keeps only these of the views, as if the others had been skipped, and plans again.
  Plan plan_only(const std::vector<int>& views, bool fuse);
  /// Makes thumbnails with the calibration that plan() has loaded.
  [[nodiscard]] const std::shared_ptr<const Thumbnails>& thumbnails() const { return thumbnails_; }
  /// Plans only the first `stages` stages. Call plan() first, to load the calibration.
  [[nodiscard]] Plan plan_first(std::size_t stages, bool fuse, bool with_slices = false) const;
  /// The plan's cache key: equal for studies that get the same plan, given the same options and
  /// calibration files. Empty if the study uses darks or flats from inside its input.
  [[nodiscard]] std::string plan_key() const;
  /// Records the files that another study's plan came from. Call it instead of plan() when that
  /// plan is reused.
  void add_files(std::span<const InputFile> files);

  /// Throws Interrupted if the request has been.
  void poll() const { poll_(); }

  /// The stack, reduced to the selected frames.
  [[nodiscard]] Stack& stack() const { return *stack_; }
  [[nodiscard]] const Configuration& config() const { return config_; }
  [[nodiscard]] const SweepInfo& sweep() const { return plan_inputs_.input; }
  [[nodiscard]] const Selection& selection() const { return plan_inputs_.selection; }
  /// Whether the views have been through a ramp, once all stages have run.
  [[nodiscard]] bool is_filtered() const;
  /// Why the values after the first `stages` are not proportional to the beam. Empty if they are.
  [[nodiscard]] std::string not_counts(std::size_t stages) const;
  /// The earlier run's details from its report, if the stack is an earlier output.
  [[nodiscard]] const EarlierRun& earlier() const { return earlier_; }
  /// The flags that a view has in that report.
  [[nodiscard]] std::uint32_t earlier_flags(int view) const;
  /// The files that the result depends on. The list is complete once plan() has run.
  [[nodiscard]] const std::vector<InputFile>& files() const { return files_; }

  [[nodiscard]] std::vector<Path> paths() const;
  /// The stamp that a file had before the study first opened it, or else its current stamp.
  [[nodiscard]] std::string first_stamp(const Path& path) const;
  /// The paths that no output may replace: paths(), and the files and folders that the
  /// configuration names but the stages do not need.
  [[nodiscard]] std::vector<Path> protected_files() const;

 private:
  using Note = std::function<void(const std::string& role, const Path& path)>;

  void load_calibration(const Warn& warn, const Note& noted);
  /// The darks or the flats inside the input. Null if it has none, or the configuration names some.
  [[nodiscard]] std::unique_ptr<Stack> embedded(const std::string& role) const;
  void note(const std::string& role, const Path& path);
  /// Returns `options`, extended to record each file's stamp before it is opened.
  [[nodiscard]] ReadOptions stamping(ReadOptions options) const;

  std::vector<std::vector<std::byte>> kept_views_;  ///< Empty but for those that have been kept.
  Configuration config_;
  Warn warn_;
  std::function<void()> poll_;
  /// The files' first stamps. They are shared, as a plan's per-view flats may open files after the
  /// study is destroyed.
  std::shared_ptr<Memo<std::string>> stamps_ = std::make_shared<Memo<std::string>>();
  int channels_ = 1;
  std::unique_ptr<Stack> stack_;
  EarlierRun earlier_;
  PlanInputs plan_inputs_;
  std::vector<InputFile> files_;
  std::set<Path> noted_;
  std::shared_ptr<CalibrationCache> cache_;
  std::map<std::string, FrameSource> given_;
  std::optional<CalibrationLoader> loader_;
  std::shared_ptr<const Thumbnails> thumbnails_;
};

}  // namespace tomoprep
