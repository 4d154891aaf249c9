// Without a topology each round loads other uplinks, so the best round says nothing, and one weak uplink is lost in the
// mean. A declared ratio is held to the worst round. Where none was declared, few flows may be slow at all.
#include <algorithm>

#include "cluster/blame/striped_uplinks.h"
#include "cluster/judge/statistics.h"

namespace busbar::cluster::blame {
namespace {

using Flows = std::vector<const Meeting*>;

// Logs may have run in any company. A host that was never fast, not even without load, says nothing of uplinks.
Flows flowsOf(const Scene& scene) {
  const Observations& observations = scene.observations;
  const bool isOfLogs = observations.origin == Observations::Origin::Logs;
  std::set<int> slowAnyway;
  for (const Meeting& meeting : observations.meetings) {
    for (const int node : meeting.nodes) {
      if (!meeting.isLoaded && !isOfLogs && !scene.background.hasFastRail(node, meeting.route)) slowAnyway.insert(node);
    }
  }
  Flows flows;
  for (const Meeting& meeting : observations.meetings) {
    const bool tells = slowAnyway.count(meeting.nodes[0]) + slowAnyway.count(meeting.nodes[1]) == 0;
    if ((meeting.isLoaded || isOfLogs) && meeting.slice == 0 && tells) flows.push_back(&meeting);
  }
  return flows;
}

std::map<int, Load> loadsByRound(const Flows& flows, int rail) {
  std::map<int, Load> loads;
  for (const Meeting* flow : flows) {
    if (const Load load = loadOf(*flow, rail); load.asked > 0) loads[flow->round] += load;
  }
  return loads;
}

std::pair<int, Load> worstOf(const std::map<int, Load>& loads) {
  return *std::min_element(loads.begin(), loads.end(),
                           [](const auto& a, const auto& b) { return a.second.level() < b.second.level(); });
}

// Distance alone can make another round the worst, where few flows are slow at all.
int roundWithMostSlowRuns(const Flows& flows, int rail, double slow) {
  std::map<int, int> counts;
  for (const Meeting* flow : flows) {
    if (loadOf(*flow, rail).asked == 0) continue;
    forRuns(*flow, rail, kAllTests,
            [&](const Run& run) { counts[flow->round] += run.share < slow * run.limit ? 1 : 0; });
  }
  const auto hasFewer = [](const auto& a, const auto& b) { return a.second < b.second; };
  return std::max_element(counts.begin(), counts.end(), hasFewer)->first;
}

// Once is a doubt, until that round has run again.
double scoreAgainstRatio(const std::map<int, Load>& loads, double allowed, const Scene& scene) {
  const auto isLow = [&](const auto& load) { return load.second.level() < allowed; };
  const auto lowRounds = std::count_if(loads.begin(), loads.end(), isLow);
  if (lowRounds > 1 || (lowRounds == 1 && scene.observations.origin == Observations::Origin::Logs)) return kSure;
  return lowRounds == 1 && !scene.observations.wasAnyLoadRepeated() ? 0 : -INFINITY;
}

// Against the slow ones being as common as among the flows of the other rails, or as `leastChance`.
double evidenceOfCount(const RunningMean& slow, const RunningMean& ofAllRails, double leastChance) {
  const int others = ofAllRails.count - slow.count;
  const double byChance = slow.count * std::max(leastChance, others > 0 ? (ofAllRails.sum - slow.sum) / others : 0);
  if (slow.sum <= std::max(1.0, byChance)) return -INFINITY;
  return slow.sum * std::log(slow.sum / byChance) - slow.sum + byChance;
}

struct SlowFlows {
  RunningMean all;
  RunningMean inSendToo;  // which chance seldom does
  RunningMean ofThoseSlowBefore;

