// Makes one inventory of what a node's processes see.
#include <algorithm>
#include <set>

#include "cluster/discover/node_observer.h"
#include "util/text.h"

namespace busbar::cluster {
namespace {

Settings mergedFacts(const std::vector<ProcessView>& views) {
  std::map<std::string, std::set<std::string>> values;
  for (const ProcessView& view : views) {
    for (const auto& [subject, value] : view.facts) {
      if (!value.empty()) values[subject].insert(value);
    }
  }
  Settings facts;
  for (auto& [subject, seen] : values) {
    for (const ProcessView& view : views) {
      if (view.facts.count(subject) == 0) seen.insert("unset");
    }
    facts[subject] = join({seen.begin(), seen.end()}, kBetweenValues);
  }
  return facts;
}

// Each process may have a container, a NIC or a filter of its own. The node has the ports of them all.
std::vector<RdmaPort> mergedPorts(const std::vector<ProcessView>& views) {
  std::vector<RdmaPort> ports;
  for (const ProcessView& view : views) {
    for (const RdmaPort& port : view.ports) {
      const auto known =
          std::find_if(ports.begin(), ports.end(), [&](const RdmaPort& other) { return other.name == port.name; });
      if (known == ports.end()) {
        ports.push_back(port);
        continue;
      }
      known->passesFilter |= port.passesFilter;
      known->hasDeviceFile |= port.hasDeviceFile;
      keepHighest(port.errorRises, known->errorRises);
    }
  }
  return ports;
}

}  // namespace

Inventory inventoryOf(const std::vector<ProcessView>& views) {
  Inventory inventory;
  inventory.facts = mergedFacts(views);
  inventory.ports = mergedPorts(views);
  std::vector<CoreUse> coreUses;
  for (const ProcessView& view : views) {
    if (inventory.hasUsableGpus()) inventory.unusableBecause = view.unusableBecause;
    inventory.gpus.insert(inventory.gpus.end(), view.gpus.begin(), view.gpus.end());
    inventory.gpusInMachine = std::max(inventory.gpusInMachine, view.gpusInMachine);
    inventory.watchedSeconds = std::max(inventory.watchedSeconds, view.watchedSeconds);
    if (inventory.serial.empty()) inventory.serial = view.serial;
    for (const auto& [key, reading] : view.settings) {
      Reading& merged = inventory.settings.try_emplace(key, reading).first->second;
      if (reading.isAmiss && !merged.isAmiss) merged = reading;
    }
    coreUses.push_back(view.coreUse);
  }
  for (const Gpu& gpu : inventory.gpus) {
    if (inventory.nvlinkDomain.empty()) inventory.nvlinkDomain = gpu.nvlinkDomain;
  }
  addCoreUse(coreUses, inventory);
  chooseComputePorts(inventory);
  return inventory;
}

}  // namespace busbar::cluster
