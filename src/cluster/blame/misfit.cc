#include "cluster/blame/misfit.h"

#include <algorithm>

namespace busbar::cluster::blame {

void LeafLoad::add(const TimedFlow& flow, bool isSender) {
  for (const bool isUp : {true, false}) {
    if (isUp != isSender && !flow.isExchange) continue;
    AtMoment& load = loads_[{flow.moment, isUp}];
    load.speeds.add(flow.speed);
    load.fastest = std::max(load.fastest, flow.speed);
    capacity_ = std::max(capacity_, load.speeds.sum);
  }
}

double LeafLoad::spareFor(const TimedFlow& flow, bool isSender, bool areFair) const {
  constexpr double kLeastFairShare = 0.8;
  const AtMoment& load = loads_.at({flow.moment, isSender});
  const double spare = (capacity_ - load.speeds.sum) / load.speeds.count;
  return areFair ? std::max(spare, kLeastFairShare * load.fastest - flow.speed) : spare;
}

double LeafLoad::usualSpeedBeside(const TimedFlow& flow, bool isSender) const {
  return loads_.at({flow.moment, isSender}).speeds.value();
}

Misfit::Misfit(std::vector<TimedFlow> flows, bool areFair, const Fabric& fabric, double slow)
    : flows_(std::move(flows)),
      areFair_(areFair),
      fabric_(fabric),
      leaves_(fabric.localSets(Route::Network)),
      slow_(slow),
      flowsOfLeaf_(leaves_.sets().size()) {
  for (const TimedFlow& flow : flows_) {
    flowsOfLeaf_[leafOf(flow.from)].push_back(&flow);
    if (leafOf(flow.to) != leafOf(flow.from)) flowsOfLeaf_[leafOf(flow.to)].push_back(&flow);
  }
  for (size_t leaf = 0; leaf < flowsOfLeaf_.size(); ++leaf)
    listedLoads_.push_back(loadOf(static_cast<int>(leaf), flowsOfLeaf_[leaf]));
  for (const TimedFlow& flow : flows_) listedCosts_.push_back(costOf(flow));
}

std::vector<int> Misfit::oddestHosts() const {
  constexpr size_t kMostTried = 12;
  constexpr size_t kManyLeaves = 8;
  std::vector<double> costOfLeaf(listedLoads_.size());
  for (const TimedFlow& flow : flows_) {
    for (const int node : {flow.from, flow.to}) costOfLeaf[leafOf(node)] += listedCostOf(flow);
  }
  // One host spoils the fit of two leaves, and less that of their partners.
  const double least = std::max(kSure, costOfLeaf.size() > kManyLeaves ? 2 * quantile(costOfLeaf, 0.25) : 0);
  std::map<int, double> oddness;
  for (const TimedFlow& flow : flows_) {
    for (const int node : {flow.from, flow.to}) {
      if (costOfLeaf[leafOf(node)] > least)
        oddness[node] += listedCostOf(flow) + (outrunsItsLeaf(flow, node) ? kOneRun : 0);
    }
  }
  std::vector<int> nodes;
  for (const auto& [node, odd] : oddness) nodes.push_back(node);
  std::stable_sort(nodes.begin(), nodes.end(), [&](int a, int b) { return oddness.at(a) > oddness.at(b); });
  nodes.resize(std::min(nodes.size(), kMostTried));
  return nodes;
}

Misfit::Gain Misfit::gainOf(const Fabric::Moves& moves) {
  const std::array ends{leafOf(moves.begin()->first), leafOf(moves.begin()->second)};
  const Flows& one = flowsOfLeaf_[ends[0]];
  const Flows& other = flowsOfLeaf_[ends[1]];
  Flows flows;
  std::set_union(one.begin(), one.end(), other.begin(), other.end(), std::back_inserter(flows));
  moves_ = moves;
  for (const int leaf : ends) changedLoads_[leaf] = loadOf(leaf, flows);
  Gain gain;
  for (const TimedFlow* flow : flows) {
    gain.before += listedCostOf(*flow);
    const double ofFlow = listedCostOf(*flow) - costOf(*flow);
    gain.total += ofFlow;
    gain.byRound[flow->round] += ofFlow;
  }
  moves_.clear();
  changedLoads_.clear();
  return gain;
}

int Misfit::leafOf(int node) const {
  const auto move = moves_.find(node);
  return leaves_.indexOf(move == moves_.end() ? node : move->second);
}

LeafLoad Misfit::loadOf(int leaf, const Flows& flows) const {
  LeafLoad load;
  for (const TimedFlow* flow : flows) {
    const bool sends = leafOf(flow->from) == leaf;
    if (sends != (leafOf(flow->to) == leaf)) load.add(*flow, sends);
  }
  return load;
}

const LeafLoad& Misfit::loadAbove(int node) const {
  const auto changed = changedLoads_.find(leafOf(node));
  return changed == changedLoads_.end() ? listedLoads_[leafOf(node)] : changed->second;
}

double Misfit::costOf(const TimedFlow& flow) const {
  constexpr double kDeviation = 2 * kRepeatability;
  if (flow.speed >= slow_ * flow.due) return 0;
  // A higher tier may have held it back.
  if (flow.speed > 0 && fabric_.distance(flow.from, flow.to, Route::Network) > 1) return 0;
  double lack = flow.due - flow.speed;
  if (leafOf(flow.from) != leafOf(flow.to)) {
    lack = std::min({lack, loadAbove(flow.from).spareFor(flow, true, areFair_),
                     loadAbove(flow.to).spareFor(flow, false, areFair_)});
  }
  return std::min(kOneRun, std::pow(lack / flow.due / kDeviation, 2) / 2);
}

bool Misfit::outrunsItsLeaf(const TimedFlow& flow, int node) const {
  return leafOf(flow.from) != leafOf(flow.to) &&
         slow_ * flow.speed > loadAbove(node).usualSpeedBeside(flow, node == flow.from);
}

}  // namespace busbar::cluster::blame
