// What was measured between nodes, in the one form that blame works on: speed, latency, logs and soaks alike.
#pragma once

#include <algorithm>
#include <array>
#include <deque>
#include <map>

#include "cluster/blame/odds.h"
#include "cluster/judge/fabric.h"
#include "cluster/model/finding.h"

namespace busbar::cluster::blame {

constexpr int kAllRails = -1;

// The tests of one rail: from the first node, from the second, and both at once. Logs and pings count as the last.
enum Test { kThere, kBack, kExchange };
using Tests = unsigned;  // a bit for each
constexpr Tests kSendsOnly = 1U << kThere | 1U << kBack;
constexpr Tests kExchangeOnly = 1U << kExchange;
constexpr Tests kAllTests = kSendsOnly | kExchangeOnly;

struct Run {
  const Measurement* measurement = nullptr;  // null in a soak
  float share = -1;                 // of what its ends should reach; 0 for a failure; negative if it did not run
  float limit = 1;                  // the share that the faults found so far leave it
  float again = 0;                  // the speed of its second repeat over that of its first; 0 if it ran once
  float most = 1;                   // the speed of its fastest repeat over that of its first
  Symptom symptom = Symptom::Slow;  // which stands for any run that has a figure
  float evenShare = 0;              // its share, but free of its pair's sends, to compare it with the flows beside it

  float least = 1;    // the speed of its slowest repeat over that of its first
  short repeats = 0;  // after the first
  short dips = 0;     // those that fell under kDipShare of it
  float twice = 0;    // the speed that two repeats reached, over that of its first

  bool ran() const { return share >= 0; }
  // By a fault that leaves it no set level.
  bool isWhollyExplained() const { return limit < 1 && limit == share; }
};

// Two nodes, on all their rails, at one time. Its runs share their luck, so it is one witness.
struct Meeting {
  std::array<int, 2> nodes{};
  Route route = Route::Network;
  int distance = Fabric::kUnknown;
  int round = 0;                // each turn of a retest counts as one
  int slice = 0;                // a round that is held has a meeting for each stretch of kBurstSeconds
  bool isLoaded = false;        // the check's own traffic may have slowed it
  bool isStriped = false;       // it has only the runs that hung, as the others are StripedRuns
  bool areUplinksIdle = false;  // no pair of its round, or turn, was exposed
  int company = 0;              // meetings with the same number were exposed alike
  float weight = 1;             // how many meetings it stands for
  std::vector<std::array<Run, 3>> rails{};

  size_t index = 0;                     // in order of time
  int changedAt = 0;                    // when a limit was last set, so that theories know when to be fitted again
  float levelOfCollisions = 0;          // the limit that those set, if any
  std::vector<bool> isOfProvenHosts{};  // by rail: other meetings show both hosts to be healthy there
  bool hasRailOfProvenHosts = false;

  int railCount() const { return static_cast<int>(rails.size()); }
  int partnerOf(int node) const { return nodes[0] == node ? nodes[1] : nodes[0]; }
  // As they were planned: the first sends first. It must have exchanges.
  std::array<int, 2> nodesInOrder() const {
    const std::vector<int>& planned = rails[0][kExchange].measurement->nodes;
    return {planned[0], planned[1]};
  }
  // To uplinks, and so to load and other tenants.
  bool isExposed() const { return distance != Fabric::kSameLeaf; }
  // Whether the uplinks of that tier are the highest that it passes. Without a topology, any may be.
  bool turnsAbove(int tier) const { return distance == tier + 1 || distance == Fabric::kUnknown; }
  // Whether its repeats can differ only by jitter, as far as the topology can tell.
  bool isControl() const { return !isLoaded && distance <= Fabric::kSameLeaf; }
  bool hasExchanges() const { return rails[0][kExchange].ran(); }
  // Whether it was planned to load one switch, as only those have no sends.
  bool isOfOneLoad() const { return slice == 0 && !rails[0][kThere].ran() && !rails[0][kBack].ran(); }
  bool isOfFanOut() const { return isOfOneLoad() && !wasRepeated() && !isStriped; }
  bool wasRepeated() const { return rails[0][kExchange].again > 0; }
  bool showsHealthyHosts(int rail) const {
    return rail == kAllRails ? hasRailOfProvenHosts : rail < railCount() && isOfProvenHosts[rail];
  }
  // Negative if nothing ran there.
  float bestShare(int rail) const;
  // The share that it fell to, if it did so in several repeats, and in a quarter of all.
  std::optional<float> lastingDipOn(int rail) const;
};

// Most of the judge's time is spent here.
template <typename SomeMeeting, typename Visit>
[[gnu::always_inline]] inline void forRuns(SomeMeeting& meeting, int rail, Tests tests, const Visit& visit) {
  const int end = rail == kAllRails ? meeting.railCount() : std::min(rail + 1, meeting.railCount());
  for (int each = std::max(rail, 0); each < end; ++each) {
    for (const Test test : {kThere, kBack, kExchange}) {
      auto& run = meeting.rails[each][test];
      if ((tests >> test & 1) != 0 && run.ran()) visit(run);
    }
  }
}

// The best share of those runs that have a figure. Negative if none has.
inline float bestSpeedOf(const Meeting& meeting, int rail, Tests tests) {
  float best = -1;
  forRuns(meeting, rail, tests, [&](const Run& run) {
    if (run.symptom == Symptom::Slow) best = std::max(best, run.share);
  });
  return best;
}

// One exchange of a load that ran again over many connections.
struct StripedRun {
  size_t meeting;  // of that load
  int rail;
  int round;
  int stripes;
  double share;
};

// What striping has done for a load on the uplinks.
enum class Striping {
  TellsNothing,    // it has not run, or something else may have changed the speeds
  LacksChannels,   // NCCL gave it too few
  ChangesNothing,  // the uplinks are pooled, or the routes are fixed
  MayHelp,         // a plain load must run twice on its connections to tell
  Helps,           // routes are hashed, so that only striped loads can judge the uplinks
};

// Of the rails of one host with each other.
struct OwnCollisions {
  std::set<int> hosts{};
  double level = 1;         // the share that they leave the worst of those
  std::set<int> untried{};  // hosts that look alike, but have rails that have not run alone
};

struct Observations {
  enum class Origin { Speeds, Latencies, Logs, Soak };

