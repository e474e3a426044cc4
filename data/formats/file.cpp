#include "data/formats/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <utility>

namespace tomoprep {
namespace {

void append_utf8(std::string& text, unsigned code) {
  const auto add = [&](unsigned byte) { text += static_cast<char>(byte); };
  if (code < 0x80) return add(code);
  const int continuations = code < 0x800 ? 1 : (code < 0x10000 ? 2 : 3);
  add((0xff80U >> continuations) | (code >> (6 * continuations)));
  for (int i = continuations - 1; i >= 0; --i) add(0x80 | ((code >> (6 * i)) & 0x3f));
}

std::string from_utf16(std::string_view bytes, bool big_endian) {
  const auto unit = [&](std::size_t at) {
    const unsigned first = static_cast<unsigned char>(bytes[at]);
    const unsigned second = static_cast<unsigned char>(bytes[at + 1]);
    return big_endian ? (first << 8) | second : (second << 8) | first;
  };
  std::string text;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    unsigned code = unit(at);
    if ((code & 0xfc00) == 0xd800 && at + 3 < bytes.size()) {
      at += 2;
      code = 0x10000 + ((code & 0x3ff) << 10) + (unit(at) & 0x3ff);
    }
    append_utf8(text, code);
  }
  return text;
}

}  // namespace

DataError system_error(const Path& path, std::string_view doing) {
  const std::string cause = std::generic_category().message(errno);
  return file_error(path, "cannot ", doing, ": ", cause);
}

void check_claim(const Path& path, double claimed, std::uint64_t stored, double most_ratio) {
  if (claimed <= std::max<double>(kSmallClaim, static_cast<double>(stored) * most_ratio)) return;
  constexpr double kLargest = 1e19;
  throw file_error(path, "is damaged or cut short: its header claims ",
                   byte_size(static_cast<std::size_t>(std::min(claimed, kLargest))),
                   " of pixels, which the ", stored, " bytes stored cannot hold; copy it again");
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

void File::sync() const {
  // EINVAL: this file system has nothing to flush.
  if (fsync(descriptor_) != 0 && errno != EINVAL) throw system_error(path_, "write it");
}

std::string read_text_file(const Path& path) {
  std::ifstream in(path, std::ios::binary);
  if (!in) throw system_error(path, "open it");
  std::string text;
  std::array<char, 1 << 16> piece{};
  while (in.read(piece.data(), piece.size()).gcount() > 0) {
    text.append(piece.data(), in.gcount());
    if (text.size() > kMaxTextBytes)
      throw file_error(path, "is over the limit of ", byte_size(kMaxTextBytes), " for text");
  }
  if (in.bad()) throw system_error(path, "read it");

  if (text.starts_with("\xfe\xff") || text.starts_with('\0')) {
    text = from_utf16(text, true);
  } else if (text.starts_with("\xff\xfe") || (text.size() > 1 && text[1] == '\0')) {
    text = from_utf16(text, false);
  }
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  return text;
}

void write_text_file(const Path& path, std::string_view text) {
  File::create(path).write(0, std::as_bytes(std::span(text)));
}

void make_folder(const Path& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) throw file_error(path, "cannot create it: ", error.message());
}

bool is_same_file(const Path& a, const Path& b) {
  std::error_code absent;
  return std::filesystem::equivalent(a, b, absent);
}

}  // namespace tomoprep
