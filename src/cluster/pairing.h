// A round-robin schedule: in each round every player meets at most one other, and over all rounds every other.
#pragma once

#include <utility>
#include <vector>

namespace busbar {

using Pair = std::pair<int, int>;

inline int roundsToMeetAll(int players) { return players % 2 == 0 ? players - 1 : players; }

// Two players meet in the round that their numbers add up to. The one left over meets the last, or rests.
inline std::vector<Pair> pairsOfRound(int players, int round) {
  const int circle = roundsToMeetAll(players);
  std::vector<Pair> pairs;
  for (int player = 0; player < circle; ++player) {
    const int partner = (round + circle - player) % circle;
    if (player < partner) pairs.emplace_back(player, partner);
    if (player == partner && circle < players) pairs.emplace_back(player, circle);
  }
  return pairs;
}

// Three rounds give everyone two partners or more, and cover all pairs of three or four players.
constexpr int kSurveyRounds = 3;

// Rounds from all over the schedule: neighbouring ones would only match the first half with the second.
inline std::vector<Pair> surveyPairs(int players, int round) {
  return pairsOfRound(players, round * roundsToMeetAll(players) / kSurveyRounds);
}

}  // namespace busbar
