#include "tests/unit/machines/catalog.h"

namespace busbar::test::machines {
namespace {

const Card kNdr{"InfiniBand", 400, "0x1021", "MT_0000000838", {5, 16}};
const Card kHdr{"InfiniBand", 200, "0x101b", "MT_0000000223", {4, 16}};
const Card kRoce400{"Ethernet", 400, "0x1021", "MT_0000000838", {5, 16}};
const Card kEthernet100{"Ethernet", 100, "0x101d", "MT_0000000437", {4, 16}, 2};
const Card kBlueField{"Ethernet", 200, "0xa2dc", "MT_0000000884", {5, 16}};
const Card kAzureFrontEnd{"Ethernet", 100, "0x101a", "MSF0000000041", {}};
const Card kNvswitchManager{"InfiniBand", 100, "0x1021", "MT_0000000937", {4, 2}, 4};

Card efa(double gigabits) { return {"Unknown", gigabits, "0xefa1", "", {3, 8}}; }
Card dualRoce(double gigabits, int generation) {
  return {"Ethernet", gigabits, "0x1021", "ORC0000000014", {generation, 16}, 2};
}

Machine board(int gpus, const std::string& name, int generation, int links, int linkSpeed) {
  Machine machine = withGpus(gpus, {{"name", name},
                                    {"generation", std::to_string(generation)},
                                    {"max_generation", std::to_string(generation)},
                                    {"links", std::to_string(links)},
                                    {"active_links", std::to_string(links)},
                                    {"link_speed", std::to_string(linkSpeed)}});
  if (generation >= 5) machine.setOnAllGpus({{"fabric_state", "3"}});
  return machine;
}

Machine a100() { return board(8, "NVIDIA A100-SXM4-80GB", 4, 12, 25000); }
Machine h100() { return board(8, "NVIDIA H100 80GB HBM3", 5, 18, 26562); }
Machine h200() { return board(8, "NVIDIA H200", 5, 18, 26562); }
Machine b200() { return board(8, "NVIDIA B200", 5, 18, 53125).setOnAllGpus({{"blackwell", "1"}}); }
Machine b300() { return board(8, "NVIDIA B300 SXM6 AC", 6, 18, 53125).setOnAllGpus({{"blackwell", "1"}}); }

Machine tray(const std::string& name, int generation, const std::string& clique) {
  return board(4, name, generation, 18, 53125)
      .setOnAllGpus({{"blackwell", "1"}, {"cluster", "0xab"}, {"clique", clique}});
}
Machine gb200() { return tray("NVIDIA GB200", 5, "2"); }

Machine cards(int gpus, const std::string& name, int generation, const Settings& readings) {
  return withGpus(gpus, {{"name", name},
                         {"generation", std::to_string(generation)},
                         {"max_generation", std::to_string(generation)}})
      .setOnAllGpus(readings);
}

std::vector<std::string> mlx5(const std::vector<int>& numbers) { return named("mlx5_", numbers); }

const std::vector<int> kDgxNumbers{0, 3, 4, 5, 6, 9, 10, 11};

Machine withEfa(Machine machine, int count, double gigabits) {
  for (int device = 0; device < count; ++device)
    machine.add(efa(gigabits), {"rdmap" + std::to_string(79 + device) + "s0"});
  return machine;
}

Machine withFilter(Machine machine, const std::string& filter) {
  machine.environment["NCCL_IB_HCA"] = filter;
  return machine;
}

Machine withPlugin(Machine machine, const std::string& network) {
  machine.environment["NCCL_NET"] = network;
  return machine;
}

Machine ociH100() {
  Machine machine = h100().add(dualRoce(200, 5), mlx5({0, 1, 3, 4, 5, 6, 7, 8, 9, 10, 12, 13, 14, 15, 16, 17}));
  return machine.add({"Ethernet", 200, "0x101d", "ORC0000000009", {4, 16}}, mlx5({2, 11}))
      .setState({"mlx5_11"}, "DOWN");
}

Machine gkePod() {
  Machine machine = h200().add(kRoce400, namedInTurn("mlx5_", 8));
  for (Nic& nic : machine.nics) nic.hasDeviceFile = nic.name == "mlx5_3";
  return machine;
}

Machine sriovHost() {
  Machine machine = h100().add(kRoce400, {"mlx5_0", "mlx5_1"});
  return machine.addVirtualFunctions("mlx5_0", namedInTurn("rocep1v", 16))
      .addVirtualFunctions("mlx5_1", namedInTurn("rocep2v", 16));
}

// The second function of each card has no RDMA device of its own.
Machine bonded(bool showsBonds) {
  Machine machine = h100().add({"Ethernet", 200, "0x1021", "MT_0000000834", {5, 16}}, namedInTurn("mlx5_bond_", 8));
  for (Nic& nic : machine.nics) {
    if (!showsBonds) continue;
    const std::string bond = "sys/devices/virtual/net/bond" + std::to_string(nic.cardNumber);
    machine.files[bond + "/speed"] = "400000";
    nic.links["net/eth0/master"] = bond;
  }
  return machine;
}

// One card in two slots, each with a function for both cables.
Machine socketDirect() {
  Machine machine = board(8, "Tesla V100-SXM2-32GB", 3, 6, 25781);
  machine.add({"InfiniBand", 100, "0x101b", "MT_0000000226", {3, 16}, 2}, namedInTurn("mlx5_", 4));
  for (Nic& nic : machine.nics) nic.cardNumber = 1;
  return machine;
}

std::vector<KnownMachine> listMachines() {
  return {
      {"ImbueH100",
       h100().add(kNdr, mlx5(kDgxNumbers)).add(kEthernet100, mlx5({1, 2, 7, 8})).setState(mlx5({2, 8}), "DOWN"), 50},
      {"DgxH100",
       h100()
           .add(kNdr, mlx5(kDgxNumbers))
           .add({"InfiniBand", 200, "0x1021", "MT_0000000834", {5, 16}, 2}, mlx5({1, 2, 7, 8}))
           .putUnderSwitches(mlx5(kDgxNumbers), 1),
       50},
      {"DgxH100WithFastStorage",
       h100()
           .add(kNdr, mlx5(kDgxNumbers))
           .add({"InfiniBand", 400, "0x1021", "MT_0000000834", {5, 16}, 2}, mlx5({1, 2, 7, 8})),
       50},
      {"H100WithManagementBond", h100().add(kNdr, mlx5({0, 1, 4, 5, 6, 7, 8, 9})).add(kBlueField, {"mlx5_bond_0"}), 50},
      {"HgxH100WithFourNics",
       h100()
           .add(kRoce400, mlx5({0, 3, 5, 8}))
           .add({"Ethernet", 200, "0x1021", "MT_0000000838", {5, 16}}, {"mlx5_4"})
           .add({"Ethernet", 25, "0x101f", "MT_0000000531", {4, 8}, 2}, mlx5({1, 2, 6, 7})),
       25},
      {"DgxB200",
       b200()
           .add(kNdr, mlx5({4, 7, 8, 9, 10, 13, 14, 15}))
           .add(kNvswitchManager, mlx5({0, 1, 2, 3}))
           .add({"Ethernet", 200, "0xa2dc", "MT_0000000884", {5, 16}, 2}, mlx5({5, 6, 11, 12})),
       50},
      {"HgxB200WithoutNetwork", b200().add(kNvswitchManager, mlx5({0, 1, 2, 3})), std::nullopt},
      {"AzureH100", h100().add(kNdr, namedInTurn("mlx5_ib", 8)), 50},
      {"AzureH200", h200().add(kNdr, namedInTurn("mlx5_ib", 8)).add(kAzureFrontEnd, {"mlx5_an0"}), 50},
      {"AzureH200WithoutInfiniband", h200().add(kAzureFrontEnd, {"mlx5_an0"}), std::nullopt},
      {"AzureA100", a100().add(kHdr, namedInTurn("mlx5_ib", 8)), 25},
      {"AzureGb200", gb200().add(kNdr, namedInTurn("mlx5_ib", 4)), 50},
      {"AwsP4d", withEfa(a100(), 4, 100), 6.25},
      {"AwsP5", withEfa(h100(), 32, 100), 50},
      {"AwsP5en", withEfa(h200(), 16, 200), 50},
      {"AwsP6B200", withEfa(b200(), 8, 400), 50},
      {"AwsG6e", withEfa(cards(8, "NVIDIA L40S", 4, {{"width", "8"}}), 4, 100), 6.25},
      {"AwsG4dn", cards(4, "Tesla T4", 3, {{"width", "8"}}), std::nullopt},
      {"OciH100", ociH100(), 50},
      {"OciA100",
       a100()
           .add(dualRoce(100, 4), mlx5({1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 14, 15, 16, 17}))
           .add({"Ethernet", 100, "0x101d", "ORC0000000009", {4, 16}}, mlx5({0, 13})),
       25},
      {"OciH200", h200().add(kRoce400, mlx5(kDgxNumbers)), 50},
      {"OciB200", b200().add(kRoce400, mlx5(kDgxNumbers)), 50},
      {"OciB300", b300().add(dualRoce(400, 6), namedInTurn("mlx5_", 16)), 100},
      {"OciGb200", gb200().add(kNdr, mlx5({0, 1, 3, 4})), 50},
      {"OciGb200V3", gb200().add(dualRoce(200, 5), namedInTurn("mlx5_", 8)), 50},
      {"Gb200Tray",
       gb200()
           .add(kNdr, {"ibp3s0", "ibP2p3s0", "ibP16p3s0", "ibP18p3s0"})
           .add(kBlueField, {"roceP6p3s0", "roceP22p3s0"}),
       50},
      {"Gb300Tray",
       tray("NVIDIA GB300", 6, "32766")
           .add({"InfiniBand", 800, "0x1023", "MT_0000001167", {6, 16}}, namedInTurn("mlx5_", 4)),
       100},
      {"CoreWeaveH100", withFilter(h100().add(kNdr, namedInTurn("ibp", 8)).add(kBlueField, {"mlx5_0"}), "ibp"), 50},
      {"CoreWeaveB200",
       withFilter(b200().add(kNdr, namedInTurn("ibp", 8)).add(kNvswitchManager, mlx5({0, 1, 2, 3})), "ibp"), 50},
      {"CoreWeaveGb200", withFilter(gb200().add(kNdr, namedInTurn("ibp", 4)), "ibp"), 50},
      {"GkeNode", h200().add(kRoce400, namedInTurn("mlx5_", 8)), 50},
      {"GcpA3High", withPlugin(h100(), "GPUDirectTCPX_v7"), std::nullopt},
      {"GcpA3Mega", withPlugin(h100(), "FasTrak"), std::nullopt},
      {"GkePodWithOneNic", gkePod(), 6.25},
      {"SriovHost", sriovHost(), 12.5},
      {"BondedRoce", bonded(true), 50},
      {"BondedRoceInContainer", bonded(false), 50},
      {"SocketDirect", socketDirect(), 3.125},
      {"NdrWithGeneration4Gpus", a100().add(kNdr, namedInTurn("mlx5_", 8)), 25},
      {"H100PcieWithNdr",
       cards(8, "NVIDIA H100 PCIe", 5, {})
           .add(kNdr, namedInTurn("mlx5_", 8))
           .putUnderSwitches(namedInTurn("mlx5_", 8), 2),
       50},
      {"H100PcieBridged",
       cards(8, "NVIDIA H100 PCIe", 5, {{"links", "18"}, {"active_links", "12"}, {"link_speed", "26562"}}),
       std::nullopt},
      {"H100PcieUnbridged", cards(8, "NVIDIA H100 PCIe", 5, {{"links", "18"}, {"active_links", "0"}}), std::nullopt},
  };
}

}  // namespace

const std::vector<KnownMachine>& knownMachines() {
  static const std::vector<KnownMachine> kMachines = listMachines();
  return kMachines;
}

Machine known(const std::string& name) {
  for (const KnownMachine& entry : knownMachines()) {
    if (entry.name == name) return entry.machine;
  }
  throw std::logic_error("no machine is called " + name);
}

}  // namespace busbar::test::machines
