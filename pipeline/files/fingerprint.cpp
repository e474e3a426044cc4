#include "pipeline/files/fingerprint.hpp"

#include "data/formats/hash.hpp"
#include "stages/all.hpp"

namespace tomoprep {
namespace {

/// Passes are plain data, so their bytes tell them apart, whatever members they gain. A compiler
/// that cannot clear padding may make equal ones look different, which costs only a rebuild.
template <class T>
void add(Hasher& hasher, T value) {
  static_assert(std::is_trivially_copyable_v<T>);
#if __has_builtin(__builtin_clear_padding)
  __builtin_clear_padding(&value);
#endif
  hasher.add(std::as_bytes(std::span(&value, 1)));
}

/// The operations go as their own types, whose padding is known.
template <class Part>
void add_with_chain(Hasher& hasher, Part part, Chain Part::* member) {
  for (AnyOp& op : std::span((part.*member).ops).first((part.*member).length)) {
    op.visit(stages::Ops{}, [&](const auto& typed) { add(hasher, typed); });
    op.bytes = {};
  }
  add(hasher, part);
}

}  // namespace

std::string fingerprint(const Plan& plan) {
  Hasher hasher;
  for (const Sweep* sweep : {&plan.input, &plan.output}) {
    add(hasher, sweep->size);
    add(hasher, sweep->type);
  }
  add(hasher, std::array{plan.fixed_bytes, plan.view_bytes, plan.passes.size(), plan.feeds.size()});
  for (const PlannedPass& planned : plan.passes) {
    const auto& [input, core, output] = planned.pass;
    add_with_chain(hasher, input, &Input::prologue);
    add(hasher, core.index());
    std::visit([&](const auto& held) { add(hasher, held); }, core);
    add_with_chain(hasher, output, &Output::epilogue);
  }
  for (const Feed& feed : plan.feeds) add(hasher, std::array{feed.offset, feed.bytes});
  for (const Constant& constant : plan.constants) {
    add(hasher, std::array{constant.offset, constant.bytes.size()});
    hasher.add(constant.bytes);
  }
  return hasher.digest();
}

}  // namespace tomoprep
