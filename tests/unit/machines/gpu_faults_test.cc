// GPUs that are damaged, cut off from NVLink, or slowed under load.
#include <set>

#include "cluster/report/inventory_parts.h"
#include "tests/unit/machines/checked_cluster.h"

namespace busbar::test::machines {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

// On a network without RDMA ports, whose files take long to write.
Machine bare(const std::string& name) { return {known(name).gpus, {}, known("GcpA3Mega").environment}; }

Machine withGpu5(const Settings& readings, Machine machine = bare("AzureH100")) {
  for (const auto& [key, value] : readings) machine.gpus[5][key] = value;
  return machine;
}

// GPU 5 has `changes` from the first probe on.
Inventory readUnderLoad(const Machine& atRest, const Settings& changes = {}) {
  RunningMachine machine(atRest);
  const auto observer = machine.observe();
  if (!changes.empty()) machine.setReadings(5, changes);
  keepBusy(*observer, static_cast<int>(atRest.gpus.size()));
  return inventoryOf({observer->view()});
}

Checked checkOddUnderLoad(const Machine& atRest, const Settings& changes) {
  static const Inventory kUsual = readUnderLoad(bare("AzureH100"));
  return check(withOddNode(kUsual, readUnderLoad(atRest, changes)));
}

const Links kThroughMemory{{}, {}, 12, kOverMemory};

TEST(GpuDamage, FailsItsHostWithOneFinding) {
  const std::vector<std::pair<Settings, std::string>> cases{
      {{{"remap_pending", "1"}}, "GPU 5 has a row remap pending"},
      {{{"remap_failed", "1"}}, "GPU 5 has failed to remap a memory row"},
      {{{"recovery_action", "2"}}, "the driver asks for a reboot for GPU 5"},
      {{{"ecc_errors", "3"}, {"remap_pending", "1"}, {"recovery_action", "1"}}, "GPU 5 has 3 uncorrected ECC errors"},
      {{{"fabric_state", "1"}}, "GPU 5 has not joined the NVLink fabric (not started)"},
      {{{"fabric_state", "2"}, {"active_links", "0"}, {"old_driver", "1"}},
       "GPU 5 has not joined the NVLink fabric (in progress)"},
      {{{"fabric_status", "10"}}, "GPU 5 has not joined the NVLink fabric (failed with NVML error 10)"},
      {{{"active_links", "17"}}, "GPU 5 has 17 active NVLinks, against 18 for its model"}};
  for (const auto& [readings, words] : cases) {
    const Checked checked = check(withOddNode(bare("AzureH100"), withGpu5(readings)));
    expectOneFinding(checked, "host n3: " + words, {3});
    const std::vector<Node>& nodes = checked.evidence.nodes;
    EXPECT_EQ(describe(partsOf(checked.assessment.findings.at(0), nodes), nodes),
              "n3 GPU 5 (GPU-00000005, PCI 0000:15:00.0)");
  }
}

TEST(GpuDamage, AGpuOffTheBusFailsItsHostAndTheOthersAreTested) {
  const auto withProcessPerGpu = [](const std::string& troubleOfLast) {
    const RunningMachine machine(bare("AzureH100"));
    std::vector<ProcessView> views;
    views.reserve(8);
    for (int gpu = 0; gpu < 8; ++gpu) views.push_back(machine.observe(gpu, 1, gpu == 7 ? troubleOfLast : "")->view());
    return inventoryOf(views);
  };
  const Checked checked =
      check(withOddNode(withProcessPerGpu(""), withProcessPerGpu("GPU 7 is needed, but 7 are visible")));
  expectOneFinding(checked, "host n3: GPU 7 is needed, but 7 are visible", {3});
  EXPECT_THAT(checked.warnings, testing::IsEmpty());
  std::set<int> probed;
  for (const Measurement& run : checked.evidence.measurements) probed.insert(run.nodes.begin(), run.nodes.end());
  EXPECT_EQ(probed, std::set({0, 1, 2}));
}

TEST(Nvlinks, DownOrUnusedOnEveryNodeFailsAndBlamesNoHost) {
  expectOneFinding(check(fourOf(bare("AzureH100").setOnAllGpus({{"active_links", "0"}})), kThroughMemory),
                   "every node: GPUs 0-7 have 0 active NVLinks, against 18", {});
  expectOneFinding(check(fourOf(bare("AzureH100")), kThroughMemory),
                   "every node: the NVLinks are up, but NCCL went through shared memory", {});
}

TEST(Nvlinks, UnusedOnOneNodeIsOneFinding) {
  Links links;
  links.spoil = [](Measurement& run) {
    if (run.scope != Scope::Node || run.nodes[0] != 2) return;
    run.transport = kOverMemory;
    run.setFigure(Metric::Busbw, 12);
  };
  expectOneFinding(check(fourOf(bare("AzureH100")), links), "host n2: the NVLinks are up, but", {2});
}

TEST(Nvlinks, OfCardsAreHeldOnlyToTheirPeers) {
  expectCleanPass(check(fourOf(known("H100PcieBridged")), kThroughMemory));
  expectCleanPass(check(fourOf(known("H100PcieUnbridged")), kThroughMemory));
  const Machine oneBridgeOff = withGpu5({{"active_links", "8"}}, known("H100PcieBridged"));
  expectCleanPass(check(fourOf(oneBridgeOff), kThroughMemory));
  expectOneFinding(check(withOddNode(known("H100PcieBridged"), oneBridgeOff), kThroughMemory),
                   "GPU 5 has 8 active NVLinks, against 12 for its peers", {3});
}

TEST(Nvlinks, AVirtualMachineWithOneGpuOfABoardNeedsNone) {
  Machine slice = bare("AzureH100").setOnAllGpus({{"active_links", "0"}});
  slice.gpus.resize(1);
  expectCleanPass(check(fourOf(slice)));
  expectCleanPass(check(withOddNode(Machine(slice).setOnAllGpus({{"active_links", "18"}}), slice)));
}

TEST(Nvlinks, DownOnAllTraysOfARackAreTheDomainsFault) {
  const Inventory usual = read(known("AzureGb200"));
  const Inventory cut = read(known("AzureGb200").setOnAllGpus({{"clique", "3"}, {"active_links", "16"}}));
  expectOneFinding(check(evidenceOf({usual, usual, usual, cut, cut})), "every node of NVLink domain", {});
}

TEST(UnderLoad, WhatShowsOnlyAtRestIsNoFault) {
  const Checked checked = checkOddUnderLoad(withGpu5({{"clock_events", "0x8"}, {"width", "8"}, {"generation", "1"}}),
                                            {{"clock_events", "0x4"}, {"width", "16"}, {"generation", "5"}});
  expectCleanPass(checked);
  EXPECT_THAT(checked.gaps, Not(Contains(HasSubstr("under load"))));
}

TEST(UnderLoad, WhatHoldsThereFailsTheHost) {
  const Machine healthy = bare("AzureH100");
  expectOneFinding(checkOddUnderLoad(healthy, {{"clock_events", "0x8"}}),
                   "host n3: GPU 5 is throttled by hardware slowdown in", {3});
  expectOneFinding(checkOddUnderLoad(healthy, {{"clock_events", "0x48"}, {"old_driver", "1"}}),
                   "slowdown, critical heat", {3});
  expectOneFinding(checkOddUnderLoad(healthy, {{"width", "8"}}), "GPU 5 has 8 PCIe lanes under load, against 16", {3});
  expectOneFinding(checkOddUnderLoad(healthy, {{"generation", "1"}}),
                   "GPU 5 has PCIe generation 1 under load, against 5", {3});
  expectOneFinding(checkOddUnderLoad(healthy, {{"generation", "4"}}),
                   "generation 4 under load, against 5 for its peers", {3});
  expectOneFinding(checkOddUnderLoad(healthy, {{"ecc_errors", "1"}}), "GPU 5 has 1 uncorrected ECC error", {3});
}

TEST(UnderLoad, AllNodesAlike) {
  const auto checkFour = [](const Machine& machine) {
    return check(evidenceOf(std::vector(4, readUnderLoad(machine))));
  };
  expectCleanPass(checkFour(bare("AwsG6e")));
  expectPassWithWarning(checkFour(bare("AzureH100").setOnAllGpus({{"width", "8"}})),
                        "every node: GPUs 0-7 have 8 PCIe lanes");
  expectOneFinding(checkFour(bare("AzureH100").setOnAllGpus({{"generation", "1"}})),
                   "every node: GPUs 0-7 have PCIe generation 1", {});
}

TEST(UnderLoad, BriefThrottlingIsAWarningAndABlipIsNothing) {
  const Inventory usual = read(bare("AzureH100"));
  Inventory odd = usual;
  odd.gpus[2].underLoad = {100, 10, 0x20};
  expectPassWithWarning(check(withOddNode(usual, odd)), "GPU 2 is throttled by heat in 10 of 100 samples");
  odd.gpus[2].underLoad = {100, 1, 0x08};
  expectCleanPass(check(withOddNode(usual, odd)));
}

TEST(UnderLoad, WithoutSamplesOnlyHeatOrABrakeFails) {
  const Checked slowdown = check(withOddNode(bare("AzureH100"), withGpu5({{"clock_events", "0x8"}})));
  expectPassWithWarning(slowdown, "in one reading at rest");
  EXPECT_THAT(slowdown.gaps, Contains(HasSubstr("under load on every node")));
  expectOneFinding(check(withOddNode(bare("AzureH100"), withGpu5({{"clock_events", "0x88"}}))), "power brake", {3});
}

// GPU 5 gets the `changes` during the check.
Inventory readAfter(const std::string& name, const Settings& changes) {
  RunningMachine machine(withGpu5({{"crc_data.3", "40"}, {"receive_errors.3", "40"}}, bare(name)));
  const auto observer = machine.observe();
  machine.setReadings(5, changes);
  return inventoryOf({observer->view()});
}

Checked checkAfter(const std::string& name, const Settings& changes) {
  return check(withOddNode(read(bare(name)), readAfter(name, changes)));
}

TEST(GpuErrors, ALinkThatBrokeOrRecoveredOnceFailsEvenAtFullSpeed) {
  expectCleanPass(checkAfter("AzureH100", {}));
  expectOneFinding(checkAfter("AzureH100", {{"active_links", "16"}}), "nvlink_downed by 2", {3});
  for (const std::string counter : {"replay", "recovery"})
    expectOneFinding(checkAfter("AzureH100", {{counter + ".17", "1"}}), "nvlink_" + counter + " on link 17 by 1", {3});
  for (const std::string counter : {"integrity_errors", "recovery_succeeded", "recovery_failed", "recovery_events"})
    expectOneFinding(checkAfter("OciB200", {{counter + ".4", "1"}}), "nvlink_" + counter + " on link 4 by 1", {3});
}

TEST(GpuErrors, ThoseThatALinkCorrectsAreJudgedAsRates) {
  // The counter of replays starts at 3.
  expectCleanPass(checkAfter("AzureH100", {{"pcie_replays", "4"}}));
  expectPassWithWarning(checkAfter("AzureH100", {{"pcie_replays", "34"}}), "pcie_replay by 31");
  const Checked tooMany = checkAfter("AzureH100", {{"pcie_replays", "35"}});
  expectOneFinding(tooMany, "GPU 5: pcie_replay by 32", {3});
  EXPECT_EQ(tooMany.assessment.findings.at(0).inventory.value().expected, 31);
  for (const auto& [name, counter] : std::vector<std::pair<std::string, std::string>>{
           {"AzureH100", "crc_flit"}, {"AzureH100", "crc_data"}, {"OciB200", "receive_errors"}}) {
    expectCleanPass(checkAfter(name, {{counter + ".17", "1"}}));
    expectOneFinding(checkAfter(name, {{counter + ".17", "90000"}}), "nvlink_" + counter + " on link 17 by 90,000",
                     {3});
  }
}

TEST(GpuErrors, ALongCheckAllowsMoreAndAGpusLinksAddUp) {
  const Inventory usual = read(bare("AzureH100"));
  Inventory odd = readAfter("AzureH100", {{"crc_flit.1", "4000"}, {"crc_flit.2", "4000"}});
  EXPECT_GT(odd.watchedSeconds, 0);
  odd.watchedSeconds = 60;
  expectOneFinding(check(withOddNode(usual, odd)), "nvlink_crc_flit may rise by 6,000", {3});
  odd.watchedSeconds = 120;
  expectPassWithWarning(check(withOddNode(usual, odd)), "nvlink_crc_flit may rise by 12,000");
  odd.watchedSeconds = 7200;
  expectCleanPass(check(withOddNode(usual, odd)));
}

}  // namespace
}  // namespace busbar::test::machines
