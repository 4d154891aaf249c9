#include "cluster/blame/placement.h"

#include <algorithm>

#include "cluster/blame/misfit.h"

namespace busbar::cluster::blame {
namespace {

struct Candidate {
  Fabric::Moves moves{};
  double gain = 0;   // less the cost of a second move
  double score = 0;  // the same, but no one round counts for more than a meeting can
};

// Returns whether it is clearly better than the second.
bool putBestFirst(std::vector<Candidate>& candidates) {
  const auto gainsMore = [](const Candidate& a, const Candidate& b) { return a.gain > b.gain; };
  std::stable_sort(candidates.begin(), candidates.end(), gainsMore);
  return candidates[0].gain >= candidates[1].gain + kClear;
}

class PlacementSearch {
 public:
  PlacementSearch(std::vector<TimedFlow> flows, bool areFair, const Fabric& fabric, double slow)
      : misfit_(std::move(flows), areFair, fabric, slow), fabric_(fabric), leaves_(fabric.localSets(Route::Network)) {}

  // None unless they are sure, and no other hosts do nearly as well.
  Fabric::Moves run() {
    const std::vector<int> hosts = misfit_.oddestHosts();
    std::vector<Candidate> candidates(2);
    for (const int host : hosts) {
      candidates.push_back(bestMoveOf(host));
      for (const int other : hosts) {
        if (host < other && mayMove(host, leaves_.setOf(other)) && mayMove(other, leaves_.setOf(host)))
          candidates.push_back(weigh({{host, other}, {other, host}}));
      }
    }
    const bool isClear = putBestFirst(candidates);
    const bool isSure = candidates[0].score >= kSure + kCostOfDetail + std::log(fabric_.size());
    return isSure && isClear ? candidates[0].moves : Fabric::Moves();
  }

 private:
  // The few flows of a small leaf fit any capacity.
  bool mayMove(int host, const NodeSet& leaf) const {
    constexpr size_t kFewestOthers = 2;
    return !leaves_.together(host, leaf.nodes[0]) && leaf.nodes.size() >= kFewestOthers &&
           leaves_.setOf(host).nodes.size() > kFewestOthers;
  }

  // Where no other leaf is ever full, one fits as well as the next.
  Candidate bestMoveOf(int host) {
    std::vector<Candidate> places(2);
    for (const NodeSet& leaf : leaves_.sets()) {
      if (mayMove(host, leaf)) places.push_back(weigh({{host, leaf.nodes[0]}}));
    }
    if (!putBestFirst(places)) places[0].moves[host] = Fabric::kNowhere;
    return places[0];
  }

  Candidate weigh(const Fabric::Moves& moves) {
    // Colliding routes and other tenants fit no topology, but some move always fits them a little better.
    constexpr double kLeastShareExplained = 0.7;
    const Misfit::Gain gain = misfit_.gainOf(moves);
    Candidate candidate{moves};
    for (const auto& [round, ofRound] : gain.byRound) {
      candidate.gain += ofRound;
      candidate.score += std::min(ofRound, -std::log(kChanceOfMeeting));
    }
    if (candidate.gain < kLeastShareExplained * gain.before) candidate.score = 0;
    if (moves.size() > 1) {
      candidate.gain -= kSure;
      candidate.score -= kSure;
    }
    return candidate;
  }

  Misfit misfit_;
  const Fabric& fabric_;
  const Partition& leaves_;
};

}  // namespace

Fabric fittedFabric(const Evidence& evidence) {
  Fabric listed(evidence);
  if (listed.tiers().empty()) return listed;
  const double slow = 1 - evidence.criteria.tolerance;
  const FlowsByRail byRail(evidence, listed);
  for (const int rail : byRail.lanesToTry()) {
    std::vector<TimedFlow> flows = byRail.on(rail);
    Fabric::Moves moves = PlacementSearch(flows, false, listed, slow).run();
    // Exchanges may also share fairly, which tells more. Over TCP, sends do not.
    flows.erase(std::remove_if(flows.begin(), flows.end(), [](const TimedFlow& flow) { return !flow.isExchange; }),
                flows.end());
    if (moves.empty()) moves = PlacementSearch(flows, true, listed, slow).run();
    if (!moves.empty()) return Fabric(evidence, moves);
  }
  return listed;
}

void warnOfMovedHosts(const Fabric& fabric, Assessment& assessment) {
  const Partition& leaves = fabric.localSets(Route::Network);
  for (const auto& move : fabric.moves()) {
    Finding warning{Symptom::Inventory, {ComponentKind::Host, {move.first}}, false, Pattern::Misplaced};
    for (const int mate : fabric.nodes()) {
      if (leaves.together(move.first, mate) && fabric.moves().count(mate) == 0) warning.otherNodes.push_back(mate);
    }
    assessment.warnings.push_back(warning);
  }
}

}  // namespace busbar::cluster::blame
