// Ports that are down, slow, missing or filtered, on one node and on many.
#include "cluster/report/inventory_parts.h"
#include "tests/unit/machines/checked_cluster.h"

namespace busbar::test::machines {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

const std::vector<std::string> kImbueCompute = named("mlx5_", {0, 3, 4, 5, 6, 9, 10, 11});

Machine filtered(const std::string& name, const std::string& filter) {
  Machine machine = known(name);
  machine.environment["NCCL_IB_HCA"] = filter;
  return machine;
}

std::vector<std::string> portsPassing(const Machine& machine) {
  std::vector<std::string> names;
  for (const RdmaPort& port : read(machine).ports) {
    if (port.passesFilter) names.push_back(port.name);
  }
  return names;
}

TEST(PortsOfEveryNode, ADeadFabricFailsAndBlamesNoHost) {
  for (const std::string state : {"INIT", "DOWN"}) {
    expectOneFinding(check(fourOf(known("ImbueH100").setState(kImbueCompute, state)), kOnlyTcp),
                     "every node: compute ports mlx5_0:1, mlx5_10:1, mlx5_11:1, mlx5_3:1, mlx5_4:1, mlx5_5:1, "
                     "mlx5_6:1, mlx5_9:1 are " +
                         state,
                     {});
  }
}

TEST(PortsOfEveryNode, HalfOfThemDownFails) {
  expectOneFinding(check(fourOf(known("ImbueH100").setState(named("mlx5_", {0, 4, 6, 10}), "DOWN")), {23}),
                   "every node: compute ports mlx5_0:1, mlx5_10:1, mlx5_4:1, mlx5_6:1 are DOWN", {});
  expectOneFinding(check(fourOf(known("OciH100").setState(named("mlx5_", {0, 1, 3, 4, 5, 6, 7, 8}), "DOWN")), {23}),
                   "are DOWN", {});
  Machine p5 = known("AwsP5");
  for (size_t nic = 0; nic < p5.nics.size(); nic += 2) p5.nics[nic].state = "DOWN";
  expectOneFinding(check(fourOf(p5), {23}), "and 8 more are DOWN", {});
}

TEST(PortsOfEveryNode, ASecondPortThatIsDownOnEveryCardIsAWarningIfTheCardCouldFeedIt) {
  Machine machine = known("OciH100").setState(named("mlx5_", {1, 4, 6, 8, 10, 13, 15, 17}), "DOWN");
  expectPassWithWarning(check(fourOf(machine), {23}), "taken as not cabled");
  expectOneFinding(check(withOddNode(known("OciH100"), machine)), "host n3: compute ports mlx5_1:1,", {3});
  for (Nic& nic : machine.nics) nic.card.gigabits = 400;
  expectCleanPass(check(fourOf(machine.remove("mlx5_2"))));
}

TEST(PortsOfEveryNode, AContainerWithoutDeviceFilesFails) {
  Machine machine = known("GkeNode");
  for (Nic& nic : machine.nics) nic.hasDeviceFile = false;
  expectOneFinding(check(fourOf(machine), kOnlyTcp), "/dev/infiniband has no device file", {});
}

TEST(PortsOfSomeNodes, ThatFailTogetherAreTheirSwitchsFault) {
  const Inventory up = read(known("AzureH100"));
  const Inventory down = read(known("AzureH100").setState({"mlx5_ib2"}, "DOWN"));
  const Inventory otherDown = read(known("AzureH100").setState({"mlx5_ib5"}, "DOWN"));
  expectOneFinding(check(evidenceOf({up, down, up, down, up, down, up, up})),
                   "hosts n1, n3, n5: compute port mlx5_ib2:1", {});

  Evidence underLeaves = evidenceOf({up, up, down, down, up, up});
  for (int node = 0; node < 6; ++node)
    underLeaves.nodes[node].location.switches = {"leaf" + std::to_string(node / 2), "spine"};
  expectOneFinding(check(underLeaves), "every node of leaf leaf1", {});

  EXPECT_EQ(check(evidenceOf({down, otherDown})).blamed, std::vector({0, 1}));
  EXPECT_EQ(check(evidenceOf({up, down})).blamed, std::vector({1}));
}

TEST(PortsOfOneNode, AComputePortThatIsSlowOrGoneFailsIt) {
  Machine slow = known("DgxH100");
  slow.nic("mlx5_4").card.gigabits = 200;
  expectOneFinding(check(withOddNode(known("DgxH100"), slow)),
                   "host n3: compute port mlx5_4:1 is at 200 Gb/s, against 400", {3});
  expectOneFinding(check(withOddNode(known("DgxH100"), known("DgxH100").remove("mlx5_4"))),
                   "host n3: the number of active compute ports is 7, against 8 for its peers", {3});

  Machine onlyStorage = known("DgxH100");
  for (const std::string& name : kImbueCompute) onlyStorage.remove(name);
  expectOneFinding(check(withOddNode(known("DgxH100"), onlyStorage)), "compute ports is 4, against 8", {3});

  Machine oneLeg = known("BondedRoce");
  oneLeg.files.begin()->second = "200000";
  expectOneFinding(check(withOddNode(known("BondedRoce"), oneLeg)), "mlx5_bond_0:1 is at 200 Gb/s", {3});
}

TEST(PortsOfOneNode, ThePortAndTheRailThatItSlowsAreOneFinding) {
  Links links;
  links.spoil = [](Measurement& run) {
    const bool isOnRail = run.scope == Scope::Rail || run.scope == Scope::Duplex;
    if (isOnRail && run.gpus[0] / 2 == 1 && (run.nodes[0] == 3 || run.nodes[1] == 3)) run.setFigure(Metric::Busbw, 23);
  };
  const Checked checked =
      check(withOddNode(known("AzureH100"), known("AzureH100").setState({"mlx5_ib2"}, "DOWN")), links);
  expectOneFinding(checked, "host n3: compute port mlx5_ib2:1 is DOWN; probes measured 23.0 GB/s, against 46.0", {3});
  const std::vector<Node>& nodes = checked.evidence.nodes;
  EXPECT_THAT(describe(partsOf(checked.assessment.findings.at(0), nodes), nodes),
              HasSubstr("n3 NIC mlx5_ib2 port 1 (GUID 0xa088c20300030002, PCI 0000:83:00.0)"));
}

TEST(PortsOfOneNode, AnyOtherDifferenceIsOneWarning) {
  Machine fewerFunctions = known("SriovHost");
  fewerFunctions.nics.resize(20);
  Machine renamed = known("SriovHost");
  for (Nic& nic : renamed.nics) nic.name.insert(0, "other");
  const std::vector<std::pair<std::string, Machine>> cases{
      {"ImbueH100", known("ImbueH100").setState({"mlx5_1"}, "DOWN")},
      {"DgxH100WithFastStorage", known("DgxH100WithFastStorage").setState({"mlx5_7"}, "DOWN")},
      {"OciH100", known("OciH100").setState({"mlx5_2"}, "DOWN")},
      {"DgxB200", known("DgxB200").setState({"mlx5_2"}, "DOWN")},
      {"AzureH200", known("AzureH200").remove("mlx5_an0")},
      {"SriovHost", fewerFunctions},
      {"SriovHost", renamed}};
  for (const auto& [usual, odd] : cases) {
    SCOPED_TRACE(usual);
    Evidence evidence = withOddNode(known(usual), odd);
    if (usual == "SriovHost") evidence.criteria.nodeGbps = 800;
    expectPassWithWarning(check(evidence), "host n3: the compute ports are in order");
  }
}

TEST(PortsOfOneNode, AReplacedCardOfAnotherMakeIsAComputePort) {
  Machine replaced = known("DgxH100");
  replaced.nic("mlx5_4").card.board = "DEL0000000036";
  const Checked checked = check(withOddNode(known("DgxH100"), replaced));
  expectCleanPass(checked);
  EXPECT_EQ(checked.evidence.nodes[3].inventory.lineRate, 50);
}

TEST(Filter, IsReadAsNcclReadsIt) {
  using testing::ElementsAre;
  EXPECT_THAT(portsPassing(filtered("OciH200", "mlx5_1")), ElementsAre("mlx5_10:1", "mlx5_11:1"));
  EXPECT_THAT(portsPassing(filtered("OciH200", "=mlx5_1,,mlx5_0:1:3,mlx5_3::0")), ElementsAre("mlx5_0:1", "mlx5_3:1"));
  EXPECT_THAT(portsPassing(filtered("AzureH200", "^mlx5_ib")), ElementsAre("mlx5_an0:1"));
  EXPECT_THAT(portsPassing(filtered("OciH200", "mlx5_0:2")), IsEmpty());
}

TEST(Filter, ThatMatchesNothingFailsWithItsValue) {
  expectOneFinding(check(fourOf(filtered("AzureH200", "ibp")), kOnlyTcp),
                   "every node: NCCL_IB_HCA='ibp' leaves NCCL no active compute port", {});
  const Checked one = check(withOddNode(known("AzureH200"), filtered("AzureH200", "mlx5_an")));
  expectOneFinding(one, "host n3: NCCL_IB_HCA='mlx5_an' leaves", {3});
  EXPECT_THAT(one.warnings, IsEmpty());
}

TEST(Filter, ThatKeepsOnePortOfEightIsAWarning) {
  const Checked checked = check(fourOf(filtered("ImbueH100", "=mlx5_0")), {5.8});
  EXPECT_EQ(checked.assessment.verdict(), Verdict::Pass);
  EXPECT_THAT(checked.warnings,
              Contains(HasSubstr("every node: NCCL_IB_HCA='=mlx5_0' drops good compute ports mlx5_10:1,")));
  EXPECT_THAT(checked.gaps, Contains(HasSubstr("NCCL_IB_HCA leaves out")));
  expectCleanPass(check(fourOf(filtered("ImbueH100", "^=mlx5_1,mlx5_2,mlx5_7,mlx5_8"))));
}

TEST(Filter, ComesFromTheEnvironmentThenTheUsersFileThenTheSystems) {
  using testing::ElementsAre;
  Machine machine = known("AzureGb200");
  machine.files["etc/nccl.conf"] = "#NCCL_IB_HCA=x\r\nNCCL_IB_HCA==mlx5_ib0\r\nNCCL_IB_HCA=x\r\nNCCL_X_TOKEN=secret";
  EXPECT_THAT(portsPassing(machine), ElementsAre("mlx5_ib0:1"));
  EXPECT_THAT(read(machine).facts, Contains(testing::Pair("NCCL_IB_HCA", "=mlx5_ib0")));
  EXPECT_THAT(read(machine).facts, Not(Contains(testing::Key("NCCL_X_TOKEN"))));
  machine.files["home/.nccl.conf"] = "NCCL_IB_HCA=mlx5_ib1";
  EXPECT_THAT(portsPassing(machine), ElementsAre("mlx5_ib1:1"));
  machine.files["job.conf"] = "NCCL_IB_HCA=mlx5_ib2";
  machine.environment["NCCL_CONF_FILE"] = "/job.conf";
  EXPECT_THAT(portsPassing(machine), ElementsAre("mlx5_ib2:1"));
  machine.environment["NCCL_IB_HCA"] = "mlx5_ib3";
  EXPECT_THAT(portsPassing(machine), ElementsAre("mlx5_ib3:1"));
}

TEST(Filter, DoesNotApplyToEfa) {
  const Evidence evidence = fourOf(filtered("AwsP5en", "mlx5"));
  expectCleanPass(check(evidence));
  EXPECT_EQ(evidence.nodes[0].inventory.lineRate, 50);
}

TEST(PortsOfRails, OneThatCarriedNoProbeIsNotTested) {
  Evidence evidence = fourOf(known("AzureH200"));
  for (Node& node : evidence.nodes) {
    for (const std::string& nic : namedInTurn("mlx5_ib", 8)) node.portsOfRail.push_back({nic + ":1"});
  }
  EXPECT_THAT(check(evidence).gaps, Not(Contains(HasSubstr("compute port"))));
  evidence.nodes[1].portsOfRail[3] = {"mlx5_ib2:1"};
  EXPECT_THAT(check(evidence).gaps, Contains(HasSubstr("port mlx5_ib3:1 of n1")));

  const Component rail{ComponentKind::Rail, {1}, "", {}, {3}};
  EXPECT_EQ(
      describe(partsOf(rail, evidence.nodes), evidence.nodes),
      "n1 GPU 3 (GPU-00000003, PCI 0000:13:00.0); n1 NIC mlx5_ib2 port 1 (GUID 0xa088c20300030002, PCI 0000:83:00.0)");
}

TEST(PortsOfRails, ADeviceThatHasOnlyANumberMayBeAnyPort) {
  const auto isUnknown = Contains(HasSubstr("NCCL's log did not name the ports"));
  const auto isUnused = Contains(HasSubstr("which carried no probe"));
  Evidence merged = check(fourOf(known("AzureH200"))).evidence;
  merged.measurements.clear();
  merged.nodes[1].portsOfRail[3] = {"IB/8"};
  Evidence unlogged = fourOf(known("AzureH200"));
  unlogged.nodes[1].portsOfRail.resize(8);
  for (const Evidence& evidence : {fourOf(known("AwsP5en")), merged, unlogged})
    EXPECT_THAT(check(evidence).gaps, testing::AllOf(isUnknown, Not(isUnused)));
  EXPECT_THAT(check(fourOf(known("GcpA3High"))).gaps, Not(testing::AnyOf(isUnknown, isUnused)));
  EXPECT_THAT(check(fourOf(known("AzureH200")), kOnlyTcp).gaps, isUnused);
}

TEST(PortErrors, ALinkThatWentDownOrARateOverItsLimitFailsEvenAtFullSpeed) {
  const Inventory usual = read(known("ImbueH100"));
  const auto after = [&](const std::string& nic, const std::string& file, const std::string& text) {
    const RunningMachine machine(known("ImbueH100"));
    const auto observer = machine.observe();
    machine.setPortFile(nic, file, text);
    return inventoryOf({observer->view()});
  };
  const Inventory flapped = after("mlx5_4", "counters/link_downed", "6");
  const Checked checked = check(withOddNode(usual, flapped));
  expectOneFinding(checked, "host n3: errors rose during the check on port mlx5_4:1: link_downed by 1", {3});
  EXPECT_EQ(checked.assessment.findings.at(0).symptom, Symptom::Errors);
  expectOneFinding(check(withOddNode(flapped, flapped)), "every node: errors rose", {});
  expectOneFinding(check(withOddNode(usual, after("mlx5_4", "counters/symbol_error", "1205"))), "symbol_error by 1,200",
                   {3});
  expectOneFinding(check(withOddNode(usual, after("mlx5_4", "state", "1: DOWN"))), "link_downed by 1", {3});
  expectPassWithWarning(check(withOddNode(usual, after("mlx5_1", "counters/link_error_recovery", "7"))),
                        "link_error_recovery by 2");
  expectCleanPass(check(withOddNode(usual, after("mlx5_4", "counters/symbol_error", "0"))));

  // The counters start at 5.
  expectCleanPass(check(withOddNode(usual, after("mlx5_4", "counters/symbol_error", "6"))));
  expectPassWithWarning(check(withOddNode(usual, after("mlx5_4", "counters/link_error_recovery", "6"))),
                        "link_error_recovery by 1");
  Inventory recovering = after("mlx5_4", "counters/link_error_recovery", "11");
  expectOneFinding(check(withOddNode(usual, recovering)), "link_error_recovery may rise by 5", {3});
  recovering.watchedSeconds = 3600;
  expectCleanPass(check(withOddNode(usual, recovering)));
}

}  // namespace
}  // namespace busbar::test::machines
