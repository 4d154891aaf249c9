#include "tests/worlds/world.h"

#include <algorithm>
#include <limits>
#include <stdexcept>

#include "util/text.h"

namespace busbar::cluster::test {
namespace {

const Interned<Transport>& nvlinkInside() {
  static const Interned<Transport> transport(Transport{"P2P/CUMEM", Medium::PeerAccess});
  return transport;
}
const Interned<Transport>& nvlinkBetween() {
  static const Interned<Transport> transport(Transport{"P2P/MNNVL", Medium::PeerAccess});
  return transport;
}
const Interned<Transport>& infiniband() {
  static const Interned<Transport> transport(Transport{"NET/IB", Medium::Rdma, true});
  return transport;
}

void scale(Measurement& run, double factor) {
  if (run.figure(Metric::Busbw)) run.setFigure(Metric::Busbw, run.busbw() * factor);
}

// The job could not run a round that gives a node two partners, or two routes.
void requireOnePartnerEach(const Round& round, int nodes) {
  std::vector<std::optional<std::pair<int, Route>>> partners(nodes);
  for (const Probe& probe : round.probes) {
    const Measurement& test = probe.tests.at(0);
    if (test.scope != Scope::Rail && test.scope != Scope::Duplex) return;
    for (const int side : {0, 1}) {
      const std::pair partner(test.nodes[1 - side], test.route);
      if (std::exchange(partners[test.nodes[side]], partner).value_or(partner) != partner)
        throw std::logic_error("a node has two partners");
    }
  }
}

}  // namespace

World::World(const Design& design, uint64_t seed) : design_(design), random_(seed) {
  const int leafSize = design.wiring == Wiring::Flat ? design.nodes : design.leafSize;
  members_.resize((design.nodes + leafSize - 1) / leafSize);
  names_ = random_.order(design.nodes, design.isShuffled);
  for (const int place : random_.order(design.nodes, design.isShuffled)) {
    const int leaf = place * leaves() / design.nodes;
    members_[leaf].push_back(static_cast<int>(leafOf_.size()));
    leafOf_.push_back(leaf);
    modeOf_.push_back(leaves() > 1 ? leaf % 2 == 0 : random_.coin());
  }
  // On real, healthy H100 clusters pairs fall into two modes.
  if (design.isNoisy) modeGap_ = random_.uniform(0.045, 0.12);
}

Evidence World::evidence() const {
  Evidence evidence;
  evidence.method.canAvoidNvlink = design_.canAvoidNvlink;
  evidence.method.bufferBytes = wholeClusterBytes(evidence.method, design_.nodes * design_.gpus);
  for (int index = 0; index < design_.nodes; ++index) {
    Node& node = evidence.nodes.emplace_back(Node{"n" + std::to_string(names_[index])});
    for (int gpu = 0; gpu < design_.gpus; ++gpu) node.ranks.push_back(index * design_.gpus + gpu);
    if (design_.givesTopology) node.location.switches = {format("leaf%d", leafOf(index)), "spine"};
    if (design_.wiring == Wiring::Racks) node.inventory.nvlinkDomain = format("rack%d.1", leafOf(index));
  }
  return evidence;
}

Assessment World::check(Evidence& evidence, const std::function<void(Measurement&)>& alter) {
  const auto prober = [&](const Round& round) {
    std::vector<Measurement> results = run(round);
    for (Measurement& result : results) {
      result.round = round.isSoak ? 0 : round.number;
      if (alter) alter(result);
      if (result.status == ProbeStatus::Hang || result.status == ProbeStatus::Error) result.figures = {};
    }
    return results;
  };
  investigate(evidence, prober, [] {});
  return assess(evidence);
}

std::vector<Measurement> World::run(const Round& round) {
  constexpr double kSecondsToConnect = 0.5;
  constexpr double kSecondsPerTest = 0.25;
  requireOnePartnerEach(round, design_.nodes);
  std::vector<Measurement> results;
  seconds_ += kSecondsToConnect;
  const double end = seconds_ + round.holdSeconds;
  do {
    results.reserve(results.size() + round.probes.size() * round.probes[0].tests.size());
    for (size_t test = 0; test < round.probes[0].tests.size(); ++test) {
      std::vector<Measurement*> together;
      for (const Probe& probe : round.probes) {
        Measurement& run = *together.emplace_back(&results.emplace_back(probe.tests[test]));
        run.startSeconds = static_cast<float>(seconds_);
        if (run.scope == Scope::Node) {
          runInsideNode(run);
        } else if (run.scope == Scope::Cluster) {
          runWholeCluster(run);
        } else {
          runBetweenNodes(run, round.isSoak ? std::numeric_limits<int>::max() : round.number);
        }
      }
      shareUplinks(together);
      for (Measurement* run : together) scale(*run, noise());
      seconds_ += kSecondsPerTest;
    }
  } while (seconds_ < end);
  return results;
}

// A repeat of a real pair differs by 0.2% at the median and by 3% at the 95th percentile. One in 200 is also halved.
double World::noise() {
  if (!design_.isNoisy) return 1;
  const double loss = std::min(0.002 * std::exp(1.645 * random_.gaussian()), 0.5);
  return (1 - loss) * (random_.below(200) == 0 ? 0.5 : 1);
}

void World::strike(Fault& fault, Measurement& run) {
  // Wrong data comes and goes.
  if (fault.effect == Fault::Effect::WrongData && random_.below(4) == 0) return;
  fault.wasMet |= run.scope != Scope::Cluster;
  if (fault.effect == Fault::Effect::Slow) return;
  const bool hangs = fault.effect == Fault::Effect::Hang;
  run.status = std::max(run.status, hangs ? ProbeStatus::Hang : ProbeStatus::WrongData);
  run.detail = std::string(hangs ? "no data moved for 30 s" : "output, index 7: expected 1, found 0");
}

void World::runInsideNode(Measurement& run) {
  run.transport = nvlinkInside();
  run.setFigure(Metric::Busbw, design_.wiring == Wiring::Racks ? kTrayRate : kInsideRate);
  for (Fault& fault : faults) {
    const bool usesGpu = std::count(run.gpus.begin(), run.gpus.end(), fault.index) > 0;
    if (fault.place != Place::Gpu || fault.target != run.nodes[0] || !usesGpu) continue;
    strike(fault, run);
    if (fault.effect == Fault::Effect::Slow) scale(run, fault.share);
  }
}

bool World::touches(const Fault& fault, const Measurement& run) const {
  const int from = run.nodes[0];
  const int to = run.nodes[1];
  const bool isEitherWay = run.scope == Scope::Duplex;
  const bool hasHost = fault.target == from || fault.target == to;
  const bool hasLeaf = fault.target == leafOf(from) || fault.target == leafOf(to);
  if (!fault.isOn(run.gpus[0])) return false;
  if (run.route == Route::Nvlink) {
    return fault.place == Place::Domain
               ? hasLeaf
               : hasHost && (fault.place == Place::TrayNvlink || fault.place == Place::TrayLeft);
  }
  switch (fault.place) {
    case Place::AllRails:
    case Place::Rail:
      return hasHost;
    case Place::Sending:
      return fault.target == from || (isEitherWay && hasHost);
    case Place::Receiving:
      return fault.target == to || (isEitherWay && hasHost);
    case Place::Leaf:
      return hasLeaf;
    case Place::Uplink:  // a slow one acts through its capacity
      return hasLeaf && leafOf(from) != leafOf(to) && fault.effect != Fault::Effect::Slow;
    default:
      return false;
  }
}

void World::runBetweenNodes(Measurement& run, int round) {
  const bool isInsideLeaf = leafOf(run.nodes[0]) == leafOf(run.nodes[1]);
  if (design_.wiring == Wiring::Racks && isInsideLeaf && run.route == Route::Network && !design_.canAvoidNvlink)
    throw std::logic_error("two trays of one rack cannot meet over the network");
  const bool overNvlink = run.route == Route::Nvlink;
  run.transport = overNvlink ? nvlinkBetween() : infiniband();
  double rate = overNvlink ? kTrayRate : kRailRate;
  if (!overNvlink && modeOf_[run.nodes[0]] != modeOf_[run.nodes[1]]) rate *= 1 - modeGap_;
  double share = 1;
  for (Fault& fault : faults) {
    if (round < fault.fromRound || !touches(fault, run)) continue;
    strike(fault, run);
    if (fault.place == Place::TrayLeft) {
      run.transport = infiniband();
      rate = kRailRate;
    } else if (fault.effect == Fault::Effect::Slow) {
      share = std::min(share, fault.share);
    }
  }
  // Both ways at once costs a little.
  constexpr double kExchangeShare = 0.97;
  run.setFigure(Metric::Busbw, rate * share * (run.scope == Scope::Duplex ? kExchangeShare : 1));
  if (run.scope == Scope::Duplex) run.setFigure(Metric::Latency, (isInsideLeaf ? 11 : 13) / noise());
}

// In GB/s one way, for one rail in a rail-optimised fabric and otherwise for all.
double World::uplinkCapacity(int leaf, int rail, double demand) {
  const double perHost =
      kRailRate * (design_.wiring == Wiring::RailOptimised ? 1 : design_.gpus) / design_.oversubscription;
  const double healthy = perHost * design_.leafSize;
  for (Fault& fault : faults) {
    if (fault.place != Place::Uplink || fault.target != leaf || !fault.isOn(rail) ||
        fault.effect != Fault::Effect::Slow)
      continue;
    const double weak = fault.share * perHost * static_cast<double>(members_[leaf].size());
    fault.wasMet |= weak <= 0.8 * demand / design_.oversubscription;
    return weak;
  }
  return healthy;
}

// Flows that share an uplink divide it unevenly, and differently each time.
void World::shareUplinks(const std::vector<Measurement*>& runs) {
  const Scope scope = runs[0]->scope;
  if (leaves() == 1 || (scope != Scope::Rail && scope != Scope::Duplex)) return;
  const int lanes = design_.wiring == Wiring::RailOptimised ? design_.gpus : 1;
  // An exchange loads a link's two directions alike, so one of them stands for both.
  const auto linkOf = [&](int node, int rail, int direction) {
    return (leafOf(node) * lanes + rail % lanes) * 2 + (scope == Scope::Rail ? direction : 0);
  };
  std::vector<SharedFlow> flows;
  std::vector<Measurement*> crossing;
  std::vector<double> capacities(static_cast<size_t>(leaves()) * lanes * 2);
  for (Measurement* run : runs) {
    if (leafOf(run->nodes[0]) == leafOf(run->nodes[1]) || run->status == ProbeStatus::Hang) continue;
    crossing.push_back(run);
    flows.push_back({run->busbw(),
                     random_.uniform(0.5, 1.5),
                     {linkOf(run->nodes[0], run->gpus[0], 0), linkOf(run->nodes[1], run->gpus[0], 1)}});
    for (const int link : flows.back().links) capacities[link] += run->busbw();
  }
  for (int link = 0; link < static_cast<int>(capacities.size()); ++link)
    capacities[link] = uplinkCapacity(link / 2 / lanes, link / 2 % lanes, capacities[link]);
  shareLinks(flows, capacities);
  for (size_t i = 0; i < flows.size(); ++i) crossing[i]->setFigure(Metric::Busbw, flows[i].rate);
}

// A ring in the order of the ranks, at the pace of its slowest part.
void World::runWholeCluster(Measurement& run) {
  std::vector<int> exits(leaves());
  for (size_t i = 0; i < run.nodes.size(); ++i) {
    if (leafOf(run.nodes[i]) != leafOf(run.nodes[(i + 1) % run.nodes.size()])) ++exits[leafOf(run.nodes[i])];
  }
  const bool isOneRack = design_.wiring == Wiring::Racks && leaves() == 1;
  const bool usesNetwork = !isOneRack && run.nodes.size() > 1;
  run.transport = usesNetwork ? infiniband() : nvlinkInside();
  double rate = 0.77 * (design_.wiring == Wiring::Racks ? kTrayRate : kInsideRate);
  // A ring leaves a rack through the NICs of all its trays.
  const int nodesSideBySide = design_.wiring == Wiring::Racks ? design_.nodes / leaves() : 1;
  if (usesNetwork) rate = std::min(rate, (1 - modeGap_) * kRailRate * design_.gpus * nodesSideBySide);
  const double lanes = design_.wiring == Wiring::RailOptimised ? design_.gpus : 1;
  for (int leaf = 0; leaf < leaves(); ++leaf) {
    if (design_.wiring == Wiring::Racks) exits[leaf] = std::min(exits[leaf], 1);  // NCCL keeps a rack's trays together
    if (exits[leaf] > 0) rate = std::min(rate, lanes * uplinkCapacity(leaf, 0, 0) / exits[leaf]);
  }
  double share = 1;
  for (Fault& fault : faults) {
    const auto hasIt = [&](int node) { return fault.target == (fault.isOfHost() ? node : leafOf(node)); };
    if (!fault.wasMet || std::none_of(run.nodes.begin(), run.nodes.end(), hasIt)) continue;
    strike(fault, run);
    if (fault.place != Place::Uplink && fault.effect == Fault::Effect::Slow) share = std::min(share, fault.share);
  }
  constexpr double kSecondsPerHop = 5e-6;
  const auto bytes = static_cast<double>(std::max(run.bytes, Method{}.probeBytes));
  const double seconds =
      bytes / (rate * share * 1e9) + kSecondsPerHop * static_cast<double>(run.nodes.size()) * design_.gpus;
  run.setFigure(Metric::Busbw, bytes / seconds / 1e9);
}

}  // namespace busbar::cluster::test
