#include "io/disk/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <utility>

namespace tomoprep {

DataError system_error(const Path& path, std::string_view doing) {
  const std::string cause = std::generic_category().message(errno);
  return file_error(path, "cannot ", doing, ": ", cause);
}

File File::open(const Path& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) throw system_error(path, "open it");
  return {path, descriptor};
}

File File::create(const Path& path) {
  const int descriptor = ::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor < 0) throw system_error(path, "create it");
  return {path, descriptor};
}

File File::temporary() {
  std::string name = std::filesystem::temp_directory_path() / "tomoprep-XXXXXX";
  const int descriptor = mkostemp(name.data(), O_CLOEXEC);
  if (descriptor < 0) throw system_error(name, "create it");
  unlink(name.c_str());
  return {name, descriptor};
}

File::File(File&& other) noexcept
    : path_(std::move(other.path_)), descriptor_(std::exchange(other.descriptor_, -1)) {}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

std::uint64_t File::size() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) throw system_error(path_, "find its size");
  return status.st_size;
}

void File::read(std::uint64_t offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t done = pread(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (done < 0 && errno == EINTR) continue;
    if (done < 0) throw system_error(path_, "read it");
    if (done == 0) throw file_error(path_, "is cut short at ", offset, " bytes; copy it again");
    bytes = bytes.subspan(done);
    offset += done;
  }
}

std::string File::read_text(std::uint64_t offset, std::size_t most) const {
  const std::uint64_t length = size();
  std::string text(std::min<std::uint64_t>(most, length - std::min(offset, length)), '\0');
  read(offset, std::as_writable_bytes(std::span(text)));
  return text;
}

void File::require_size(std::uint64_t bytes) const {
  if (size() < bytes) {
    throw file_error(path_, "is cut short: it has ", size(), " bytes but its header needs ", bytes,
                     "; copy it again");
  }
}

void File::write(std::uint64_t offset, std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t done =
        pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (done < 0 && errno == EINTR) continue;
    if (done < 0) throw system_error(path_, "write it");
    bytes = bytes.subspan(done);
    offset += done;
  }
}

void File::extend(std::uint64_t bytes) const {
  if (size() < bytes) truncate(bytes);
}

void File::truncate(std::uint64_t bytes) const {
  if (ftruncate(descriptor_, static_cast<off_t>(bytes)) != 0) throw system_error(path_, "write it");
}

void File::start_writeback(std::uint64_t offset, std::size_t bytes) const {
  sync_file_range(descriptor_, static_cast<off_t>(offset), static_cast<off_t>(bytes),
                  SYNC_FILE_RANGE_WRITE);
}

void File::sync() const {
  // EINVAL: this file system has nothing to flush.
  if (fsync(descriptor_) != 0 && errno != EINVAL) throw system_error(path_, "write it");
}

void make_folder(const Path& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) throw file_error(path, "cannot create it: ", error.message());
}

std::string identity_of(const Path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return {};
  return std::to_string(status.st_dev) + ':' + std::to_string(status.st_ino);
}

bool is_same_file(const Path& a, const Path& b) {
  std::error_code absent;
  return std::filesystem::equivalent(a, b, absent);
}

}  // namespace tomoprep
