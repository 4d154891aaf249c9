#include "cluster/blame/striped_flows.h"

#include "cluster/judge/statistics.h"

namespace busbar::cluster::blame {
namespace {

using MeetingsByPair = std::map<std::array<int, 2>, const Meeting*>;

std::array<int, 2> sortedPairOf(const Measurement& run) {
  return {std::min(run.nodes[0], run.nodes[1]), std::max(run.nodes[0], run.nodes[1])};
}

std::map<int, MeetingsByPair> loadsWithExchanges(const Observations& observations) {
  std::map<int, MeetingsByPair> byRound;
  for (const Meeting& meeting : observations.meetings) {
    if (meeting.slice == 0 && meeting.hasExchanges()) byRound[meeting.round][meeting.nodes] = &meeting;
  }
  return byRound;
}

// Also those that faults explain.
std::vector<StripedFlow> allStripedFlowsOf(int tier, const Scene& scene) {
  const std::vector<Partition>& tiers = scene.fabric.tiers();
  std::vector<StripedFlow> flows;
  std::map<std::pair<int, int>, Load> loads;
  for (const StripedRun& run : scene.observations.stripedRuns) {
    const Meeting& meeting = scene.observations.meetings[run.meeting];
    // A host that the topology lacks is under none of its switches.
    if (!tiers.empty() && meeting.distance != tier + 1) continue;
    const Run& plain = meeting.rails[run.rail][kExchange];
    StripedFlow flow{run, std::min(1.0F, plain.share)};
    for (const int end : {0, 1})
      flow.switches[end] = tiers.empty() ? kWholeTier : tiers[tier].indexOf(meeting.nodes[end]);
    const double rails = meeting.railCount();
    const Load load{plain.limit / rails, run.share / rails};
    loads[{run.round, flow.switches[0]}] += load;
    if (flow.switches[1] != flow.switches[0]) loads[{run.round, flow.switches[1]}] += load;
    flows.push_back(flow);
  }
  for (StripedFlow& flow : flows) {
    for (const int end : {0, 1}) flow.loads[end] = loads.at({flow.round, flow.switches[end]});
    const auto slackAt = [&](int end) {
      return static_cast<double>(tiers[tier].sets()[flow.switches[end]].nodes.size()) / flow.loads[end].asked;
    };
    if (!tiers.empty()) flow.slack = std::min(slackAt(0), slackAt(1));
  }
  return flows;
}

}  // namespace

std::vector<int> fullLoadsOf(int tier, const Observations& observations) {
  std::map<int, Load> byRound;
  for (const Meeting& flow : observations.meetings) {
    if (!flow.turnsAbove(tier) || flow.slice > 0 || observations.firstLike(flow.round) != flow.round) continue;
    forRuns(flow, kAllRails, kExchangeOnly, [&](const Run& run) { byRound[flow.round] += {1, run.share}; });
  }
  double fullest = 0;
  for (const auto& [round, load] : byRound) fullest = std::max(fullest, load.asked);
  std::vector<int> rounds;
  for (const auto& [round, load] : byRound) {
    if (4 * load.asked >= 3 * fullest) rounds.push_back(round);
  }
  const auto lossOf = [&](int round) { return byRound[round].asked - byRound[round].carried; };
  std::stable_sort(rounds.begin(), rounds.end(), [&](int a, int b) { return lossOf(a) > lossOf(b); });
  return rounds;
}

std::vector<StripedRun> observeStripedRuns(const Evidence& evidence, const Observations& observations) {
  std::map<int, std::map<std::array<int, 3>, const Measurement*>> bestsByRound;  // and by pair and rail
  for (const Measurement& run : evidence.measurements) {
    if (run.scope != Scope::Striped || run.busbw() <= 0 || run.lacksStripes()) continue;
    const Measurement*& best = bestsByRound[run.round][{run.nodes[0], run.nodes[1], run.gpus[0]}];
    if (best == nullptr || run.busbw() > best->busbw()) best = &run;
  }
  if (bestsByRound.empty()) return {};
  const std::map<int, MeetingsByPair> loads = loadsWithExchanges(observations);
  std::vector<StripedRun> flows;
  for (const auto& [round, runs] : bestsByRound) {
    const auto hasAllPairs = [&, &striped = runs](const auto& load) {
      return std::all_of(striped.begin(), striped.end(),
                         [&](const auto& best) { return load.second.count(sortedPairOf(*best.second)) > 0; });
    };
    const auto load = std::find_if(loads.begin(), loads.end(), hasAllPairs);
    if (load == loads.end()) continue;
    for (const auto& [link, run] : runs) {
      const Meeting& meeting = *load->second.at(sortedPairOf(*run));
      const int rail = run->gpus[0];
      const Run& plain = meeting.rails[rail][kExchange];
      if (plain.symptom != Symptom::Slow || plain.share <= 0 || plain.measurement->busbw() <= 0) continue;
      const double share = plain.share * run->busbw() / plain.measurement->busbw();
      flows.push_back({meeting.index, rail, round, run->channels, std::min(1.0, share)});
    }
  }
  return flows;
}

StripedFlows stripedFlowsOf(int tier, const Scene& scene) {
  const std::vector<StripedFlow> all = allStripedFlowsOf(tier, scene);
  StripedFlows flows;
  size_t behindWeakUplinks = 0;
  for (const StripedFlow& flow : all) {
    const Meeting& meeting = scene.observations.meetings[flow.meeting];
    const Run& plain = meeting.rails[flow.rail][kExchange];
    behindWeakUplinks += plain.isWhollyExplained() ? 1 : 0;
    // A host may have turned slow after the load that was striped.
    const auto isSlow = [&](int node) { return scene.observations.isSlowEnd(node, flow.rail); };
    if (plain.limit == 1 && !isSlow(meeting.nodes[0]) && !isSlow(meeting.nodes[1])) flows.unexplained.push_back(flow);
  }
  flows.manyPassWeakUplinks = 4 * behindWeakUplinks > all.size();
  return flows;
}

std::set<int> hostsThatLagUnderStripes(const Scene& scene) {
  constexpr double kLeastShareOfOthers = 0.75;
  if (!scene.observations.areRoutesHashed() || scene.fabric.tiers().empty()) return {};
  std::map<std::pair<size_t, int>, RunningMean> byPairAndRound;
  const std::vector<StripedFlow> flows = allStripedFlowsOf(0, scene);
  for (const StripedFlow& flow : flows) byPairAndRound[{flow.meeting, flow.round}].add(flow.share);
  std::set<int> hosts;
  for (const StripedFlow& flow : flows) {
    const double own = byPairAndRound.at({flow.meeting, flow.round}).value();
    const auto lagsOthers = [&](const Load& load) {
      return load.asked > 1.5 && own < kLeastShareOfOthers * (load.carried - own) / (load.asked - 1);
    };
    const auto [a, b] = scene.observations.meetings[flow.meeting].nodes;
    const bool hasSlowEnd = scene.observations.isSlowEnd(a, flow.rail) || scene.observations.isSlowEnd(b, flow.rail);
    if (!hasSlowEnd && lagsOthers(flow.loads[0]) && lagsOthers(flow.loads[1])) hosts.insert({a, b});
  }
  return hosts;
}

}  // namespace busbar::cluster::blame
