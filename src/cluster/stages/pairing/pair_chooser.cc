#include "cluster/stages/pairing/pair_chooser.h"

#include <algorithm>

namespace busbar::cluster {

PairChooser::PairChooser(const blame::Analysis& analysis, int pairsOfTurn, int turns)
    : fabric_(analysis.scene.fabric), pairsOfTurn_(pairsOfTurn), turns_(turns) {
  const size_t nodes = 1 + *std::max_element(fabric_.nodes().begin(), fabric_.nodes().end());
  meetingsOf_.resize(nodes);
  quietMeetingsOf_.resize(nodes);
  isDistrusted_.resize(nodes);
  hasDistrustedUplinks_.resize(nodes);
  isBusy_.resize(nodes);
  for (const blame::Meeting& meeting : analysis.observations.meetings) {
    for (const int node : meeting.nodes) {
      meetingsOf_[node].push_back(&meeting);
      if (!meeting.isLoaded) ++quietMeetingsOf_[node];
    }
  }
}

void PairChooser::distrust(const std::vector<int>& nodes) {
  for (const int node : nodes) isDistrusted_[node] = true;
}

void PairChooser::distrustUplinksOf(const std::vector<int>& nodes) {
  for (const int node : nodes) hasDistrustedUplinks_[node] = true;
}

bool PairChooser::add(int a, int b, Route route) {
  const bool isExposed = fabric_.distance(a, b, route) != Fabric::kSameLeaf;
  if (isBusy_[a] || isBusy_[b] || !fabric_.canPair(a, b, route) || (isExposed && !hasRoom())) return false;
  pairs_.push_back({a, b, route, isExposed ? exposedPairs_++ / pairsOfTurn_ : 0});
  isBusy_[a] = isBusy_[b] = true;
  return true;
}

bool PairChooser::holds(int node) const {
  return std::any_of(pairs_.begin(), pairs_.end(),
                     [&](const PlannedPair& pair) { return pair.turn == 0 && (pair.a == node || pair.b == node); });
}

PlannedRound PairChooser::pairs() const {
  const int lastTurn = std::max(exposedPairs_ - 1, 0) / pairsOfTurn_;
  PlannedRound pairs = pairs_;
  const auto isInLeaf = [&](const PlannedPair& pair) {
    return fabric_.distance(pair.a, pair.b, pair.route) == Fabric::kSameLeaf;
  };
  const bool addsTurn = areLeafPairsApart_ && exposedPairs_ > 0 && std::any_of(pairs.begin(), pairs.end(), isInLeaf);
  for (PlannedPair& pair : pairs) {
    pair.turn = lastTurn - pair.turn;
    if (addsTurn) pair.turn = isInLeaf(pair) ? 0 : pair.turn + 1;
  }
  return pairs;
}

std::unordered_map<int, int> PairChooser::historyOf(int node, const blame::Theory& theory) const {
  std::unordered_map<int, int> history;
  for (const blame::Meeting* meeting : meetingsOf_[node]) {
    const bool wasBeforeFault = theory.isSteady() && meeting->round < theory.since;
    if (meeting->slice == 0) history[meeting->partnerOf(node)] += wasBeforeFault ? -1 : 2;
  }
  return history;
}

bool PairChooser::separate(const blame::Part& part, const blame::Part* other, const blame::Theory& theory) {
  constexpr int kMostTried = 16;  // of a wide part's hosts
  std::vector<int> nodes = part.nodes.empty() ? fabric_.nodes() : part.nodes;
  // Of something else than the part itself.
  const auto isSuspect = [&](int node, bool isExposed = true) {
    return (isDistrusted_[node] || (isExposed && hasDistrustedUplinks_[node])) &&
                   (part.nodes.empty() || !part.has(node))
               ? 1
               : 0;
  };
  std::stable_sort(nodes.begin(), nodes.end(), [&](int a, int b) {
    return std::pair(isSuspect(a), quietMeetingsOf_[a]) < std::pair(isSuspect(b), quietMeetingsOf_[b]);
  });
  // A clean partner, with no uplink in the way; one that it was once fast with, or else a new one; a near one.
  std::optional<std::tuple<int, bool, int, int, int, int, int>> best;
  int tried = 0;
  for (const int a : nodes) {
    if (isBusy_[a] || (best && ++tried > kMostTried)) continue;
    const std::unordered_map<int, int> history = historyOf(a, theory);
    for (const int b : part.kind == blame::PartKind::Pair ? part.nodes : fabric_.nodes()) {
      if (isBusy_[b] || !fabric_.canPair(a, b, part.route)) continue;
      const int distance = fabric_.distance(a, b, part.route);
      const bool isExposed = distance != Fabric::kSameLeaf;
      if ((isExposed && !hasRoom()) || !part.isPassedBy(a, b, distance)) continue;
      if (other != nullptr && other->isPassedBy(a, b, distance)) continue;
      const auto met = history.find(b);
      const int distrusted = isSuspect(a, isExposed) + isSuspect(b, isExposed);
      const std::tuple cost(distrusted, isExposed, quietMeetingsOf_[a], met == history.end() ? 0 : met->second,
                            std::abs(fabric_.placeOf(a) - fabric_.placeOf(b)), a, b);
      if (!best || cost < *best) best = cost;
    }
  }
  return best && add(std::get<5>(*best), std::get<6>(*best), part.route);
}

}  // namespace busbar::cluster
