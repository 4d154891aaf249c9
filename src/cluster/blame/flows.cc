#include "cluster/blame/flows.h"

#include <algorithm>

namespace busbar::cluster::blame {
namespace {

void setDues(std::vector<TimedFlow>& flows, int nodes) {
  std::vector<double> sent(nodes);
  std::vector<double> received(nodes);
  double bestExchange = 0;
  for (const TimedFlow& flow : flows) {
    if (flow.round.isStriped) continue;  // more connections may be faster than any plain run can be
    if (flow.isExchange) bestExchange = std::max(bestExchange, flow.speed);
    sent[flow.from] = std::max(sent[flow.from], flow.speed);
    received[flow.to] = std::max(received[flow.to], flow.speed);
  }
  for (TimedFlow& flow : flows) {
    flow.due = std::min(sent[flow.from], received[flow.to]);
    if (flow.isExchange) flow.due = std::min({flow.due, sent[flow.to], received[flow.from], bestExchange});
  }
}

}  // namespace

FlowsByRail::FlowsByRail(const Evidence& evidence, const Fabric& fabric) {
  constexpr int kMostSteps = 5;  // later ones are of a hold, in which the pairs drift apart
  std::set<int> rounds;
  for (const Measurement& run : evidence.measurements) {
    if (run.scope == Scope::Duplex && !run.isFromSoak()) rounds.insert(run.round);
  }
  std::map<std::tuple<RoundId, int, int>, int> moments;
  std::map<int, std::vector<std::pair<RoundId, int>>> roundAndSteps;  // by rail and the pair's first node
  for (const Measurement& run : evidence.measurements) {
    const bool isStriped = run.scope == Scope::Striped;
    const bool isPlain = (run.scope == Scope::Rail || run.scope == Scope::Duplex) && rounds.count(run.round) > 0;
    if (!isPlain && !isStriped) continue;
    const RoundId id{run.round, isStriped};
    const auto [from, to] = std::tie(run.nodes[0], run.nodes[1]);
    if (routeOf(run) != Route::Network || fabric.distance(from, to, Route::Network) == Fabric::kUnknown) continue;
    auto& [round, steps] =
        roundAndSteps.try_emplace(run.gpus[0], evidence.nodes.size()).first->second[std::min(from, to)];
    if (std::exchange(round, id) != id) steps = 0;
    if (++steps > kMostSteps) continue;
    const int moment = moments.try_emplace({id, run.turn, steps}, moments.size()).first->second;
    byRail_[run.gpus[0]].push_back({id, moment, from, to, run.scope != Scope::Rail, run.busbw()});
  }
  for (auto& [rail, flows] : byRail_) setDues(flows, evidence.nodeCount());
}

std::vector<TimedFlow> FlowsByRail::on(int rail) const {
  if (rail != kAllRails) return byRail_.at(rail);
  std::map<std::pair<int, int>, TimedFlow> byMomentAndSender;
  for (const auto& [each, flows] : byRail_) {
    for (const TimedFlow& flow : flows) {
      const auto [entry, isNew] = byMomentAndSender.try_emplace({flow.moment, flow.from}, flow);
      if (isNew) continue;
      entry->second.speed += flow.speed;
      entry->second.due += flow.due;
    }
  }
  std::vector<TimedFlow> sums;
  for (const auto& [key, flow] : byMomentAndSender) sums.push_back(flow);
  return sums;
}

std::vector<int> FlowsByRail::lanesToTry() const {
  constexpr double kLeastLead = 1.1;
  std::pair<double, int> most(0, kAllRails);
  RunningMean usual;
  for (const auto& [rail, flows] : byRail_) {
    double loss = 0;
    for (const TimedFlow& flow : flows) loss += flow.due - flow.speed;
    most = std::max(most, {loss, rail});
    usual.add(loss);
  }
  if (most.first > kLeastLead * usual.value()) return {kAllRails, most.second};
  return {kAllRails};
}

}  // namespace busbar::cluster::blame
