#include "cluster/blame/striped_flows.h"

#include "cluster/blame/uplinks.h"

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

}  // namespace

std::vector<int> fullLoadsOf(int tier, const Observations& observations) {
  std::map<int, Load> byRound;
  for (const Meeting& flow : observations.meetings) {
    const bool passesTier = flow.distance == tier + 1 || flow.distance == Fabric::kUnknown;
    if (!passesTier || flow.slice > 0 || observations.firstLike(flow.round) != flow.round) continue;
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

std::vector<StripedFlow> observeStripedFlows(const Evidence& evidence, const Observations& observations) {
  std::map<int, std::map<std::array<int, 3>, const Measurement*>> bestsByRound;  // and by pair and rail
  for (const Measurement& run : evidence.measurements) {
    if (run.scope != Scope::Striped || run.busbw() <= 0 || run.channels < kFewestStripes) continue;
    const Measurement*& best = bestsByRound[run.round][{run.nodes[0], run.nodes[1], run.gpus[0]}];
    if (best == nullptr || run.busbw() > best->busbw()) best = &run;
  }
  if (bestsByRound.empty()) return {};
  const std::map<int, MeetingsByPair> loads = loadsWithExchanges(observations);
  std::vector<StripedFlow> flows;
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

}  // namespace busbar::cluster::blame
