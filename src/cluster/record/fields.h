// What the parts of the record's reader and writer share.
#pragma once

#include <algorithm>
#include <unordered_map>

#include "cluster/model/names.h"
#include "util/json_field.h"
#include "util/text.h"
#include "verifiable/types.h"

namespace busbar::cluster {

constexpr int kMostRecordedRanks = verifiable::kMaxRanks;
constexpr int kMostGpusOfNode = 1024;
constexpr size_t kMostRecordedMeasurements = 50'000'000;  // the most that --all-pairs and its retests can make
constexpr int kMostRounds = 10'000'000;
constexpr int64_t kLargestCount = int64_t{1} << 60;
constexpr double kLargestFigure = 1e12;  // a rate or a time; sums and ratios of them stay finite

// The place of the field's word in the list.
template <typename Words>
size_t choiceOf(const JsonField& field, const Words& words) {
  const auto found = std::find(words.begin(), words.end(), field.string());
  if (found == words.end()) field.refuse("one of " + join({words.begin(), words.end()}));
  return found - words.begin();
}

template <typename Enum>
Enum enumOf(const JsonField& field) {
  return static_cast<Enum>(choiceOf(field, namesFor(Enum{})));
}

template <typename Enum>
Enum enumOr(const JsonField& field, Enum usual) {
  return field ? enumOf<Enum>(field) : usual;
}

template <typename Integer>
Integer countOr(const JsonField& field, int64_t most, Integer usual) {
  return field ? static_cast<Integer>(field.integer(0, most)) : usual;
}

inline std::optional<double> figureOf(const JsonField& field) { return field.numberOrNull(0, kLargestFigure); }

inline void refuseMoreThan(size_t most, const JsonField& list) {
  if (list.items().size() > most) list.refuse(format("at most %zu", most));
}

using NodesByName = std::unordered_map<std::string, int>;

constexpr const char* kNameOfANode = "the name of one of the nodes";

inline int nodeNamedBy(const JsonField& host, const NodesByName& byName) {
  const auto found = byName.find(host.string());
  if (found == byName.end()) host.refuse(kNameOfANode);
  return found->second;
}

inline Json hostsJson(const std::vector<int>& which, const std::vector<Node>& nodes) {
  return Json::array(namesOf(which, nodes));
}

}  // namespace busbar::cluster
