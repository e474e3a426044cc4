#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>

#include "base/error.hpp"

namespace tomoprep {

using Path = std::filesystem::path;

/// "PATH: message".
template <class... Parts>
DataError file_error(const Path& path, const Parts&... parts) {
  return DataError(path.string(), ": ", parts...);
}

/// A file_error that ends with the cause in errno.
DataError system_error(const Path& path, std::string_view doing);

/// An open file, read and written by position. It is never mapped, so that resident memory does not
/// grow with it. Every failure is a DataError that names it.
class File {
 public:
  static File open(const Path& path);
  /// Opens it for writing, creating it if need be and keeping what it holds.
  static File create(const Path& path);
  /// An empty one to write and read, in the folder for temporary files. It goes with this object.
  static File temporary();

  File(File&& other) noexcept;
  File& operator=(File&&) = delete;
  ~File();

  [[nodiscard]] const Path& path() const { return path_; }
  [[nodiscard]] std::uint64_t size() const;

  /// Throws if the file ends before `bytes` is full.
  void read(std::uint64_t offset, std::span<std::byte> bytes) const;
  /// Up to `most` bytes from `offset` on.
  [[nodiscard]] std::string read_text(std::uint64_t offset, std::size_t most) const;
  /// Throws, saying that the file is cut short, unless it has `bytes`.
  void require_size(std::uint64_t bytes) const;

  void write(std::uint64_t offset, std::span<const std::byte> bytes) const;
  /// Makes the file at least `bytes` long.
  void extend(std::uint64_t bytes) const;
  /// Starts to write a range back to the disk and does not wait, so that sync() has little left.
  void start_writeback(std::uint64_t offset, std::size_t bytes) const;
  /// Waits until what was written is on the disk.
  void sync() const;

 private:
  File(Path path, int descriptor) : path_(std::move(path)), descriptor_(descriptor) {}

  Path path_;
  int descriptor_;
};

/// A folder's path without the slash that may end it.
inline Path without_slash(const Path& path) {
  return path.has_filename() ? path : path.parent_path();
}

/// With its parents, unless it exists.
void make_folder(const Path& path);

/// The same for every name of one file. Empty if it does not exist.
std::string identity_of(const Path& path);

/// Whether both exist and are one file, under whatever names.
bool is_same_file(const Path& a, const Path& b);

}  // namespace tomoprep
