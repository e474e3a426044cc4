#pragma once

#include <functional>
#include <memory>
#include <string>

#include "data/formats/stack.hpp"
#include "pipeline/calibration_loader.hpp"

namespace tomoprep {

/// Is told of each file that calibration is read from.
using NoteFile = std::function<void(const std::string& role, const Path& path)>;

/// The stack's frames, which keep it open.
Pictures frames_of(const std::shared_ptr<Stack>& stack);

/// A source that opens the files that `config` names, for frames of `size`. `note` may be empty.
CalibrationSource calibration_files(const Config& config, Size size, const Warn& warn,
                                    const NoteFile& note = {});

}  // namespace tomoprep
