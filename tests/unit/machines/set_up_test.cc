// How a job is set up on healthy machines: versions, settings, plugins and cores.
#include <sched.h>

#include <algorithm>
#include <thread>

#include "backend/nccl_log/log_parser.h"
#include "tests/unit/machines/checked_cluster.h"

namespace busbar::test::machines {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;

const Inventory& azureH100() {
  static const Inventory kInventory = read(known("AzureH100"));
  return kInventory;
}

Inventory withFact(const std::string& subject, const std::string& value) {
  Inventory inventory = azureH100();
  inventory.facts[subject] = value;
  return inventory;
}

Transport transportVia(const std::string& path) {
  LogParser parser;
  parser.read("a:7:9 [0] NCCL INFO Channel 00/0 : 0[0] -> 8[0] [send] via " + path + "\n");
  return parser.take(0).begin()->first;
}

TEST(Differences, AGpuFewerFailsTheHostAndOthersWarn) {
  Machine sevenGpus = known("AzureH100");
  sevenGpus.gpus.pop_back();
  expectOneFinding(check(withOddNode(azureH100(), read(sevenGpus))),
                   "host n3: the number of GPUs is 7, against 8 for its peers", {3});
  expectPassWithWarning(check(withOddNode(azureH100(), withFact("the driver version", "570"))), "'570' for n3");
  Evidence evidence = withOddNode(azureH100(), azureH100());
  evidence.nodes[0].machine = evidence.nodes[2].machine = "one boot";
  expectPassWithWarning(check(evidence), "n0, n2 share one physical machine");
}

TEST(Differences, ThatWouldHangStopTheProbes) {
  const Inventory older = withFact("the NCCL version", "2.27.5");
  const Checked checked = check(withOddNode(azureH100(), older));
  expectOneFinding(checked, "host n3: the NCCL version is 2.27.5, against 2.28.9", {3});
  EXPECT_THAT(checked.evidence.measurements, IsEmpty());
  expectOneFinding(check(evidenceOf({azureH100(), older})), "the NCCL version", {});

  Machine configured = known("AzureH100");
  configured.files["etc/nccl.conf"] = "NCCL_ALGO=Tree";
  expectOneFinding(check(withOddNode(azureH100(), read(configured))), "NCCL_ALGO is Tree, against unset", {3});
}

TEST(Differences, BetweenTheProcessesOfEveryNodeWouldHangToo) {
  const RunningMachine machine(known("AzureH100"));
  std::vector<ProcessView> views{machine.observe(0, 4)->view(), machine.observe(4, 4)->view()};
  views[1].facts["NCCL_PROTO"] = "LL";
  const Checked checked = check(evidenceOf(std::vector(2, inventoryOf(views))));
  expectOneFinding(checked, "every node: NCCL_PROTO is LL or unset, from process to process", {});
  EXPECT_THAT(checked.evidence.measurements, IsEmpty());
}

TEST(Plugins, ThoseOfHpcxAreRdmaAndHeldToTheLineRate) {
  Evidence evidence = withOddNode(azureH100(), azureH100());
  evidence.criteria.requiredTransport = RequiredTransport::Rdma;
  for (const char* path : {"NET/NCCL RDMA Plugin v8/1/GDRDMA", "NET/SPCX/1/GDRDMA(PCI)", "NET/Unheard/1/GDRDMA"}) {
    expectCleanPass(check(evidence, {46, transportVia(path)}));
    expectOneFinding(check(evidence, {4.6, transportVia(path)}), "line rate", {});
  }
}

TEST(Plugins, ARuleThatAnUnknownOneSkipsIsNotTested) {
  const Checked checked = check(withOddNode(azureH100(), azureH100()), {4.6, transportVia("NET/Unheard/1")});
  EXPECT_THAT(checked.gaps, Contains(HasSubstr("line rate")));
}

TEST(Plugins, OneHostWithoutGpuDirectFailsAlone) {
  for (const std::string plugin : {"NET/IB/0", "NET/Unheard/0"}) {
    Links links{46, transportVia(plugin + "/GDRDMA")};
    links.spoil = [&](Measurement& run) {
      if (run.scope == Scope::Node || std::count(run.nodes.begin(), run.nodes.end(), 1) == 0) return;
      run.transport = transportVia(plugin);
      run.setFigure(Metric::Busbw, run.busbw() * 0.45);
    };
    SCOPED_TRACE(plugin);
    expectOneFinding(check(withOddNode(azureH100(), azureH100()), links), "n1", {1});
  }
}

Inventory withCores(const std::vector<CoreUse>& processes) {
  Inventory inventory = azureH100();
  inventory.cores = 0;
  addCoreUse(processes, inventory);
  return inventory;
}

TEST(Cores, AreLackingOnlyIfManyThreadsShareEach) {
  EXPECT_TRUE(withCores({{{0}, 96, {}, 16}}).lacksCores);
  EXPECT_TRUE(withCores(std::vector<CoreUse>(8, {{0, 48}, 96, {}, 2})).lacksCores);
  EXPECT_TRUE(withCores({{{0, 1, 2, 3, 4, 5, 6, 7}, 8, 2, 16}}).lacksCores);
  EXPECT_FALSE(withCores({{{0}, 96, {}, 2}, {{1}, 96, {}, 2}, {{2}, 96, {}, 2}}).lacksCores);
  EXPECT_FALSE(withCores({{{0, 1}, 2, {}, 16}}).lacksCores);
}

TEST(Cores, AreReadFromTheBindingAndTheContainersLimit) {
  Machine limited{known("AzureH100").gpus};
  limited.files["sys/fs/cgroup/cpu.max"] = "50000 100000";
  const RunningMachine machine(limited);
  CoreUse use;
  std::thread([&] {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    use = machine.observe()->view().coreUse;
  }).join();
  EXPECT_EQ(use.cores.size(), 1U);
  EXPECT_EQ(use.quota, 0.5);
  EXPECT_EQ(use.busyThreads, 16);
}

TEST(Cores, ABindingThatSlowsEveryRailIsNamed) {
  const Inventory bound = withCores({{{0}, 96, {}, 16}});
  const Checked checked = check(withOddNode(bound, bound), {6});
  ASSERT_EQ(checked.findings.size(), 1U);
  EXPECT_EQ(checked.assessment.findings[0].pattern, Pattern::Binding);
  EXPECT_THAT(checked.findings[0], HasSubstr("core"));
  EXPECT_THAT(checked.blamed, IsEmpty());
}

}  // namespace
}  // namespace busbar::test::machines
