#include "cluster/blame/leaf_shares.h"

#include <algorithm>

namespace busbar::cluster::blame {
namespace {

constexpr double kDeviationOfShare = 0.3;  // of one flow, as the hash treats it

// Static routes follow the receiver, so each host receives as fast on new connections and from new partners.
std::set<int> leavesWithFixedRoutes(const Observations& observations) {
  std::map<std::pair<int, int>, double> latest;  // by host and rail
  std::map<int, RunningMean> repeats;
  for (const LeafFlow& flow : observations.leafFlows) {
    if (flow.isOutward) continue;
    const double before = std::exchange(latest[{flow.host, flow.rail}], flow.share);
    if (before > 0) repeats[flow.leaf].add(observations.areAlike(before, flow.share) ? 1 : 0);
  }
  std::set<int> leaves;
  for (const auto& [leaf, alike] : repeats) {
    if (alike.value() > 0.9) leaves.insert(leaf);
  }
  return leaves;
}

}  // namespace

// Weak uplinks would not have carried so much more in a load of all leaves.
void markBursts(const Table& table, std::vector<LeafFlow>& flows) {
  std::map<std::pair<int, int>, RunningMean> shares;
  for (const LeafFlow& flow : flows) shares[{flow.leaf, flow.round}].add(flow.share);
  for (LeafFlow& flow : flows) {
    const RunningMean& share = shares.at({flow.leaf, flow.round});
    const double withLuck = share.value() + 3 * kDeviationOfShare / std::sqrt(share.count);
    const auto loads = table.find({flow.leaf, kAllRails});
    flow.metBurst = loads != table.end() && withLuck < bestOf(loads->second).level();
  }
}

LeafShares::LeafShares(const Table& table, const Scene& scene)
    : slow_(scene.observations.slow), declared_(scene.declaredShare(1)) {
  const std::set<int> withFixedRoutes = leavesWithFixedRoutes(scene.observations);
  std::set<Bundle> unexplained;
  for (const auto& [bundle, loads] : table) {
    if (sumOf(loads).asked > 0) unexplained.insert(bundle);
  }
  const auto pathOf = [](const LeafFlow& flow) {
    return std::array{flow.leaf, flow.farLeaf, flow.rail, flow.round, flow.isOutward ? 1 : 0};
  };
  std::map<std::array<int, 5>, double> flowsOfPath;
  for (const LeafFlow& flow : scene.observations.leafFlows) ++flowsOfPath[pathOf(flow)];
  for (const LeafFlow& flow : scene.observations.leafFlows) {
    if (unexplained.count({flow.leaf, flow.rail}) == 0 || unexplained.count({flow.farLeaf, flow.rail}) == 0) continue;
    if (!flow.isOutward && withFixedRoutes.count(flow.leaf) > 0) continue;  // that luck lasts
    if (flow.metBurst) continue;
    const auto farHosts = static_cast<double>(scene.fabric.tiers()[0].sets()[flow.farLeaf].nodes.size());
    for (const int rail : {kAllRails, flow.rail}) {
      Flows& flows = flows_[{flow.leaf, rail}];
      flows.share.add(flow.share);
      flows.crowding.add(flowsOfPath.at(pathOf(flow)) / farHosts);
      flows.tests.emplace(flow.round, flow.isOutward);
    }
    leaves_.insert(flow.leaf);
  }
}

std::vector<Shortfall> LeafShares::evidenceOnLeavesAndRails() const {
  std::vector<Shortfall> all;
  for (const auto& [bundle, flows] : flows_) {
    double evidence = bundle.rail == kAllRails ? evidenceOnLeaf(bundle.set) : evidenceOnRail(bundle);
    if (flows.share.value() >= slow_) evidence = -INFINITY;  // no luck makes weak uplinks that fast
    all.push_back({0, bundle.set, bundle.rail, flows.share.value(), evidence});
  }
  return all;
}

// A weak leaf holds the others back too, but less than itself.
Shortfall LeafShares::evidenceOnSpine() const {
  RunningMean level;
  double evidence = 0;
  for (const int leaf : leaves_) {
    const Estimate seen = seenOf({leaf, kAllRails});
    const std::optional<Estimate> ofOthers = ofOtherLeaves(leaf);
    level.add(seen.share);
    evidence += ofOthers && evidenceOf(seen, *ofOthers) > kSure ? -INFINITY : evidenceOf(seen, leastHealthyOf(leaf));
  }
  return {0, kWholeTier, kAllRails, level.value(), evidence};
}

double LeafShares::evidenceOf(const Estimate& seen, const Estimate& due) const {
  constexpr double kErrorOfDue = 0.02;  // which no number of flows removes
  return evidenceOfLag(due.share - seen.share, due.share,
                       seen.variance + due.variance + std::pow(kErrorOfDue * declared_, 2));
}

std::vector<double> LeafShares::sharesOfRails(const Bundle& leftOut) const {
  std::vector<double> shares;
  for (const auto& [bundle, flows] : flows_) {
    if (bundle.set == leftOut.set && bundle.rail != kAllRails && bundle.rail != leftOut.rail)
      shares.push_back(flows.share.value());
  }
  return shares;
}

// The leaf's rails show how far luck goes, also luck that lasts. The fewer they are, the more is assumed.
LeafShares::Estimate LeafShares::seenOf(const Bundle& bundle) const {
  constexpr double kWeightOfAssumed = 3;
  const RunningMean& share = flows_.at(bundle).share;
  const std::vector<double> rails = sharesOfRails(bundle);
  const auto count = static_cast<double>(rails.size());
  const double assumed = declared_ * kDeviationOfShare * kDeviationOfShare / share.count;
  const double shown = varianceOf(rails) / (bundle.rail == kAllRails ? count : 1);
  const double weightOfShown = std::max(0.0, count - 1);
  return {share.value(), (kWeightOfAssumed * assumed + weightOfShown * shown) / (kWeightOfAssumed + weightOfShown)};
}

// If each flow is hashed to one of as many cables. Fewer flows collide less, a crowded far leaf may hash them again,
// and cables that are oversubscribed are seldom idle. The model's page has the figures that this follows.
LeafShares::Estimate LeafShares::leastHealthyOf(int leaf) const {
  constexpr double kOfManyFlows = 0.59;
  constexpr double kLostAtFarLeaf = 0.11;
  constexpr double kGainedByOverload = 0.24;
  const Flows& flows = flows_.at({leaf, kAllRails});
  const double cables = std::max(1.0, declared_ * flows.perTest());
  const double share = kOfManyFlows + std::min(0.3 / cables, 0.6 / cables - kLostAtFarLeaf * flows.crowding.value());
  return {declared_ * (share + kGainedByOverload * (1 - declared_)), 0};
}

// Of those that were about as loaded. They vouch for no more than they carried themselves.
std::optional<LeafShares::Estimate> LeafShares::ofOtherLeaves(int leaf) const {
  RunningMean share;
  RunningMean variance;
  for (const int other : leaves_) {
    const double size = flows_.at({other, kAllRails}).perTest() / flows_.at({leaf, kAllRails}).perTest();
    if (other == leaf || size < 0.75) continue;
    const Estimate seen = seenOf({other, kAllRails});
    share.add(seen.share * std::min(1.0, size));
    variance.add(seen.variance);
  }
  if (share.count == 0) return std::nullopt;
  return Estimate{share.value(), variance.value() / variance.count};
}

double LeafShares::evidenceOnLeaf(int leaf) const {
  const Estimate seen = seenOf({leaf, kAllRails});
  const double byHashing = evidenceOf(seen, leastHealthyOf(leaf));
  const std::optional<Estimate> ofOthers = ofOtherLeaves(leaf);
  return ofOthers ? std::max(byHashing, evidenceOf(seen, *ofOthers)) : byHashing;
}

double LeafShares::evidenceOnRail(const Bundle& bundle) const {
  const std::vector<double> others = sharesOfRails(bundle);
  if (others.empty()) return -INFINITY;
  const Estimate seen = seenOf(bundle);
  return evidenceOf(seen, {mean(others), seen.variance / static_cast<double>(others.size())});
}

}  // namespace busbar::cluster::blame
