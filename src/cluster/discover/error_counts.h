// Error counters, of which only a rise means anything.
#pragma once

#include <algorithm>

#include "cluster/model/inventory.h"

namespace busbar::cluster {

using ErrorCounts = std::map<std::string, int64_t>;

inline ErrorRises risesBetween(const ErrorCounts& before, const ErrorCounts& after) {
  ErrorRises rises;
  for (const auto& [name, count] : after) {
    const auto earlier = before.find(name);
    if (earlier != before.end() && count > earlier->second) rises[name] = count - earlier->second;
  }
  return rises;
}

inline void keepHighest(const ErrorRises& rises, ErrorRises& kept) {
  for (const auto& [name, rise] : rises) kept[name] = std::max(kept[name], rise);
}

}  // namespace busbar::cluster
