#include "data/formats/open_stack.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <utility>

#include "data/formats/folder.hpp"

namespace tomoprep {
namespace {

/// Several files end to end. Few are open at a time, as there may be a million.
class Joined final : public Stack {
 public:
  Joined(std::vector<Path> files, ReadOptions options)
      : paths_(std::move(files)), options_(std::move(options)) {
    for (const Path& path : paths_) add(path, *open_file(path, options_));
    if (std::cmp_not_equal(info_.angles_deg.size(), info_.frames)) info_.angles_deg.clear();
  }

  void read(int frame, std::span<std::byte> samples) override {
    const auto part =
        static_cast<std::size_t>(std::ranges::upper_bound(starts_, frame) - starts_.begin() - 1);
    const std::shared_ptr<Stack> file = open_part(part);
    const int own = frame - starts_[part];
    const bool same_type = working_type(file->info().type) == working_type(info_.type);
    if (file->info().size != info_.size || own >= file->info().frames ||
        (!same_type && info_.type != DType::float32)) {
      throw file_error(paths_[part], "changed while it was being read");
    }
    if (same_type) return file->read(own, samples);
    std::memcpy(samples.data(), file->read_frame(own).pixels.data(), samples.size());
  }

 private:
  /// The last two files of several frames stay open for their other frames.
  std::shared_ptr<Stack> open_part(std::size_t part) {
    const int end = part + 1 < starts_.size() ? starts_[part + 1] : info_.frames;
    if (end - starts_[part] == 1) return open_file(paths_[part], options_);
    const std::scoped_lock lock(mutex_);
    auto& [held, stack] = open_.at(part % 2);
    if (!stack || held != part) {
      stack = open_file(paths_[part], options_);
      held = part;
    }
    return stack;
  }

  void add(const Path& path, const Stack& stack) {
    const StackInfo& part = stack.info();
    starts_.push_back(info_.frames);
    if (starts_.size() == 1) {
      info_ = part;
      return;
    }
    if (part.size != info_.size) {
      throw file_error(path, "is ", part.size, " but ", paths_.front().string(), " is ", info_.size,
                       "; a stack's frames must have one size");
    }
    if (part.type != info_.type) info_.type = DType::float32;
    if (part.top != info_.top) info_.top.reset();
    info_.set_shape(path, static_cast<std::uint64_t>(info_.frames) + part.frames, part.size.height,
                    part.size.width);
    info_.angles_deg.insert(info_.angles_deg.end(), part.angles_deg.begin(), part.angles_deg.end());
    info_.files.insert(info_.files.end(), part.files.begin(), part.files.end());
  }

  std::vector<Path> paths_;
  ReadOptions options_;
  std::vector<int> starts_;  ///< Each file's first frame.
  std::mutex mutex_;
  std::array<std::pair<std::size_t, std::shared_ptr<Stack>>, 2> open_;
};

}  // namespace

std::unique_ptr<Stack> open_stack(std::span<const Path> inputs, const ReadOptions& options,
                                  std::span<const Path> excluded, const Warn& warn) {
  std::vector<Path> files;
  for (const Path& input : inputs) {
    std::error_code unreadable;  // Opening it as a file then tells why.
    if (std::filesystem::is_directory(input, unreadable)) {
      std::ranges::move(list_frames(input, options, excluded, warn), std::back_inserter(files));
    } else {
      files.push_back(input);
    }
  }
  if (files.size() == 1) return open_file(files.front(), options);
  return std::make_unique<Joined>(std::move(files), options);
}

}  // namespace tomoprep
