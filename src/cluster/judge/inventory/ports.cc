#include "cluster/judge/inventory/ports.h"

#include <algorithm>
#include <set>

namespace busbar::cluster {
namespace {

using Ports = std::vector<const RdmaPort*>;

std::vector<std::string> namesOfPorts(const Ports& ports) {
  std::vector<std::string> names;
  names.reserve(ports.size());
  for (const RdmaPort* port : ports) names.push_back(port->name);
  return names;
}

int gpusInMachineOf(const Inventory& inventory) { return std::max({1, inventory.gpusInMachine, inventory.ranks()}); }

// Ports that fall short, one per cable.
struct Shortfall {
  Ports down{};
  Ports notConfigured{};
  Ports slow{};

  void add(const RdmaPort& port, double gigabits) {
    if (!cables_.insert(port.cable).second) return;
    if (!port.hasLink()) {
      down.push_back(&port);
    } else if (!port.isActive()) {
      notConfigured.push_back(&port);
    } else if (port.gigabits < gigabits) {
      slow.push_back(&port);
    }
  }
  bool isEmpty() const { return down.empty() && notConfigured.empty() && slow.empty(); }

 private:
  std::set<std::string> cables_;
};

class PortJudge {
 public:
  PortJudge(const Evidence& evidence, const std::vector<int>& nodes, IssueList& issues)
      : evidence_(evidence), issues_(issues), nodes_(nodes) {}

  void run() {
    chooseReference();
    std::vector<int> sound;
    for (const int node : nodes_) {
      if (const std::optional<InventoryIssue> otherRate = otherRateOf(node)) {
        issues_.fail({node, *otherRate});
        judgeAlone(node);
      } else if (!judgeAgainstReference(node) && !judgeAlone(node)) {
        sound.push_back(node);
      }
      judgeAccess(node);
      judgeUncabled(node);
    }
    warnOfOtherPorts(sound);
  }

 private:
  const Inventory& inventoryOf(int node) const { return evidence_.nodes[node].inventory; }

  // The baseline, or a node with the usual number and rate of compute ports.
  void chooseReference() {
    reference_ = baselineInventory(evidence_);
    if (reference_ != nullptr || nodes_.size() < 2) return;
    std::vector<double> totals;
    for (const int node : nodes_) totals.push_back(portTotalsOf(inventoryOf(node)).rate());
    const UsualAmount usual = usualAmountOf(totals);
    reference_ = &inventoryOf(nodes_[std::find(totals.begin(), totals.end(), usual.amount) - totals.begin()]);
    referenceNorm_ = Norm::Peers;
    referenceIsCertain_ = usual.isMajority;
  }

  // A host that has a full set of compute ports, but of another rate than its peers', is of another kind.
  std::optional<InventoryIssue> otherRateOf(int node) const {
    if (referenceNorm_ != Norm::Peers) return std::nullopt;
    const PortTotals own = portTotalsOf(inventoryOf(node));
    const PortTotals usual = portTotalsOf(*reference_);
    if (own.gigabits == usual.gigabits || own.gigabits == 0 || usual.gigabits == 0) return std::nullopt;
    const Shortfall shortfall = shortfallByDesign(inventoryOf(node), own.gigabits);
    const double fitted = own.cables + static_cast<double>(shortfall.down.size() + shortfall.notConfigured.size());
    const double surplus = fitted * own.gigabits - usual.rate();
    // With fewer ports and less in all, these may be the storage ports of a host that has lost its compute cards.
    if (surplus == 0 || (surplus < 0 && fitted < usual.cables)) return std::nullopt;
    return InventoryIssue{IssueKind::OtherPortRate, {}, own.gigabits, usual.gigabits, Norm::Peers};
  }

  // A lone node may have been rented without a network, and needs none.
  void failUnlessAlone(const NodeIssue& issue) {
    if (evidence_.nodeCount() > 1) return issues_.fail(issue);
    issues_.warn(issue);
  }

  // Its own cards show which ports should be up, and how fast.
  static Shortfall shortfallByDesign(const Inventory& inventory, double gigabits) {
    Shortfall shortfall;
    for (const RdmaPort& port : inventory.ports) {
      if (port.role == PortRole::Compute) shortfall.add(port, gigabits);
    }
    return shortfall;
  }

