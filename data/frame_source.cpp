#include "data/frame_source.hpp"

#include <cstring>

#include "base/error.hpp"

namespace tomoprep {

FrameSource FrameSource::in_memory(const void* data, Size size, DType type, int frames,
                                   std::size_t pitch, std::size_t frame_pitch) {
  check_sides(size);
  if (frames < 1 || frames > kMaxViews)
    throw UsageError("a stack must have from 1 to ", kMaxViews, " frames, not ", frames);
  const std::size_t row = size.width * size_of(type);
  if (pitch == 0) pitch = row;
  if (frame_pitch == 0) frame_pitch = pitch * size.height;
  if (pitch < row) {
    throw UsageError("the pitch is ", pitch, ", but a row has ", row,
                     " bytes; give the bytes from one row to the next");
  }
  return {size, type, frames, [=](int index, std::span<std::byte> samples) {
            const std::byte* first = static_cast<const std::byte*>(data) + (index * frame_pitch);
            for (int y = 0; y < size.height; ++y)
              std::memcpy(&samples[y * row], first + (y * pitch), row);
          }};
}

FloatFrame FrameSource::frame(int index) const {
  FloatFrame values(size);
  if (type == DType::float32) {
    read(index, std::as_writable_bytes(std::span(values.pixels)));
  } else {
    std::vector<std::byte> samples(size.pixels() * size_of(type));
    read(index, samples);
    to_float(type, samples.data(), values.pixels);
  }
  return values;
}

std::vector<FloatFrame> FrameSource::all() const {
  std::vector<FloatFrame> images(frames);
  for (int i = 0; i < frames; ++i) images[i] = frame(i);
  return images;
}

FrameSource FrameSource::only(std::vector<int> indices) const {
  FrameSource some = *this;
  some.frames = static_cast<int>(indices.size());
  some.read = [indices = std::move(indices), from = read](int index, std::span<std::byte> samples) {
    from(indices[index], samples);
  };
  return some;
}

Mask FrameSource::marks() const {
  Mask marked(size);
  for (int index = 0; index < frames; ++index) {
    const FloatFrame image = frame(index);
    for (std::size_t i = 0; i < marked.pixels.size(); ++i)
      marked.pixels[i] |= image.pixels[i] != 0 ? 1 : 0;
  }
  return marked;
}

void check_sides(Size size) {
  if (size.width < 1 || size.height < 1 || size.width > kMaxSide || size.height > kMaxSide)
    throw UsageError("a frame's sides must be from 1 to ", kMaxSide, " pixels, not ", size);
}

}  // namespace tomoprep
