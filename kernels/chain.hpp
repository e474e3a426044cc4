#pragma once

// Pointwise operations, and the short lists of them that a pass runs on load and on store.
//
// An operation is a trivially copyable struct with a defaulted operator==, and with
//
//     template <class PixelRun> TOMOPREP_PORTABLE void operator()(PixelRun& run) const;
//
// A run is neighbouring pixels of one row: up to four in a GPU thread's registers, or up to 1024 in
// the CPU's cache. It starts on a multiple of 32, or does not cross one. It offers
//
//     run.size(), run[i]       the pixels, to be changed in place
//     run.x, run.y             where the first one is
//     run.view()               the View
//     run.read(map or image)   the same pixels of a Map or a PassImage
//     run.read_columns(table)  the same columns of a Table with a word for each
//     run.read_one(table)      the value of a Table that has one
//     run.at(table)            the address of a Table or of a PerView
//     run.in_quads(use)        calls use(first, count) for its part of each aligned four pixels
//     run.memory               for pixels elsewhere in a PassImage
//     run.count_if(counter, is)  counts the pixels for which is(i), and says whether there are any
//     run.count_between(first, end, is)  how many in those columns of the frame have is(i)
//     run.add(counter, count)  counts that many of its pixels, which must be inside the frame
//
// An operation may leave its loads to a member `fetch(run)`, and take the result as a second
// argument. A GPU kernel can then have those loads in flight together with the pixels' own.
//
// A pass may evaluate an operation on a pixel more than once; only one evaluation adds to the
// counters. An operation with a member `State state` is evaluated exactly once, view after view,
// and takes the state's planes as a second argument: planes[k][i].

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <typeindex>

#include "kernels/portable.hpp"

namespace tomoprep {

template <class... Types>
struct TypeList {};

template <class... A, class... B>
constexpr TypeList<A..., B...> operator+(TypeList<A...> /*a*/, TypeList<B...> /*b*/) {
  return {};
}

/// Returns the index of `type` in the list, or -1.
template <class... Types>
int index_of(std::type_index type, TypeList<Types...> /*list*/) {
  int index = 0;
  const bool found = ((type == typeid(Types) || (++index, false)) || ...);
  return found ? index : -1;
}

template <class Op>
concept Stateful = requires(Op op) { op.state; };

template <class Op, class PixelRun>
concept Fetches = requires(Op op, PixelRun run) { op.fetch(run); };

template <class Op, class PixelRun>
TOMOPREP_PORTABLE void apply_stateless(const Op& op, PixelRun& run) {
  if constexpr (Fetches<Op, PixelRun>) {
    op(run, op.fetch(run));
  } else {
    op(run);
  }
}

/// An operation that runs only in Pointwise passes. Those with state always do; long and rare ones
/// ask for it with `kStandsAlone`, so that they cost the other kernels no registers.
template <class Op>
concept StandsAlone = Stateful<Op> || Op::kStandsAlone;

/// An operation whose code is long, and mostly skipped, says so with `kStaysRolled`. A GPU kernel
/// then has one copy of it rather than one for each of a thread's runs.
template <class Op>
concept StaysRolled = Op::kStaysRolled;

/// An operation that reads per-pixel maps, or other large data that all views share, says so with
/// `kReadsMaps`. A GPU then works on the same pixels of several views together.
template <class Op>
concept ReadsMaps = Stateful<Op> || Op::kReadsMaps;

/// A type-erased operation, of any type in a TypeList.
struct AnyOp {
  static constexpr std::size_t kBytes = 72;

  int type = 0;  ///< The index of the operation's type in the list.
  alignas(8) std::array<std::byte, kBytes> bytes{};

  template <class Op>
  static AnyOp of(const Op& op) {
    static_assert(std::is_trivially_copyable_v<Op> && sizeof(Op) <= kBytes && alignof(Op) <= 8);
    AnyOp any;
    std::memcpy(any.bytes.data(), &op, sizeof(op));
    return any;
  }

  template <class Op>
  [[nodiscard]] TOMOPREP_PORTABLE Op as() const {
    Op op;
    std::memcpy(&op, __builtin_assume_aligned(bytes.data(), 8), sizeof(op));
    return op;
  }

  /// Calls `use` with the operation as its own type.
  template <class... Ops, class Use>
  TOMOPREP_PORTABLE void visit(TypeList<Ops...> /*list*/, Use use) const {
    int index = 0;
    static_cast<void>(((type == index++ && (use(as<Ops>()), true)) || ...));
  }
};

struct Chain {
  static constexpr int kCapacity = 10;

  int length = 0;
  /// For a GPU, a bit for each index of `ops`. A kernel walks the operations in `walked` at run
  /// time, in order. Those in `compiled` have been moved to the indices at which a fused chain
  /// expects them.
  std::uint16_t walked = 0;
  std::uint16_t compiled = 0;
  bool stands_alone = false;
  bool reads_maps = false;
  bool has_state = false;
  std::array<AnyOp, kCapacity> ops{};
};

}  // namespace tomoprep
