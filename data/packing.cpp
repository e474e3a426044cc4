#include "data/packing.hpp"

#include "base/error.hpp"

namespace tomoprep {

void unpack_row(Packing packing, const void* from, void* to, int width) {
  for (int x = 0; x < width; ++x) unpack_pixel(packing, from, to, x);
}

int mono12p_bytes(int width) {
  if (width % 2 != 0) throw UsageError("frames of Mono12p must have an even width, not ", width);
  return width / 2 * 3;
}

FrameSource from_mono12p(const FrameSource& bytes) {
  const Size size{bytes.size.width / 3 * 2, bytes.size.height};
  const auto read = [bytes, size](int frame, std::span<std::byte> samples) {
    std::vector<std::byte> packed(bytes.size.pixels());
    bytes.read(frame, packed);
    for (std::ptrdiff_t y = 0; y < size.height; ++y) {
      unpack_row(Packing::mono12p, &packed[y * bytes.size.width], &samples[2 * y * size.width],
                 size.width);
    }
  };
  return {size, DType::uint16, bytes.frames, read, bytes.file, top_of(12, false)};
}

}  // namespace tomoprep
