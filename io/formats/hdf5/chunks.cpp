#include "io/formats/hdf5/chunks.hpp"

#include <lzf.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>

namespace tomoprep::hdf5 {
namespace {

/// An HDF5 filter callback that decompresses LZF. It replaces `*buffer`, and returns the new
/// length, or 0 on failure.
std::size_t unpack_lzf(unsigned flags, std::size_t count, const unsigned* values,
                       std::size_t length, std::size_t* room, void** buffer) {
  if ((flags & H5Z_FLAG_REVERSE) == 0) return 0;
  // The third value is the chunk's size, where the writer knew it.
  const std::size_t first = count >= 3 && values[2] != 0 ? values[2] : (2 * length) + 1;
  for (std::size_t bytes = first; bytes < (std::size_t{1} << 32); bytes *= 2) {
    void* unpacked = H5allocate_memory(bytes, false);
    if (unpacked == nullptr) return 0;
    const std::size_t done = lzf_decompress(*buffer, length, unpacked, bytes);
    const bool needs_room = done == 0 && errno == E2BIG;
    if (done > 0) {
      std::swap(*buffer, unpacked);
      *room = bytes;
    }
    H5free_memory(unpacked);
    if (!needs_room) return done;
  }
  return 0;
}

/// Reverses one filter from `in` into `out`. Returns whether that filled `out` exactly.
bool undo(H5Z_filter_t filter, std::span<const std::byte> in, std::span<std::byte> out,
          std::size_t sample_bytes) {
  if (filter == kLzf)
    return lzf_decompress(in.data(), in.size(), out.data(), out.size()) == out.size();
  if (filter == H5Z_FILTER_DEFLATE) {
    uLongf length = out.size();
    return uncompress(reinterpret_cast<Bytef*>(out.data()), &length,
                      reinterpret_cast<const Bytef*>(in.data()), in.size()) == Z_OK &&
           length == out.size();
  }
  // Shuffle has put the samples' first bytes together, then their second, and so on.
  if (in.size() != out.size()) return false;
  const std::size_t samples = in.size() / sample_bytes;
  for (std::size_t byte = 0; byte < sample_bytes; ++byte) {
    for (std::size_t i = 0; i < samples; ++i)
      out[(i * sample_bytes) + byte] = in[(byte * samples) + i];
  }
  return true;
}

}  // namespace

bool load_filter(H5Z_filter_t filter) {
  if (H5Zfilter_avail(filter) > 0) return true;
  // Other code in this process may write with this filter. It declines to compress, and their
  // chunks are stored as they are.
  const H5Z_class2_t lzf = {H5Z_CLASS_T_VERS, kLzf, 1, 1, "lzf", nullptr, nullptr, unpack_lzf};
  return filter == kLzf && H5Zregister(&lzf) >= 0;
}

std::optional<Chunks> Chunks::of(const Id& dataset, Size frame, DType type) {
  const Id creation(H5Dget_create_plist(*dataset));
  std::array<hsize_t, 3> shape{};
  unsigned options = 0;  // One chunk option leaves the edge chunks unfiltered.
  if (H5Pget_layout(*creation) != H5D_CHUNKED || H5Pget_chunk(*creation, 3, shape.data()) != 3 ||
      shape[0] != 1 || shape[1] > kMaxSide || shape[2] > kMaxSide ||
      H5Pget_chunk_opts(*creation, &options) < 0 || options != 0) {
    return std::nullopt;
  }
  Chunks chunks;
  chunks.dataset_ = dataset;
  chunks.path_ = file_of(dataset);
  chunks.frame_ = frame;
  chunks.chunk_ = {static_cast<int>(shape[2]), static_cast<int>(shape[1])};
  chunks.sample_bytes_ = size_of(type);
  chunks.filters_ = filters_of(creation);
  const auto packing =
      std::span(chunks.filters_)
          .subspan(!chunks.filters_.empty() && chunks.filters_[0] == H5Z_FILTER_SHUFFLE ? 1 : 0);
  if (packing.size() != 1 || (packing[0] != H5Z_FILTER_DEFLATE && packing[0] != kLzf))
    return std::nullopt;
  return chunks;
}

void Chunks::read(hsize_t frame, std::span<std::byte> stored) const {
  for (int top = 0; top < frame_.height; top += chunk_.height) {
    for (int left = 0; left < frame_.width; left += chunk_.width) {
      const std::vector<std::byte> chunk =
          decode({frame, static_cast<hsize_t>(top), static_cast<hsize_t>(left)});
      const std::size_t row_bytes = std::min(chunk_.width, frame_.width - left) * sample_bytes_;
      for (int y = 0; y < std::min(chunk_.height, frame_.height - top); ++y) {
        std::copy_n(&chunk[sample_bytes_ * y * chunk_.width], row_bytes,
                    &stored[sample_bytes_ * (((top + y) * frame_.width) + left)]);
      }
    }
  }
}

std::vector<std::byte> Chunks::decode(const std::array<hsize_t, 3>& start) const {
  std::vector<std::byte> bytes;
  std::uint32_t skipped = 0;  // A bit for each filter that this chunk did not go through.
  {
    const Lock lock;
    const std::string doing = concat("read frame ", start[0]);
    hsize_t length = 0;
    check(H5Dget_chunk_storage_size(*dataset_, start.data(), &length), path_, doing);
    bytes.resize(length);
    check(H5Dread_chunk(*dataset_, H5P_DEFAULT, start.data(), &skipped, bytes.data()), path_,
          doing);
  }
  const std::size_t whole = chunk_.pixels() * sample_bytes_;
  bool is_sound = true;
  for (std::size_t i = filters_.size(); is_sound && i-- > 0;) {
    if (((skipped >> i) & 1) != 0) continue;
    std::vector<std::byte> undone(whole);
    is_sound = undo(filters_[i], bytes, undone, sample_bytes_);
    bytes = std::move(undone);
  }
  if (!is_sound || bytes.size() != whole)
    throw file_error(path_, "frame ", start[0], " is damaged; copy it again");
  return bytes;
}

}  // namespace tomoprep::hdf5
