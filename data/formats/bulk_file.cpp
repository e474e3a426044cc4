#include "data/formats/bulk_file.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <thread>
#include <vector>

namespace tomoprep {
namespace {

// Advice that older C libraries have no name for. Older kernels refuse it, and get plain writes.
constexpr int kPopulateWrite = 23;
constexpr int kCollapse = 25;

constexpr std::uint64_t kHugePage = 2 << 20;
/// Under this, a mapping costs more than it saves.
constexpr std::uint64_t kLeastMapped = 2 * kHugePage;
/// It counts as resident memory while it is mapped.
constexpr std::uint64_t kMostMapped = 32 * kHugePage;

constexpr std::uint64_t down(std::uint64_t value, std::uint64_t step) {
  return value / step * step;
}

/// The bytes of a file from `first` up to `end`, mapped so that its huge pages can be huge here
/// too.
class Window {
 public:
  Window(int descriptor, std::uint64_t first, std::uint64_t end)
      : first_(first),
        end_(end),
        origin_(down(first, kHugePage)),
        length_(end - origin_ + kHugePage),
        space_(mmap(nullptr, length_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
    if (space_ == MAP_FAILED) return;
    std::byte* aligned =
        static_cast<std::byte*>(space_) + (-reinterpret_cast<std::uintptr_t>(space_) % kHugePage);
    if (mmap(aligned, end - origin_, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, descriptor,
             static_cast<off_t>(origin_)) != MAP_FAILED) {
      base_ = aligned;
    }
  }
  ~Window() {
    if (space_ != MAP_FAILED) munmap(space_, length_);
  }
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;

  [[nodiscard]] std::byte* at(std::uint64_t offset) const { return base_ + (offset - origin_); }

  /// Takes the pages of a range. Where touching them would raise SIGBUS, as on a full disk, this
  /// gives false.
  [[nodiscard]] bool secure(std::uint64_t from, std::uint64_t to) const {
    static const auto kPage = static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
    from = down(from, kPage);
    return base_ != nullptr && madvise(at(from), to - from, kPopulateWrite) == 0;
  }

  /// Asks for huge pages wherever one lies wholly in the window. They halve the cost of writing,
  /// and threads no longer meet on the lock of the file's page index.
  [[nodiscard]] bool make_huge() const {
    const std::uint64_t from = down(first_ + kHugePage - 1, kHugePage);
    const std::uint64_t to = down(end_, kHugePage);
    // The kernel builds none where the file has no page at all.
    for (std::uint64_t page = from; page < to; page += kHugePage) {
      if (!secure(page, page + 1)) return false;
    }
    return from < to && madvise(at(from), to - from, kCollapse) == 0;
  }

 private:
  std::uint64_t first_;
  std::uint64_t end_;
  std::uint64_t origin_;
  std::size_t length_;
  void* space_;
  std::byte* base_ = nullptr;
};

}  // namespace

BulkFile::BulkFile(const Path& path, std::uint64_t size)
    : file_(File::create(path)), descriptor_(open(path.c_str(), O_RDWR | O_CLOEXEC)), size_(size) {
  if (descriptor_ < 0) throw system_error(path, "open it");
  if (lseek(descriptor_, 0, SEEK_END) < static_cast<off_t>(size) &&
      ftruncate(descriptor_, static_cast<off_t>(size)) != 0) {
    const int cause = errno;
    close(descriptor_);
    errno = cause;
    throw system_error(path, "write it");
  }
  struct statfs system{};
  is_in_memory_ = fstatfs(descriptor_, &system) == 0 && system.f_type == TMPFS_MAGIC;
}

BulkFile::~BulkFile() { close(descriptor_); }

void BulkFile::write(std::uint64_t offset, std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const auto part = bytes.first(std::min<std::size_t>(bytes.size(), kMostMapped));
    const bool is_large = part.size() >= kLeastMapped;
    // A plain write also finds the cause, where the mapping was refused.
    if (!is_large || !is_in_memory_ || !copy_mapped(offset, part)) file_.write(offset, part);
    if (is_large && !is_in_memory_) {
      sync_file_range(descriptor_, static_cast<off_t>(offset), static_cast<off_t>(part.size()),
                      SYNC_FILE_RANGE_WRITE);
    }
    offset += part.size();
    bytes = bytes.subspan(part.size());
  }
}

std::shared_ptr<std::byte> BulkFile::map(std::uint64_t offset, std::size_t bytes) const {
  if (!is_in_memory_ || bytes < kLeastMapped || bytes > kMostMapped) return nullptr;
  const auto window = std::make_shared<Window>(descriptor_, offset, offset + bytes);
  if (!window->make_huge() || !window->secure(offset, offset + bytes)) return nullptr;
  return {window, window->at(offset)};
}

bool BulkFile::copy_mapped(std::uint64_t offset, std::span<const std::byte> bytes) const {
  const std::uint64_t end = offset + bytes.size();
  const Window window(descriptor_, offset, end);
  // Taking small pages keeps other threads from mapping anything, so it goes in short steps, whose
  // pages are then still in the cache for the copy.
  const std::uint64_t step = window.make_huge() ? bytes.size() : 256 << 10;
  for (std::uint64_t from = offset; from < end; from += step) {
    const std::uint64_t to = std::min(from + step, end);
    if (!window.secure(from, to)) return false;
    std::memcpy(window.at(from), &bytes[from - offset], to - from);
  }
  return true;
}

void BulkFile::prepare(int threads, const std::stop_token& stop) const {
  if (!is_in_memory_) return;
  constexpr std::uint64_t kStep = 8 * kHugePage;
  std::atomic<std::uint64_t> next = 0;
  const auto work = [&] {
    while (!stop.stop_requested()) {
      const std::uint64_t from = next.fetch_add(kStep);
      if (from + kLeastMapped > size_) return;
      const std::uint64_t to = std::min(from + kStep, size_);
      if (Window(descriptor_, from, to).make_huge()) continue;
      if (fallocate(descriptor_, 0, static_cast<off_t>(from), static_cast<off_t>(to - from)) != 0)
        return;
    }
  };
  std::vector<std::jthread> others(std::max(threads - 1, 0));
  for (std::jthread& other : others) other = std::jthread(work);
  work();
}

}  // namespace tomoprep
