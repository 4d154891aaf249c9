#include "cluster/stages/pairing/matchings.h"

#include <algorithm>
#include <random>

namespace busbar::cluster {
namespace {

// std::shuffle differs between libraries.
template <typename Iterator>
void mix(Iterator first, Iterator last, std::minstd_rand& random) {
  for (auto left = last - first; left > 1; --left) std::iter_swap(first + (left - 1), first + random() % left);
}

}  // namespace

Matching pairNeighbours(const std::vector<int>& nodes, int turn) {
  Matching pairs;
  const size_t first = turn % 2;
  for (size_t i = first; i + 1 < nodes.size(); i += 2) pairs.emplace_back(nodes[i], nodes[i + 1]);
  if (first == 1 && !nodes.empty() && nodes.size() % 2 == 0) pairs.emplace_back(nodes.back(), nodes.front());
  return pairs;
}

Matching pairFarApart(std::vector<int> nodes, int turn) {
  if (nodes.size() < 2) return {};
  const Matching first = turn == 1 ? pairFarApart(nodes, 0) : Matching{};
  const size_t half = nodes.size() / 2;
  const size_t shift = turn * std::max<size_t>(1, nodes.size() / 4) % nodes.size();
  std::rotate(nodes.begin(), nodes.begin() + static_cast<ptrdiff_t>(shift), nodes.end());
  const auto secondHalf = nodes.end() - static_cast<ptrdiff_t>(half);
  std::minstd_rand random(turn + 1);
  // In a small cluster mixing would bring neighbours together.
  if (half > 4) mix(secondHalf, nodes.end(), random);
  Matching pairs;
  for (size_t i = 0; i < half; ++i) pairs.emplace_back(nodes[i], secondHalf[static_cast<ptrdiff_t>(i)]);
  // The survey has only these two turns, and a pair that meets in both could not tell which of the two is slow.
  std::set<NodePair> met;
  for (const auto& [a, b] : first) met.insert(std::minmax(a, b));
  for (size_t i = 0; i < half && half > 2; ++i) {
    if (met.count(std::minmax(pairs[i].first, pairs[i].second)) > 0)
      std::swap(pairs[i].second, pairs[(i + 1) % half].second);
  }
  return pairs;
}

Matching pairAcross(std::vector<std::vector<int>> sets, int turn) {
  if (sets.size() < 2) return {};
  std::minstd_rand random(turn + 1);
  std::rotate(sets.begin(), sets.begin() + static_cast<ptrdiff_t>(turn % sets.size()), sets.end());
  size_t total = 0;
  for (std::vector<int>& set : sets) {
    if (!set.empty()) std::rotate(set.begin(), set.begin() + static_cast<ptrdiff_t>(turn % set.size()), set.end());
    total += set.size();
  }
  // Those that find no partner are of the largest set.
  std::vector<int>& largest =
      *std::max_element(sets.begin(), sets.end(), [](const auto& a, const auto& b) { return a.size() < b.size(); });
  // But one that always rested would never be full.
  if (total % 2 == 1 && turn % 2 == 1 && 2 * largest.size() < total) {
    const auto isOther = [&](const std::vector<int>& set) { return &set != &largest && set.size() > 1; };
    if (const auto other = std::find_if(sets.begin(), sets.end(), isOther); other != sets.end()) {
      other->pop_back();
      --total;
    }
  }
  for (; total % 2 == 1 || 2 * largest.size() > total; --total) largest.pop_back();

  struct Seat {
    int node;
    size_t set;
  };
  std::vector<Seat> seats;
  for (size_t set = 0; set < sets.size(); ++set) {
    for (const int node : sets[set]) seats.push_back({node, set});
  }
  // Seat i faces seat i + half, which is of another set. Swaps that keep it so spread the partners.
  const size_t half = seats.size() / 2;
  const auto facing = [&](size_t seat) { return seats[(seat + half) % seats.size()].set; };
  for (size_t swap = 0; swap < 4 * seats.size(); ++swap) {
    const size_t a = random() % seats.size();
    const size_t b = random() % seats.size();
    if (seats[a].set != facing(b) && seats[b].set != facing(a)) std::swap(seats[a], seats[b]);
  }
  Matching pairs;
  for (size_t seat = 0; seat < half; ++seat) pairs.emplace_back(seats[seat].node, seats[seat + half].node);
  return pairs;
}

// Two meet in the round that their numbers add up to. The one left over meets the last, or rests.
Matching roundRobin(int count, int round) {
  const int circle = roundsToMeetAll(count);
  Matching pairs;
  for (int player = 0; player < circle; ++player) {
    const int partner = (round % circle + circle - player) % circle;
    if (player < partner) pairs.emplace_back(player, partner);
    if (player == partner && circle < count) pairs.emplace_back(player, circle);
  }
  return pairs;
}

Round roundOfPairs(const std::vector<PlannedPair>& pairs, const Evidence& evidence, PairTests tests) {
  static const Text send(std::string("send"));
  static const Text exchange(std::string("exchange"));
  Round round;
  for (const auto& [a, b, route, turn] : pairs) {
    const int rails = std::min(evidence.nodes[a].gpus(), evidence.nodes[b].gpus());
    round.turns.resize(std::max<size_t>(round.turns.size(), turn + 1));
    for (int rail = 0; rail < rails; ++rail) {
      round.turns[turn].push_back(round.probes.size());
      std::vector<Measurement>& planned = round.probes.emplace_back().tests;
      planned.reserve(3);
      const Measurement there{Scope::Rail, route, ProbeStatus::Ok, 0, send, {}, {a, b}, {rail}};
      const Measurement back{Scope::Rail, route, ProbeStatus::Ok, 0, send, {}, {b, a}, {rail}};
      const Measurement bothWays{Scope::Duplex, route, ProbeStatus::Ok, 0, exchange, {}, {a, b}, {rail}};
      if (tests == PairTests::OneSendTwiceToo) planned.push_back(there);
      if (tests != PairTests::ExchangeOnly) planned.insert(planned.end(), {there, back});
      if (tests != PairTests::SendsOnly) planned.push_back(bothWays);
      if (tests >= PairTests::ExchangeTwice) planned.push_back(bothWays);
      for (Measurement& test : planned) test.turn = turn;
    }
  }
  if (round.turns.size() == 1) round.turns.clear();
  return round;
}

}  // namespace busbar::cluster
