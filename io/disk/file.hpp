#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>

#include "base/error.hpp"

namespace tomoprep {

using Path = std::filesystem::path;

/// A DataError that reads "PATH: message".
template <class... Parts>
DataError file_error(const Path& path, const Parts&... parts) {
  return DataError(path.string(), ": ", parts...);
}

/// A file_error that ends with the cause in errno.
DataError system_error(const Path& path, std::string_view doing);

/// An open file, read and written by position. It is never memory-mapped, so that resident memory
/// does not grow with it. Every failure throws a DataError that names the file.
class File {
 public:
  static File open(const Path& path);
  /// Opens a file for writing, creating it if need be. It is not truncated.
  static File create(const Path& path);
  /// Creates an empty read-write file in the temporary folder. It is deleted with this object.
  static File temporary();

  File(File&& other) noexcept;
  File& operator=(File&&) = delete;
  ~File();

  [[nodiscard]] const Path& path() const { return path_; }
  [[nodiscard]] std::uint64_t size() const;

  /// Throws if the file ends before `bytes` is full.
  void read(std::uint64_t offset, std::span<std::byte> bytes) const;
  /// Reads up to `most` bytes, starting at `offset`.
  [[nodiscard]] std::string read_text(std::uint64_t offset, std::size_t most) const;
  /// Throws, saying that the file is cut short, if it is shorter than `bytes`.
  void require_size(std::uint64_t bytes) const;

  void write(std::uint64_t offset, std::span<const std::byte> bytes) const;
  /// Makes the file at least `bytes` long.
  void extend(std::uint64_t bytes) const;
  /// Cuts the file off after `bytes`.
  void truncate(std::uint64_t bytes) const;
  /// Starts to write a range back to the disk and does not wait, so that sync() has little left.
  void start_writeback(std::uint64_t offset, std::size_t bytes) const;
  /// Waits until what was written is on the disk.
  void sync() const;

 private:
  File(Path path, int descriptor) : path_(std::move(path)), descriptor_(descriptor) {}

  Path path_;
  int descriptor_;
};

/// A folder's path without its trailing slash.
inline Path without_slash(const Path& path) {
  return path.has_filename() ? path : path.parent_path();
}

/// Creates a folder and its parents, unless it exists.
void make_folder(const Path& path);

/// A file's device and inode, as a key that all its names share. Empty if it does not exist.
std::string identity_of(const Path& path);

/// Whether both paths exist and name the same file.
bool is_same_file(const Path& a, const Path& b);

}  // namespace tomoprep
