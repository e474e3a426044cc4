// Tells whether one executor can run two plans. Passes are compared member by member, as their
// bytes include padding.

#include <algorithm>
#include <tuple>

#include "pipeline/plan/plan.hpp"
#include "stages/all.hpp"

namespace tomoprep {
namespace {

bool same_operation(const AnyOp& a, const AnyOp& b) {
  bool same = a.type == b.type;
  if (same) a.visit(stages::Ops{}, [&]<class Op>(const Op& op) { same = op == b.as<Op>(); });
  return same;
}

bool same_chain(const Chain& a, const Chain& b) {
  return std::ranges::equal(std::span(a.ops).first(a.length), std::span(b.ops).first(b.length),
                            same_operation);
}

/// A tuple of a pass's members except its chains. The structured bindings stop compiling if a pass
/// gains a member.
auto without_chains(const Pass& pass) {
  const auto& [input, pattern, output] = pass;
  const auto& [from, in_size, in_image, in_type, saturation, prologue] = input;
  const auto& [to, out_size, out_image, out_type, measure, epilogue] = output;
  return std::tie(from, in_size, in_image, in_type, saturation, pattern, to, out_size, out_image,
                  out_type, measure);
}

bool same_pass(const PlannedPass& a, const PlannedPass& b) {
  return without_chains(a.pass) == without_chains(b.pass) &&
         same_chain(a.pass.input.prologue, b.pass.input.prologue) &&
         same_chain(a.pass.output.epilogue, b.pass.output.epilogue);
}

}  // namespace

bool Plan::has_layout_of(const Plan& other) const {
  const auto sizes = [](const Plan& plan) {
    return std::tie(plan.input.size, plan.input.type, plan.output.size, plan.output.type,
                    plan.fixed_bytes, plan.view_bytes, plan.survey.kernel, plan.unpacking);
  };
  const auto range = [](const Feed& feed) { return std::pair(feed.offset, feed.bytes); };
  return sizes(*this) == sizes(other) && std::ranges::equal(passes, other.passes, same_pass) &&
         std::ranges::equal(feeds, other.feeds, {}, range, range);
}

}  // namespace tomoprep
