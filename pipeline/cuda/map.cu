// Compiles kernels for the stages' operations.

#include "kernels/cuda/map.cuh"
#include "pipeline/cuda/common.hpp"
#include "stages/all.hpp"

namespace tomoprep::cuda {
namespace {

template <class... Ops>
Kernel prepare_as(TypeList<Ops...> /*all*/, int type, const Pass& pass, const Pointwise& core) {
  return std::array{&prepare_map<TypeList<Ops>>...}.at(type)(pass, core);
}

}  // namespace

template Kernel prepare<stages::Ops>(const Pass&, const Pointwise&);

std::optional<Kernel> prepare_lone(const Pass& pass) {
  const auto* core = std::get_if<Pointwise>(&pass.core);
  if (core == nullptr || pass.output.measure || pass.input.prologue.length != 1) return {};
  Pass own = pass;
  own.input.prologue.ops[0].type = 0;
  return prepare_as(stages::Ops{}, pass.input.prologue.ops[0].type, own, *core);
}

}  // namespace tomoprep::cuda
