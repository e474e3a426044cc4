#include "runs/calibration_files.hpp"

#include "io/discovery/open_stack.hpp"
#include "io/disk/text_file.hpp"
#include "io/lists/number_list.hpp"

namespace tomoprep {
namespace {

/// Wraps `frames` so that they keep `owner` alive, and call `poll` before each read.
template <class Owner>
FrameSource owning(FrameSource frames, const std::shared_ptr<Owner>& owner,
                   const std::function<void()>& poll) {
  frames.read = [owner, poll, read = frames.read](int frame, std::span<std::byte> samples) {
    poll();
    read(frame, samples);
  };
  return frames;
}

bool is_pixel_list(const Path& path) {
  return format_named_by(path) == nullptr && format_of(path) == nullptr;
}

}  // namespace

FrameSource frames_of(const std::shared_ptr<Stack>& stack, const std::function<void()>& poll) {
  return owning(stack->frame_source(), stack, poll);
}

std::unique_ptr<Stack> CalibrationFiles::open_frames(const std::string& role,
                                                     const std::vector<std::string>& paths) const {
  ReadOptions reading = options;
  reading.purpose = purpose_of(role);
  std::unique_ptr<Stack> stack =
      open_stack(std::vector<Path>(paths.begin(), paths.end()), reading, {}, warn);
  const StackInfo& info = stack->info();
  for (const Path& file : info.files) note(role, file);
  for (const Path& file : info.linked) note("linked", file);
  if (channel && info.channels.count == channels) {
    std::vector<int> frames;
    for (int frame = 0; frame < info.frames; ++frame) {
      if (info.channels.of(frame) == channel) frames.push_back(frame);
    }
    return only(std::move(stack), std::move(frames));
  }
  if (info.channels.count > 1 && info.frames > info.channels.count) {
    throw file_error(info.files.front(), "has ", info.channels.count,
                     " channels, whose mean is no calibration; ",
                     "write one to a file of its own, with `run --preset none --select`");
  }
  return stack;
}

FrameSource CalibrationFiles::operator()(const std::string& role,
                                         const std::vector<std::string>& paths) const {
  const Path path = paths.front();
  if (role != "bad_pixels" || !is_pixel_list(path))
    return frames_of(open_frames(role, paths), poll);
  options.before_open(path);
  note(role, path);
  const auto mask = std::make_shared<Mask>(parse_pixel_list(read_text_file(path), path, size));
  return owning(FrameSource::in_memory(mask->pixels.data(), size, DType::uint8), mask, poll);
}

}  // namespace tomoprep
