#include "cluster/record/inventory_json.h"

#include <algorithm>
#include <array>

#include "cluster/record/inventory_facts.h"
#include "cluster/record/keys.h"

namespace busbar::cluster {
namespace {

constexpr std::array kPortRoleNames{"other", "compute", "filtered", "withheld", "uncabled"};
constexpr std::array kFabricStateNames{"not_supported", "not_started", "in_progress", "completed"};

}  // namespace

template <typename Visitor>
void visitKeys(PcieLink& link, Visitor& key) {
  key("generation", link.generation);
  key("width", link.width);
}

template <typename Visitor>
void visitKeys(GpuUnderLoad& load, Visitor& key) {
  key("samples", load.samples);
  key("throttled_samples", load.throttledSamples);
  key("clock_events", load.clockEvents);
  key("pcie", load.pcie);
}

template <typename Visitor>
void visitKeys(GpuTenants& tenants, Visitor& key) {
  key("processes", tenants.processes);
  key("used_bytes", tenants.usedBytes);
  key("busy_percent", tenants.busyPercent);
}

template <typename Visitor>
void visitKeys(Gpu& gpu, Visitor& key) {
  key("uuid", gpu.uuid);
  key("pci", gpu.pci);
  key("model", gpu.model);
  key.optional("root_port", gpu.rootPort);
  key.optional("memory_rate", gpu.memoryRate);
  key.optional("pcie_above", gpu.narrowestAbove);
  key("has_readings", gpu.hasReadings);
  if (!gpu.hasReadings) return;
  key("pcie_at_rest", gpu.pcieAtRest);
  key("pcie_most", gpu.pcieMost);
  key("active_nvlinks", gpu.activeNvlinks);
  key.optional("nvlink_rate", gpu.nvlinkRate);
  key("uncorrected_ecc_errors", gpu.uncorrectedEccErrors);
  key("remap_pending", gpu.remapIsPending);
  key("remap_failed", gpu.remapHasFailed);
  key("recovery_action", gpu.recoveryAction);
  key("fabric_state", gpu.fabricState, kFabricStateNames);
  key("fabric_status", gpu.fabricStatus);
  key("nvlink_domain", gpu.nvlinkDomain);
  key("clock_events_at_rest", gpu.clockEventsAtRest);
  key("under_load", gpu.underLoad);
  key("error_rises", gpu.errorRises);
  key.optional("serial", gpu.serial);
  key.optional("vbios", gpu.vbios);
  key.optional("fabric_fault", gpu.fabricFault);
  key.optional("power_limit", gpu.powerLimit);
  key.optional("default_power_limit", gpu.defaultPowerLimit);
  key.optional("mig", gpu.isPartitioned);
  key.optional("tenants", gpu.tenants);
  key.optional("later_processes", gpu.laterProcesses);
  key.optional("xids", gpu.xids);
  key("not_read", gpu.notRead);
}

template <typename Visitor>
void visitKeys(RdmaPort& port, Visitor& key) {
  key("name", port.name);
  key("role", port.role, kPortRoleNames);
  key("state", port.state);
  key("gigabits", port.gigabits);
  key("link_layer", port.linkLayer);
  key("guid", port.guid);
  key("pci", port.pci);
  key("model", port.model);
  key("card", port.card);
  key("cable", port.cable);
  key("slot", port.slot);
  key("slot_rate", port.slotRate);
  key.optional("root_port", port.rootPort);
  key("management", port.isManagement);
  key("passes_filter", port.passesFilter);
  key("has_device_file", port.hasDeviceFile);
  key("error_rises", port.errorRises);
  key.optional("firmware", port.firmware);
  key.optional("full_counters", port.fullCounters);
}

template <typename Visitor>
void visitKeys(Reading& reading, Visitor& key) {
  key("amiss", reading.isAmiss);
  key("text", reading.text);
  key("ports", reading.ports);
}

template <typename Visitor>
void visitKeys(Inventory& inventory, Visitor& key) {
  key("unusable_because", inventory.unusableBecause);
  key("facts", inventory.facts);
  key("gpus_in_machine", inventory.gpusInMachine);
  key("nvlink_domain", inventory.nvlinkDomain);
  key("rails_differ_by_design", inventory.railsDifferByDesign);
  key("cores", inventory.cores);
  key("busy_threads", inventory.busyThreads);
  key("lacks_cores", inventory.lacksCores);
  key.optional("watched_seconds", inventory.watchedSeconds);
  key.optional("serial", inventory.serial);
  key.optional("settings", inventory.settings);
  key("gpus", inventory.gpus);
  key("ports", inventory.ports);
}

void addInventory(Json& node, const Inventory& inventory) {
  node.add("line_rate", inventory.lineRate);
  node.add("inventory", KeyWriter::jsonOf(factsOfInventory(inventory)));
  node.add("hardware", KeyWriter::jsonOf(inventory));
}

Inventory readInventory(const Json& node) {
  const JsonField field(node);
  const std::optional<double> lineRate = field["line_rate"].numberOrNull(0);
  Inventory inventory;
  if (field["hardware"]) {
    KeyReader::read(field["hardware"], inventory);
    inventory.lineRate = lineRate;
    return inventory;
  }
  Settings facts;
  KeyReader::read(field["inventory"], facts);
  if (facts.empty()) return {lineRate};  // none was taken
  inventory = inventoryOfFacts(facts, static_cast<int>(field["gpus"].integer(0, kMostGpusOfNode)));
  // 0.1.0 did not store what shares a cable or a PCIe link, so its own line rate is the safer one, where it is lower.
  if (inventory.lineRate && lineRate) inventory.lineRate = std::min(inventory.lineRate, lineRate);
  if (inventory.ports.empty()) inventory.lineRate = lineRate;
  return inventory;
}

}  // namespace busbar::cluster
