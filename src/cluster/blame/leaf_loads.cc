#include "cluster/blame/leaf_loads.h"

#include <algorithm>

#include "cluster/blame/leaf_shares.h"
#include "cluster/judge/lists.h"
#include "cluster/judge/statistics.h"

namespace busbar::cluster::blame {
namespace {

constexpr double kOverHalf = 0.53;

bool hasTwoLeaves(const Scene& scene) { return scene.fabric.tiers()[0].sets().size() == 2; }

// Those that have flows to collide, and first those that lost most. A full leaf holds back its smaller partners.
std::vector<int> leavesByLoss(const Table& table, const Scene& scene) {
  std::multimap<double, int, std::greater<>> byLoss;
  for (const auto& [bundle, loads] : table) {
    if (bundle.set != kWholeTier && bundle.rail == kAllRails && bestOf(loads).asked > 1.5)
      byLoss.emplace((1 - sumOf(loads).level()) * bestOf(loads).asked, bundle.set);
  }
  std::vector<int> leaves;
  for (const auto& [loss, leaf] : byLoss) leaves.push_back(leaf);
  // The same flows pass both of two.
  if (hasTwoLeaves(scene) && !leaves.empty()) return {0};
  return leaves;
}

// The unluckiest starts from the odds that it has, and all others from those on any part.
std::optional<Shortfall> weakestOf(std::vector<Shortfall> candidates, std::optional<Shortfall> unluckiest,
                                   const Scene& scene) {
  constexpr double kLeastEvidence = 1.5;
  for (Shortfall& one : candidates) {
    const double evidence = one.score;
    one.score -= costOf(bundleOf(one));
    if (unluckiest && unluckiest->set == one.set && unluckiest->rail == one.rail) {
      one.score = std::max(one.score, unluckiest->score + evidence);
      unluckiest.reset();
    }
    // A few flows take more rounds to convict than there are. Half of the uplinks must not pass for that.
    if (one.rail == kAllRails && one.level < kOverHalf * scene.declaredShare(1) && evidence > kLeastEvidence)
      one.score = std::max(one.score, kMustNotPass);
  }
  if (unluckiest) candidates.push_back(*unluckiest);
  if (candidates.empty()) return std::nullopt;
  return *std::max_element(candidates.begin(), candidates.end(),
                           [](const Shortfall& a, const Shortfall& b) { return a.score < b.score; });
}

}  // namespace

std::vector<LeafFlow> observeLeafLoads(const Evidence& evidence, const Fabric& fabric) {
  if (fabric.tiers().empty() || evidence.roundsOf(Scope::Leaf) == 0) return {};
  const Partition& leaves = fabric.tiers()[0];
  std::map<std::array<int, 3>, double> reached;  // by node, rail, and 0 for sending or 1 for receiving
  for (const Measurement& run : evidence.measurements) {
    if ((run.scope != Scope::Rail && run.scope != Scope::Leaf) || routeOf(run) != Route::Network) continue;
    for (const int end : {0, 1}) {
      double& best = reached[{run.nodes[end], run.gpus[0], end}];
      best = std::max(best, run.busbw());
    }
  }
  std::vector<LeafFlow> flows;
  std::map<std::pair<int, int>, int> leafOfTurn;
  for (const Measurement& run : evidence.measurements) {
    if (run.scope != Scope::Leaf || routeOf(run) != Route::Network) continue;
    const int from = leaves.indexOf(run.nodes[0]);
    const int to = leaves.indexOf(run.nodes[1]);
    // The leaf that is loaded sends first.
    const int leaf = leafOfTurn.try_emplace({run.round, run.turn}, from).first->second;
    if ((from == leaf) == (to == leaf) || std::min(from, to) == Partition::kNone || run.busbw() <= 0) continue;
    const int rail = run.gpus[0];
    const double due = std::min(reached.at({run.nodes[0], rail, 0}), reached.at({run.nodes[1], rail, 1}));
    const bool isOutward = from == leaf;
    flows.push_back(
        {leaf, run.nodes[isOutward ? 0 : 1], isOutward ? to : from, rail, run.round, isOutward, run.busbw() / due});
  }
  return flows;
}

bool wasLoadedAlone(int leaf, const Observations& observations) {
  return std::any_of(observations.leafFlows.begin(), observations.leafFlows.end(),
                     [&](const LeafFlow& flow) { return flow.leaf == leaf; });
}

std::vector<int> leavesForFirstLook(const Table& table, const Scene& scene) {
  constexpr double kOverHalfAtBest = 0.6;  // the best of several loads has had some luck
  std::vector<int> leaves = leavesByLoss(table, scene);
  const auto first = std::find_if(leaves.begin(), leaves.end(), [&](int leaf) {
    // With an odd number of hosts, one of the largest leaf may have rested in each load.
    const auto hosts = static_cast<int>(scene.fabric.tiers()[0].sets()[leaf].nodes.size());
    const int flows = std::min(hosts, scene.fabric.size() - hosts) * scene.observations.rails;
    return bestOf(table.at({leaf, kAllRails})).carried < kOverHalfAtBest * scene.declaredShare(1) * flows;
  });
  if (first == leaves.end() || wasLoadedAlone(*first, scene.observations)) return {};
  std::rotate(leaves.begin(), first, first + 1);
  return leaves;
}

LeafVerdict judgeLeafLoads(const std::optional<Shortfall>& unluckiest, const Table& table, const Scene& scene) {
  const LeafShares shares(table, scene);
  std::vector<int> leaves = leavesByLoss(table, scene);
  // One leaf's figures say neither that it keeps up with its peers, nor that they are not as short.
  const bool lacksPeer = shares.leaves().size() == 1 && leaves.size() > 1;
  bool isShortByItself = false;
  std::vector<Shortfall> candidates = shares.evidenceOnLeavesAndRails();
  for (Shortfall& one : candidates) {
    if (!lacksPeer || one.rail != kAllRails || one.level >= scene.observations.slow) continue;
    isShortByItself = one.score > 0;
    one.score = std::max(one.score, 0.0);
  }
  if (shares.leaves().size() > 1) candidates.push_back(shares.evidenceOnSpine());
  std::optional<Shortfall> weakest = weakestOf(candidates, unluckiest, scene);
  if (!weakest || weakest->score <= kWorthRetest) return {};

  const bool needsPeer = lacksPeer && weakest->rail == kAllRails && shares.leaves().count(weakest->set) > 0 &&
                         (weakest->score >= kSure || !isShortByItself || scene.observations.leafFlows.back().round > 1);
  if (needsPeer) weakest->score = std::min(weakest->score, 0.0);
  const bool canBeLoaded = weakest->set == kWholeTier || isAmong(weakest->set, leaves);
  if (weakest->score >= kSure || !canBeLoaded) return {weakest};
  const auto goesFirst = [&](int leaf) { return needsPeer ? leaf != weakest->set : leaf == weakest->set; };
  std::stable_partition(leaves.begin(), leaves.end(), goesFirst);
  return {weakest, leaves};
}

size_t countOfEvenLeafLoads(const Observations& observations) {
  constexpr double kAlikeShare = 0.75;  // TCP's sends on one link differ by a fifth
  std::map<std::tuple<int, int, bool>, std::vector<double>> byTest;
  for (const LeafFlow& flow : observations.leafFlows) {
    if (!flow.metBurst) byTest[{flow.leaf, flow.round, flow.isOutward}].push_back(flow.share);
  }
  std::set<std::pair<int, bool>> even;
  for (const auto& [test, shares] : byTest) {
    const auto [leaf, round, isOutward] = test;
    const double fastest = quantile(shares, 1);
    const bool areAlike = quantile(shares, 0) > kAlikeShare * fastest;
    if (areAlike && fastest < observations.slow) even.emplace(round, isOutward);
  }
  return even.size();
}

bool leafLoadsClearSpine(const Scene& scene) {
  RunningMean share;
  for (const LeafFlow& flow : scene.observations.leafFlows) {
    if (!flow.metBurst) share.add(flow.share);
  }
  return share.value() > kOverHalf * scene.declaredShare(1) && !hasTwoLeaves(scene);
}

}  // namespace busbar::cluster::blame
