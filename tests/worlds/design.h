// How a made-up cluster is built, and what is wrong with it.
#pragma once

namespace busbar::cluster::test {

// GB/s, as published for H100 and GB200 clusters.
constexpr double kInsideRate = 480;
constexpr double kRailRate = 48;
constexpr double kTrayRate = 700;
constexpr double kLineRate = 50;

enum class Wiring {
  Flat,
  LeafSpine,      // all rails of a leaf's hosts share its uplinks
  RailOptimised,  // each rail of a group of hosts has a leaf switch, and uplinks, of its own
  Racks,          // each leaf is also an NVLink domain
};

enum class Routing {
  Adaptive,  // a switch's uplinks act as one
  Ecmp,      // each queue pair is hashed to one uplink, anew for each communicator
  Static,    // the destination decides the uplink, for good
};

// How many of a leaf's hosts are in the job.
enum class Spread { Even, Uneven, Scattered };

// How the topology lists the hosts.
enum class Listing { Right, OneMisplaced, TwoSwapped };

// Other jobs on the same leaves. Each leaf's time is cut into spells, and some of those are bursts.
struct Tenants {
  double burstChance = 0;
  double spellSeconds = 5;
};

struct Design {
  Wiring wiring = Wiring::Flat;
  int nodes = 8;
  int gpus = 8;
  int leafSize = 0;             // the hosts that a leaf is built for
  double oversubscription = 1;  // of the leaves
  bool givesTopology = false;
  bool isShuffled = false;  // names and ranks say nothing of where a host is
  bool isNoisy = false;
  bool canAvoidNvlink = true;

  bool hasInventory = false;  // and so a line rate
  Spread spread = Spread::Even;
  int leavesPerPod = 0;  // the most; 0 for two tiers
  double podOversubscription = 1;
  Routing routing = Routing::Adaptive;
  int spines = 8;                // the most; small leaves reach fewer
  bool hashesByCable = false;    // each cable is a way of its own, as if it had its own spine
  int cablesPerSpine = 1;        // the most; if there are several, the spine hashes again, for the way down
  bool hashesAddresses = false;  // and no ports, so that all connections of two NICs take one way
  bool losesCables = false;
  bool isNewlyBuilt = false;   // so that several switches may be at fault
  bool isBuiltToSize = false;  // each leaf has only the cables that its hosts are due, all to one spine
  int queuePairs = 4;          // of a transfer
  double unfairness = 0.5;  // flows on a full link get up to this much more or less than their part, anew in each test
  Tenants tenants{};
  Listing listing = Listing::Right;

  bool hasTenants() const { return tenants.burstChance > 0; }
  bool misplacesHost() const { return listing != Listing::Right; }
  double pathRatio() const { return oversubscription * podOversubscription; }
};

struct Fault {
  enum class Place {
    // The target is a node.
    Gpu,
    AllRails,
    Rail,
    Sending,
    Receiving,
    TrayNvlink,
    TrayLeft,
    // The target is a leaf.
    Leaf,
    Uplink,  // all of them
    Domain,
    Cable,  // its uplink to the spine `other`
    // The rest.
    PodUplink,  // all of the target pod's
    Spine,      // the spine `other`
    Pair,       // the path between the nodes `target` and `other`
    Exchanges,  // every NIC, while it sends and receives at once
  };
  enum class Effect { Slow, Hang, WrongData, Late };
  static constexpr int kEveryRail = -1;

  Place place = Place::AllRails;
  int target = 0;
  int index = kEveryRail;  // of the GPU, or the first rail
  double share = 0.5;      // of the healthy speed; if Late, the latency is divided by it
  Effect effect = Effect::Slow;
  int fromRound = 0;  // between nodes

  int rails = 1;  // from `index` on
  int other = 0;
  double spellSeconds = 0;  // if above 0, it is there in half of the spells of this length
  bool isOfImage = false;   // many hosts have it alike
  int cablesLeft = 0;       // if above 0, the other uplinks are down, and the hash picks among these

  int roundsMet = 0;
  int lastRoundMet = 0;

  bool isOfHost() const { return place < Place::Leaf; }
  bool isOfLeaf() const { return place >= Place::Leaf && place <= Place::Cable; }
  bool isOfUplinks() const {
    return place == Place::Uplink || place == Place::Cable || place == Place::PodUplink || place == Place::Spine;
  }
  // Whether any probe of its host, leaf or domain would show it.
  bool isAlwaysThere() const {
    return fromRound == 0 && spellSeconds == 0 && effect != Effect::WrongData && place != Place::Pair && !isOfUplinks();
  }
  bool isOn(int rail) const { return index == kEveryRail || (rail >= index && rail < index + rails); }
};

using Place = Fault::Place;

}  // namespace busbar::cluster::test
