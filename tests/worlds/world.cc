#include "tests/worlds/world.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <stdexcept>

#include "tests/worlds/collectives.h"
#include "tests/worlds/machines.h"
#include "util/text.h"

namespace busbar::cluster::test {
namespace {

constexpr double kSecondsToConnect = 2;
constexpr double kSecondsPerTest = 0.25;
constexpr double kSecondsOfHang = 30;
// Probes that lose less than a fifth have not met a fault of a quarter.
constexpr double kShareIfMet = 0.8;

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

void setHang(Measurement& run) {
  run.status = std::max(run.status, ProbeStatus::Hang);
  run.detail = std::string("no data moved for 30 s");
}

bool isExchange(const Measurement& run) { return run.isOnOneRail() && run.scope != Scope::Rail; }

// The job could not run a round that gives a node two partners, or two routes.
void requireOnePartnerEach(const Round& round, int nodes) {
  std::vector<std::optional<std::pair<int, Route>>> partners(nodes);
  for (const Probe& probe : round.probes) {
    const Measurement& test = probe.tests.at(0);
    if (!test.isOnOneRail()) return;
    for (const int side : {0, 1}) {
      const std::pair partner(test.nodes[1 - side], test.route);
      if (std::exchange(partners[test.nodes[side]], partner).value_or(partner) != partner)
        throw std::logic_error("a node has two partners");
    }
  }
}

}  // namespace

World::World(const Design& design, uint64_t seed)
    : design_(design),
      random_(seed),
      seed_(static_cast<int64_t>(seed)),
      names_(random_.order(design.nodes, design.isShuffled)),
      clos_(design, Floorplan(design, random_), seed_),
      faultsOfNode_(design.nodes) {
  // On real, healthy H100 clusters pairs fall into two modes.
  for (int node = 0; node < design.nodes; ++node)
    modeOf_.push_back(leaves() > 1 ? leafOf(node) % 2 == 0 : random_.coin());
  if (design.isNoisy) modeGap_ = random_.uniform(0.045, 0.12);
}

Evidence World::evidence() const {
  Evidence evidence;
  evidence.method.canAvoidNvlink = design_.canAvoidNvlink;
  evidence.method.bufferBytes = wholeClusterBytes(evidence.method, design_.nodes * design_.gpus);
  evidence.nodes.assign(design_.nodes, design_.hasInventory ? healthyMachine(design_) : Node{});
  for (int index = 0; index < design_.nodes; ++index) {
    Node& node = evidence.nodes[index];
    node.name = "n" + std::to_string(names_[index]);
    for (int gpu = 0; gpu < design_.gpus; ++gpu) node.ranks.push_back(index * design_.gpus + gpu);
    if (design_.wiring == Wiring::Racks) node.inventory.nvlinkDomain = format("rack%d.1", leafOf(index));
    for (Gpu& gpu : node.inventory.gpus) gpu.nvlinkDomain = node.inventory.nvlinkDomain;
    if (!design_.givesTopology) continue;
    const int leaf = floorplan().listedLeafOf(index);
    std::vector<std::string>& switches = node.location.switches;
    switches.push_back(format("leaf%d", leaf));
    if (design_.leavesPerPod > 0) switches.push_back(format("pod%d", floorplan().podOf(leaf)));
    switches.emplace_back("spine");
  }
  return evidence;
}

Assessment World::check(Evidence& evidence, const std::function<void(Measurement&)>& alter) {
  alter_ = alter;
  const auto prober = [&](const Round& round) {
    std::vector<Measurement> results = run(round);
    for (Measurement& result : results) {
      if (result.status == ProbeStatus::Hang || result.status == ProbeStatus::Error) result.figures = {};
    }
    return results;
  };
  investigate(evidence, prober, [] {});
  return assess(evidence);
}

std::vector<Measurement> World::run(const Round& round) {
  requireOnePartnerEach(round, design_.nodes);
  ++conditions_.communicator;
  history_.seconds += kSecondsToConnect;
  const Scope scope = round.probes[0].tests[0].scope;
  conditions_.isStriped = scope == Scope::Striped;
  // Faults that begin in a round count those of the survey and the retests.
  latestRound_ = scope == Scope::Lone || scope == Scope::Striped ? latestRound_ + 1 : round.number;
  if (round.isSoak) latestRound_ = std::numeric_limits<int>::max();
  std::vector<Turn> turns = round.turns;
  if (turns.empty()) {
    turns.emplace_back(round.probes.size());
    std::iota(turns[0].begin(), turns[0].end(), 0);
  }
  RoundSoFar progress{{}, std::vector<bool>(round.probes.size()), std::vector<double>(round.probes.size())};
  for (const Turn& turn : turns) runTurn(round, turn, &turn == &turns.back() ? round.holdSeconds : 0, progress);
  while (round.nextTurn) {
    const Turn turn = round.nextTurn(progress.bests);
    if (turn.empty()) break;
    runTurn(round, turn, 0, progress);
  }
  return std::move(progress.results);
}

// As in a real job, a probe that hangs fails the tests that it has not run, and takes no part in repeats.
void World::runTurn(const Round& round, const Turn& turn, double holdSeconds, RoundSoFar& progress) {
  auto& [results, hasHung, bests] = progress;
  const double end = history_.seconds + holdSeconds;
  const size_t tests = round.probes[0].tests.size();
  for (size_t step = 0; step < tests || history_.seconds < end; ++step) {
    std::vector<size_t> probes;
    for (const size_t probe : turn) {
      if (hasHung[probe] && step >= tests) continue;
      Measurement& run = results.emplace_back(round.probes[probe].tests[step % tests]);
      run.round = round.isSoak ? 0 : round.number;
      run.startSeconds = static_cast<float>(history_.seconds);
      if (hasHung[probe]) setHang(run);
      probes.push_back(probe);
    }
    if (probes.empty()) break;
    Runs runs;
    for (size_t place = results.size() - probes.size(); place < results.size(); ++place)
      runs.push_back(&results[place]);
    runTogether(runs, latestRound_);
    double waited = 0;
    for (size_t i = 0; i < runs.size(); ++i) {
      if (alter_) alter_(*runs[i]);
      bests[probes[i]] = runs[i]->status == ProbeStatus::Hang ? 0 : std::max(bests[probes[i]], runs[i]->busbw());
      if (runs[i]->status != ProbeStatus::Hang || hasHung[probes[i]]) continue;
      hasHung[probes[i]] = true;
      waited = kSecondsOfHang;
    }
    history_.seconds += kSecondsPerTest + waited;
    history_.secondsInHangs += waited;
  }
}

void World::runTogether(const Runs& runs, int round) {
  conditions_.seconds = history_.seconds;
  slowdowns_.clear();
  findPresentFaults(runs[0]->isOnOneRail() ? round : std::numeric_limits<int>::max());
  for (Measurement* run : runs) {
    if (run->scope == Scope::Node) {
      runInsideNode(*run);
    } else if (run->scope == Scope::Cluster) {
      runWholeCluster(*run);
    } else {
      runBetweenNodes(*run);
    }
  }
  if (runs[0]->isOnOneRail()) shareUplinks(runs);
  for (Measurement* run : runs) scale(*run, noise());
}

void World::findPresentFaults(int round) {
  for (std::vector<Fault*>& ofNode : faultsOfNode_) ofNode.clear();
  faultsOfFabric_.clear();
  conditions_.faults.clear();
  for (Fault& fault : faults) {
    if (round < fault.fromRound) continue;
    if (fault.spellSeconds > 0) {
      const int64_t spell = spellAt(history_.seconds, fault.spellSeconds, seed_ - fault.target);
      if (chanceOf({seed_, -2, fault.target, spell}) < 0.5) continue;
    }
    (fault.isOfHost() ? faultsOfNode_[fault.target] : faultsOfFabric_).push_back(&fault);
    if (fault.isOfUplinks() && fault.effect == Fault::Effect::Slow) conditions_.faults.push_back(&fault);
  }
}

// A repeat of a real pair differs by 0.2% at the median and by 3% at the 95th percentile. One in 200 is also halved.
double World::noise() {
  if (!design_.isNoisy) return 1;
  const double loss = std::min(0.002 * std::exp(1.645 * random_.gaussian()), 0.5);
  return (1 - loss) * (random_.below(200) == 0 ? 0.5 : 1);
}

void World::noteMeeting(Fault& fault) const {
  if (std::exchange(fault.lastRoundMet, conditions_.communicator) != conditions_.communicator) ++fault.roundsMet;
}

void World::strike(Fault& fault, Measurement& run) {
  // Wrong data comes and goes.
  if (fault.effect == Fault::Effect::WrongData && random_.below(4) == 0) return;
  const bool crossesUplinks = run.isOnOneRail() && leafOf(run.nodes[0]) != leafOf(run.nodes[1]);
  if (crossesUplinks && fault.effect == Fault::Effect::Slow && !fault.isAlwaysThere()) {
    if (fault.lastRoundMet != conditions_.communicator) slowdowns_[&run] = &fault;
  } else if (run.scope != Scope::Cluster) {
    noteMeeting(fault);
  }
  if (fault.effect == Fault::Effect::Hang) setHang(run);
  if (fault.effect != Fault::Effect::WrongData || run.status == ProbeStatus::Hang) return;
  run.status = ProbeStatus::WrongData;
  run.detail = std::string("output, index 7: expected 1, found 0");
}

void World::runInsideNode(Measurement& run) {
  run.transport = nvlinkInside();
  run.setFigure(Metric::Busbw, design_.wiring == Wiring::Racks ? kTrayRate : kInsideRate);
  for (Fault* fault : faultsOfNode_[run.nodes[0]]) {
    if (fault->place != Place::Gpu || std::count(run.gpus.begin(), run.gpus.end(), fault->index) == 0) continue;
    strike(*fault, run);
    if (fault->effect == Fault::Effect::Slow) scale(run, fault->share);
  }
}

bool World::touches(const Fault& fault, const Measurement& run) const {
  const int from = run.nodes[0];
  const int to = run.nodes[1];
  const int rail = run.gpus[0];
  const bool isEitherWay = isExchange(run);
  const bool hasHost = fault.target == from || fault.target == to;
  const bool hasLeaf = fault.target == leafOf(from) || fault.target == leafOf(to);
  if (!fault.isOn(rail)) return false;
  if (run.route == Route::Nvlink) {
    return fault.place == Place::Domain
               ? hasLeaf
               : hasHost && (fault.place == Place::TrayNvlink || fault.place == Place::TrayLeft);
  }
  if (fault.isOfUplinks()) {
    // Slow ones act through their capacity.
    return fault.effect != Fault::Effect::Slow &&
           (clos_.passes({from, to, rail, 0}, fault, conditions_) ||
            (isEitherWay && clos_.passes({to, from, rail, 0}, fault, conditions_)));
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
    case Place::Pair:
      return hasHost && (fault.other == from || fault.other == to);
    case Place::Exchanges:
      return isEitherWay;
    default:
      return false;
  }
}

void World::runBetweenNodes(Measurement& run) {
  const int from = run.nodes[0];
  const int to = run.nodes[1];
  const int tiers = floorplan().tiersBetween(from, to);
  if (design_.wiring == Wiring::Racks && tiers == 0 && run.route == Route::Network && !design_.canAvoidNvlink)
    throw std::logic_error("two trays of one rack cannot meet over the network");
  const bool overNvlink = run.route == Route::Nvlink;
  run.transport = overNvlink ? nvlinkBetween() : infiniband();
  double rate = overNvlink ? kTrayRate : kRailRate;
  if (!overNvlink && modeOf_[from] != modeOf_[to]) rate *= 1 - modeGap_;
  double share = 1;
  double promptness = 1;
  for (const std::vector<Fault*>* list : {&faultsOfNode_[from], &faultsOfNode_[to], &faultsOfFabric_}) {
    for (Fault* fault : *list) {
      if (!touches(*fault, run)) continue;
      strike(*fault, run);
      if (fault->place == Place::TrayLeft) {
        run.transport = infiniband();
        rate = kRailRate;
      } else if (fault->effect == Fault::Effect::Slow) {
        share = std::min(share, fault->share);
      } else if (fault->effect == Fault::Effect::Late) {
        promptness = std::min(promptness, fault->share);
      }
    }
  }
  // Both ways at once costs a little.
  constexpr double kExchangeShare = 0.97;
  run.setFigure(Metric::Busbw, rate * share * (isExchange(run) ? kExchangeShare : 1));
  if (run.scope == Scope::Striped) run.channels = kStripes;
  if (run.scope == Scope::Duplex) run.setFigure(Metric::Latency, (11 + 2 * tiers) / promptness / noise());
}

// An exchange is two transfers, and ends with the slower.
void World::shareUplinks(const Runs& runs) {
  std::vector<Transfer> transfers;
  Runs owners;
  for (Measurement* run : runs) {
    if (leafOf(run->nodes[0]) == leafOf(run->nodes[1]) || run->status == ProbeStatus::Hang) continue;
    // Many connections share a link more evenly than one does.
    const double unfairness = design_.unfairness / (conditions_.isStriped ? std::sqrt(kStripes) : 1);
    const double weight = 1 + unfairness * random_.uniform(-1, 1);
    for (int side = 0; side < (isExchange(*run) ? 2 : 1); ++side) {
      transfers.push_back({run->nodes[side], run->nodes[1 - side], run->gpus[0], run->busbw(), weight});
      owners.push_back(run);
    }
  }
  if (transfers.empty()) return;
  const std::vector<double> rates = clos_.carry(transfers, conditions_);
  for (size_t i = 0; i < rates.size(); ++i) owners[i]->setFigure(Metric::Busbw, std::min(owners[i]->busbw(), rates[i]));
  noteLosses(transfers, rates);
  if (!slowdowns_.empty()) noteSlowdowns(transfers, owners);
}

// A slow end is met only if the uplinks would have let the probe go faster.
void World::noteSlowdowns(std::vector<Transfer> transfers, const Runs& owners) {
  for (size_t i = 0; i < owners.size(); ++i) {
    if (slowdowns_.count(owners[i]) > 0) transfers[i].rate /= slowdowns_[owners[i]]->share;
  }
  const std::vector<double> rates = clos_.carry(transfers, conditions_);
  std::map<const Measurement*, double> healthy;
  for (size_t i = 0; i < owners.size(); ++i) {
    if (slowdowns_.count(owners[i]) == 0) continue;
    double& rate = healthy.try_emplace(owners[i], rates[i]).first->second;
    rate = std::min(rate, rates[i]);
  }
  for (const auto& [run, rate] : healthy) {
    if (run->busbw() <= kShareIfMet * rate) noteMeeting(*slowdowns_[run]);
  }
}

// Weak uplinks are met if the transfers over them would have been faster without the fault.
void World::noteLosses(const std::vector<Transfer>& transfers, const std::vector<double>& rates) {
  double asked = 0;
  for (size_t i = 0; i < rates.size(); ++i) {
    asked += transfers[i].rate;
    if (rates[i] <= kShareIfMet * transfers[i].rate && clos_.meetsBurst(transfers[i], conditions_.seconds))
      history_.congestedRounds.insert(conditions_.communicator);
  }
  const double carried = std::accumulate(rates.begin(), rates.end(), 0.0);
  history_.leastShareOfLoad = std::min(history_.leastShareOfLoad, carried / asked);

  for (Fault* fault : faultsOfFabric_) {
    Conditions without = conditions_;
    const auto entry = std::find(without.faults.begin(), without.faults.end(), fault);
    if (entry == without.faults.end() || fault->lastRoundMet == conditions_.communicator) continue;
    without.faults.erase(entry);
    const std::vector<double> healthyRates = clos_.carry(transfers, without);
    double weak = 0;
    double healthy = 0;
    for (size_t i = 0; i < rates.size(); ++i) {
      if (!clos_.passes(transfers[i], *fault, conditions_)) continue;
      weak += rates[i];
      healthy += healthyRates[i];
    }
    if (healthy > 0 && weak <= kShareIfMet * healthy) noteMeeting(*fault);
  }
}

// A ring need not join a bad pair. Weak uplinks act through their capacity.
bool World::isInCollective(const Fault& fault, const Measurement& run) const {
  if (fault.roundsMet == 0 || fault.place == Place::Pair) return false;
  if (fault.isOfUplinks() && fault.effect == Fault::Effect::Slow) return false;
  const auto isUnderIt = [&](int node) { return leafOf(node) == fault.target; };
  return !fault.isOfLeaf() || std::any_of(run.nodes.begin(), run.nodes.end(), isUnderIt);
}

void World::runWholeCluster(Measurement& run) {
  std::vector<Fault*> present = faultsOfFabric_;
  for (const int node : run.nodes)
    present.insert(present.end(), faultsOfNode_[node].begin(), faultsOfNode_[node].end());
  double share = 1;
  for (Fault* fault : present) {
    if (!isInCollective(*fault, run)) continue;
    strike(*fault, run);
    if (fault->effect == Fault::Effect::Slow) share = std::min(share, fault->share);
  }
  const Collectives collectives{design_, clos_, conditions_, (1 - modeGap_) * kRailRate};
  run.transport = collectives.usesNetwork(run) ? infiniband() : nvlinkInside();
  run.setFigure(Metric::Busbw, collectives.busbwOf(run, share));
}

}  // namespace busbar::cluster::test
