#include "data/dtype.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>

namespace tomoprep {
namespace {

/// IEEE 754 binary16.
struct Half {
  std::uint16_t bits;

  explicit operator float() const {
    const int exponent = (bits >> 10) & 31;
    const int fraction = bits & 1023;
    float value = std::ldexp(static_cast<float>(exponent == 0 ? fraction : fraction + 1024),
                             std::max(exponent, 1) - 25);
    if (exponent == 31) value = fraction == 0 ? INFINITY : NAN;
    return (bits >> 15) != 0 ? -value : value;
  }
};

template <class T>
void convert(const std::byte* in, std::span<float> out) {
  for (std::size_t i = 0; i < out.size(); ++i) {
    T sample;
    std::memcpy(&sample, in + (i * sizeof(T)), sizeof(T));
    out[i] = static_cast<float>(sample);
  }
}

struct Traits {
  std::string_view name;
  NumberKind kind;
  std::size_t bytes;
  void (*convert)(const std::byte*, std::span<float>);
};

template <class T>
constexpr Traits traits(std::string_view name) {
  constexpr NumberKind kKind = std::is_unsigned_v<T>   ? NumberKind::unsigned_integer
                               : std::is_integral_v<T> ? NumberKind::signed_integer
                                                       : NumberKind::real;
  return {name, kKind, sizeof(T), convert<T>};
}

// The entries are in DType's order.
constexpr std::array kTraits = {
    traits<std::uint8_t>("uint8"), traits<std::uint16_t>("uint16"), traits<std::int16_t>("int16"),
    traits<float>("float32"),      traits<std::int8_t>("int8"),     traits<std::uint32_t>("uint32"),
    traits<std::int32_t>("int32"), traits<std::uint64_t>("uint64"), traits<std::int64_t>("int64"),
    traits<Half>("float16"),       traits<double>("float64")};

const Traits& of(DType type) { return kTraits.at(static_cast<std::size_t>(type)); }

}  // namespace

std::string_view name(DType type) { return of(type).name; }

std::size_t size_of(DType type) { return of(type).bytes; }

NumberKind kind_of(DType type) { return of(type).kind; }

std::optional<DType> dtype_of(NumberKind kind, std::size_t bytes) {
  const auto* found = std::ranges::find_if(
      kTraits, [&](const Traits& type) { return type.kind == kind && type.bytes == bytes; });
  if (found == kTraits.end()) return std::nullopt;
  return static_cast<DType>(found - kTraits.begin());
}

double top_of(DType type) {
  const Traits& traits = of(type);
  if (traits.kind == NumberKind::real) return std::numeric_limits<double>::infinity();
  return top_of(static_cast<int>(8 * traits.bytes), traits.kind == NumberKind::signed_integer);
}

double top_of(int bits, bool is_signed) { return std::ldexp(1.0, bits - (is_signed ? 1 : 0)) - 1; }

void to_float(DType type, const std::byte* in, std::span<float> out) { of(type).convert(in, out); }

void swap_byte_order(DType type, std::span<std::byte> samples) {
  const std::size_t bytes = size_of(type);
  for (std::size_t at = 0; at + bytes <= samples.size(); at += bytes) {
    std::ranges::reverse(samples.subspan(at, bytes));
  }
}

}  // namespace tomoprep
