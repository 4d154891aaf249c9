#include "tests/worlds/clos.h"

#include <algorithm>
#include <cmath>

#include "cluster/model/measurement.h"
#include "tests/worlds/sharing.h"

namespace busbar::cluster::test {
namespace {

// A leaf has two cables or more to each spine, unless that would leave it with one spine.
int spinesOf(const Design& design, int railsPerSwitch) {
  const auto cables = static_cast<int>(design.leafSize * railsPerSwitch / design.oversubscription);
  if (design.isBuiltToSize)
    return static_cast<int>(std::ceil(design.leafSize * railsPerSwitch / design.oversubscription));
  if (design.hashesByCable) return std::max(cables, 1);
  return cables < 2 ? 1 : std::clamp(cables / 2, 2, design.spines);
}

// There are two spines or more.
int cablesPerSpineOf(const Design& design, int cables) {
  int each = design.cablesPerSpine;
  while (each > 1 && (cables % each != 0 || cables < 2 * each)) --each;
  return each;
}

bool isOfOneSpine(const Fault& fault) { return fault.place == Place::Cable || fault.place == Place::Spine; }

}  // namespace

// The flows of one test, and the links that they use.
class Clos::Traffic {
 public:
  Traffic(const Clos& clos, const Conditions& conditions) : clos_(clos), conditions_(conditions) {
    const int switches = clos.floorplan_.switches(kLeafTier) + clos.floorplan_.switches(kPodTier);
    numbers_.assign(static_cast<size_t>(switches) * lanes() * clos.linksPerSwitch_ * 2, kUnused);
  }

  void add(const Transfer& transfer, int queuePair) {
    const Path path = clos_.pathOf(transfer, queuePair, conditions_);
    const double parts = clos_.flowsOfTransfer(conditions_);
    SharedFlow flow{transfer.rate / parts, transfer.weight / parts, path.hops};
    for (int hop = 0; hop < path.hops; ++hop) {
      flow.links[hop] = numberOf(path.links[hop]);
      flow.rate = std::min(flow.rate, ceilingOn(path.links[hop]) / parts);
    }
    flows_.push_back(flow);
  }

  // The job's flows come first, in the order in which they were added.
  const std::vector<SharedFlow>& share() {
    flows_.insert(flows_.end(), ofTenants_.begin(), ofTenants_.end());
    shareLinks(flows_, capacities_);
    return flows_;
  }

 private:
  static constexpr int kUnused = -1;

  int lanes() const { return clos_.design_.gpus / clos_.railsPerSwitch_; }

  int numberOf(const Link& link) {
    const int owner = link.owner + link.tier * clos_.floorplan_.switches(kLeafTier);
    const int lane = link.rail / clos_.railsPerSwitch_;
    int& number = numbers_[((owner * lanes() + lane) * clos_.linksPerSwitch_ + link.spine) * 2 + (link.isDown ? 1 : 0)];
    if (number != kUnused) return number;
    number = static_cast<int>(capacities_.size());
    capacities_.push_back(clos_.capacityOf(link, conditions_));
    if (link.tier == kLeafTier) addTenants(link.owner, number);
    return number;
  }

  // One flow stands for all of theirs. They ask less of a weak link, as their own jobs slow down.
  void addTenants(int leaf, int link) {
    const double load = clos_.tenantLoadAt(leaf, conditions_.seconds);
    if (load == 0) return;
    const double nics = load * clos_.railsPerSwitch_ * capacities_[link] / clos_.healthyCapacityOf(kLeafTier, leaf);
    ofTenants_.push_back({nics * kRailRate, nics, 1, {link}});
  }

  // A bad cable or spine slows even a flow that has it to itself. Adaptive routing avoids it.
  double ceilingOn(const Link& link) const {
    double ceiling = kRailRate;
    if (clos_.design_.routing == Routing::Adaptive) return ceiling;
    for (const Fault* fault : conditions_.faults) {
      if (isOfOneSpine(*fault) && clos_.isPartOf(link, *fault)) ceiling = std::min(ceiling, fault->share * kRailRate);
    }
    return ceiling;
  }

