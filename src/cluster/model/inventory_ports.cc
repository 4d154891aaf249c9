// Tells a machine's compute ports from its others. sysfs does not say which is which, but compute NICs come as a set:
// cards of one make, at one rate, in a number that fits the GPUs. doc/machines.md has examples.
#include <algorithm>
#include <set>
#include <tuple>

#include "cluster/model/inventory.h"

namespace busbar::cluster {
namespace {

struct Cable {
  const RdmaPort* port;  // the one in the best state
  int place = 0;         // on its card
  int cablesOnCard = 0;

  bool runsAt(double gigabits) const { return port->hasLink() && port->gigabits == gigabits; }
};

// The cables of the cards of one make.
struct CardSet {
  std::vector<Cable> cables{};
  std::set<std::string> cards{};
  double gigabits = 0;  // the highest of those that have a link
  bool hasLink = false;

  const RdmaPort& example() const { return *cables.front().port; }
  bool outweighs(const CardSet& other) const { return weight() > other.weight(); }

 private:
  // Between equal totals, Ethernet is the likelier to serve storage.
  std::tuple<double, bool, double> weight() const {
    return {gigabits * static_cast<double>(cables.size()), example().linkLayer != "Ethernet", gigabits};
  }
};

int stateRank(const RdmaPort& port) { return static_cast<int>(port.isActive()) + static_cast<int>(port.hasLink()); }

bool isOpenToJob(const RdmaPort& port) { return port.passesFilter && port.hasDeviceFile; }

std::vector<Cable> cablesOf(const std::vector<RdmaPort>& ports, bool onlyOpenToJob) {
  std::map<std::string, std::set<std::string>> cablesByCard;
  std::map<std::string, const RdmaPort*> bestByCable;
  for (const RdmaPort& port : ports) {
    cablesByCard[port.card].insert(port.cable);
    if (port.isManagement || (onlyOpenToJob && !isOpenToJob(port))) continue;
    const RdmaPort*& best = bestByCable[port.cable];
    if (best == nullptr || stateRank(port) > stateRank(*best)) best = &port;
  }
  std::vector<Cable> cables;
  for (const auto& [cable, port] : bestByCable) {
    const std::set<std::string>& onCard = cablesByCard[port->card];
    const auto place = std::distance(onCard.begin(), onCard.find(cable));
    cables.push_back({port, static_cast<int>(place), static_cast<int>(onCard.size())});
  }
  return cables;
}

struct Choice {
  std::map<std::string, const RdmaPort*> compute{};  // the best port of each cable
  std::set<std::string> uncabled{};
};

// A port that is down on every card, beside one that is up, was never plugged in.
std::vector<Cable> takeUncabled(CardSet& set) {
  std::set<int> placesInUse;
  for (const Cable& cable : set.cables) {
    if (cable.port->hasLink()) placesInUse.insert(cable.place);
  }
  if (placesInUse.empty()) return {};
  const auto spares = std::stable_partition(set.cables.begin(), set.cables.end(),
                                            [&](const Cable& cable) { return placesInUse.count(cable.place) > 0; });
  std::vector<Cable> uncabled(spares, set.cables.end());
  set.cables.erase(spares, set.cables.end());
  return uncabled;
}

std::vector<CardSet> cardSetsOf(const std::vector<Cable>& cables) {
  std::map<std::string, CardSet> byMake;
  for (const Cable& cable : cables) {
    const RdmaPort& port = *cable.port;
    CardSet& set = byMake[port.linkLayer + " " + port.model + " " + std::to_string(cable.cablesOnCard)];
    set.cables.push_back(cable);
    set.cards.insert(port.card);
    if (!port.hasLink()) continue;
    set.hasLink = true;
    set.gigabits = std::max(set.gigabits, port.gigabits);
  }
  std::vector<CardSet> sets;
  sets.reserve(byMake.size());
  for (auto& [make, set] : byMake) sets.push_back(std::move(set));
  return sets;
}

// The set with the highest total rate. A set with no link at all shows no rate, so it counts by its cards: eight dead
// cards beside two live ones are a dead fabric, but one dead card is a spare.
const CardSet* computeSetOf(const std::vector<CardSet>& sets, int gpus) {
  const CardSet* best = nullptr;
  for (const CardSet& set : sets) {
    if (set.hasLink && (best == nullptr || set.outweighs(*best))) best = &set;
  }
  for (const CardSet& set : sets) {
    const bool isFabric = !set.example().model.empty() && static_cast<int>(set.cards.size()) >= std::max(2, gpus / 2);
    if (!set.hasLink && isFabric && (best == nullptr || set.cards.size() > best->cards.size())) best = &set;
  }
  return best;
}

// The most, of so many cables, that the GPUs can share evenly: for 8 GPUs 1, 2, 4, 8, 16, 24 and so on.
size_t evenShare(size_t cables, size_t gpus) {
  while (cables > 0 && cables % gpus != 0 && gpus % cables != 0) --cables;
  return cables;
}

// All of the set that run at its rate. Then, as far as that evens the share: those of the set that are slower or down,
// and replacements of another make.
std::vector<Cable> computeCablesOf(const CardSet& chosen, const std::vector<CardSet>& sets, int gpus) {
  std::vector<Cable> cables = chosen.cables;
  const auto laggards = std::stable_partition(cables.begin(), cables.end(),
                                              [&](const Cable& cable) { return cable.runsAt(chosen.gigabits); });
  const size_t atRate = laggards - cables.begin();
  if (chosen.example().model.empty()) cables.erase(laggards, cables.end());
  const bool isComplete = cables.size() % gpus == 0;
  for (const CardSet& set : sets) {
    if (isComplete || &set == &chosen || set.example().linkLayer != chosen.example().linkLayer) continue;
    for (const Cable& cable : set.cables) {
      if (cable.runsAt(chosen.gigabits)) cables.push_back(cable);
    }
  }
  cables.resize(std::max(atRate, evenShare(cables.size(), gpus)));
  return cables;
}

Choice chooseAmong(const std::vector<Cable>& cables, int gpus) {
  std::vector<CardSet> sets = cardSetsOf(cables);
  std::map<const CardSet*, std::vector<Cable>> uncabled;
  for (CardSet& set : sets) uncabled[&set] = takeUncabled(set);
  Choice choice;
  const CardSet* chosen = computeSetOf(sets, gpus);
  if (chosen == nullptr) return choice;
  for (const Cable& cable : computeCablesOf(*chosen, sets, gpus)) choice.compute[cable.port->cable] = cable.port;
  for (const Cable& cable : uncabled[chosen]) choice.uncabled.insert(cable.port->cable);
  return choice;
}

PortRole roleOf(const RdmaPort& port, const Choice& ofJob, const Choice& ofMachine) {
  // A virtual function that is down, on a cable that is up, is only idle.
  const auto isIn = [&](const Choice& choice) {
    const auto found = choice.compute.find(port.cable);
    return found != choice.compute.end() && stateRank(port) == stateRank(*found->second);
  };
  if (isOpenToJob(port)) {
    if (isIn(ofJob)) return PortRole::Compute;
    return ofJob.uncabled.count(port.cable) > 0 ? PortRole::Uncabled : PortRole::Other;
  }
  if (!isIn(ofMachine) || ofJob.compute.count(port.cable) > 0) return PortRole::Other;
  return port.hasDeviceFile ? PortRole::Filtered : PortRole::Withheld;
}

// In GB/s: what the cables carry, or the cards' PCIe links if that is less.
double totalRateOf(const Inventory& inventory, const std::vector<const RdmaPort*>& cables) {
  double ofCables = 0;
  for (const RdmaPort* cable : cables) ofCables += cable->gigabits / 8;
  std::map<std::string, double> slots;
  for (const RdmaPort& port : inventory.ports) {
    if (port.role == PortRole::Compute && port.isActive()) slots[port.slot] = port.slotRate;
  }
  double ofSlots = 0;
  for (const auto& [slot, rate] : slots) {
    if (rate == 0) return ofCables;
    ofSlots += rate;
  }
  return std::min(ofCables, ofSlots);
}

void setLineRate(Inventory& inventory, int gpusInMachine) {
  inventory.lineRate.reset();
  inventory.railsDifferByDesign = false;
  const std::vector<const RdmaPort*> cables = activeCablesOf(inventory, {PortRole::Compute});
  const double total = totalRateOf(inventory, cables);
  if (total <= 0 || inventory.gpus.empty()) return;

  // A job that has some of a machine's GPUs gets only their part of its cables, and one cable at least.
  const int ranks = inventory.ranks();
  const int inMachine = static_cast<int>(activeComputeCablesOf(inventory).size());
  const int wholeCablesPerGpu = inMachine / gpusInMachine;
  double cablesPerRail = wholeCablesPerGpu;
  if (wholeCablesPerGpu == 0) cablesPerRail = std::max(1.0 * inMachine / gpusInMachine, 1.0 / ranks);
  double rate = std::min(total / ranks, cablesPerRail * total / static_cast<double>(cables.size()));

  // A GH200 reports one lane, which carries no data.
  constexpr int kNarrowestDataLink = 8;
  for (const Gpu& gpu : inventory.gpus) {
    if (gpu.pcieMost.rate() > 0 && gpu.pcieMost.width >= kNarrowestDataLink) rate = std::min(rate, gpu.pcieMost.rate());
  }
  inventory.lineRate = rate;
  inventory.railsDifferByDesign = wholeCablesPerGpu == 0 || static_cast<int>(cables.size()) < ranks;
}

}  // namespace

void chooseComputePorts(Inventory& inventory) {
  const int gpus = std::max({1, inventory.gpusInMachine, inventory.ranks()});
  const Choice ofMachine = chooseAmong(cablesOf(inventory.ports, false), gpus);
  const Choice ofJob = chooseAmong(cablesOf(inventory.ports, true), gpus);
  for (RdmaPort& port : inventory.ports) port.role = roleOf(port, ofJob, ofMachine);
  setLineRate(inventory, gpus);
}

bool hasNicBesideEachGpu(const Inventory& inventory) {
  std::set<std::string> unclaimed;
  for (const RdmaPort* cable : activeCablesOf(inventory, {PortRole::Compute})) unclaimed.insert(cable->rootPort);
  unclaimed.erase("");
  for (const Gpu& gpu : inventory.gpus) {
    if (unclaimed.erase(gpu.rootPort) == 0) return false;
  }
  return !inventory.gpus.empty();
}

}  // namespace busbar::cluster
