#pragma once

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

  [[nodiscard]] Stack& stack() const { return *stack_; }
  [[nodiscard]] const Config& config() const { return config_; }
  [[nodiscard]] const Sweep& sweep() const { return recipe_.input; }
  /// Complete once plan() has run.
  [[nodiscard]] const std::vector<InputFile>& files() const { return files_; }

 private:
  void add_metadata(const Request& request);
  Frame load_mean(const std::string& role, std::unique_ptr<Stack> (Stack::*embedded)());
  Mask load_bad_pixels();
  std::unique_ptr<Stack> open_other(const std::string& role, const Path& path);
  void check_size(const Stack& calibration) const;
  void note_files(const std::string& role, const Stack& stack);

  Config config_;
  Warn warn_;
  std::unique_ptr<Stack> stack_;
  Recipe recipe_;
  std::vector<InputFile> files_;
};

}  // namespace tomoprep
