#include "pipeline/plan.hpp"
#include "stages/all.hpp"

namespace tomoprep {
namespace {

/// Passes are plain data, so their bytes tell them apart, whatever members they gain. A compiler
/// that cannot clear padding may make equal ones look different, which costs only a new capture.
template <class T>
void add(std::vector<std::byte>& bytes, T value) {
  static_assert(std::is_trivially_copyable_v<T>);
#if __has_builtin(__builtin_clear_padding)
  __builtin_clear_padding(&value);
#endif
  for (const std::byte byte : std::as_bytes(std::span(&value, 1))) bytes.push_back(byte);
}

/// The operations go as their own types, whose padding is known.
template <class Part>
void add_with_chain(std::vector<std::byte>& bytes, Part part, Chain Part::* member) {
  for (AnyOp& op : std::span((part.*member).ops).first((part.*member).length)) {
    op.visit(stages::Ops{}, [&](const auto& typed) { add(bytes, typed); });
    op.bytes = {};
  }
  add(bytes, part);
}

}  // namespace

std::vector<std::byte> Plan::structure() const {
  std::vector<std::byte> bytes;
  for (const Sweep* sweep : {&input, &output}) {
    add(bytes, sweep->size);
    add(bytes, sweep->type);
  }
  add(bytes, std::array{fixed_bytes, view_bytes, passes.size(), feeds.size()});
  for (const PlannedPass& planned : passes) {
    const Pass& pass = planned.pass;
    add_with_chain(bytes, pass.input, &Input::prologue);
    add(bytes, pass.core.index());
    std::visit([&](const auto& held) { add(bytes, held); }, pass.core);
    add_with_chain(bytes, pass.output, &Output::epilogue);
  }
  for (const Feed& feed : feeds) add(bytes, std::array{feed.offset, feed.bytes});
  for (const Constant& constant : constants)
    add(bytes, std::array{constant.offset, constant.bytes.size()});
  return bytes;
}

}  // namespace tomoprep
