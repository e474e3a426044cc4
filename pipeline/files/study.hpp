#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "data/formats/stack.hpp"
#include "pipeline/files/request.hpp"
#include "pipeline/plan.hpp"

namespace tomoprep {

/// A file that a result depends on.
struct InputFile {
  std::string role;
  Path path;
};

/// A stack on disk, with all that is known about it.
class Study {
 public:
  /// Opens the request's inputs. Their own metadata, and under that the scanner preset, fill in
  /// what `config` leaves open.
  Study(const Request& request, Config config, Warn warn);

  /// Reads the calibration that the stages need, and plans them.
  Plan plan(bool fuse);
  /// After that, plans the first stages alone.
  [[nodiscard]] Plan plan_first(std::size_t stages, bool fuse) const;

  [[nodiscard]] Stack& stack() const { return *stack_; }
  [[nodiscard]] const Config& config() const { return config_; }
  [[nodiscard]] const Sweep& sweep() const { return recipe_.input; }
  /// Complete once plan() has run.
  [[nodiscard]] const std::vector<InputFile>& files() const { return files_; }

  [[nodiscard]] std::vector<Path> paths() const;

 private:
  using Embedded = std::unique_ptr<Stack> (Stack::*)();

  std::unique_ptr<Stack> open_calibration(const std::string& role, Embedded embedded);
  Frame load_mean(const std::string& role, Embedded embedded);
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
  std::map<std::string, std::vector<Frame>> images_;  ///< That stages name.
};

}  // namespace tomoprep
