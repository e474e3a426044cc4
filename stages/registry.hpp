#pragma once

#include <span>
#include <string_view>
#include <typeindex>

#include "stages/api/stage.hpp"

namespace tomoprep {

std::span<const StageInfo> all_stages();

/// Finds a stage by its type. Throws UsageError, suggesting the nearest name, if there is none.
const StageInfo& find_stage(std::string_view type);

/// A pointwise operation's index in the list that the kernels are compiled for.
int op_index(std::type_index type);

}  // namespace tomoprep
