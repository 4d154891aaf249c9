#include "cluster/blame/striping.h"

#include "cluster/blame/striped_flows.h"
#include "cluster/judge/lists.h"
#include "cluster/judge/statistics.h"

namespace busbar::cluster::blame {
namespace {

// With their reruns.
std::vector<const Meeting*> plainFlowsOf(int tier, const std::vector<int>& loads, const Scene& scene) {
  std::vector<const Meeting*> flows;
  for (const Meeting& flow : scene.observations.meetings) {
    if (flow.turnsAbove(tier) && flow.slice == 0 && isAmong(scene.observations.firstLike(flow.round), loads))
      flows.push_back(&flow);
  }
  return flows;
}

// A host that comes and goes is in all the slow flows, and a collision strikes any.
bool doSlowFlowsFollowOneHost(const std::vector<const Meeting*>& flows, double slow) {
  std::map<int, int> slowFlowsOf;
  std::map<int, int> flowsOf;
  int slowFlows = 0;
  for (const Meeting* flow : flows) {
    const bool isSlow = loadOf(*flow, kAllRails).level() < slow || flow->bestShare(kAllRails) < slow;
    slowFlows += isSlow ? 1 : 0;
    for (const int node : flow->nodes) {
      ++flowsOf[node];
      slowFlowsOf[node] += isSlow ? 1 : 0;
    }
  }
  return slowFlows > 0 && std::any_of(slowFlowsOf.begin(), slowFlowsOf.end(), [&](const auto& host) {
           return host.second == slowFlows && flowsOf[host.first] < static_cast<int>(flows.size());
         });
}

// Collisions would have spared one of so many rails, or would have left the striped flows less than full speed.
bool metBurst(const StripedFlow& flow, const Observations& observations) {
  const Meeting& plain = observations.meetings[flow.meeting];
  return plain.railCount() > 2 && flow.share >= observations.slow &&
         bestSpeedOf(plain, kAllRails, kExchangeOnly) < 0.75 * flow.share;
}

// Fixed routes leave each flow its speed, though that differs from its neighbours'.
bool keepTheirSpeeds(const std::vector<StripedFlow>& flows, const Scene& scene) {
  constexpr double kMostNoise = 0.045;
  constexpr double kMostCounted = 0.25;  // so that one run which chance halved does not decide
  const auto groupOf = [&](const StripedFlow& flow) {
    const bool hasTopology = !scene.fabric.tiers().empty();
    return std::pair(flow.round, hasTopology ? flow.switches : scene.observations.meetings[flow.meeting].nodes);
  };
  std::map<std::pair<int, std::array<int, 2>>, RunningMean> usual;
  for (const StripedFlow& flow : flows) usual[groupOf(flow)].add(flow.plain);
  std::vector<double> changes;
  RunningMean difference;
  for (const StripedFlow& flow : flows) {
    if (std::min(flow.plain, flow.share) >= scene.observations.slow) continue;
    changes.push_back(std::min(kMostCounted, std::abs(flow.share / flow.plain - 1)));
    difference.add(std::min(kMostCounted, std::abs(usual[groupOf(flow)].value() / flow.plain - 1)));
  }
  // Over TCP, the flows of one full cable may part it anew, so a few that change say nothing.
  return changes.empty() || quantile(changes, 0.6) < kMostNoise || mean(changes) < difference.value() / 2;
}

struct Gain {
  double ofSum = 1;
  double ofSeveralFlows = 1;  // of a quarter, and of two at least, as chance may have slowed one
};

Gain gainOf(const std::vector<StripedFlow>& flows, const Observations& observations) {
  Load both;
  std::vector<double> gains;
  for (const StripedFlow& flow : flows) {
    if (std::min(flow.plain, flow.share) >= observations.slow || metBurst(flow, observations)) continue;
    both += {flow.plain, flow.share};
    gains.push_back(flow.share / flow.plain);
  }
  if (gains.size() < 2) return {both.level()};
  std::sort(gains.begin(), gains.end(), std::greater<>());
  return {both.level(), gains[std::max<size_t>(1, gains.size() / 4)]};
}

// Collisions strike most plain loads. What strikes only a few has just paused for the striped one.
bool slowestFlowsAreFaster(const std::vector<StripedFlow>& striped, const std::vector<const Meeting*>& plain) {
  constexpr double kSlowest = 0.1;
  std::map<int, std::vector<double>> byRound;
  for (const Meeting* flow : plain) {
    forRuns(*flow, kAllRails, kExchangeOnly, [&](const Run& run) {
      if (run.limit == 1) byRound[flow->round].push_back(run.share);
    });
  }
  std::vector<double> ofPlain;
  for (const auto& [round, shares] : byRound) ofPlain.push_back(quantile(shares, kSlowest));
  std::vector<double> shares;
  for (const StripedFlow& flow : striped) shares.push_back(flow.share);
  return ofPlain.size() > 1 && quantile(ofPlain, 0.6) < (1 - 2 * kRepeatability) * quantile(shares, kSlowest);
}

// Then it is no uplink that slows a single connection.
bool areLatestFlowsInsideLeavesSlow(const Observations& observations) {
  std::map<int, RunningMean> byRound;
  for (const Meeting& flow : observations.meetings) {
    if (flow.isExposed()) continue;
    forRuns(flow, kAllRails, kExchangeOnly, [&](const Run& run) {
      if (run.limit == 1) byRound[flow.round].add(run.share < observations.slow ? 1 : 0);
    });
  }
  return !byRound.empty() && byRound.rbegin()->second.sum > 1 && byRound.rbegin()->second.value() > 0.5;
}

// Between the repeats of the slow exchanges on their connections. Nothing if too few ran twice.
std::optional<double> changeOfRepeats(int tier, const Scene& scene) {
  std::vector<double> changes;
  for (const Meeting& flow : scene.observations.meetings) {
    if (!flow.turnsAbove(tier)) continue;
    forRuns(flow, kAllRails, kExchangeOnly, [&](const Run& run) {
      if (run.again > 0 && run.limit == 1 && run.share < scene.observations.slow)
        changes.push_back(std::abs(run.again - 1));
    });
  }
  return changes.size() > 1 ? std::optional(median(changes)) : std::nullopt;
}

}  // namespace

WorthStriping worthStriping(int tier, const Scene& scene) {
  constexpr double kLeastShareSlow = 0.05;
  const Observations& observations = scene.observations;
  const auto isOfTier = [&](const StripedRun& run) { return observations.meetings[run.meeting].turnsAbove(tier); };
  if (std::any_of(observations.stripedRuns.begin(), observations.stripedRuns.end(), isOfTier)) return WorthStriping::No;
  const std::vector<const Meeting*> flows = plainFlowsOf(tier, fullLoadsOf(tier, observations), scene);
  RunningMean slow;
  for (const Meeting* flow : flows) {
    forRuns(*flow, kAllRails, kExchangeOnly, [&](const Run& run) {
      if (run.limit == 1 || run.isWhollyExplained()) slow.add(run.share < observations.slow ? 1 : 0);
    });
  }
  if (slow.sum <= 1 || slow.value() <= kLeastShareSlow || doSlowFlowsFollowOneHost(flows, observations.slow))
    return WorthStriping::No;
  if (routingOf(tier, kWholeTier, scene).routes == Routes::Collide) return WorthStriping::Yes;
  const bool tradePlaces = !hasFewFlows(scene) && changeOfRepeats(tier, scene).value_or(0) > kMostChangeOfRepeat;
  if (tradePlaces) return WorthStriping::No;
  return scene.declaredShareOfTier(tier) == 1 ? WorthStriping::Yes : WorthStriping::IfShort;
}

Striping stripingOf(int tier, const Scene& scene) {
  constexpr double kMostLoss = 0.9;  // many connections can cost TCP more than they gain
  constexpr double kLeastGain = 1.08;
  constexpr double kMostGainOfFairness = 1.3;
  const Observations& observations = scene.observations;
  const std::vector<StripedFlow> flows = stripedFlowsOf(tier, scene).unexplained;
  const Gain gain = gainOf(flows, observations);
  if (flows.empty() || gain.ofSum < kMostLoss) return Striping::TellsNothing;
  if (keepTheirSpeeds(flows, scene)) return Striping::ChangesNothing;
  if (routingOf(tier, kWholeTier, scene).routes == Routes::Collide) return Striping::Helps;

  // Without a topology, another load may have passed fewer uplinks.
  const std::vector<int> loads = scene.fabric.tiers().empty()
                                     ? std::vector{observations.meetings[flows[0].meeting].round}
                                     : fullLoadsOf(tier, observations);
  const std::vector<const Meeting*> plain = plainFlowsOf(tier, loads, scene);
  const double least = std::min(gain.ofSum, gain.ofSeveralFlows);
  if (least < kLeastGain || doSlowFlowsFollowOneHost(plain, observations.slow) ||
      areLatestFlowsInsideLeavesSlow(observations))
    return Striping::TellsNothing;
  // Striping also evens out flows that share one link unfairly. Those trade places from one repeat to the next.
  const std::optional<double> change = changeOfRepeats(tier, scene);
  if (!change) return Striping::MayHelp;
  const bool isBeyondFairness = *change < kMostChangeOfRepeat || (hasFewFlows(scene) && least > kMostGainOfFairness);
  if (!isBeyondFairness) return Striping::TellsNothing;
  if (slowestFlowsAreFaster(flows, plain)) return Striping::Helps;
  return observations.wasAnyLoadRepeated() ? Striping::TellsNothing : Striping::MayHelp;
}

}  // namespace busbar::cluster::blame
