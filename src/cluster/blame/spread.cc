#include "cluster/blame/spread.h"

#include <algorithm>

namespace busbar::cluster::blame {
namespace {

constexpr double kLeastDifference = 0.05;  // TCP on one full link keeps differences of a few percent

// By round, by switch or else by pair, by the switch at their other end, and by what other faults leave them.
using RepeatedFlows = std::map<std::tuple<int, int, int, float>, std::vector<const Run*>>;

RepeatedFlows repeatedFlowsOf(Tests tests, int tier, int set, const Scene& scene, std::optional<int> load) {
  const std::vector<Partition>& tiers = scene.fabric.tiers();
  RepeatedFlows groups;
  for (const Meeting& flow : scene.observations.meetings) {
    if (!scene.loadsUplinks(flow, tier) || (load && scene.observations.firstLike(flow.round) != load)) continue;
    int place = tiers.empty() ? flow.nodes[0] : tiers[tier].indexOf(flow.nodes[0]);
    if (set != kWholeTier && tiers[tier].indexOf(flow.nodes[1]) == set) place = set;
    if (set != kWholeTier && place != set) continue;
    // Flows to different switches may pass different tiers that the topology lacks. With one rail they are too few to
    // part.
    int ends = 0;
    if (!tiers.empty() && flow.railCount() > 1)
      ends = tiers[tier].indexOf(flow.nodes[0]) + tiers[tier].indexOf(flow.nodes[1]);
    forRuns(flow, kAllRails, tests, [&](const Run& run) {
      if (run.again == 0 || run.isWhollyExplained()) return;
      // Sends load the two directions differently.
      const int sender = run.measurement->nodes[0];
      const int from = tests == kExchangeOnly || tiers.empty() ? place : tiers[tier].indexOf(sender);
      groups[{flow.round, from, ends, run.limit}].push_back(&run);
    });
  }
  return groups;
}

}  // namespace

Spread::Spread(Tests tests, int tier, int set, const Scene& scene, std::optional<int> load)
    : leastDifference_(std::max(kLeastDifference, tests == kSendsOnly ? scene.observations.scatterOfSends : 0)) {
  for (const auto& [group, runs] : repeatedFlowsOf(tests, tier, set, scene, load)) add(runs, scene.observations.slow);
}

void Spread::add(const std::vector<const Run*>& group, double slow) {
  const double mostCounted = leastDifference_ + 0.1;  // so that one run which chance halved does not decide
  std::vector<double> firsts;
  std::vector<double> seconds;
  RunningMean level;
  for (const Run* run : group) {
    // Healthy pairs differ too, and repeat their speed, so the fastest count as alike.
    firsts.push_back(std::min<double>(std::sqrt(slow), run->evenShare / run->limit));
    seconds.push_back(std::min<double>(std::sqrt(slow), run->evenShare / run->limit * run->again));
    level.add(std::min(1.0F, run->share / run->limit));
  }
  levels_.push_back(level.value());
  rounds_.insert(group[0]->measurement->round);
  const auto isFast = [&](const Run* run) { return run->share >= slow * run->limit; };
  if (group.size() < 2 || std::all_of(group.begin(), group.end(), isFast)) return;
  for (std::vector<double>* repeat : {&firsts, &seconds}) {
    const double usual = median(*repeat);
    for (double& share : *repeat) share = std::clamp(share / usual - 1, -mostCounted, mostCounted);
  }
  for (size_t flow = 0; flow < group.size(); ++flow) {
    const bool differs = std::min(std::abs(firsts[flow]), std::abs(seconds[flow])) > leastDifference_;
    differ_.add(differs ? 1 : 0);
    differingByRail_[group[flow]->measurement->gpus[0]] += differs ? 1 : 0;
    // Of two or three, one is ahead if the rest are weak.
    farAhead_ += group.size() > 3 && std::min(firsts[flow], seconds[flow]) == mostCounted ? 1 : 0;
  }
  const auto isOff = [&](double difference) { return std::abs(difference) > leastDifference_; };
  if (std::none_of(firsts.begin(), firsts.end(), isOff) || std::none_of(seconds.begin(), seconds.end(), isOff)) return;
  tellingFlows_ += static_cast<int>(group.size());
  firstSquares_ += sumOfProducts(firsts, firsts);
  secondSquares_ += sumOfProducts(seconds, seconds);
  products_ += sumOfProducts(firsts, seconds);
}

// One weak rail differs from the others too, so the rail that differs most is left out. But nothing speeds a flow up.
bool Spread::areAlike() const {
  constexpr double kLeastShareThatDiffers = 0.1;
  constexpr double kLeastShareAhead = 0.03;
  if (farAhead_ >= std::max(2.0, kLeastShareAhead * differ_.count)) return false;
  if (differingByRail_.size() < 2) return differ_.value() < kLeastShareThatDiffers;
  int most = 0;
  for (const auto& [rail, count] : differingByRail_) most = std::max(most, count);
  const auto rails = static_cast<double>(differingByRail_.size());
  return differ_.sum - most < kLeastShareThatDiffers * differ_.count * (1 - 1 / rails);
}

// The correlation of the two repeats must be clear of its standard error, on one side or the other.
Routes Spread::routes() const {
  constexpr double kDividingCorrelation = 0.4;
  constexpr int kAmpleFlows = 64;
  if (levels_.empty()) return Routes::Unknown;
  if (areAlike()) return Routes::ArePooled;
  const double correlation = products_ / std::sqrt(firstSquares_ * secondSquares_);
  const double error = tellingFlows_ >= kAmpleFlows ? 0 : 1.5 / std::sqrt(tellingFlows_);
  if (correlation > kDividingCorrelation + error) return Routes::Collide;
  const bool isClear = correlation < kDividingCorrelation - error || levels_.size() >= kAmpleFlows / 4;
  return isClear ? Routes::ArePooled : Routes::Unknown;
}

}  // namespace busbar::cluster::blame
