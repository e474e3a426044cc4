#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "io/formats/formats.hpp"
#include "pipeline/plan/calibration_loader.hpp"

namespace tomoprep {

/// The stack's frames, which keep it open. `poll` is called before each is read.
FrameSource frames_of(const std::shared_ptr<Stack>& stack, const std::function<void()>& poll);

/// Opens darks, flats and other images, for projections of one size.
struct CalibrationFiles {
  ReadOptions options;
  Size size;
  Warn warn;
  std::function<void()> poll = [] {};
  /// Is told of each file that calibration is read from.
  std::function<void(const std::string& role, const Path& path)> note = [](auto&, auto&) {};
  /// The projections' own, where their file has several channels.
  std::optional<int> channel{};
  int channels = 1;

  /// Of a stack with several channels, it takes that of the projections.
  [[nodiscard]] std::unique_ptr<Stack> open_frames(const std::string& role,
                                                   const std::vector<std::string>& paths) const;
  /// The same, or a list of bad pixels. It serves as CalibrationSource::open.
  FrameSource operator()(const std::string& role, const std::vector<std::string>& paths) const;
};

}  // namespace tomoprep
