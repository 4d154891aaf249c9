// Every machine of the catalog: healthy, at half speed, with a port down, and through the record.
#include "cluster/execute/round_plan.h"
#include "cluster/record/inventory_json.h"
#include "tests/unit/machines/checked_cluster.h"

namespace busbar::test::machines {
namespace {

using testing::Contains;
using testing::HasSubstr;

class EachKnownMachine : public testing::TestWithParam<size_t> {
 protected:
  Links linksAt(double share) const { return known_.lineRate ? Links{share * *known_.lineRate} : Links{}; }

  const KnownMachine& known_ = knownMachines()[GetParam()];
  const Inventory inventory_ = read(known_.machine);
};

TEST_P(EachKnownMachine, PassesNearItsLineRateAndFailsAtHalf) {
  EXPECT_EQ(inventory_.lineRate, known_.lineRate);
  Evidence evidence = evidenceOf(std::vector(4, inventory_));
  // These boards have a poor network, which is no fault if it is what was bought.
  const std::map<std::string, double> offers{{"HgxB200WithoutNetwork", 128},
                                             {"AzureH200WithoutInfiniband", 128},
                                             {"GcpA3High", 700},
                                             {"GkePodWithOneNic", 400},
                                             {"SriovHost", 800}};
  if (offers.count(known_.name) > 0) evidence.criteria.nodeGbps = offers.at(known_.name);
  expectCleanPass(check(evidence));
  evidence.criteria.nodeGbps.reset();
  if (known_.lineRate) expectOneFinding(check(evidence, linksAt(0.5)), "line rate", {});
}

TEST_P(EachKnownMachine, NamesTheOneComputePortThatIsDown) {
  const auto cables = activeCablesOf(inventory_, {PortRole::Compute});
  ASSERT_EQ(cables.empty(), !known_.lineRate);
  if (cables.size() < 2) return;
  // Without the files again: all functions of a cable go down with it.
  Inventory odd = inventory_;
  for (RdmaPort& port : odd.ports) {
    if (port.cable != cables[1]->cable) continue;
    port.state = "DOWN";
    port.gigabits = 10;
  }
  chooseComputePorts(odd);
  expectOneFinding(check(withOddNode(inventory_, odd), linksAt(0.92)),
                   "host n3: compute port " + cables[1]->name + " is DOWN", {3});
}

TEST_P(EachKnownMachine, IsReadBackWhole) {
  Json node = Json::object();
  addInventory(node, inventory_);
  const Inventory back = readInventory(Json::parse(node.dump()));
  EXPECT_EQ(pack(back.gpus), pack(inventory_.gpus));
  EXPECT_EQ(pack(back.ports), pack(inventory_.ports));
  Json again = Json::object();
  addInventory(again, back);
  EXPECT_EQ(again.dump(), node.dump());
}

INSTANTIATE_TEST_SUITE_P(Machines, EachKnownMachine, testing::Range<size_t>(0, knownMachines().size()),
                         [](const auto& instance) { return knownMachines()[instance.param].name; });

TEST(HealthyMachines, OnlyATrayHasAnNvlinkDomain) {
  EXPECT_EQ(read(known("AzureH100")).nvlinkDomain, "");
  EXPECT_EQ(read(known("Gb200Tray")).nvlinkDomain, "abababab-abab-abab-abab-abababababab.2");
  EXPECT_EQ(read(known("Gb300Tray").setOnAllGpus({{"old_driver", "1"}})).nvlinkDomain,
            "abababab-abab-abab-abab-abababababab.32766");
}

TEST(HealthyMachines, NvlinksRateIsThatOfItsDataInEveryGeneration) {
  const std::map<std::string, double> rates{{"SocketDirect", 150},    {"AzureA100", 300}, {"AzureH100", 450},
                                            {"OciB200", 900},         {"Gb300Tray", 900}, {"H100PcieBridged", 300},
                                            {"H100PcieUnbridged", 0}, {"AwsG6e", 0}};
  for (const auto& [name, rate] : rates) EXPECT_EQ(read(known(name)).gpus[0].nvlinkRate, rate) << name;

  const auto rateWith = [](const Settings& readings) {
    return read(Machine{known("AzureH100").gpus}.setOnAllGpus(readings)).gpus[0].nvlinkRate;
  };
  EXPECT_EQ(rateWith({{"old_driver", "1"}}), 450);
  EXPECT_EQ(rateWith({{"link_speed", "50000"}}), 900);
  EXPECT_EQ(rateWith({{"active_links", "8"}}), 200);
  EXPECT_DOUBLE_EQ(rateWith({{"active_links", "4"}, {"link_speed", "14062"}}), 56.248);
  EXPECT_EQ(rateWith({{"link_speed.3", "12500"}}), 437.5);
  EXPECT_EQ(rateWith({{"link_speed.3", "0"}}), 0);
}

TEST(HealthyMachines, TwoGpusProbeARailWithANewNcclIfEachHasASwitchAndANic) {
  const auto needsWholeNodes = [](const Machine& machine) { return railsNeedWholeNodes(fourOf(machine).nodes, 23007); };
  EXPECT_FALSE(needsWholeNodes(known("DgxH100")));
  EXPECT_TRUE(needsWholeNodes(known("DgxH100").setState({"mlx5_4"}, "DOWN")));
  EXPECT_TRUE(needsWholeNodes(known("H100PcieWithNdr"))) << "two GPUs share a switch";
  EXPECT_FALSE(needsWholeNodes(known("H100PcieWithNdr").putUnderSwitches(namedInTurn("mlx5_", 8), 1)));
  EXPECT_TRUE(needsWholeNodes(known("AzureH100"))) << "a virtual machine shows no switches";
}

TEST(HealthyMachines, ManagementPortsAloneLeaveAPassOverTcp) {
  Machine renamed = known("AzureH200WithoutInfiniband");
  renamed.nics[0].name = "mlx5_0";
  renamed.nics[0].links = {{"net/enP1s1/master", "sys/class/net/eth0"},
                           {"net/enP1s1/master/device/driver", "sys/bus/vmbus/drivers/hv_netvsc"}};
  Machine passedThrough = known("HgxB200WithoutNetwork").remove("mlx5_2").remove("mlx5_3");
  for (Nic& nic : passedThrough.nics) nic.files["vpd"] = "VA MLX:MN=MLNX:CSKU=V2:SMDL=SW_MNG:MODL=C7010Z";
  for (const Machine& machine : {renamed, passedThrough}) {
    Evidence evidence = fourOf(machine);
    evidence.criteria.minRailBusbw = 1;  // TCP is what was bought
    const Checked checked = check(evidence, kOnlyTcp);
    expectCleanPass(checked);
    EXPECT_THAT(checked.assessment.ladder, Contains(testing::Field(&Rung::transport, Interned(kOverTcp))));
  }
  expectOneFinding(check(fourOf(known("AzureH200")), kOnlyTcp), "RDMA", {});
}

TEST(HealthyMachines, RailsThatDifferByDesignMeetTheirLike) {
  Links links{31};
  links.spoil = [](Measurement& run) {
    const bool isOnRail = run.scope == Scope::Rail || run.scope == Scope::Duplex;
    if (isOnRail && run.gpus[0] % 2 == 1) run.setFigure(Metric::Busbw, 15);
  };
  const Evidence evidence = fourOf(known("HgxH100WithFourNics"));
  expectCleanPass(check(evidence, links));

  const auto byDesign = links.spoil;
  links.spoil = [&](Measurement& run) {
    byDesign(run);
    const bool isOnRail = run.scope == Scope::Rail || run.scope == Scope::Duplex;
    if (isOnRail && run.gpus[0] == 2 && (run.nodes[0] == 1 || run.nodes[1] == 1)) run.setFigure(Metric::Busbw, 15);
  };
  expectOneFinding(check(evidence, links), "rail 2", {1});
}

TEST(HealthyMachines, AJobWithSomeGpusGetsTheirPartOfTheLineRate) {
  const auto lineRateOf = [](const Machine& machine, int gpus) {
    return inventoryOf({RunningMachine(machine).observe(0, gpus)->view()}).lineRate;
  };
  EXPECT_EQ(lineRateOf(known("GkePodWithOneNic"), 1), 50);
  EXPECT_EQ(lineRateOf(known("AzureA100").setOnAllGpus({{"max_generation", "5"}}), 2), 25);
  EXPECT_EQ(lineRateOf(known("AwsP5"), 1), 50);
  EXPECT_EQ(lineRateOf(known("HgxH100WithFourNics"), 2), 25);
}

TEST(HealthyMachines, TheLineRateIsWhatTheCardsSlotOrBondCarries) {
  Machine machine = known("AzureH100");
  for (Nic& nic : machine.nics) nic.files = {{"../max_link_speed", "16.0 GT/s PCIe"}, {"../max_link_width", "16"}};
  EXPECT_EQ(read(machine).lineRate, 25);
  Machine activeBackup = known("BondedRoce");
  for (auto& [path, speed] : activeBackup.files) speed = "200000";
  EXPECT_EQ(read(activeBackup).lineRate, 25);
  // A GH200 reaches its host by another way than its one lane.
  EXPECT_EQ(read(known("AzureH100").setOnAllGpus({{"width", "1"}, {"max_width", "1"}})).lineRate, 50);
}

TEST(HealthyMachines, WithoutNvmlTheGpusAreUntestedRatherThanBad) {
  const Inventory usual = read(known("AzureH100"));
  Inventory unread = usual;
  for (Gpu& gpu : unread.gpus) gpu = {gpu.uuid, gpu.pci, gpu.model};
  const Checked checked = check(withOddNode(usual, unread));
  expectCleanPass(checked);
  EXPECT_THAT(checked.gaps, Contains(HasSubstr("on n3, where NVML did not answer")));
  EXPECT_FALSE(NvmlLibrary("/nonexistent/libnvidia-ml.so.1").ask("nvmlInit_v2"));
}

}  // namespace
}  // namespace busbar::test::machines
