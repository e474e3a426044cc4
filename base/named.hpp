#pragma once

// Look-up in tables whose items the user picks by name.

#include <algorithm>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"

namespace tomoprep {

template <class Items, class Name>
std::vector<std::string> names_of(const Items& items, Name name) {
  std::vector<std::string> names;
  names.reserve(items.size());
  for (const auto& item : items) names.emplace_back(std::invoke(name, item));
  return names;
}

/// Returns the item named `wanted`. Throws UsageError, suggesting the nearest name, if there is
/// none. `noun` is what the message calls an item.
template <class Items, class Name>
const auto& find_named(const Items& items, Name name, std::string_view wanted,
                       std::string_view noun) {
  const auto found = std::ranges::find(items, wanted, name);
  if (found != items.end()) return *found;
  throw UsageError("unknown ", noun, " '", wanted, "'; ",
                   suggestion(wanted, names_of(items, name)));
}

}  // namespace tomoprep
