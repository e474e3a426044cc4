#include "data/formats/stack_writer.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "data/formats/bulk_file.hpp"

namespace tomoprep {
namespace {

class ContiguousWriter final : public StackWriter {
 public:
  ContiguousWriter(const Path& path, std::uint64_t offset, const OutputInfo& info)
      : StackWriter(info),
        file_(path, offset + (info.frame_bytes() * info.frames)),
        offset_(offset) {}

  std::byte* place(int view) override {
    if (offset_ % sizeof(float) != 0) return nullptr;
    std::shared_ptr<std::byte> own = file_.map(offset_ + (frame_bytes() * view), frame_bytes());
    const std::scoped_lock lock(mutex_);
    return (placed_[view] = std::move(own)).get();
  }

 private:
  void put(int view, std::span<const std::byte> frame) override {
    std::unique_lock lock(mutex_);
    const auto placed = placed_.extract(view);
    lock.unlock();
    if (placed.empty() || placed.mapped().get() != frame.data())
      file_.write(offset_ + (frame.size() * view), frame);
  }

  BulkFile file_;
  std::uint64_t offset_;
  std::mutex mutex_;
  std::map<int, std::shared_ptr<std::byte>> placed_;  ///< Until they are written.
};

}  // namespace

void StackWriter::write(int view, std::span<const std::byte> frame) {
  if (frame.size() != frame_bytes_ || view < 0 || view >= std::ssize(written_))
    throw std::logic_error(concat("frame ", view, " has another size, or is beyond the stack"));
  put(view, frame);
  written_[view] = true;
}

void StackWriter::finish() const {
  const auto missing = std::ranges::find_if(written_, [](const auto& done) { return !done; });
  if (missing == written_.end()) return;
  throw std::logic_error(concat("frame ", missing - written_.begin(), " was never written"));
}

std::unique_ptr<StackWriter> write_contiguous(const Path& path, std::uint64_t offset,
                                              const OutputInfo& info) {
  return std::make_unique<ContiguousWriter>(path, offset, info);
}

}  // namespace tomoprep
