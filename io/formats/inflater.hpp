#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "io/disk/file.hpp"
#include "io/formats/frame_groups.hpp"

namespace tomoprep {

/// Deflate shrinks nothing by more than this, so a header that claims more is lying.
inline constexpr std::uint64_t kMostDeflation = 1032;

/// A deflate stream in a file. It unpacks in order only, so going back starts it again.
class Inflater {
 public:
  /// The stream starts at `offset`. If `wrapped`, it has a zlib or gzip header and checksum.
  Inflater(Path path, std::uint64_t offset, bool wrapped);
  ~Inflater();
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;

  /// Up to `most` unpacked bytes from `position` on. For one thread at a time.
  std::string read_text(std::uint64_t position, std::size_t most);

  /// One of `frames` frames that lie end to end from the unpacked position `start`, from any
  /// thread. With the last, it checks that the stream ends soundly.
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
