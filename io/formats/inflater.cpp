#include "io/formats/inflater.hpp"

#include <zlib.h>

#include <limits>
#include <new>

namespace tomoprep {

struct Inflater::Stream {
  Stream(const Path& path, std::uint64_t offset, bool wrapped)
      : file(File::open(path)), next(offset) {
    constexpr int kAnyHeader = 32;
    if (inflateInit2(&zlib, wrapped ? MAX_WBITS + kAnyHeader : -MAX_WBITS) != Z_OK)
      throw std::bad_alloc();
  }
  ~Stream() { inflateEnd(&zlib); }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  File file;
  std::uint64_t next;  ///< The file offset of the next input.
  std::string input;
  z_stream zlib{};
  bool has_ended = false;
};

Inflater::Inflater(Path path, std::uint64_t offset, bool wrapped)
    : path_(std::move(path)), offset_(offset), wrapped_(wrapped) {}

Inflater::~Inflater() = default;

std::string Inflater::read_text(std::uint64_t position, std::size_t most) {
  std::string text(most, '\0');
  text.resize(read(position, std::as_writable_bytes(std::span(text))));
  return text;
}

void Inflater::read_frame(std::uint64_t start, int frame, int frames, std::span<std::byte> bytes) {
  // Threads request frames slightly out of order. Caching groups avoids restarting the stream.
  constexpr std::size_t kTogether = 8;
  groups_.read(frame, frames, kTogether, bytes, [&](std::size_t first, std::span<std::byte> group) {
    if (read(start + (first * bytes.size()), group) < group.size())
      throw file_error(path_, "holds fewer pixels than its header says; copy it again");
    if (first + (group.size() / bytes.size()) < static_cast<std::size_t>(frames)) return;
    read(std::numeric_limits<std::uint64_t>::max(), {});
    stream_.reset();
  });
}

std::size_t Inflater::read(std::uint64_t position, std::span<std::byte> bytes) {
  if (!stream_ || position < stream_->zlib.total_out)
    stream_ = std::make_unique<Stream>(path_, offset_, wrapped_);
  std::vector<std::byte> skipped;
  while (stream_->zlib.total_out < position && !stream_->has_ended) {
    skipped.resize(std::min<std::uint64_t>(position - stream_->zlib.total_out, 1 << 20));
    unpack(skipped);
  }
  return unpack(bytes);
}

std::size_t Inflater::unpack(std::span<std::byte> bytes) {
  z_stream& zlib = stream_->zlib;
  std::size_t done = 0;
  while (done < bytes.size() && !stream_->has_ended) {
    if (zlib.avail_in == 0) {
      stream_->input = stream_->file.read_text(stream_->next, 1 << 18);
      stream_->next += stream_->input.size();
      zlib.next_in = reinterpret_cast<Bytef*>(stream_->input.data());
      zlib.avail_in = stream_->input.size();
    }
    const auto room = static_cast<uInt>(std::min<std::size_t>(bytes.size() - done, 1 << 30));
    zlib.next_out = reinterpret_cast<Bytef*>(&bytes[done]);
    zlib.avail_out = room;
    const int status = inflate(&zlib, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END)
      throw file_error(path_, "its compressed data is damaged or cut short; copy it again");
    stream_->has_ended = status == Z_STREAM_END;
    done += room - zlib.avail_out;
  }
  return done;
}

}  // namespace tomoprep
