#include "cluster/blame/placement.h"

#include <algorithm>

#include "cluster/blame/flows.h"

namespace busbar::cluster::blame {
namespace {

// What one leaf's uplinks carried at each moment. The most is their capacity.
class LeafLoad {
 public:
  void add(const TimedFlow& flow, bool isSender) {
    for (const bool isUp : {true, false}) {
      if (isUp != isSender && !flow.isExchange) continue;
      RunningMean& load = loads_[{flow.moment, isUp}];
      load.add(flow.speed);
      capacity_ = std::max(capacity_, load.sum);
    }
  }
  // What a flow could have had more: its part of the spare capacity or, as many rails even out, of what was carried.
  double spareFor(const TimedFlow& flow, bool isSender) const {
    constexpr int kFewestToEvenOut = 4;
    constexpr double kLeastFairShare = 0.9;
    const RunningMean& load = loads_.at({flow.moment, isSender});
    const double fairShare = flow.rails >= kFewestToEvenOut ? kLeastFairShare * load.value() : 0;
    return std::max((capacity_ - load.sum) / load.count, fairShare - flow.speed);
  }
  double usualSpeedBeside(const TimedFlow& flow, bool isSender) const {
    return loads_.at({flow.moment, isSender}).value();
  }

 private:
  std::map<std::pair<int, bool>, RunningMean> loads_;
  double capacity_ = 0;
};

struct Candidate {
  Fabric::Move move{};
  double score = 0;
  double gain = 0;  // the same, but however much one round gave
};

class PlacementFit {
 public:
  PlacementFit(std::vector<TimedFlow> flows, const Fabric& fabric, double slow)
      : flows_(std::move(flows)), fabric_(fabric), slow_(slow), flowsOfLeaf_(leaves_.sets().size()) {
    for (const TimedFlow& flow : flows_) {
      for (const int leaf : std::set{leaves_.indexOf(flow.from), leaves_.indexOf(flow.to)})
        flowsOfLeaf_[leaf].push_back(&flow);
    }
    for (size_t leaf = 0; leaf < flowsOfLeaf_.size(); ++leaf)
      listedLoads_.push_back(loadOf(static_cast<int>(leaf), flowsOfLeaf_[leaf]));
    for (const TimedFlow& flow : flows_) listedCosts_.push_back(costOf(flow));
  }

  // The best place for each host that is worth trying.
  std::vector<Candidate> candidates() {
    std::vector<Candidate> found;
    for (const int node : oddestHosts()) {
      Candidate best;
      for (const NodeSet& leaf : leaves_.sets()) {
        if (leaves_.together(node, leaf.nodes[0]) || !hasCompany(leaf.nodes.size()) ||
            !hasCompany(leaves_.setOf(node).nodes.size() - 1))
          continue;
        const Candidate next = tryMove({node, leaf.nodes[0]});
        if (next.gain > best.gain) best = next;
      }
      found.push_back(best);
    }
    return found;
  }

 private:
  // The few flows of a small leaf fit any capacity.
  static bool hasCompany(size_t otherHosts) { return otherHosts >= 2; }

  int leafOf(int node) const { return leaves_.indexOf(move_ && move_->node == node ? move_->mate : node); }

  LeafLoad loadOf(int leaf, const std::vector<const TimedFlow*>& flows) const {
    LeafLoad load;
    for (const TimedFlow* flow : flows) {
      const bool sends = leafOf(flow->from) == leaf;
      if (sends != (leafOf(flow->to) == leaf)) load.add(*flow, sends);
    }
    return load;
  }

  const LeafLoad& loadAbove(int node) const {
    const auto changed = changedLoads_.find(leafOf(node));
    return changed == changedLoads_.end() ? listedLoads_[leafOf(node)] : changed->second;
  }

  // How surprising it is that the flow was not faster. A higher tier may have held it back.
  double costOf(const TimedFlow& flow) const {
    constexpr double kDeviation = 2 * kRepeatability;
    const bool passesHigherTier = fabric_.distance(flow.from, flow.to, Route::Network) > 1;
    if (flow.speed >= slow_ * flow.due || (passesHigherTier && flow.speed > 0)) return 0;
    double lack = flow.due - flow.speed;
    if (leafOf(flow.from) != leafOf(flow.to))
      lack = std::min({lack, loadAbove(flow.from).spareFor(flow, true), loadAbove(flow.to).spareFor(flow, false)});
    return std::min(kOneRun, std::pow(lack / flow.due / kDeviation, 2) / 2);
  }