  // Where routes collide, every rail has its slow flows.
  double score(const SlowFlows& ofAllRails) const {
    constexpr double kChanceOfBoth = 10 * kChanceOfMeeting;  // in either send, and with room to spare
    constexpr int kEnoughRepeats = 4;
    constexpr double kLeastShareAgain = 0.2;  // a weak uplink would slow them again
    if (ofThoseSlowBefore.count >= kEnoughRepeats && ofThoseSlowBefore.value() < kLeastShareAgain) return -INFINITY;
    return std::max(evidenceOfCount(all, ofAllRails.all, kChanceOfRun),
                    evidenceOfCount(inSendToo, ofAllRails.inSendToo, kChanceOfBoth)) -
           kCostOfPart;
  }
};

// What one host is in nearly all of says nothing of the uplinks at large.
Flows withoutCommonHost(Flows flows, double slow) {
  constexpr double kNearlyAll = 0.8;
  std::map<int, int> slowRunsOf;
  double slowRuns = 0;
  double byChance = 0;
  for (const Meeting* flow : flows) {
    forRuns(*flow, kAllRails, kExchangeOnly, [&](const Run& run) {
      byChance += kChanceOfRun;
      if (run.symptom != Symptom::Slow || run.share >= slow * run.limit) return;
      ++slowRuns;
      for (const int node : flow->nodes) ++slowRunsOf[node];
    });
  }
  if (slowRuns > 2 * byChance + 2) slowRuns -= byChance;
  const auto hasCommonHost = [&](const Meeting* flow) {
    return std::max(slowRunsOf[flow->nodes[0]], slowRunsOf[flow->nodes[1]]) > kNearlyAll * slowRuns;
  };
  flows.erase(std::remove_if(flows.begin(), flows.end(), hasCommonHost), flows.end());
  return flows;
}

// Healthy pairs differ by nearly the tolerance, so an exchange is held to its own pair's sends, if those are fast.
std::map<int, SlowFlows> slowFlowsByRail(const Flows& flows, const Observations& observations) {
  const double slow = observations.slow;
  std::map<int, SlowFlows> byRail;
  std::set<std::array<int, 4>> slowBefore;  // under the same load, as a lighter one clears nothing
  for (const Meeting* flow : withoutCommonHost(flows, slow)) {
    double sends = 0;
    forRuns(*flow, kAllRails, kSendsOnly, [&](const Run& run) { sends = std::max<double>(sends, run.share); });
    for (int rail = 0; rail < flow->railCount(); ++rail) {
      const Run& run = flow->rails[rail][kExchange];
      if (!run.ran() || run.symptom != Symptom::Slow) continue;
      const std::array link{observations.firstLike(flow->round), flow->nodes[0], flow->nodes[1], rail};
      const bool isSlow = run.share < slow * std::min<double>(run.limit, sends < slow ? 1 : sends);
      bool hadSlowSend = false;
      forRuns(*flow, rail, kSendsOnly,
              [&](const Run& send) { hadSlowSend |= send.symptom == Symptom::Slow && send.share < slow * send.limit; });
      for (const int lane : {kAllRails, rail}) {
        byRail[lane].all.add(isSlow ? 1 : 0);
        byRail[lane].inSendToo.add(isSlow && hadSlowSend ? 1 : 0);
        if (slowBefore.count(link) > 0) byRail[lane].ofThoseSlowBefore.add(run.share < slow * run.limit ? 1 : 0);
      }
      if (isSlow) slowBefore.insert(link);
    }
  }
  return byRail;
}

}  // namespace

void weighUnknownUplinks(Striping striping, const Scene& scene, UplinkFaults& faults) {
  const Flows flows = flowsOf(scene);
  const std::map<int, Load> loads = loadsByRound(flows, kAllRails);
  if (loads.empty()) return;
  if (striping == Striping::Helps) {
    if (!acceptsWeakestUnderStripes(0, scene, faults))
      acceptCollisions(0, worstOf(loads).second.level(), scene, faults);
    return;
  }
  Shortfall worst;
  if (scene.criteria.spineRatio() > 1) {
    worst.score = scoreAgainstRatio(loads, scene.allowedShare(Fabric::kUnknown), scene);
  } else {
    constexpr double kMostOfThem = 0.7;
    const bool isOfLogs = scene.observations.origin == Observations::Origin::Logs;
    const std::map<int, SlowFlows> byRail = slowFlowsByRail(flows, scene.observations);
    for (const auto& [rail, slowFlows] : byRail) {
      if (rail == kAllRails && isOfLogs) continue;  // unlike runs
      const RunningMean& ofAll = byRail.at(kAllRails).all;
      const bool hasMost = scene.observations.rails > 1 && slowFlows.all.sum > kMostOfThem * ofAll.sum;
      const double score = slowFlows.score(isOfLogs ? slowFlows : byRail.at(kAllRails));
      if (score <= std::max(hasMost ? -INFINITY : worst.score, -kCostOfPart / 2)) continue;
      worst.score = score;
      worst.rail = rail;
    }
  }
  if (worst.score == -INFINITY) return;
  const auto [round, load] = worstOf(loadsByRound(flows, worst.rail));
  const double slow = scene.observations.slow;
  worst.roundToRepeat = load.level() < slow * slow ? round : roundWithMostSlowRuns(flows, worst.rail, slow);
  worst.level = load.level();
  weighSpine(worst, scene, faults);
}

}  // namespace busbar::cluster::blame
