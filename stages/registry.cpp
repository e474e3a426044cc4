#include "stages/registry.hpp"

#include <stdexcept>

#include "base/named.hpp"
#include "stages/all.hpp"

namespace tomoprep {
namespace {

template <class... Stages>
std::vector<StageInfo> describe_all(TypeList<Stages...> /*stages*/) {
  const auto with_plan = [](StageInfo info, auto plan) {
    info.plan = plan;
    return info;
  };
  return {with_plan(Stages::info(), Stages::plan)...};
}

}  // namespace

std::span<const StageInfo> all_stages() {
  static const std::vector<StageInfo> infos = describe_all(stages::All{});
  return infos;
}

const StageInfo& find_stage(std::string_view type) {
  return find_named(all_stages(), &StageInfo::type, type, "stage");
}

int op_index(std::type_index type) {
  const int index = index_of(type, stages::Ops{});
  if (index < 0) throw std::logic_error(concat(type.name(), " is missing from its stage's Ops"));
  return index;
}

}  // namespace tomoprep
