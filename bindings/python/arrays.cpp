#include "bindings/python/arrays.hpp"

#include "data/formats/number_list.hpp"
#include "data/formats/open_stack.hpp"
#include "data/formats/text_file.hpp"
#include "pipeline/files/metadata.hpp"
#include "pipeline/files/study.hpp"

namespace tomoprep::python {
namespace {

int side_of(const Array& array, std::size_t axis) {
  return static_cast<int>(
      std::min<std::size_t>(array.shape(axis), std::numeric_limits<int>::max()));
}

Size size_of(const Array& array) { return {side_of(array, 2), side_of(array, 1)}; }

/// `pictures`, which keeps `owner` alive.
template <class Owner>
Pictures owning(Pictures pictures, const std::shared_ptr<Owner>& owner) {
  pictures.read = [owner, read = pictures.read](int frame, std::span<std::byte> samples) {
    read(frame, samples);
  };
  return pictures;
}

Pictures open_file(const std::string& role, const Path& path, const ReadOptions& options, Size size,
                   const Warn& warn) {
  if (role == "bad_pixels" && is_pixel_list(path)) {
    const auto mask = std::make_shared<Mask>(parse_pixel_list(read_text_file(path), path, size));
    return owning(Pictures::in_memory(mask->pixels.data(), size, DType::uint8), mask);
  }
  const std::shared_ptr<Stack> stack = frames_for(role, open_stack({&path, 1}, options, {}, warn));
  return owning(stack->pictures(), stack);
}

}  // namespace

Frames::Frames(const Array& array, const Sweep& shape, Side side, const char* what)
    : data(static_cast<std::byte*>(const_cast<void*>(array.data()))),
      count(side_of(array, 0)),
      pitch(shape.size.height == 1 ? shape.pitch() : array.stride(1) * array.itemsize()),
      frame_pitch(array.stride(0) * static_cast<std::ptrdiff_t>(array.itemsize())) {
  const bool is_on_host = array.device_type() == nb::device::cpu::value;
  if (is_on_host != (side == Side::host)) {
    throw UsageError(what, " must be on the ", side == Side::host ? "host" : "device",
                     " for this pipeline; see its frame_memory and result_memory");
  }
  if (size_of(array) != shape.size) {
    throw UsageError(what, " must have ", shape.size.height, " rows of ", shape.size.width,
                     " columns, not ", array.shape(1), " of ", array.shape(2));
  }
  if (array.dtype() != to_dlpack(shape.type))
    throw UsageError(what, " must be of type ", name(shape.type));
  if ((shape.size.width > 1 && array.stride(2) != 1) ||
      (shape.size.height > 1 && array.stride(1) <= 0))
    throw UsageError(what, " must have contiguous rows, in order; pass a copy");
}

Maps to_maps(const Sources& sources, const Config& config, Size size, const Warn& warn) {
  Maps maps;
  maps.open = [=, options = calibration_read_options(config)](const std::string& role,
                                                              const std::string& path) {
    return open_file(role, path, options, size, warn);
  };
  for (const auto& [name, source] : sources) {
    if (const auto* array = std::get_if<Array>(&source)) {
      DType type = DType::float32;
      for (const DType other : {DType::uint8, DType::uint16, DType::int16})
        type = array->dtype() == to_dlpack(other) ? other : type;
      maps.given[name] =
          Pictures::in_memory(array->data(), size_of(*array), type, side_of(*array, 0));
    } else if (const auto* level = std::get_if<float>(&source)) {
      maps.levels[name] = *level;
    } else {
      maps.given[name] = maps.open(name, std::get<Path>(source));
    }
  }
  return maps;
}

}  // namespace tomoprep::python
