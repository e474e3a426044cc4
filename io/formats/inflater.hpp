#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "io/disk/file.hpp"
#include "io/formats/frame_groups.hpp"

namespace tomoprep {

/// Deflate's highest compression ratio. A header that claims more is wrong.
inline constexpr std::uint64_t kMostDeflation = 1032;

/// A deflate stream in a file. It inflates sequentially, so seeking backwards restarts it.
class Inflater {
 public:
  /// The stream starts at `offset`. If `wrapped`, it has a zlib or gzip header and checksum.
  Inflater(Path path, std::uint64_t offset, bool wrapped);
  ~Inflater();
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;

  /// Reads up to `most` inflated bytes, starting at `position`. Not thread-safe.
  std::string read_text(std::uint64_t position, std::size_t most);

  /// Reads one of `frames` frames that lie end to end from the inflated position `start`.
  /// Thread-safe. Reading the last frame also checks that the stream ends soundly.
  void read_frame(std::uint64_t start, int frame, int frames, std::span<std::byte> bytes);

 private:
  struct Stream;

  std::size_t read(std::uint64_t position, std::span<std::byte> bytes);
  std::size_t unpack(std::span<std::byte> bytes);

  Path path_;
  std::uint64_t offset_;
  bool wrapped_;
  std::unique_ptr<Stream> stream_;
  FrameGroups groups_;
};

}  // namespace tomoprep
