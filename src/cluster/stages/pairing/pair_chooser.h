// Fills one round with the most telling pairs.
#pragma once

#include <unordered_map>

#include "cluster/blame/analysis.h"
#include "cluster/stages/pairing/survey.h"

namespace busbar::cluster {

class PairChooser {
 public:
  // Pairs that may pass an uplink run in turns, `pairsOfTurn` at a time.
  PairChooser(const blame::Analysis& analysis, int pairsOfTurn, int turns);

  // These make poor partners.
  void distrust(const std::vector<int>& nodes);
  // These do so only through their uplinks.
  void distrustUplinksOf(const std::vector<int>& nodes);
  // Pairs inside a leaf get a turn of their own, in case the topology is wrong and the others' flows are in their way.
  void keepLeafPairsApart() { areLeafPairsApart_ = true; }
  // Returns whether both were free, and could meet.
  bool add(int a, int b, Route route);
  // Adds the best pair that passes `part` and not `other`, which may be null. Returns whether there is one.
  bool separate(const blame::Part& part, const blame::Part* other, const blame::Theory& theory);

  bool hasRoom() const { return exposedPairs_ < pairsOfTurn_ * turns_; }
  bool isEmpty() const { return pairs_.empty(); }
  // Whether the pair that was added last is in the turn that can be held.
  bool canHoldLatest() const { return pairs_.back().turn == 0; }
  // Whether its pair is in the turn that can be held.
  bool holds(int node) const;
  // Those that were added first run last, as only the last turn can be held.
  PlannedRound pairs() const;

 private:
  // By partner: lower for one that it was once fast with, and higher for one that it has already been bad with.
  std::unordered_map<int, int> historyOf(int node, const blame::Theory& theory) const;

  const Fabric& fabric_;
  std::vector<std::vector<const blame::Meeting*>> meetingsOf_;  // by node
  std::vector<int> quietMeetingsOf_;
  std::vector<bool> isDistrusted_;
  std::vector<bool> hasDistrustedUplinks_;
  std::vector<bool> isBusy_;
  PlannedRound pairs_;
  const int pairsOfTurn_;
  const int turns_;
  int exposedPairs_ = 0;
  bool areLeafPairsApart_ = false;
};

}  // namespace busbar::cluster