  Origin origin = Origin::Speeds;
  double slow = 0;  // a share under this is bad
  int rails = 0;    // in logs, each kind of run counts as a rail
  int companies = 1;
  std::deque<Meeting> meetings{};
  std::vector<StripedRun> stripedRuns{};
  OwnCollisions ownCollisions{};
  std::map<int, int> firstLikeRound{};       // for each with exchanges, the first that had the same pairs
  std::set<int> repeatedRounds{};            // whose exchanges ran twice on their connections
  std::set<std::pair<int, int>> slowEnds{};  // by node and rail, of the hosts that are surely slow
  int clock = 0;                             // counts the limits that were set

  double scatterOfSends = 0;       // on one full link, by which they may differ and stay so
  bool jitters = false;            // repeats differ so widely that `slow` is lower than the tolerance makes it
  bool probesAreTooSmall = false;  // to measure a link rather than the hosts' cores
  bool waitsForCores = false;      // as pings over TCP do at times, so that only a part that was never prompt is late
  bool railsMayShareRoute = true;  // as they do if they share a NIC, and so an address
  bool knowsExchangeRate = true;   // false if all exchanges were slow, and none ran without load

  Striping striping = Striping::TellsNothing;  // between leaves
  // The best share between leaves, if even that was slow, as where each uplink is slower than a NIC.
  std::optional<double> capOfEachFlow{};

  bool areRoutesHashed() const { return striping == Striping::Helps; }
  bool mayFillUplinks(const Meeting& meeting) const {
    return meeting.isLoaded || (capOfEachFlow && meeting.isExposed());
  }
  bool areAlike(double share, double other) const { return std::min(share, other) >= slow * std::max(share, other); }
  bool isSlowEnd(int node, int rail) const {
    return slowEnds.count({node, rail}) + slowEnds.count({node, kAllRails}) > 0;
  }
  Meeting& add(std::array<int, 2> nodes, Route route, int railCount, const Fabric& fabric);
  int firstLike(int round) const { return firstLikeRound.count(round) > 0 ? firstLikeRound.at(round) : 0; }
  // Whether the pairs of that first round have ever run twice on their connections.
  bool wasLoadRepeated(int load) const;
  bool wasAnyLoadRepeated() const;
  // Marks runs as explained down to `level`, or else wholly.
  void limit(Meeting& meeting, int rail, Tests tests, Symptom symptom, std::optional<double> level = {});
  // Whether it is slower than the faults found so far explain.
  bool isUnexplained(const Run& run) const { return run.share < slow * (run.limit < 1 ? slow * run.limit : 1); }
  // Whether any of its runs is slow, by what those faults leave it.
  bool isUnderLimit(const Meeting& meeting) const;
  // Those on which both a send and the exchange were slow. Chance seldom does that.
  int slowRailsOf(const Meeting& meeting) const;
};

// The most pairs of a round that cannot fill an uplink.
inline int quietPairsOf(const Fabric& fabric) { return std::max(1, fabric.size() / kNodesPerQuietPair); }

Observations observeSpeeds(const Evidence& evidence, const Fabric& fabric);
Observations observeLatencies(const Evidence& evidence, const Fabric& fabric);
Observations observeLogs(const Evidence& evidence, const Fabric& fabric);
// Dips with the `named` nodes are left out: those have a finding already.
Observations observeSoak(const Evidence& evidence, const Fabric& fabric, const std::set<int>& named);

}  // namespace busbar::cluster::blame
