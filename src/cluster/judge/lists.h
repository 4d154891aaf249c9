// Questions about short, unsorted lists, such as the nodes of a finding or of a run.
#pragma once

#include <algorithm>
#include <set>
#include <vector>

namespace busbar::cluster {

inline bool isAmong(int member, const std::vector<int>& list) {
  return std::find(list.begin(), list.end(), member) != list.end();
}

template <typename List>
bool overlap(const List& some, const List& others) {
  return std::find_first_of(some.begin(), some.end(), others.begin(), others.end()) != some.end();
}

// A component that names no nodes, or no rails, is of all of them.
inline bool isAllOrOverlaps(const std::vector<int>& ofComponent, const std::vector<int>& others) {
  return ofComponent.empty() || overlap(ofComponent, others);
}

// It leaves them in rising order.
inline void unite(std::vector<int>& numbers, const std::vector<int>& more) {
  std::set<int> all(numbers.begin(), numbers.end());
  all.insert(more.begin(), more.end());
  numbers = {all.begin(), all.end()};
}

}  // namespace busbar::cluster
