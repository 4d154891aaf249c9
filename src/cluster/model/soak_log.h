// What is kept of a burn-in. Its size is bounded, whatever the duration.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

#include "cluster/model/gpu_run.h"

namespace busbar::cluster {

// A stretch of time. Neighbours merge when there would be more than kMostSoakIntervals.
struct SoakInterval {
  double startSeconds = 0;  // since the check began
  double endSeconds = 0;
  int64_t probes = 0;
  double meanBusbw = 0;
  double worstBusbw = 0;  // 0 for a stall
};

// One node's part in a spell in which a pair of nodes was slow or stood still.
struct Dip {
  double startSeconds = 0;
  int partner = 0;
  std::vector<int> rails{};
  double share = 0;  // the lowest, of what such links usually reach; 0 for a stall
};

struct NodeSoak {
  int64_t meetings = 0;          // a meeting is one round with one partner
  int64_t dippedMeetings = 0;    // of those
  std::vector<Dip> firstDips{};  // at most kMostDipsKept
};

// The same stretches for the GPUs, which report once in each round. Power and temperature are 0 if unknown.
struct GpuInterval {
  double startSeconds = 0;
  double endSeconds = 0;
  int64_t reports = 0;
  double meanTeraflops = 0;
  double lowestTeraflops = 0;
  double meanWatts = 0;
  double meanCelsius = 0;
  double highestCelsius = 0;
};

struct GpuSoak {
  int64_t rounds = 0;
  int64_t sharedRounds = 0;  // of those, as is the next
  int64_t slowRounds = 0;
  int64_t spell = 0;  // the slow rounds that came last, in a row
  int64_t longestSpell = 0;
  double meanTeraflops = 0;
  double meanWatts = 0;
  double highestCelsius = 0;
  // Of the round in which it fell furthest behind.
  double worstTeraflops = 0;
  double usualTeraflops = 0;
};

constexpr size_t kMostSoakIntervals = 240;
constexpr size_t kMostDipsKept = 16;

struct SoakLog {
  double seconds = 0;
  int rounds = 0;

  std::vector<SoakInterval> intervals{};
  std::vector<NodeSoak> nodes{};  // by node
  std::vector<GpuInterval> gpuIntervals{};
  std::map<GpuId, GpuSoak> gpus{};

  // Only a soak that is running has these.
  std::map<std::tuple<Route, int, int>, double> usualBesideCompute{};  // of links, by route, rail and distance
  std::map<int, int> movedHosts{};                                     // as Fabric::Moves
};

}  // namespace busbar::cluster