  const Clos& clos_;
  const Conditions& conditions_;
  std::vector<int> numbers_;
  std::vector<double> capacities_;
  std::vector<SharedFlow> flows_;
  std::vector<SharedFlow> ofTenants_;
};

Clos::Clos(const Design& design, Floorplan floorplan, int64_t seed)
    : design_(design),
      floorplan_(std::move(floorplan)),
      seed_(seed),
      railsPerSwitch_(design.wiring == Wiring::RailOptimised ? 1 : design.gpus),
      spines_(spinesOf(design, railsPerSwitch_)),
      cablesPerSpine_(cablesPerSpineOf(design, spines_)),
      linksPerSwitch_(design.routing == Routing::Adaptive ? 1 : spines_) {}

// One, if its queue pairs all take the same way. Those of a plain transfer are on up to four channels.
int Clos::flowsOfTransfer(const Conditions& conditions) const {
  if (design_.routing != Routing::Ecmp) return 1;
  return conditions.isStriped ? kStripes * std::max(1, design_.queuePairs / 4) : design_.queuePairs;
}

int Clos::spineTo(int node, int rail) const { return static_cast<int>(chanceOf({seed_, node, rail}) * spines_); }

int Clos::cablesDueTo(int leaf) const {
  return spines_ * static_cast<int>(floorplan_.membersOf(kLeafTier, leaf).size()) / design_.leafSize;
}

// Nobody builds a leaf for one host.
int Clos::cablesBuiltFor(int leaf) const {
  const double hosts = std::max(2.0, static_cast<double>(floorplan_.membersOf(kLeafTier, leaf).size()));
  return static_cast<int>(std::ceil(hosts * railsPerSwitch_ / design_.oversubscription));
}

// Of one switch: one, if they are pooled.
int Clos::linksOf(int number) const {
  return design_.isBuiltToSize && design_.routing != Routing::Adaptive ? cablesBuiltFor(number) : linksPerSwitch_;
}

int Clos::cablesOf(int leaf, int rail, const Conditions& conditions) const {
  for (const Fault* fault : conditions.faults) {
    if (fault->cablesLeft > 0 && fault->target == leaf && fault->isOn(rail)) return fault->cablesLeft;
  }
  return linksOf(leaf);
}

Clos::Path Clos::pathOf(const Transfer& transfer, int queuePair, const Conditions& conditions) const {
  const int communicator = conditions.communicator;
  const auto [from, to, rail, rate, weight] = transfer;
  double choice = 0;
  if (design_.routing == Routing::Ecmp) choice = chanceOf({seed_, communicator, from, to, rail, queuePair});
  if (design_.hashesAddresses) choice = chanceOf({seed_, from, to, rail});
  if (design_.routing == Routing::Static) choice = chanceOf({seed_, to, rail});
  Path path;
  const int tiers = floorplan_.tiersBetween(from, to);
  for (int tier = 0; tier < tiers; ++tier) {
    const int source = floorplan_.switchOf(tier, from);
    const int target = floorplan_.switchOf(tier, to);
    // A spine that has no cable to either end is in no route.
    const int cables = std::min(cablesOf(source, rail, conditions), cablesOf(target, rail, conditions));
    // Each hash takes one digit of the choice.
    const auto pickAmong = [&](int count) {
      choice *= count;
      const auto digit = static_cast<int>(choice);
      choice -= digit;
      return digit;
    };
    const int up = pickAmong(design_.isBuiltToSize ? linksOf(source) : cables);
    const int firstOfSpine = up - up % cablesPerSpine_;
    const int down = design_.isBuiltToSize ? pickAmong(linksOf(target))
                                           : firstOfSpine + pickAmong(std::min(cablesPerSpine_, cables - firstOfSpine));
    path.links[path.hops++] = {tier, source, rail, up, false};
    path.links[path.hops++] = {tier, target, rail, down, true};
  }
  return path;
}

bool Clos::isPartOf(const Link& link, const Fault& fault) const {
  if (!fault.isOn(link.rail) || link.tier != (fault.place == Place::PodUplink ? kPodTier : kLeafTier)) return false;
  const int cables = fault.place == Place::Spine ? cablesPerSpine_ : 1;
  if (isOfOneSpine(fault) && linksPerSwitch_ > 1 && link.spine / cables != fault.other / cables) return false;
  // The spines of a fabric of three tiers are those of its first pod.
  return fault.place == Place::Spine ? floorplan_.podOf(link.owner) == 0 : link.owner == fault.target;
}

bool Clos::passes(const Transfer& transfer, const Fault& fault, const Conditions& conditions) const {
  for (int queuePair = 0; queuePair < flowsOfTransfer(conditions); ++queuePair) {
    const Path path = pathOf(transfer, queuePair, {conditions.communicator});
    for (int hop = 0; hop < path.hops; ++hop) {
      if (isPartOf(path.links[hop], fault)) return true;
    }
  }
  return false;
}

// Of all uplinks of one switch together.
double Clos::healthyCapacityOf(int tier, int number) const {
  if (design_.isBuiltToSize) return kRailRate * cablesBuiltFor(number);
  const double ofLeaf = kRailRate * railsPerSwitch_ * design_.leafSize / design_.oversubscription;
  return tier == kLeafTier ? ofLeaf : ofLeaf * design_.leavesPerPod / design_.podOversubscription;
}

double Clos::capacityOf(const Link& link, const Conditions& conditions) const {
  double capacity = healthyCapacityOf(link.tier, link.owner);
  for (const Fault* fault : conditions.faults) {
    if (!isPartOf(link, *fault)) continue;
    if (fault->cablesLeft > 0) {
      if (link.spine >= fault->cablesLeft) return 0;
      continue;
    }
    if (isOfOneSpine(*fault)) {
      capacity *= linksPerSwitch_ > 1 ? fault->share : 1 - (1 - fault->share) / spines_;
      continue;
    }
    // Weak uplinks leave a share of what the job's hosts are due, however much there was to spare.
    double ratio = link.tier == kLeafTier ? design_.oversubscription : design_.pathRatio();
    if (design_.spread == Spread::Scattered) ratio = 1;
    const auto hosts = static_cast<double>(floorplan_.membersOf(link.tier, link.owner).size());
    capacity = fault->share * std::min(capacity, kRailRate * railsPerSwitch_ * hosts / ratio);
  }
  return capacity / linksOf(link.owner);
}

double Clos::capacityPerRail(int tier, int number, const Conditions& conditions) const {
  double least = healthyCapacityOf(tier, number);
  for (int rail = 0; rail < design_.gpus; rail += railsPerSwitch_) {
    double sum = 0;
    for (int spine = 0; spine < linksOf(number); ++spine)
      sum += capacityOf({tier, number, rail, spine, false}, conditions);
    least = std::min(least, sum);
  }
  return least / railsPerSwitch_;
}

// How many hosts of other jobs are sending and receiving at full speed.
double Clos::tenantLoadAt(int leaf, double seconds) const {
  constexpr double kLeastBusyShare = 0.6;
  if (!design_.hasTenants()) return 0;
  const int64_t spell = spellAt(seconds, design_.tenants.spellSeconds, seed_ + leaf);
  const double draw = chanceOf({seed_, -1, leaf, spell}) / design_.tenants.burstChance;
  if (draw >= 1) return 0;
  const int others = design_.leafSize - static_cast<int>(floorplan_.membersOf(kLeafTier, leaf).size());
  return others * (kLeastBusyShare + (1 - kLeastBusyShare) * draw);
}

bool Clos::meetsBurst(const Transfer& transfer, double seconds) const {
  const int from = floorplan_.switchOf(kLeafTier, transfer.from);
  const int to = floorplan_.switchOf(kLeafTier, transfer.to);
  return from != to && tenantLoadAt(from, seconds) + tenantLoadAt(to, seconds) > 0;
}

std::vector<double> Clos::carry(const std::vector<Transfer>& transfers, const Conditions& conditions) const {
  Traffic traffic(*this, conditions);
  const int flows = flowsOfTransfer(conditions);
  for (const Transfer& transfer : transfers) {
    for (int queuePair = 0; queuePair < flows; ++queuePair) traffic.add(transfer, queuePair);
  }
  auto flow = traffic.share().begin();
  std::vector<double> rates;
  rates.reserve(transfers.size());
  for (const Transfer& transfer : transfers) {
    // Each queue pair has the same bytes, so the transfer ends with the slowest.
    double rate = transfer.rate;
    for (int left = flows; left > 0; --left, ++flow) rate = std::min(rate, flow->rate * flows);
    rates.push_back(rate);
  }
  return rates;
}

}  // namespace busbar::cluster::test
