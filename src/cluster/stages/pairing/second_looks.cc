#include "cluster/stages/pairing/second_looks.h"

#include <algorithm>

namespace busbar::cluster {
namespace {

using blame::kAllRails;
using blame::Meeting;
using Meetings = std::vector<const Meeting*>;

// Each pair meets again, in the first round that has room and in which both are free. The last may be left out.
std::vector<PlannedRound> packIntoRounds(const Meetings& meetings, size_t room, size_t mostRounds) {
  std::vector<PlannedRound> rounds;
  std::vector<std::set<int>> busy;
  size_t firstWithRoom = 0;
  for (const Meeting* meeting : meetings) {
    const auto [a, b] = meeting->nodes;
    while (firstWithRoom < rounds.size() && rounds[firstWithRoom].size() == room) ++firstWithRoom;
    size_t round = firstWithRoom;
    while (round < rounds.size() && (rounds[round].size() == room || busy[round].count(a) + busy[round].count(b) > 0))
      ++round;
    if (round == mostRounds) continue;
    rounds.resize(std::max(rounds.size(), round + 1));
    busy.resize(rounds.size());
    rounds[round].push_back({a, b, meeting->route});
    busy[round].insert({a, b});
  }
  return rounds;
}

// What the sends of one pair have shown.
struct PairHistory {
  const Meeting* best = nullptr;
  int times = 0;
  bool wasQuiet = false;
};

std::vector<PairHistory> historiesOf(const blame::Analysis& speeds) {
  std::set<int> faulty;
  for (const blame::Theory& theory : speeds.accepted) {
    const bool isOfHosts = theory.part->kind == blame::PartKind::Host || theory.part->kind == blame::PartKind::Leaf;
    if (!isOfHosts || !theory.isSure() || !theory.isSteady() || !theory.slowsWholePart()) continue;
    faulty.insert(theory.part->nodes.begin(), theory.part->nodes.end());
  }
  std::map<std::array<int, 2>, PairHistory> byPair;
  for (const Meeting& meeting : speeds.observations.meetings) {
    const auto [a, b] = meeting.nodes;
    if (meeting.rails[0][blame::kExchange].ran() || faulty.count(a) + faulty.count(b) > 0) continue;
    if (!speeds.scene.fabric.canPair(a, b, meeting.route)) continue;
    PairHistory& history = byPair[meeting.nodes];
    if (history.times++ == 0 || meeting.bestShare(kAllRails) > history.best->bestShare(kAllRails))
      history.best = &meeting;
    history.wasQuiet |= !meeting.isLoaded;
  }
  std::vector<PairHistory> histories;
  for (const auto& [pair, history] : byPair) histories.push_back(history);
  return histories;
}

}  // namespace

std::vector<PlannedRound> planSecondLooks(const blame::Analysis& speeds) {
  const Fabric& fabric = speeds.scene.fabric;
  const std::vector<PairHistory> histories = historiesOf(speeds);
  int passes = 0;
  Meetings slowSomewhere;
  Meetings neverFast;
  for (const PairHistory& history : histories) {
    passes = std::max(passes, history.times);
    const float best = history.best->bestShare(kAllRails);
    const bool wasNeverFast = best > 0 && best < speeds.observations.slow;
    if (wasNeverFast && !history.wasQuiet) neverFast.push_back(history.best);
    if (wasNeverFast || speeds.observations.isUnderLimit(*history.best)) slowSomewhere.push_back(history.best);
  }
  const auto nodes = static_cast<size_t>(fabric.size());
  const size_t quietRoom = blame::quietPairsOf(fabric);
  const size_t mostRounds = std::max<size_t>(nodes, 32);
  if (passes == 1 && slowSomewhere.size() <= histories.size() / 5) return packIntoRounds(slowSomewhere, nodes, nodes);
  if (passes > 2) return {};

  // So many are the load's doing. A load that the declared ratio carries clears most, and the slowest run without any.
  std::stable_sort(neverFast.begin(), neverFast.end(), [](const Meeting* a, const Meeting* b) {
    return a->bestShare(kAllRails) < b->bestShare(kAllRails);
  });
  constexpr size_t kMostPairs = 65536;  // an eighth of those of 1,024 nodes, which nearly fill the memory as it is
  neverFast.resize(std::min(neverFast.size(), kMostPairs));
  if (passes == 2 || neverFast.size() <= quietRoom * mostRounds)
    return packIntoRounds(neverFast, quietRoom, mostRounds);
  const double ratio = std::max(2.0, speeds.scene.criteria.spineRatio());
  const auto room = static_cast<size_t>(static_cast<double>(nodes) / 2 / ratio);
  return packIntoRounds(neverFast, std::max(room, quietRoom), mostRounds * static_cast<size_t>(ratio));
}

}  // namespace busbar::cluster
