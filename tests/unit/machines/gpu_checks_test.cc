// The tests of GPUs by themselves, through the real planner and judge.
#include "cluster/record/baseline.h"
#include "cluster/report/inventory_parts.h"
#include "cluster/stages/investigation.h"
#include "model/failure.h"
#include "tests/unit/machines/checked_cluster.h"
#include "tests/worlds/random.h"

namespace busbar::test::machines::gpu_checks {

using cluster::test::chanceOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

using Spoil = std::function<void(GpuRun&)>;

Inventory h100s(int gpus = 8) {
  static const Inventory kBoard = read(known("AzureH100"));
  Inventory node = gpus == 8 ? kBoard : read(withGpus(gpus, {{"name", "NVIDIA H100 PCIe"}}));
  for (Gpu& gpu : node.gpus) {
    gpu.memoryRate = 3352;
    gpu.pcieMost = {5, 16};
    gpu.powerLimit = gpu.defaultPowerLimit = 700;
    gpu.serial = "1654724119104";
  }
  return node;
}

Evidence clusterOf(int nodes, int gpus = 8) { return evidenceOf(std::vector(nodes, h100s(gpus))); }

Checked checkWith(const Evidence& evidence, const Spoil& spoil) {
  Links links;
  links.spoilGpu = spoil;
  return check(evidence, links);
}

void slow(GpuRun& run, double share) {
  run.result.figure = run.result.figure.value() * share;
  run.result.toGpu *= share;
}

bool isOf(const GpuRun& run, GpuTest test, int node, int gpu) {
  return run.test == test && run.id.node == node && run.id.gpu == gpu;
}

Spoil slowGpu(GpuTest test, int node, int gpu, double share) {
  return [=](GpuRun& run) { slow(run, isOf(run, test, node, gpu) ? share : 1); };
}

// Under a power cap healthy chips differ by a tenth. Launches on one card differ by 2%, and its copies with the host by
// a sixth, or by half in one of fifty; a GPU that shares a PCIe switch gets half while its neighbour copies.
void scatter(GpuRun& run, int64_t seed) {
  const auto test = static_cast<int>(run.test);
  const double ofChip = chanceOf({seed, run.id.node, run.id.gpu});
  const double ofRun = chanceOf({seed, run.id.node, run.id.gpu, test, run.round});
  if (run.test == GpuTest::Compute) slow(run, 1 - 0.1 * ofChip - 0.02 * ofRun);
  if (run.test == GpuTest::HostLink) slow(run, (1 - ofRun / 6) * (seed % 2 == 1 && !run.isAlone ? 0.5 : 1));
  if (chanceOf({seed, run.id.node, run.id.gpu, test, run.round, 1}) < (run.test == GpuTest::HostLink ? 0.02 : 0.002))
    slow(run, 0.55);
}

TEST(GpuChecks, SixtyFourHealthyNodesPassDespiteTheirScatter) {
  for (int seed = 0; seed < 8; ++seed) {
    const Checked checked = checkWith(clusterOf(64), [&](GpuRun& run) { scatter(run, seed); });
    EXPECT_THAT(checked.findings, IsEmpty()) << seed;
    EXPECT_EQ(checked.assessment.verdict(), Verdict::Pass) << seed;
  }
}

TEST(GpuChecks, ASlowGpuAmongSixtyFourNodesIsNamed) {
  const std::tuple<GpuTest, double, const char*> cases[] = {{GpuTest::Compute, 0.75, "compute: "},
                                                            {GpuTest::Memory, 0.8, "memory: "},
                                                            {GpuTest::HostLink, 0.4, "host link: "}};
  for (const auto& [test, share, words] : cases) {
    for (int seed = 0; seed < 2; ++seed) {
      const Checked checked = checkWith(clusterOf(64), [&, test = test, share = share](GpuRun& run) {
        scatter(run, seed);
        slowGpu(test, 41, 5, share)(run);
      });
      expectOneFinding(checked, std::string("host n41, GPU 5, ") + words, {41});
    }
  }
}

TEST(GpuChecks, ALyingGpuAmongSixtyFourNodesIsNamedAtOnceWithItsSerialNumber) {
  for (const GpuTest test : {GpuTest::Compute, GpuTest::Memory, GpuTest::HostLink}) {
    int runs = 0;
    const Checked checked = checkWith(clusterOf(64), [&](GpuRun& run) {
      if (isOf(run, test, 7, 2) && ++runs == 1) run.result = {ProbeStatus::WrongData, 600, "byte 8"};
    });
    expectOneFinding(checked, "wrong data in byte 8", {7});
    EXPECT_EQ(runs, 1);
    const std::vector<Node>& nodes = checked.evidence.nodes;
    EXPECT_EQ(describe(partsOf(checked.assessment.findings.at(0), nodes), nodes),
              "n7 GPU 2 (GPU-00000002, PCI 0000:12:00.0, serial number 1654724119104)");
  }
}

TEST(GpuChecks, AHealthyClusterRunsEachTestOnce) {
  const Checked checked = check(clusterOf(4));
  expectCleanPass(checked);
  EXPECT_EQ(checked.evidence.gpuRuns.size(), 3U * 32);
}

TEST(GpuChecks, AllAlikeUnderTheirHardwareFailAndBlameNobody) {
  // With what the data sheet, the memory's bus and PCIe 5 x16 allow.
  const std::tuple<GpuTest, double, double> cases[] = {
      {GpuTest::Compute, 0.3, 989}, {GpuTest::Memory, 0.75, 3352}, {GpuTest::HostLink, 0.5, 63}};
  for (const auto& [test, share, allowed] : cases) {
    const auto spoil = [test = test, share = share](GpuRun& run) { slow(run, run.test == test ? share : 1); };
    const Checked checked = checkWith(clusterOf(4), spoil);
    expectOneFinding(checked, "all nodes", {});
    const Comparison miss = checked.assessment.findings.at(0).comparison.value();
    EXPECT_EQ(miss.reference, Reference::Hardware);
    EXPECT_NEAR(miss.expected, allowed, 0.5);
  }
}

TEST(GpuChecks, WhereAllAreNearALimitNoneIsBlamedForMissingIt) {
  const Checked checked = checkWith(clusterOf(16), [](GpuRun& run) {
    if (run.test == GpuTest::Memory) run.result.figure = 3352 * (run.id.node == 3 ? 0.69 : 0.71);
  });
  expectOneFinding(checked, "memory: ", {});
}

TEST(GpuChecks, AFewGoodGpusShowThatMostAreSlow) {
  const Checked checked = checkWith(clusterOf(16), [](GpuRun& run) {
    if (run.test == GpuTest::Compute && run.id.node > 0) slow(run, 0.7);
  });
  expectOneFinding(checked, "hosts n1, n2, ", {});
}

TEST(GpuChecks, TheSameWrongDataEverywhereIsTheLibrarys) {
  const Checked checked = checkWith(clusterOf(4), [](GpuRun& run) {
    if (run.test == GpuTest::Compute) run.result = {ProbeStatus::WrongData, 600, "matrix product 1"};
  });
  expectOneFinding(checked, "all nodes, compute: wrong data in matrix product 1", {});
}

TEST(GpuChecks, AGpuThatIsFineAloneFailsButKeepsItsHost) {
  const Checked checked = checkWith(clusterOf(4), [](GpuRun& run) {
    if (run.test == GpuTest::Compute && run.id.node == 2 && !run.isAlone) slow(run, 0.6);
  });
  expectOneFinding(checked, "host n2, GPUs 0-7, compute: at worst 404 TFLOP/s", {});
  EXPECT_THAT(checked.findings.at(0), HasSubstr("only while the node's other GPUs work"));
}

TEST(GpuChecks, ALoweredPowerLimitOrMigIsTheCause) {
  Evidence limited = clusterOf(4);
  limited.nodes[1].inventory.gpus[3].powerLimit = 400;
  expectPassWithWarning(check(limited), "host n1: GPU 3 has a power limit of 400 W, against 700 by default");
  expectOneFinding(checkWith(limited, slowGpu(GpuTest::Compute, 1, 3, 0.7)), "; its power limit is 400 W, against 700",
                   {});

  Evidence partitioned = clusterOf(4);
  partitioned.nodes[1].inventory.gpus[3].isPartitioned = true;
  expectOneFinding(checkWith(partitioned, slowGpu(GpuTest::Compute, 1, 3, 0.14)), "; MIG is on", {});
}

TEST(GpuChecks, APowerLimitExcusesNoSlowMemoryOrHostLink) {
  Evidence limited = clusterOf(4);
  limited.nodes[1].inventory.gpus[3].powerLimit = 650;
  expectOneFinding(checkWith(limited, slowGpu(GpuTest::HostLink, 1, 3, 0.3)), "host link: ", {1});
  expectOneFinding(checkWith(limited, slowGpu(GpuTest::Memory, 1, 3, 0.5)), "memory: ", {1});
}

TEST(GpuChecks, ABusyGpuNeverPassesAndIsNoBadHost) {
  Evidence busy = clusterOf(4);
  busy.nodes[1].inventory.gpus[3].tenants = {{"python3 (pid 42)"}, 1 << 30, 100};
  const Checked unhindered = check(busy);
  EXPECT_EQ(unhindered.assessment.verdict(), Verdict::Inconclusive);
  const Check& hardware = unhindered.assessment.check("hardware");
  EXPECT_THAT(hardware.hosts, ElementsAre(1));
  EXPECT_THAT(hardware.why, testing::AllOf(HasSubstr("GPU 3"), HasSubstr("python3 (pid 42)")));

  Links halved;
  halved.spoilGpu = [](GpuRun& run) { slow(run, run.id.node == 1 && run.id.gpu == 3 ? 0.45 : 1); };
  halved.spoil = [](Measurement& run) {
    const bool hasIt = std::count(run.nodes.begin(), run.nodes.end(), 1) > 0 &&
                       (run.gpus.empty() || std::count(run.gpus.begin(), run.gpus.end(), 3) > 0);
    if (hasIt) run.setFigure(Metric::Busbw, 0.45 * run.busbw());
  };
  expectOneFinding(check(busy, halved), "GPU 3 of n1 is busy with python3 (pid 42), which can explain ", {});
}

TEST(GpuChecks, AProcessThatCannotBeSeenShowsByItsTurns) {
  const auto sharedIn = [](int tests) {
    return checkWith(clusterOf(4), [=](GpuRun& run) {
      run.result.wasShared = run.id.node == 2 && run.id.gpu == 0 && static_cast<int>(run.test) < tests;
    });
  };
  expectCleanPass(sharedIn(1));
  EXPECT_EQ(sharedIn(2).assessment.verdict(), Verdict::Inconclusive);
}

TEST(GpuChecks, AnIdleProcessIsAWarningAndKeepsItsMemory) {
  Evidence idle = clusterOf(4);
  idle.nodes[1].inventory.gpus[3].tenants = {{"python3 (pid 42)"}, 1 << 30, 0};
  const Checked checked = check(idle);
  expectPassWithWarning(checked, "host n1: GPU 3 is also used by python3 (pid 42), with 1 GiB");
  EXPECT_THAT(checked.gaps, Contains(HasSubstr("most of the GPU memory on n1")));
}

TEST(GpuChecks, AGpuThatIsSlowUnderAProcessThatLooksIdleIsNotJudged) {
  Evidence held = clusterOf(4);
  held.nodes[1].inventory.gpus[3].tenants = {{"python3 (pid 42)"}, 1 << 30, 3};
  for (const GpuTest test : {GpuTest::Compute, GpuTest::Memory, GpuTest::HostLink}) {
    const Checked checked = checkWith(held, slowGpu(test, 1, 3, 0.35));
    EXPECT_THAT(checked.findings, IsEmpty());
    EXPECT_EQ(checked.assessment.verdict(), Verdict::Inconclusive);
    expectOneFinding(checkWith(held, slowGpu(test, 1, 4, 0.35)), "host n1, GPU 4, ", {1});
  }
}

TEST(GpuChecks, SlowLinksUnderAProcessAreNotBlamedUnlessAllHostsRunIt) {
  Links halved;
  halved.spoil = [](Measurement& run) {
    if (std::count(run.nodes.begin(), run.nodes.end(), 1) > 0) run.setFigure(Metric::Busbw, 0.45 * run.busbw());
  };
  Evidence held = clusterOf(4);
  held.nodes[1].inventory.gpus[3].laterProcesses = {"python3 (pid 42)"};
  EXPECT_THAT(check(held, halved).assessment.blamedNodes(), IsEmpty());
  for (Node& node : held.nodes) node.inventory.gpus[3].laterProcesses = {"Xorg (pid 7)"};
  EXPECT_THAT(check(held, halved).assessment.blamedNodes(), ElementsAre(1));
}

TEST(GpuChecks, AGpuWithNoRoomForATestDoesNotPass) {
  const Checked checked = checkWith(clusterOf(2), [](GpuRun& run) {
    if (isOf(run, GpuTest::Compute, 1, 0)) run.result = {ProbeStatus::Ok, {}, kGpuIsFull};
  });
  EXPECT_THAT(checked.findings, IsEmpty());
  EXPECT_EQ(checked.assessment.verdict(), Verdict::Inconclusive);
}

TEST(GpuChecks, AHostWhoseProbesFailForTheSetUpOfTheJobIsNotBlamed) {
  const auto blamedFor = [](const std::string& error, int nodes = 4) {
    Links links;
    int probes = 0;
    links.spoil = [&](Measurement& run) {
      if (std::count(run.nodes.begin(), run.nodes.end(), 0) == 0) return;
      run.status = ProbeStatus::Error;
      run.detail = probes++ == 0 ? std::string("out of memory") : error;
    };
    const Checked checked = check(clusterOf(nodes), links);
    EXPECT_EQ(checked.assessment.verdict(), Verdict::Fail);
    return checked.assessment.blamedNodes();
  };
  EXPECT_THAT(blamedFor("Cuda failure 2 'out of memory'"), IsEmpty());
  EXPECT_THAT(blamedFor("Bootstrap : no socket interface found", 1), IsEmpty());
  EXPECT_THAT(blamedFor("Bootstrap : no socket interface found"), ElementsAre(0));
  EXPECT_THAT(blamedFor("Cuda failure 719 'unspecified launch failure'", 1), ElementsAre(0));
}

TEST(GpuChecks, APowerLimitExcusesOnlyWhatItCanCause) {
  Evidence slightly = clusterOf(4);
  slightly.nodes[1].inventory.gpus[3].powerLimit = 690;
  expectOneFinding(checkWith(slightly, slowGpu(GpuTest::Compute, 1, 3, 0.3)), "host n1, GPU 3, compute: ", {1});

  Evidence allAlike = clusterOf(4);
  for (Node& node : allAlike.nodes) {
    for (Gpu& gpu : node.inventory.gpus) gpu.powerLimit = 400;
  }
  expectOneFinding(checkWith(allAlike, slowGpu(GpuTest::Compute, 1, 3, 0.6)), "host n1, GPU 3, compute: ", {1});
}

TEST(GpuChecks, ALinkAboveTheGpusIsTheirStandardDownToHalfOfTheirOwn) {
  const auto under = [](PcieLink above, double figure) {
    Evidence narrow = clusterOf(2);
    for (Node& node : narrow.nodes) {
      for (Gpu& gpu : node.inventory.gpus) gpu.narrowestAbove = above;
    }
    return checkWith(narrow, [&](GpuRun& run) {
      if (run.test == GpuTest::HostLink) run.result.figure = figure;
    });
  };
  expectCleanPass(under({4, 16}, 26));
  expectOneFinding(under({4, 2}, 3.2), "all nodes, host link: ", {});
}

TEST(GpuChecks, ALoneGpuPassesByItsHardwareAndIsHeldToItsBaseline) {
  Evidence lone = clusterOf(1, 1);
  const Checked good = check(lone);
  expectCleanPass(good);
  EXPECT_EQ(good.assessment.check("compute").result, Result::Measured);

  StoredCheck stored;
  stored.evidence = good.evidence;
  stored.status = "pass";
  lone.criteria.baseline = baselineOf(stored, lone);
  expectCleanPass(check(lone));
  expectOneFinding(checkWith(lone, slowGpu(GpuTest::Compute, 0, 0, 0.8)), "against 230 in the baseline", {0});
}

TEST(GpuChecks, WhatCouldNotRunOrWasLeftOutIsListed) {
  const Checked noBlas = checkWith(clusterOf(2), [](GpuRun& run) {
    if (run.test == GpuTest::Compute) run.result = {ProbeStatus::Ok, {}, "cuBLAS could not be loaded"};
  });
  expectCleanPass(noBlas);
  EXPECT_THAT(noBlas.gaps, Contains(testing::AllOf(HasSubstr("n0, n1"), HasSubstr("cuBLAS"))));

  Evidence hurried = clusterOf(2);
  hurried.method.testsGpus = false;
  const Checked leftOut = check(hurried);
  EXPECT_THAT(leftOut.evidence.gpuRuns, IsEmpty());
  EXPECT_THAT(leftOut.gaps, Contains(HasSubstr("the GPUs' compute, memory and host link")));
}

TEST(GpuChecks, ACheckThatWasCutShortHasNotJudgedThem) {
  EXPECT_EQ(assess(clusterOf(1, 1)).check("memory").result, Result::NotJudged);
}

// What NVML says, through the real reader.
Inventory readWith(const Settings& atStart, const Settings& later = {}) {
  Machine described = withGpus(2, {{"name", "NVIDIA L40S"}});
  for (const auto& [key, value] : atStart) described.gpus[1][key] = value;
  RunningMachine machine(described);
  const std::vector<GpuTenants> tenants = machine.tenants();
  const auto observer = machine.observe();
  observer->setTenants(tenants);
  machine.setReadings(1, later);
  return inventoryOf({observer->view()});
}

Checked checkOdd(const Settings& atStart, const Settings& later = {}) {
  return check(withOddNode(readWith({}), readWith(atStart, later)));
}

TEST(GpuUse, XidsOfHardwareFailTheHostAndOthersWarn) {
  expectOneFinding(checkOdd({}, {{"xids", "45 79 79"}}), "host n3: GPU 1 raised Xid 79 (it fell off the bus)", {3});
  expectPassWithWarning(checkOdd({}, {{"xids", "31 43"}}), "host n3: GPU 1 raised Xid 31, 43");
  EXPECT_THAT(checkOdd({{"no_events", "1"}}).gaps, Contains(HasSubstr("Xid events on n3")));
}

TEST(GpuUse, SettingsAreRead) {
  expectPassWithWarning(checkOdd({{"power_limit", "250000"}, {"default_power_limit", "350000"}}),
                        "a power limit of 250 W, against 350");
  expectPassWithWarning(checkOdd({{"mig", "1"}}), "GPU 1 has MIG on");
  expectCleanPass(checkOdd({{"mig", "0"}, {"serial", "12"}, {"used_bytes", "3407872"}, {"busy_percent", "100"}}));
}

TEST(GpuUse, AProcessIsNamedWithoutItsArguments) {
  const Settings training{{"processes", "42 43"}, {"program.42", "/usr/bin/python3 --token /x/secret"}};
  EXPECT_THAT(readWith(training).gpus[1].tenants.processes, ElementsAre("python3 (pid 42)", "pid 43"));
  const Gpu later = readWith({}, training).gpus[1];
  EXPECT_FALSE(later.tenants.exist());
  EXPECT_THAT(later.laterProcesses, ElementsAre("python3 (pid 42)"));
}

TEST(GpuUse, AProcessInAnotherContainerShowsByItsMemory) {
  const Checked checked = checkOdd({{"used_bytes", "9000000000"}, {"busy_percent", "80"}});
  const Check& hardware = checked.assessment.check("hardware");
  EXPECT_EQ(hardware.result, Result::NotJudged);
  EXPECT_THAT(hardware.hosts, ElementsAre(3));
  EXPECT_THAT(hardware.why, HasSubstr("GPU 1"));
}

// The burn-in, on four nodes unless it says otherwise.
Checked soakWith(const Spoil& spoil, const std::function<void(Measurement&)>& spoilLinks = {},
                 Evidence evidence = clusterOf(4)) {
  evidence.method.soakSeconds = 20;
  Links links;
  bool isSoaking = false;
  links.spoilGpu = [&](GpuRun& run) {
    if (run.test == GpuTest::Soak) spoil(run);
  };
  links.soakBegins = [&] { isSoaking = true; };
  links.spoil = [&](Measurement& run) {
    if (isSoaking && spoilLinks && run.scope != Scope::Cluster) spoilLinks(run);
  };
  return check(evidence, links);
}

TEST(GpuSoak, LinksAndGpusThatSlowEachOtherAlikePass) {
  const auto quartered = [](Measurement& run) { run.setFigure(Metric::Busbw, run.busbw() / 4); };
  for (const int nodes : {1, 2, 3, 4}) {
    // The GPUs of the third node of three rest, and keep their speed.
    const Checked checked =
        soakWith([&](GpuRun& run) { slow(run, nodes == 3 ? 1 : 0.6); }, quartered, clusterOf(nodes));
    expectCleanPass(checked);
    EXPECT_EQ(checked.evidence.soak.value().gpus.at({0, 7}).rounds, 20);
  }
}

TEST(GpuSoak, AGpuThatSlowsWhenHotIsNamedAndOneBadRoundIsAWarning) {
  const auto slowIn = [](int first, int last) {
    return soakWith([=](GpuRun& run) {
      if (isOf(run, GpuTest::Soak, 2, 6) && run.round >= first && run.round <= last) slow(run, 0.5);
    });
  };
  expectOneFinding(slowIn(15, 20), "host n2, GPU 6, soak: 336 TFLOP/s, against the usual 673; slow in 6 of 20", {2});
  expectPassWithWarning(slowIn(15, 15), "slow in 1 of 20 rounds");
}

TEST(GpuSoak, OneOfTwoGpusIsHeldToTheOther) {
  const auto slowSecond = [](double share) {
    return soakWith([=](GpuRun& run) { slow(run, run.id.gpu == 1 ? share : 1); }, {}, clusterOf(1, 2));
  };
  EXPECT_THAT(slowSecond(0.88).findings, IsEmpty());
  expectOneFinding(slowSecond(0.4), "host n0, GPU 1, soak: ", {0});
}

TEST(GpuSoak, SlowRoundsUnderAnotherProcessAreNotJudged) {
  Evidence held = clusterOf(4);
  held.nodes[2].inventory.gpus[6].tenants = {{"python3 (pid 42)"}, 1 << 30, 0};
  const Checked checked = soakWith(slowGpu(GpuTest::Soak, 2, 6, 0.5), {}, held);
  EXPECT_THAT(checked.findings, IsEmpty());
  EXPECT_EQ(checked.assessment.check("soak").result, Result::NotJudged);
}

TEST(GpuSoak, AWrongProductEndsThatGpusPart) {
  const Checked checked = soakWith([](GpuRun& run) {
    if (isOf(run, GpuTest::Soak, 2, 6) && run.round == 5) run.result = {ProbeStatus::WrongData, 600, "product 9"};
  });
  expectOneFinding(checked, "host n2, GPU 6, soak: wrong data in product 9", {2});
  EXPECT_EQ(checked.assessment.check("soak").result, Result::Failed);
  EXPECT_EQ(checked.evidence.soak.value().gpus.at({2, 6}).rounds, 5);
}

TEST(GpuSoak, ALinkThatDipsUnderComputeIsStillFound) {
  for (const int nodes : {1, 4}) {
    int probes = 0;
    const auto flapping = [&](Measurement& run) {
      const bool dips = std::count(run.nodes.begin(), run.nodes.end(), 0) > 0 && probes++ / 8 % 2 == 1;
      run.setFigure(Metric::Busbw, run.busbw() * (dips ? 0.1 : 0.5));
    };
    const Checked checked = soakWith([](GpuRun& /*healthy*/) {}, flapping, clusterOf(nodes));
    EXPECT_THAT(checked.findings, ElementsAre(HasSubstr("dipped or stalled in "))) << nodes;
  }
}

}  // namespace busbar::test::machines::gpu_checks
