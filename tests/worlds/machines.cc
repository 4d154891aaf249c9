#include "tests/worlds/machines.h"

#include "util/text.h"

namespace busbar::cluster::test {
namespace {

constexpr PcieLink kFullSlot{5, 16};

Gpu healthyGpu(int index, bool isTray) {
  Gpu gpu;
  gpu.pci = format("0000:%x8:00.0", index + 1);
  gpu.model = isTray ? "NVIDIA GB200" : "NVIDIA H100 80GB HBM3";
  gpu.hasReadings = true;
  if (!isTray) gpu.pcieAtRest = gpu.pcieMost = gpu.underLoad.pcie = kFullSlot;
  gpu.activeNvlinks = 18;
  gpu.nvlinkRate = isTray ? 900 : 450;
  gpu.fabricState = FabricState::Completed;
  gpu.underLoad.samples = 20;
  return gpu;
}

RdmaPort healthyPort(int index) {
  RdmaPort port{format("mlx5_%d:1", index), "ACTIVE", 8 * kLineRate, "InfiniBand"};
  port.pci = port.card = port.cable = port.slot = format("0000:%x9:00.0", index + 1);
  port.model = "MT4129";
  port.slotRate = kFullSlot.rate();
  return port;
}

}  // namespace

Node healthyMachine(const Design& design) {
  Node node;
  for (int index = 0; index < design.gpus; ++index) {
    node.inventory.gpus.push_back(healthyGpu(index, design.wiring == Wiring::Racks));
    node.inventory.ports.push_back(healthyPort(index));
    node.portsOfRail.push_back({node.inventory.ports.back().name});
  }
  node.inventory.gpusInMachine = design.gpus;
  chooseComputePorts(node.inventory);
  return node;
}

}  // namespace busbar::cluster::test