  // Those of the leaves that fit worst whose flows are least like the others there, as being slower or faster.
  std::vector<int> oddestHosts() const {
    constexpr size_t kMostTried = 12;
    std::vector<double> costOfLeaf(listedLoads_.size());
    std::map<int, double> oddness;
    for (const TimedFlow& flow : flows_) {
      for (const int node : {flow.from, flow.to}) costOfLeaf[leafOf(node)] += listedCostOf(flow);
    }
    // One host spoils the fit of two leaves, and less that of their partners.
    constexpr size_t kManyLeaves = 8;
    const double least = std::max(kSure, costOfLeaf.size() > kManyLeaves ? 2 * quantile(costOfLeaf, 0.25) : 0);
    for (const TimedFlow& flow : flows_) {
      for (const int node : {flow.from, flow.to}) {
        if (costOfLeaf[leafOf(node)] > least) oddness[node] += listedCostOf(flow) + leadOf(flow, node);
      }
    }
    std::vector<int> nodes;
    for (const auto& [node, odd] : oddness) nodes.push_back(node);
    std::stable_sort(nodes.begin(), nodes.end(), [&](int a, int b) { return oddness.at(a) > oddness.at(b); });
    nodes.resize(std::min(nodes.size(), kMostTried));
    return nodes;
  }

  // Whether it was fast where the others of that host's leaf were slow.
  double leadOf(const TimedFlow& flow, int node) const {
    if (leafOf(flow.from) == leafOf(flow.to)) return 0;
    return slow_ * flow.speed > loadAbove(node).usualSpeedBeside(flow, node == flow.from) ? kOneRun : 0;
  }

  double listedCostOf(const TimedFlow& flow) const { return listedCosts_[&flow - flows_.data()]; }

  Candidate tryMove(Fabric::Move move) {
    // Colliding routes and other tenants fit no topology, but some move always fits them a little better.
    constexpr double kMostShareLeft = 0.3;
    const std::array ends{leaves_.indexOf(move.node), leaves_.indexOf(move.mate)};
    std::vector<const TimedFlow*> flows;
    std::set_union(flowsOfLeaf_[ends[0]].begin(), flowsOfLeaf_[ends[0]].end(), flowsOfLeaf_[ends[1]].begin(),
                   flowsOfLeaf_[ends[1]].end(), std::back_inserter(flows));
    move_ = move;
    for (const int leaf : ends) changedLoads_[leaf] = loadOf(leaf, flows);
    std::map<int, double> gainOfRound;
    double before = 0;
    for (const TimedFlow* flow : flows) {
      before += listedCostOf(*flow);
      gainOfRound[flow->round] += listedCostOf(*flow) - costOf(*flow);
    }
    move_.reset();
    changedLoads_.clear();
    Candidate candidate{move};
    for (const auto& [round, gain] : gainOfRound) {
      candidate.gain += gain;
      candidate.score += std::min(gain, -std::log(kChanceOfMeeting));
    }
    if (candidate.gain < (1 - kMostShareLeft) * before) candidate.score = 0;
    return candidate;
  }

  const std::vector<TimedFlow> flows_;
  const Fabric& fabric_;
  const Partition& leaves_ = fabric_.tiers()[0];
  const double slow_;
  std::vector<std::vector<const TimedFlow*>> flowsOfLeaf_;  // as listed, in the order of `flows_`
  std::vector<LeafLoad> listedLoads_;
  std::vector<double> listedCosts_;
  // While a move is tried.
  std::optional<Fabric::Move> move_;
  std::map<int, LeafLoad> changedLoads_;
};

}  // namespace

Fabric fittedFabric(const Evidence& evidence) {
  Fabric listed(evidence);
  if (listed.tiers().empty()) return listed;
  const FlowsByRail flows(evidence, listed);
  for (const int rail : flows.lanesToTry()) {
    std::vector<Candidate> candidates =
        PlacementFit(flows.on(rail), listed, 1 - evidence.criteria.tolerance).candidates();
    candidates.resize(std::max<size_t>(candidates.size(), 2));
    std::stable_sort(candidates.begin(), candidates.end(),
                     [](const auto& a, const auto& b) { return a.gain > b.gain; });
    const bool isSure = candidates[0].score >= kSure + kCostOfDetail + std::log(listed.size());
    if (isSure && candidates[0].gain >= candidates[1].gain + kClear) return Fabric(evidence, candidates[0].move);
  }
  return listed;
}

void warnOfMovedHost(const Fabric& fabric, Assessment& assessment) {
  if (!fabric.move()) return;
  Finding warning{Symptom::Inventory, {ComponentKind::Host, {fabric.move()->node}}, false, Pattern::Misplaced};
  warning.otherNodes = {fabric.move()->mate};
  assessment.warnings.push_back(warning);
}

}  // namespace busbar::cluster::blame