  bool judgeAlone(int node) {
    const PortTotals own = portTotalsOf(inventoryOf(node));
    const Shortfall shortfall = shortfallByDesign(inventoryOf(node), own.gigabits);
    for (const InventoryIssue& issue : issuesOf(shortfall, own.gigabits)) {
      if (own.cables > 0) {
        issues_.fail({node, issue});
      } else {
        failUnlessAlone({node, issue});
      }
    }
    return !shortfall.isEmpty();
  }

  bool judgeAgainstReference(int node) {
    if (reference_ == nullptr) return false;
    const Inventory& inventory = inventoryOf(node);
    const PortTotals own = portTotalsOf(inventory);
    const PortTotals usual = portTotalsOf(*reference_);
    // A pod with fewer GPUs is given fewer NICs, and that has its own finding.
    if (own.rate() >= usual.rate() || inventory.ranks() < reference_->ranks()) return false;

    // What the node's own ports show needs no majority.
    const bool isCertain = referenceIsCertain_ || !shortfallByDesign(inventory, own.gigabits).isEmpty();
    Shortfall shortfall;
    for (const RdmaPort* wanted : activeComputeCablesOf(*reference_)) {
      if (const RdmaPort* port = inventory.portNamed(wanted->name)) shortfall.add(*port, wanted->gigabits);
    }
    // When a card vanishes the kernel renumbers the others, so names prove nothing then.
    const bool areRenamed = shortfall.isEmpty() || !hasSameAddresses(inventory);
    if (areRenamed) shortfall = shortfallByDesign(inventory, usual.gigabits);
    // With all compute cards gone, what is left may be the storage ports.
    if (areRenamed && own.cables < usual.cables) shortfall.slow.clear();
    std::vector<InventoryIssue> found = issuesOf(shortfall, usual.gigabits);
    if (found.empty()) {
      const auto cables = static_cast<double>(activeComputeCablesOf(inventory).size());
      found.push_back({IssueKind::PortsMissing, {}, cables, usual.cables});
    }
    for (InventoryIssue& issue : found) {
      issue.norm = referenceNorm_;
      issues_.fail({node, issue, {}, isCertain});
    }
    return true;
  }

  bool hasSameAddresses(const Inventory& inventory) const {
    const Ports wanted = activeComputeCablesOf(*reference_);
    return std::all_of(wanted.begin(), wanted.end(), [&](const RdmaPort* theirs) {
      const RdmaPort* own = inventory.portNamed(theirs->name);
      return own != nullptr && (theirs->pci.empty() || own->pci == theirs->pci);
    });
  }

  static std::vector<InventoryIssue> issuesOf(const Shortfall& shortfall, double gigabits) {
    std::vector<InventoryIssue> found;
    for (const auto& [kind, ports] : {std::pair(IssueKind::PortsDown, &shortfall.down),
                                      std::pair(IssueKind::PortsNotConfigured, &shortfall.notConfigured)}) {
      if (ports->empty()) continue;
      found.push_back({kind, namesOfPorts(*ports)});
      found.back().value = ports->front()->state;
    }
    if (!shortfall.slow.empty())
      found.push_back({IssueKind::PortsSlow, namesOfPorts(shortfall.slow), shortfall.slow[0]->gigabits, gigabits});
    return found;
  }

  // Good ports that NCCL cannot use.
  void judgeAccess(int node) {
    const Inventory& inventory = inventoryOf(node);
    const Ports filtered = activeCablesOf(inventory, {PortRole::Filtered});
    const Ports withheld = activeCablesOf(inventory, {PortRole::Withheld});
    const auto usable = static_cast<double>(activeCablesOf(inventory, {PortRole::Compute}).size());
    if (usable == 0 && filtered.empty() && !withheld.empty())
      failUnlessAlone({node, {IssueKind::NoDeviceFiles, namesOfPorts(withheld)}});
    if (filtered.empty()) return;

    const auto inMachine = static_cast<double>(activeComputeCablesOf(inventory).size());
    InventoryIssue issue{IssueKind::FilterDropsPorts, namesOfPorts(filtered), usable, inMachine};
    issue.subject = "NCCL_IB_HCA";
    if (inventory.facts.count(issue.subject) > 0) issue.value = inventory.facts.at(issue.subject);
    // A job with some of the machine's GPUs may keep just their ports.
    const double share = 1.0 * inventory.ranks() / gpusInMachineOf(inventory);
    if (usable == 0) {
      issue.kind = IssueKind::FilterLeavesNoPort;
      failUnlessAlone({node, issue});
    } else if (usable < inMachine * share) {
      issues_.warn({node, issue});
    }
  }

