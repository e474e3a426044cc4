#include "io/formats/stack_writer.hpp"

#include <algorithm>

namespace tomoprep {
namespace {

class ContiguousWriter final : public StackWriter {
 public:
  ContiguousWriter(const Path& path, std::uint64_t offset, const OutputInfo& info)
      : StackWriter(info), file_(File::create(path)), offset_(offset) {
    file_.extend(offset + (info.frame_bytes() * info.frames));
  }

 private:
  void put(int view, std::span<const std::byte> frame) override {
    // Small frames share pages, which an early write-back would put on the disk many times.
    constexpr std::size_t kLargeFrame = 4 << 20;
    const std::uint64_t at = offset_ + (frame.size() * view);
    file_.write(at, frame);
    if (frame.size() >= kLargeFrame) file_.start_writeback(at, frame.size());
  }

  File file_;
  std::uint64_t offset_;
};

}  // namespace

void StackWriter::write(int view, std::span<const std::byte> frame) {
  if (frame.size() != frame_bytes_ || view < 0 || view >= std::ssize(written_))
    throw std::logic_error(concat("frame ", view, " has another size, or is beyond the stack"));
  put(view, frame);
  written_[view] = true;
}

void StackWriter::finish() {
  const auto missing = std::ranges::find_if(written_, [](const auto& done) { return !done; });
  if (missing == written_.end()) return complete();
  throw std::logic_error(concat("frame ", missing - written_.begin(), " was never written"));
}

std::unique_ptr<StackWriter> write_contiguous(const Path& path, std::uint64_t offset,
                                              const OutputInfo& info) {
  return std::make_unique<ContiguousWriter>(path, offset, info);
}

}  // namespace tomoprep
