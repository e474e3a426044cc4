#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace tomoprep {

/// The type of a stored sample.
enum class DType : std::uint8_t {
  uint8,
  uint16,
  int16,
  float32,
  int8,
  uint32,
  int32,
  uint64,
  int64,
  float16,
  float64,
};

enum class NumberKind : std::uint8_t { unsigned_integer, signed_integer, real };

std::string_view name(DType type);
std::size_t size_of(DType type);
NumberKind kind_of(DType type);
std::optional<DType> dtype_of(NumberKind kind, std::size_t bytes);

/// The largest value of an integer type; infinity for the others.
double top_of(DType type);
/// The largest value of an integer with `bits` bits.
double top_of(int bits, bool is_signed);

/// The type in which a pipeline takes frames stored as `type`. The kernels convert the detectors'
/// usual types on load, which halves the traffic; the rest become float32 beforehand.
constexpr DType working_type(DType type) { return type <= DType::float32 ? type : DType::float32; }

/// Converts `out.size()` samples, stored in native byte order, to float.
void to_float(DType type, const std::byte* in, std::span<float> out);

void swap_byte_order(DType type, std::span<std::byte> samples);

}  // namespace tomoprep
