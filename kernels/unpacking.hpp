#pragma once

#include "data/packing.hpp"
#include "kernels/memory.hpp"
#include "kernels/view.hpp"

namespace tomoprep {

/// Unpacks each view's frame into the view's own memory, where the passes then read it.
struct Unpacking {
  Packing packing = Packing::none;
  Size size;
  std::uint32_t pitch = 0;  ///< Bytes from row to row of the result.
  PerView<std::byte> frame;

  constexpr explicit operator bool() const { return packing != Packing::none; }

  [[nodiscard]] TOMOPREP_PORTABLE std::byte* row(PlanMemory memory, int y) const {
    return memory.at(frame) + (static_cast<std::size_t>(y) * pitch);
  }
  /// Makes the unpacked frame the view's input.
  void redirect(View& view, PlanMemory memory) const {
    view.input = row(memory, 0);
    view.input_pitch = pitch;
  }

  bool operator==(const Unpacking&) const = default;
};

}  // namespace tomoprep
