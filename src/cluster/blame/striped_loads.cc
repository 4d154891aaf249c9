#include "cluster/blame/striped_loads.h"

#include "cluster/blame/reruns.h"
#include "cluster/blame/striped_flows.h"
#include "cluster/judge/lists.h"
#include "cluster/judge/statistics.h"

namespace busbar::cluster::blame {
namespace {

// By node and rail. Also those that turned slow after the load that was striped.
std::set<std::pair<int, int>> endsUnderFaults(const Observations& observations) {
  std::set<std::pair<int, int>> ends;
  for (const Meeting& meeting : observations.meetings) {
    for (int rail = 0; rail < meeting.railCount() && !meeting.isLoaded; ++rail) {
      const Run& run = meeting.rails[rail][kExchange];
      if (run.limit < 1 && !meeting.isExposed()) ends.insert({{meeting.nodes[0], rail}, {meeting.nodes[1], rail}});
    }
  }
  return ends;
}

}  // namespace

StripedLoads::StripedLoads(int tier, const Scene& scene)
    : tier_(tier),
      scene_(scene),
      declared_(scene.declaredShare(scene.fabric.tiers().empty() ? Fabric::kUnknown : tier + 1)) {
  const Observations& observations = scene.observations;
  if (observations.stripedFlows.empty()) return;
  const std::vector<Partition>& tiers = scene.fabric.tiers();
  const std::set<std::pair<int, int>> faulty = endsUnderFaults(observations);
  for (const StripedFlow& flow : observations.stripedFlows) {
    const Meeting& meeting = observations.meetings[flow.meeting];
    if (!tiers.empty() && meeting.distance != tier + 1) continue;
    const auto [a, b] = meeting.nodes;
    const Run& plain = meeting.rails[flow.rail][kExchange];
    std::array switches{kWholeTier, kWholeTier};
    if (!tiers.empty()) switches = {tiers[tier].indexOf(a), tiers[tier].indexOf(b)};
    for (const int set : switches) pairsByRoundAndSwitch_[{flow.round, set}].insert(flow.meeting);
    ++listed_;
    faultsAreOfHosts_ &= !plain.isWhollyExplained();
    if (plain.limit < 1 || faulty.count({a, flow.rail}) + faulty.count({b, flow.rail}) > 0) continue;
    flows_.push_back({&meeting, switches, flow.rail, flow.round, std::min(1.0F, plain.share), flow.share,
                      static_cast<double>(flow.stripes), 0});
  }
  for (Flow& flow : flows_) {
    for (const int set : flow.switches)
      flow.crowd = std::max(flow.crowd, static_cast<double>(pairsByRoundAndSwitch_.at({flow.round, set}).size()));
    for (const int set : flow.switches) {
      const size_t pairs = pairsByRoundAndSwitch_.at({flow.round, set}).size();
      const size_t hosts = set == kWholeTier ? pairs : tiers[tier].sets()[set].nodes.size();
      flow.slack = std::min(flow.slack, static_cast<double>(hosts) / static_cast<double>(pairs));
    }
    for (const int set : std::set{kWholeTier, flow.switches[0], flow.switches[1]}) {
      byBundle_[{set, kAllRails}].push_back(&flow);
      if (observations.rails > 1) byBundle_[{set, flow.rail}].push_back(&flow);
    }
  }
  for (const auto& [bundle, all] : byBundle_) {
    if (bundle.set == kWholeTier || bundle.rail != kAllRails) continue;
    RunningMean carried;
    for (const Flow* flow : fullestLoadsOf(bundle))
      carried.add(flow->share * static_cast<double>(pairsByRoundAndSwitch_.at({flow->round, bundle.set}).size()));
    carriedBySwitch_[bundle.set] = carried.value();
  }
}

// Unless each switch was as full as it can be in the one so far.
bool StripedLoads::owesSecondLoad() const {
  return !flows_.empty() && flows_.front().round == flows_.back().round && scene_.fabric.size() % 2 == 1 &&
         carriedBySwitch_.size() > 2;
}

double StripedLoads::bestPlainLevel() const {
  const std::vector<int> fullLoads = fullLoadsOf(tier_, scene_.observations);
  std::map<int, std::vector<double>> byRound;
  for (const Meeting& flow : scene_.observations.meetings) {
    const int load = scene_.observations.firstLike(flow.round);
    const bool isAsFull = scene_.fabric.tiers().empty() ? load == flows_[0].meeting->round
                                                        : flow.distance == tier_ + 1 && isAmong(load, fullLoads);
    if (!isAsFull || flow.slice > 0) continue;
    forRuns(flow, kAllRails, kExchangeOnly, [&](const Run& run) {
      if (run.limit == 1) byRound[flow.round].push_back(run.share);
    });
  }
  std::vector<double> levels;
  for (const auto& [round, load] : byRound) levels.push_back(quantile(load, 0.1));
  return levels.empty() ? 1 : quantile(levels, 0.6);
}

bool StripedLoads::isWorthAsking() const {
  constexpr double kLeastShareSlow = 0.05;
  const Observations& observations = scene_.observations;
  const std::vector<int> fullLoads = fullLoadsOf(tier_, observations);
  RunningMean slow;
  for (const Meeting& flow : observations.meetings) {
    if (!isAmong(flow.round, fullLoads) || (flow.distance != tier_ + 1 && !scene_.fabric.tiers().empty())) continue;
    forRuns(flow, kAllRails, kExchangeOnly, [&](const Run& run) {
      if (run.limit == 1 || run.isWhollyExplained()) slow.add(run.share < observations.slow ? 1 : 0);
    });
  }
  return listed_ == 0 && slow.sum > 1 && slow.value() > kLeastShareSlow;
}

Routes StripedLoads::routes() const {
  constexpr double kLeastChange = 0.035;
  constexpr double kLeastGain = 1.08;
  constexpr double kMostGainOfFairness = 1.3;
  constexpr double kMostChangeOfRepeat = 0.05;
  std::map<std::pair<int, std::array<int, 2>>, RunningMean> usual;
  const auto groupOf = [&](const Flow& flow) {
    return std::pair(flow.round, scene_.fabric.tiers().empty() ? flow.meeting->nodes : flow.switches);
  };
  for (const Flow& flow : flows_) usual[groupOf(flow)].add(flow.plain);
  RunningMean changed;
  RunningMean differed;
  Load plain;
  Load striped;
  std::vector<double> gains;
  for (const Flow& flow : flows_) {
    if (std::min(flow.plain, flow.share) >= scene_.observations.slow) continue;
    changed.add(std::min(0.25, std::abs(flow.share / flow.plain - 1)));
    differed.add(std::min(0.25, std::abs(usual[groupOf(flow)].value() / flow.plain - 1)));
    plain += {1, flow.plain};
    striped += {1, flow.share};
    gains.push_back(flow.share / flow.plain);
  }
  if (changed.value() < std::max(kLeastChange, differed.value() / 2) || striped.carried < 0.9 * plain.carried) return Routes::ArePooled;
  if (routingOf(tier_, kWholeTier, scene_).routes == Routes::Collide) return Routes::Collide;
  // Striping also evens out flows that share one link unfairly. Those trade places from one repeat to the next.
  const bool areSteady =
      scene_.observations.wasAnyLoadRepeated() && rerunsOf(tier_, scene_).changeOfRepeats < kMostChangeOfRepeat;
  // Other tenants may just have left.
  std::vector<double> shares;
  for (const Flow& flow : flows_) shares.push_back(flow.share);
  if (bestPlainLevel() > 0.94 * quantile(shares, 0.1)) return Routes::ArePooled;
  const double gain = gains.size() > 1 ? std::min(median(gains), striped.carried / plain.carried) : 1;
  if (gain > (areSteady ? kLeastGain : kMostGainOfFairness)) return Routes::Collide;
  return gain > kLeastGain && !scene_.observations.wasAnyLoadRepeated() ? Routes::Unknown : Routes::ArePooled;
}

// All flows of one bundle meet its fullest link, so each round is one draw, or a few if its rails have their own.
StripedLoads::Estimate StripedLoads::estimateOf(const Flows& flows) const {
  constexpr double kDeviationOfOneStripe = 0.4;
  constexpr size_t kMostDraws = 4;
  std::map<int, RunningMean> byRound;
  std::set<int> rails;
  for (const Flow* flow : flows) {
    byRound[flow->round].add(flow->share);
    rails.insert(flow->rail);
  }
  double best = 0;
  for (const auto& [round, share] : byRound) best = std::max(best, share.value());
  // Weak uplinks would not have carried so much more at another time.
  RunningMean level;
  for (const auto& [round, share] : byRound) level.add(std::max(share.value(), 0.8 * best));
  const auto draws = static_cast<double>(byRound.size() * std::min(rails.size(), kMostDraws));
  const double stripesOfLink = flows[0]->stripes / declared_;
  return {level.value(), std::pow(kDeviationOfOneStripe, 2) / stripesOfLink / draws};
}

// An exchange ends with the fullest link that one of its stripes passes, on the way there or back. The more links there
// are, the fuller that one is. This takes as many as the flows could fill.
double StripedLoads::leastHealthyOf(const Flows& flows) const {
  RunningMean due;
  for (const Flow* flow : flows) {
    const double links = std::clamp(declared_ * flow->crowd * scene_.observations.rails, 1.0, flow->stripes);
    const double deviations = 0.8 * std::sqrt(2 * std::log(4 * links) * (1 - 1 / links));
    const double room = declared_ * flow->slack;
    due.add(std::min(scene_.observations.slow, room / (1 + deviations * std::sqrt(room / flow->stripes))));
  }
  return due.value();
}

// With an odd number of hosts, one of the switch may have rested in some loads.
StripedLoads::Flows StripedLoads::fullestLoadsOf(const Bundle& bundle) const {
  Flows flows = byBundle_.at(bundle);
  if (bundle.set == kWholeTier) return flows;
  size_t most = 0;
  const auto pairsAt = [&](const Flow* flow) { return pairsByRoundAndSwitch_.at({flow->round, bundle.set}).size(); };
  for (const Flow* flow : flows) most = std::max(most, pairsAt(flow));
  flows.erase(std::remove_if(flows.begin(), flows.end(), [&](const Flow* flow) { return pairsAt(flow) < most; }),
              flows.end());
  return flows;
}

// The flows that pass it by, and are about as crowded. Their switches vouch for no more than they carried.
std::optional<StripedLoads::Estimate> StripedLoads::ofOtherSwitches(int set, const Flows& own) const {
  RunningMean crowd;
  for (const Flow* flow : own) crowd.add(flow->crowd);
  Flows peers;
  for (const Flow& flow : flows_) {
    if (flow.switches[0] != set && flow.switches[1] != set && 4 * flow.crowd >= 3 * crowd.value()) peers.push_back(&flow);
  }
  if (peers.empty()) return std::nullopt;
  std::vector<double> carried;
  for (const auto& [other, pairs] : carriedBySwitch_) {
    if (other != set) carried.push_back(pairs);
  }
  std::sort(carried.begin(), carried.end(), std::greater<>());
  const double proven = carried[carried.size() > 3 ? 1 : 0];
  Estimate estimate = estimateOf(peers);
  RunningMean due;
  for (const Flow* flow : own) due.add(std::min(estimate.share, proven / flow->crowd));
  const double fewer = std::min(1.0, static_cast<double>(own.size()) / static_cast<double>(peers.size()));
  return Estimate{due.value(), estimate.variance * fewer};
}

// Of the same pairs at the same time. They also show how far luck goes; the fewer they are, the more is assumed.
std::optional<StripedLoads::Estimate> StripedLoads::ofOtherRails(const Flows& own, Estimate& seen) const {
  constexpr double kWeightOfAssumed = 3;
  std::map<int, RunningMean> byRail;
  for (const Flow* flow : own) {
    const auto isBeside = [&](const Flow* other) { return other->meeting == flow->meeting && other->round == flow->round; };
    const Flow* other = flow;
    while (other != flows_.data() && isBeside(other - 1)) --other;
    for (; other != flows_.data() + flows_.size() && isBeside(other); ++other) {
      if (other != flow) byRail[other->rail].add(other->share);
    }
  }
  std::vector<double> levels;
  for (const auto& [rail, level] : byRail) {
    if (static_cast<size_t>(level.count) == own.size()) levels.push_back(level.value());
  }
  if (levels.empty()) return std::nullopt;
  const auto count = static_cast<double>(levels.size());
  const double shown = varianceOf(levels) / std::pow(mean(levels), 2);
  seen.variance = (kWeightOfAssumed * seen.variance + (count - 1) * shown) / (kWeightOfAssumed + count - 1);
  return Estimate{mean(levels), seen.variance / count};
}

StripedLoads::Verdict StripedLoads::verdictOn(const Bundle& bundle) const {
  // No number of loads removes these.
  constexpr double kErrorOfDue = 0.03;
  constexpr double kErrorOfOtherRails = 0.015;
  const Flows own = fullestLoadsOf(bundle);
  Estimate seen = estimateOf(own);
  std::vector<std::optional<Estimate>> dues;
  if (bundle.rail != kAllRails) {
    dues.push_back(ofOtherRails(own, seen));
  } else {
    // A switch that has lost cables crowds its flows onto a few spines, which slows other flows there.
    if (4 * flows_.size() >= 3 * listed_ || faultsAreOfHosts_) dues.emplace_back(Estimate{leastHealthyOf(own), 0});
    if (bundle.set != kWholeTier) dues.push_back(ofOtherSwitches(bundle.set, own));
  }
  Verdict verdict{{tier_, bundle.set, bundle.rail, seen.share}, 0};
  verdict.shortfall.roundToRepeat = own.front()->meeting->round;
  if (seen.share >= scene_.observations.slow) return verdict;
  double reference = 0;
  for (const std::optional<Estimate>& due : dues) {
    if (!due) continue;
    const double lag = due->share - seen.share;
    const double error = bundle.rail == kAllRails ? kErrorOfDue : kErrorOfOtherRails;
    const double variance = (seen.variance + due->variance + error * error) * due->share * due->share;
    verdict.shortfall.score = std::max(verdict.shortfall.score, evidenceOfLag(lag, due->share, variance) - costOf(bundle));
    reference = std::max(reference, due->share);
  }
  RunningMean lag;
  for (const Flow* flow : byBundle_.at(bundle)) lag.add(reference - flow->share);
  verdict.loss = lag.sum * std::abs(lag.value());
  // All flows may pass one switch. Then a ratio that nobody declared is likelier than its fault, and nothing else is.
  if (bundle.set == kWholeTier) verdict.loss *= bundle.rail == kAllRails && declared_ == 1 ? 1.01 : 0.99;
  // One load may have met another tenant's burst.
  if (byBundle_.at(bundle).front()->round == byBundle_.at(bundle).back()->round) verdict.shortfall.score = std::min(verdict.shortfall.score, 0.0);
  return verdict;
}

std::optional<Shortfall> StripedLoads::weakest() const {
  std::optional<Verdict> weakest;
  const auto rankOf = [](const Verdict& one) {
    const double score = one.shortfall.score;
    return std::pair(score >= 0, score >= 0 ? one.loss : score);
  };
  for (const auto& [bundle, flows] : byBundle_) {
    const Verdict verdict = verdictOn(bundle);
    if (verdict.shortfall.score <= -costOf(bundle)) continue;
    if (!weakest || rankOf(verdict) > rankOf(*weakest)) weakest = verdict;
  }
  if (!weakest) return std::nullopt;
  // The fullest switch loses most to a spine that leaves others no more.
  const Shortfall& found = weakest->shortfall;
  if (found.set != kWholeTier && found.rail == kAllRails && declared_ == 1) {
    double most = 0;
    for (const auto& [set, carried] : carriedBySwitch_) most = std::max(most, set == found.set ? 0 : carried);
    const Shortfall ofSpine = verdictOn(kEverything).shortfall;
    if (ofSpine.score >= 0 && scene_.observations.areAlike(most, carriedBySwitch_.at(found.set))) return ofSpine;
  }
  return found;
}

}  // namespace busbar::cluster::blame
