#pragma once

#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "data/formats/stack.hpp"
#include "pipeline/files/memo.hpp"
#include "pipeline/files/request.hpp"
#include "pipeline/plan.hpp"

namespace tomoprep {

/// A file that a result depends on.
struct InputFile {
  std::string role;
  Path path;
};

/// The images that a configuration names, as they were loaded: means of darks and flats, and the
/// stages' own.
using ImageCache = Memo<std::vector<Frame>>;

/// Whether a bad-pixel file is text, and no image.
bool is_pixel_list(const Path& path);

/// A stack on disk, with all that is known about it.
class Study {
 public:
  /// Opens the request's inputs. Their own metadata, and under that the scanner preset, fill in
  /// what `config` leaves open. Studies with one configuration can share `images`.
  Study(const Request& request, Config config, Warn warn,
        std::shared_ptr<ImageCache> images = std::make_shared<ImageCache>());

  /// Reads the calibration that the stages need, and plans them.
  Plan plan(bool fuse);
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
  /// Complete once plan() has run.
  [[nodiscard]] const std::vector<InputFile>& files() const { return files_; }

  [[nodiscard]] std::vector<Path> paths() const;
  /// What no output may replace: those, and the files and folders that are named but not needed.
  [[nodiscard]] std::vector<Path> spared() const;

 private:
  using Embedded = std::unique_ptr<Stack> (Stack::*)();
  using Images = std::shared_ptr<const std::vector<Frame>>;

  std::unique_ptr<Stack> open_calibration(const std::string& role, Embedded embedded);
  Images load_mean(const std::string& role, Embedded embedded);
  [[nodiscard]] Frame level(const std::string& role, const Images& mean) const;
  void load_flat();
  std::vector<Frame> load_images(const std::string& path, int frames);
  Mask load_bad_pixels();
  std::unique_ptr<Stack> open_other(const std::string& role, const Path& path);
  void check_size(const Stack& calibration) const;
  void note_files(const std::string& role, const Stack& stack);

  Config config_;
  Warn warn_;
  std::unique_ptr<Stack> stack_;
  Recipe recipe_;
  std::vector<InputFile> files_;
  std::shared_ptr<ImageCache> images_;
  Images dark_;  ///< Null for a number, or for none.
  Images flat_;
  std::set<std::string> noted_images_;
};

}  // namespace tomoprep
