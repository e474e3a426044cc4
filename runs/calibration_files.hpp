#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "io/formats/formats.hpp"
#include "pipeline/plan/calibration_loader.hpp"

namespace tomoprep {

/// Returns a frame source that keeps `stack` open. `poll` is called before each frame is read.
FrameSource frames_of(const std::shared_ptr<Stack>& stack, const std::function<void()>& poll);

/// Opens darks, flats and other images, for projections of one size.
struct CalibrationFiles {
  ReadOptions options;
  Size size;
  Warn warn;
  std::function<void()> poll = [] {};
  /// Called with each file that calibration is read from.
  std::function<void(const std::string& role, const Path& path)> note = [](auto&, auto&) {};
  /// The projections' channel, if their file has several.
  std::optional<int> channel{};
  int channels = 1;

  /// Opens a calibration stack. If it has as many channels as the projections, only the
  /// projections' channel is taken.
  [[nodiscard]] std::unique_ptr<Stack> open_frames(const std::string& role,
                                                   const std::vector<std::string>& paths) const;
  /// Opens a calibration stack as open_frames() does, or a text list of bad pixels. It serves as
  /// CalibrationSource::open.
  FrameSource operator()(const std::string& role, const std::vector<std::string>& paths) const;
};

}  // namespace tomoprep
