#include "cluster/blame/placement.h"

#include <algorithm>

#include "cluster/blame/misfit.h"

namespace busbar::cluster::blame {
namespace {

struct Candidate {
  Fabric::Moves moves{};
  double gain = 0;           // less the cost of a second move
  double score = 0;          // the same, but no one round counts for more than a meeting can
  bool isPlaceOpen = false;  // other leaves fit as well, as they do where none of them is ever full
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

  // Nothing unless it is sure, and no other hosts do nearly as well.
  std::optional<Candidate> run() {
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
    return isSure && isClear ? std::optional(candidates[0]) : std::nullopt;
  }

 private:
  bool mayMove(int host, const NodeSet& leaf) const {
    return !leaves_.together(host, leaf.nodes[0]) && leaves_.setOf(host).nodes.size() > 1;
  }

  // Whether either leaf has fewer than two hosts that stay.
  bool concernsSmallLeaf(const Fabric::Moves& moves) const {
    const auto isSmall = [&](int node) { return leaves_.setOf(node).nodes.size() - moves.count(node) < 2; };
    return isSmall(moves.begin()->first) || isSmall(moves.begin()->second);
  }

  Candidate bestMoveOf(int host) {
    std::vector<Candidate> places(2);
    for (const NodeSet& leaf : leaves_.sets()) {
      if (mayMove(host, leaf)) places.push_back(weigh({{host, leaf.nodes[0]}}));
    }
    const bool isClear = putBestFirst(places);
    places[0].isPlaceOpen = !isClear;
    return places[0];
  }

  Candidate weigh(const Fabric::Moves& moves) {
    // Colliding routes and other tenants fit no topology, but some move always fits them a little better.
    constexpr double kLeastShareExplained = 0.7;
    const Misfit::Gain gain = misfit_.gainOf(moves);
    Candidate candidate{moves, gain.total};
    for (const auto& [round, ofRound] : gain.byRound) candidate.score += std::min(ofRound, -std::log(kChanceOfMeeting));
    if (candidate.gain < kLeastShareExplained * gain.before) candidate.score = 0;
    // The few flows of a small leaf fit almost any capacity.
    if (concernsSmallLeaf(moves)) candidate.score -= kSure;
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

// Exchanges may also share fairly, which tells more; over TCP, sends do not. A few exchanges may fit by chance, so the
// leaves must not show the spare capacity that colliding routes leave.
std::optional<Candidate> searchByFairness(const std::vector<TimedFlow>& flows, const Fabric& fabric, double slow) {
  std::vector<TimedFlow> exchanges;
  std::copy_if(flows.begin(), flows.end(), std::back_inserter(exchanges),
               [](const TimedFlow& flow) { return flow.isExchange; });
  std::optional<Candidate> found = PlacementSearch(exchanges, true, fabric, slow).run();
  if (!found) return found;
  const Misfit::Gain gain = Misfit(flows, false, fabric, slow).gainOf(found->moves);
  return gain.before - gain.total < 2 * kSure ? found : std::nullopt;
}

}  // namespace

Fabric fittedFabric(const Evidence& evidence) {
  constexpr int kFewestNodes = 6;  // two flows between leaves fit either way
  Fabric listed(evidence);
  if (listed.tiers().empty() || listed.size() < kFewestNodes) return listed;
  const double slow = 1 - evidence.criteria.tolerance;
  const FlowsByRail byRail(evidence, listed);
  for (const int rail : byRail.lanesToTry()) {
    const std::vector<TimedFlow> flows = byRail.on(rail);
    std::optional<Candidate> found = PlacementSearch(flows, false, listed, slow).run();
    // The other host of a swap may show only by getting more than its fair part.
    const std::optional<Candidate> fair = searchByFairness(flows, listed, slow);
    if (!found || (fair && fair->moves.size() > 1 && fair->moves.count(found->moves.begin()->first) > 0)) found = fair;
    if (!found) continue;
    if (found->isPlaceOpen) found->moves.begin()->second = Fabric::kNowhere;
    return Fabric(evidence, found->moves);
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
