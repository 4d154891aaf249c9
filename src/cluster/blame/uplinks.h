// Uplinks limit the sum of their flows and not each one, so they are weighed apart from the theories.
#pragma once

#include "cluster/blame/theory.h"

namespace busbar::cluster::blame {

constexpr int kWholeTier = -1;

// Uplinks that carry too little in all.
struct Shortfall {
  int tier = 0;
  int set = kWholeTier;  // the switch's place in its tier
  int rail = kAllRails;
  double level = 1;  // the share of a full load that they carry
  double score = -INFINITY;
  int roundToRepeat = 0;          // 0 if any full load would do
  bool mayBeTenants = false;      // what they carry changes with time
  bool isCongestion = false;      // and does so for the same pairs
  bool mayBeCollisions = false;   // routes collide on them, and on single cables that can cost as much
  std::optional<int> otherSet{};  // a switch at the other end of all its flows, which may be at fault instead

  // Without a topology, any flow of a load, or of a log, may.
  bool isPassedBy(const Meeting& flow, const Fabric& fabric) const;
};

struct StripedLoad {
  int tier = 0;
  int round = 0;  // whose pairs to stripe; 0 if any load would do
};

// Each of these switches alone, with its flows spread over the others.
struct FanOut {
  int tier = 0;
  std::vector<int> sets{};
};

struct UplinkFaults {
  std::vector<Shortfall> shortfalls{};
  std::optional<double> levelOfCollisions{};  // the share that they leave of what the declared ratio allows

  // The loads that would settle a doubt. Of each kind the first request stands.
  std::optional<int> tierToLoad{};
  std::optional<StripedLoad> loadToStripe{};
  std::optional<FanOut> fanOut{};

  void askToStripe(int tier, int round = 0) {
    if (!loadToStripe) loadToStripe = {tier, round};
  }
  void noteCollisions(double level) { levelOfCollisions = std::min(level, levelOfCollisions.value_or(1)); }
};

// What uplinks carried, in flows at full speed.
struct Load {
  double asked = 0;
  double carried = 0;
  double slowest = 1;  // of the flows

  double level() const { return asked > 0 ? carried / asked : 1; }
  Load inPairs(double rails) const { return {asked / rails, carried / rails}; }
  void operator+=(const Load& other) {
    asked += other.asked;
    carried += other.carried;
    slowest = std::min(slowest, other.slowest);
  }
};

// Of a meeting's exchanges, less what other faults take.
Load loadOf(const Meeting& flow, int rail);

constexpr int kMostLaggards = 8;  // of a tier. Each takes a pass over all flows; the theories get the rest

// It also explains the runs that the shortfalls account for.
UplinkFaults weighUplinks(const Scene& scene);
// Its parts: by plain loads with a topology, and by any without one.
void weighKnownUplinks(int tier, const Scene& scene, UplinkFaults& faults);
void weighUnknownUplinks(Striping striping, const Scene& scene, UplinkFaults& faults);

// Notes a shortfall of known switches, and explains its flows.
void acceptShortfall(const Shortfall& found, const Scene& scene, UplinkFaults& faults);
// For a shortfall of all uplinks of a tier: whether they are too few, or routes collide on them.
void weighSpine(Shortfall found, const Scene& scene, UplinkFaults& faults);

// Notes that shortfall of a whole tier, and explains its flows.
void acceptSpine(const Shortfall& found, const Scene& scene, UplinkFaults& faults);
// Notes what they cost a load of that level, and explains the flows that met them.
void acceptCollisions(int tier, double level, const Scene& scene, UplinkFaults& faults);
// Hashing leaves some flows a link with room to spare. Too little capacity leaves none.
bool hasLuckyFlows(int tier, int set, const Scene& scene);

// Pairs of so few rails may have no other flows to differ from, or be alike by chance.
inline bool hasFewFlows(const Scene& scene) { return scene.observations.rails <= 2; }

enum class Routes { Collide, ArePooled, Unknown };
struct Routing {
  Routes routes;
  int roundToRepeat = 0;  // whose load would tell most; 0 if any would do
};
// On the uplinks of one switch, or of the whole tier; under any load, or only that of one round and its reruns.
Routing routingOf(int tier, int set, const Scene& scene, std::optional<int> load = {});
// The same, but flows that are alike must stay so on new connections to count as pooled.
Routing settledRoutingOf(int tier, int set, const Scene& scene);

}  // namespace busbar::cluster::blame