  // Cards often come with a second port that their PCIe link could not feed. One that it could feed may have been
  // meant.
  void judgeUncabled(int node) {
    constexpr size_t kFewestOfFabric = 4;
    const double gigabits = portTotalsOf(inventoryOf(node)).gigabits;
    Ports spare;
    for (const RdmaPort& port : inventoryOf(node).ports) {
      const bool couldBeFed = port.slotRate == 0 || port.slotRate >= 2 * gigabits / 8;
      if (port.role == PortRole::Uncabled && couldBeFed) spare.push_back(&port);
    }
    if (spare.size() >= kFewestOfFabric && !issues_.hasFault(node, IssueKind::PortsDown))
      issues_.warn({node, {IssueKind::PortsUncabled, namesOfPorts(spare)}});
  }

  // With the compute ports in order, any other difference is one warning, however many ports it concerns.
  void warnOfOtherPorts(const std::vector<int>& sound) {
    std::map<std::set<std::string>, std::vector<int>> nodesByPorts;
    for (const int node : sound) nodesByPorts[activePortsOf(inventoryOf(node))].push_back(node);
    if (nodesByPorts.empty()) return;
    std::set<std::string> usual =
        std::max_element(nodesByPorts.begin(), nodesByPorts.end(), [](const auto& a, const auto& b) {
          return std::pair(a.second.size(), a.first.size()) < std::pair(b.second.size(), b.first.size());
        })->first;
    if (const Inventory* baseline = baselineInventory(evidence_)) usual = activePortsOf(*baseline);
    for (const auto& [ports, nodes] : nodesByPorts) {
      InventoryIssue issue{IssueKind::OtherPortsDiffer};
      issue.norm = referenceNorm_;
      std::set_difference(usual.begin(), usual.end(), ports.begin(), ports.end(), std::back_inserter(issue.ports));
      issue.measured = static_cast<double>(ports.size());
      issue.expected = static_cast<double>(usual.size());
      // A baseline may list only the ports that its filter allowed.
      const bool differs = referenceNorm_ == Norm::Baseline ? !issue.ports.empty() : ports != usual;
      if (!differs) continue;
      for (const int node : nodes) issues_.warn({node, issue});
    }
  }

  static std::set<std::string> activePortsOf(const Inventory& inventory) {
    std::set<std::string> names;
    for (const RdmaPort& port : inventory.ports) {
      if (port.isActive()) names.insert(port.name);
    }
    return names;
  }

  const Evidence& evidence_;
  IssueList& issues_;
  const std::vector<int>& nodes_;  // of one GPU model
  const Inventory* reference_ = nullptr;
  Norm referenceNorm_ = Norm::Baseline;
  bool referenceIsCertain_ = true;
};

}  // namespace

PortTotals portTotalsOf(const Inventory& inventory) {
  const Ports cables = activeComputeCablesOf(inventory);
  const size_t gpus = gpusInMachineOf(inventory);
  const size_t spares = cables.size() > gpus ? cables.size() % gpus : 0;
  PortTotals totals{static_cast<double>(cables.size() - spares)};
  for (const RdmaPort* cable : cables) totals.gigabits = std::max(totals.gigabits, cable->gigabits);
  return totals;
}

void judgePorts(const Evidence& evidence, IssueList& issues) {
  for (const std::vector<int>& alike : nodesOfEachModel(evidence)) PortJudge(evidence, alike, issues).run();
}

}  // namespace busbar::cluster
