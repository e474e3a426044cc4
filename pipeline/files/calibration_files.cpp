#include "pipeline/files/calibration_files.hpp"

#include "data/formats/number_list.hpp"
#include "data/formats/open_stack.hpp"
#include "data/formats/text_file.hpp"
#include "pipeline/files/metadata.hpp"

namespace tomoprep {
namespace {

/// `frames`, which keep `owner` alive.
template <class Owner>
Pictures owning(Pictures frames, const std::shared_ptr<Owner>& owner) {
  frames.read = [owner, read = frames.read](int frame, std::span<std::byte> samples) {
    read(frame, samples);
  };
  return frames;
}

bool is_pixel_list(const Path& path) {
  return format_named_by(path) == nullptr && format_of(path) == nullptr;
}

}  // namespace

Pictures frames_of(const std::shared_ptr<Stack>& stack) { return owning(stack->pictures(), stack); }

CalibrationSource calibration_files(const Config& config, Size size, const Warn& warn,
                                    const NoteFile& note) {
  CalibrationSource source;
  source.open = [=, options = calibration_read_options(config)](const std::string& role,
                                                                const Path& path) {
    if (role == "bad_pixels" && is_pixel_list(path)) {
      if (note) note(role, path);
      const auto mask = std::make_shared<Mask>(parse_pixel_list(read_text_file(path), path, size));
      return owning(Pictures::in_memory(mask->pixels.data(), size, DType::uint8), mask);
    }
    std::unique_ptr<Stack> stack = open_stack({&path, 1}, options, {}, warn);
    for (const Path& file : stack->info().files) {
      if (note) note(role, file);
    }
    return frames_of(frames_for(role, std::move(stack)));
  };
  return source;
}

}  // namespace tomoprep
