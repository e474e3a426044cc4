#include "bindings/python/arrays.hpp"

#include "runs/calibration_files.hpp"
#include "runs/metadata.hpp"

namespace tomoprep::python {
namespace {

int side_of(const Array& array, std::size_t axis) {
  return static_cast<int>(
      std::min<std::size_t>(array.shape(axis), std::numeric_limits<int>::max()));
}

Size size_of(const Array& array) { return {side_of(array, 2), side_of(array, 1)}; }

}  // namespace

Frames::Frames(const Array& array, const SweepInfo& shape, Side side, const char* what)
    : data(static_cast<std::byte*>(const_cast<void*>(array.data()))),
      count(side_of(array, 0)),
      pitch(shape.size.height == 1 ? shape.pitch() : array.stride(1) * array.itemsize()),
      frame_pitch(array.stride(0) * static_cast<std::ptrdiff_t>(array.itemsize())) {
  const bool is_on_host = array.device_type() == nb::device::cpu::value;
  if (is_on_host != (side == Side::host)) {
    throw UsageError(what, " must be on the ", side == Side::host ? "host" : "device",
                     " for this pipeline; see its frame_memory and result_memory");
  }
  const auto columns = static_cast<int>(shape.pitch() / tomoprep::size_of(shape.given_type()));
  if (size_of(array) != Size{columns, shape.size.height}) {
    throw UsageError(what, " must have ", shape.size.height, " rows of ", columns, " columns, not ",
                     array.shape(1), " of ", array.shape(2));
  }
  if (array.dtype() != to_dlpack(shape.given_type()))
    throw UsageError(what, " must be of type ", name(shape.given_type()));
  if ((shape.size.width > 1 && array.stride(2) != 1) ||
      (shape.size.height > 1 && array.stride(1) <= 0))
    throw UsageError(what, " must have contiguous rows, in order; pass a copy");
}

FrameSource to_frame_source(const Array& array) {
  DType type = DType::float32;
  for (const DType other : {DType::uint8, DType::uint16, DType::int16, DType::uint32, DType::int32})
    type = array.dtype() == to_dlpack(other) ? other : type;
  return FrameSource::in_memory(array.data(), size_of(array), type, side_of(array, 0));
}

CalibrationSource to_maps(const Sources& sources, const Configuration& config,
                          const LiveFrames& frames, const Warn& warn) {
  const Size size = frames.size;
  CalibrationSource maps;
  maps.open = CalibrationFiles{calibration_read_options(config), size, warn};
  for (const auto& [name, source] : sources) {
    if (const auto* array = std::get_if<Array>(&source)) {
      const FrameSource given = to_frame_source(*array);
      const bool is_packed = frames.is_mono12p && given.type == DType::uint8 &&
                             given.size.width == mono12p_bytes(size.width);
      maps.given[name] = is_packed ? from_mono12p(given) : given;
    } else if (const auto* level = std::get_if<float>(&source)) {
      maps.levels[name] = *level;
    } else {
      const auto& paths = std::get<std::vector<Path>>(source);
      maps.given[name] = maps.open(name, {paths.begin(), paths.end()});
    }
  }
  return maps;
}

}  // namespace tomoprep::python
