// What every PASS must have earned, on every machine of the catalogue.
#include "cluster/judge/node_design.h"
#include "cluster/stages/investigation.h"
#include "tests/unit/machines/checked_cluster.h"
#include "util/text.h"

namespace busbar::test::machines::earned_pass {

using testing::IsEmpty;

// One sort of figure. A latency is worse if it is higher.
struct Figure {
  const char* name;
  Scope scope;
  const char* test;
  Metric metric = Metric::Busbw;

  bool isIn(const Measurement& run) const { return run.scope == scope && *run.test == test && run.figure(metric); }
  void worsen(Measurement& run, double share) const {
    if (isIn(run)) run.setFigure(metric, *run.figure(metric) * (metric == Metric::Busbw ? share : 1 / share));
  }
};

const Figure kInside{"inside", Scope::Node, "all_reduce"};
const Figure kExchanges{"exchanges", Scope::Duplex, "exchange"};
const Figure kLatency{"latency", Scope::Duplex, "exchange", Metric::Latency};
const Figure kFigures[] = {kInside,
                           kExchanges,
                           kLatency,
                           {"sends", Scope::Rail, "send"},
                           {"loops", Scope::Loop, "send"},
                           {"all_reduce", Scope::Cluster, "all_reduce"},
                           {"all_gather", Scope::Cluster, "all_gather"},
                           {"alltoall", Scope::Cluster, "alltoall"}};

Evidence clusterOf(const Inventory& inventory, int nodes) {
  Evidence evidence = evidenceOf(std::vector(nodes, inventory));
  evidence.method.canLoopNics = nodes == 1 && inventory.lineRate;
  return evidence;
}

Checked withAll(const Figure& figure, double share, const Evidence& evidence) {
  Links links;
  links.spoil = [&](Measurement& run) { figure.worsen(run, share); };
  return check(evidence, links);
}

void expectFailureOfAll(const Checked& checked, const char* key) {
  EXPECT_EQ(checked.assessment.check(key).result, Result::Failed) << key;
  EXPECT_EQ(checked.findings.size(), 1U) << key << ": " << join(checked.findings, "\n");
  EXPECT_THAT(checked.blamed, IsEmpty()) << key;
}

class EveryMachine : public testing::TestWithParam<KnownMachine> {
 protected:
  const Inventory inventory = read(GetParam().machine);
  const Node node = clusterOf(inventory, 1).nodes[0];
  const bool hasNvswitch = nvlinksOf(node) && node.gpus() >= 4;
};

TEST_P(EveryMachine, GetsAVerdictAloneAndAsAPair) {
  const Checked alone = check(clusterOf(inventory, 1));
  EXPECT_THAT(alone.findings, IsEmpty());
  const bool hasStandard = hasNvswitch || inventory.lineRate;
  if (hasStandard && node.gpus() > 1) {
    EXPECT_EQ(alone.assessment.verdict(), Verdict::Pass);
  }
  if (inventory.lineRate) {
    EXPECT_EQ(check(clusterOf(inventory, 2)).assessment.verdict(), Verdict::Pass);
  }
}

TEST_P(EveryMachine, FailsWhatIsBadOnEveryNode) {
  for (const int nodes : {1, 2, 4}) {
    SCOPED_TRACE(nodes);
    const Evidence evidence = clusterOf(inventory, nodes);
    const Checked slowInside = withAll(kInside, 0.3, evidence);
    EXPECT_THAT(slowInside.blamed, IsEmpty());
    if (hasNvswitch && (nodes == 1 || inventory.lineRate)) expectFailureOfAll(slowInside, "inside_nodes");
    if (nodes == 1 || !inventory.lineRate) continue;
    Links halved;
    halved.spoil = [](Measurement& run) { kExchanges.worsen(run, run.route == Route::Network ? 0.5 : 1); };
    expectFailureOfAll(check(evidence, halved), "duplex");
    const Checked late = withAll(kLatency, 12.0 / 220, evidence);
    if (activeComputeCablesOf(inventory)[0]->linkLayer == "EFA") {
      EXPECT_EQ(late.assessment.check("latency").result, Result::Warned);
    } else {
      expectFailureOfAll(late, "latency");
    }
  }
}

// Each figure of each end of each rail, of the last node.
TEST_P(EveryMachine, NeverPassesWithoutAnOwedMeasurement) {
  for (const int nodes : {1, 3}) {
    const Checked whole = check(clusterOf(inventory, nodes));
    EXPECT_THAT(whole.blamed, IsEmpty());
    if (whole.assessment.verdict() != Verdict::Pass) continue;
    std::set<std::tuple<const Figure*, Route, size_t, std::vector<int>>> owed;
    for (const Measurement& run : whole.evidence.measurements) {
      const size_t end = std::find(run.nodes.begin(), run.nodes.end(), nodes - 1) - run.nodes.begin();
      const bool isOfLastGpu = run.gpus.empty() || std::count(run.gpus.begin(), run.gpus.end(), node.gpus() - 1) > 0;
      // Exchanges over NVLink only repeat its sends.
      const bool isExtra = run.scope == Scope::Duplex && run.route == Route::Nvlink;
      for (const Figure& figure : kFigures) {
        if (figure.isIn(run) && end < run.nodes.size() && isOfLastGpu && !isExtra)
          owed.insert({&figure, run.route, end, run.gpus});
      }
    }
    ASSERT_THAT(owed, testing::Not(IsEmpty()));
    for (const auto& [figure, route, end, gpus] : owed) {
      Evidence less = whole.evidence;
      less.measurements.clear();
      for (Measurement run : whole.evidence.measurements) {
        const bool hasNode = run.scope == Scope::Rail ? run.nodes[end % 2] == nodes - 1
                                                      : std::count(run.nodes.begin(), run.nodes.end(), nodes - 1) > 0;
        const bool isIt = figure->isIn(run) && run.route == route && run.gpus == gpus && hasNode;
        if (isIt) run.setFigure(figure->metric, std::nullopt);
        if (run.figure(Metric::Busbw)) less.measurements.push_back(run);
      }
      EXPECT_NE(assess(less).verdict(), Verdict::Pass) << figure->name << " of " << nodes;
    }
  }
}

int rankOf(Verdict verdict) {
  return verdict == Verdict::Pass ? 2 : static_cast<int>(verdict == Verdict::Inconclusive);
}

// A link that has no standard of its own counts with its own figure in the prediction for the whole cluster. Only there
// can a worse figure excuse another, so such machines start from health.
TEST_P(EveryMachine, NeverDoesBetterForAWorseFigure) {
  const Checked healthy = check(clusterOf(inventory, 2));
  std::vector<Evidence> starts{healthy.evidence};
  for (const Figure& figure : kFigures) {
    const bool hasStandards = hasNvswitch && inventory.lineRate;
    if (!hasStandards || figure.scope == Scope::Loop) continue;
    // Just past its limit, where a lower standard would let it pass.
    for (double share = 0.7; share > 0.05; share *= 0.8) {
      Evidence spoilt = healthy.evidence;
      for (Measurement& run : spoilt.measurements) figure.worsen(run, share);
      if (assess(spoilt).verdict() == Verdict::Pass) continue;
      starts.push_back(spoilt);
      break;
    }
  }
  for (const Evidence& start : starts) {
    const int atFirst = rankOf(assess(start).verdict());
    for (const Figure& figure : kFigures) {
      int before = atFirst;
      for (const double share : {0.8, 0.6, 0.2}) {
        Evidence worse = start;
        for (Measurement& run : worse.measurements) figure.worsen(run, share);
        const int after = rankOf(assess(worse).verdict());
        EXPECT_LE(after, std::exchange(before, after)) << figure.name << " at " << share;
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(EarnedPass, EveryMachine, testing::ValuesIn(knownMachines()),
                         [](const auto& instance) { return instance.param.name; });

Evidence twoOf(const char* machine) { return clusterOf(read(known(machine)), 2); }

TEST(EarnedPass, PlainSocketsFailUnlessTheyAreWhatWasBought) {
  Evidence evidence = twoOf("HgxB200WithoutNetwork");
  expectOneFinding(check(evidence), "plain TCP", {});
  evidence.criteria.nodeGbps = 128;
  expectCleanPass(check(evidence));
  evidence.criteria.nodeGbps = 400;
  expectOneFinding(check(evidence), "of --node-gbps 400", {});
  evidence.criteria = {};
  evidence.criteria.minRailBusbw = 1;
  expectCleanPass(check(evidence));
}

TEST(EarnedPass, TheOfferIsHeldToThePortsAndToTheRails) {
  Evidence evidence = twoOf("DgxH100");
  evidence.criteria.nodeGbps = 3200;
  expectCleanPass(check(evidence));
  evidence.nodes = twoOf("HgxH100WithFourNics").nodes;
  expectOneFinding(check(evidence), "under --node-gbps 3200", {});
  evidence.nodes = twoOf("GcpA3Mega").nodes;
  expectOneFinding(check(evidence), "of --node-gbps 3200", {});
  evidence.criteria.nodeGbps = 1600;
  expectCleanPass(check(evidence));
}

TEST(EarnedPass, TheOfferIsNotJudgedOnPartOfAMachine) {
  Evidence evidence = twoOf("DgxH100");
  evidence.criteria.nodeGbps = 4000;
  for (Node& node : evidence.nodes) node.inventory.gpusInMachine = 16;
  const Checked checked = check(evidence);
  EXPECT_EQ(checked.assessment.verdict(), Verdict::Inconclusive);
  EXPECT_THAT(checked.findings, IsEmpty());
}

TEST(EarnedPass, PeersDoNotVouchForATenthOfTheUsualNetwork) {
  const Checked checked = withAll({"sends", Scope::Rail, "send"}, 0.1, clusterOf(read(known("GcpA3Mega")), 4));
  EXPECT_EQ(checked.assessment.check("node_network").result, Result::NotJudged);
}

TEST(EarnedPass, AUsersFloorReplacesOurStandard) {
  Evidence evidence = twoOf("DgxH100");
  evidence.criteria.minIntraBusbw = 100;
  evidence.criteria.minAlltoallBusbw = 1;
  evidence.criteria.maxLatency = 300;
  Links links;
  links.insideNode = 130;
  links.spoil = [](Measurement& run) {
    kLatency.worsen(run, 12.0 / 220);
    if (*run.test == "alltoall") run.setFigure(Metric::Busbw, 2);
  };
  expectCleanPass(check(evidence, links));
}

TEST(EarnedPass, RanksThatShareAGpuOrAForcedAlgorithmAreNotHeldToNvlink) {
  Evidence sharing = clusterOf(read(known("HgxB200WithoutNetwork")), 1);
  Evidence forced = sharing;
  sharing.method.ranksShareGpus = true;
  forced.nodes[0].inventory.facts["NCCL_ALGO"] = "Tree";
  Links slow;
  slow.insideNode = 90;
  for (const Evidence& evidence : {sharing, forced}) {
    const Assessment assessment = check(evidence, slow).assessment;
    EXPECT_EQ(assessment.check("inside_nodes").result, Result::Measured);
    EXPECT_EQ(assessment.verdict(), evidence.method.ranksShareGpus ? Verdict::Pass : Verdict::Inconclusive);
  }
}

TEST(EarnedPass, ALoopIsHeldToThePortsThatItUsed) {
  const Evidence tray = clusterOf(read(known("Gb200Tray")), 1);
  expectCleanPass(check(tray));
  EXPECT_EQ(withAll({"loops", Scope::Loop, "send"}, 0.5, tray).assessment.check("nic_loop").result, Result::Failed);
}

TEST(EarnedPass, RailsWithFewChannelsAreHeldToWhatThoseCarry) {
  Links newer;
  newer.ncclVersion = 23007;
  const Checked checked = check(twoOf("H100PcieWithNdr"), newer);
  expectCleanPass(checked);
  EXPECT_THAT(checked.gaps, testing::Contains(testing::HasSubstr("the rest of the line rate")));
}

TEST(EarnedPass, RailsThatShareANicOfAPluginMayDiffer) {
  Evidence evidence = clusterOf(read(known("GcpA3High")), 4);
  evidence.criteria.nodeGbps = 700;
  Links uneven;
  uneven.spoil = [](Measurement& run) {
    if (run.scope == Scope::Rail || run.scope == Scope::Duplex)
      run.setFigure(Metric::Busbw, run.busbw() * (run.gpus[0] % 2 == 0 ? 1.3 : 0.7));
  };
  expectCleanPass(check(evidence, uneven));
}

TEST(EarnedPass, ANodeThatNeverCameLeavesNoMajorityOfGpuCounts) {
  const Inventory whole = read(known("AwsG4dn"));
  Inventory half = whole;
  half.gpus.resize(2);
  Evidence evidence = evidenceOf({whole, whole, half, {}});
  evidence.nodes[3].presence = Presence::Absent;
  EXPECT_THAT(check(evidence).blamed, IsEmpty());
}

TEST(EarnedPass, GpuDirectThatIsOffEverywhereIsNamed) {
  Links links;
  links.network = Transport{"NET/IB", Medium::Rdma, false};
  expectPassWithWarning(check(twoOf("DgxH100"), links), "GPUDirect is off");
}

TEST(EarnedPass, EachKindOfAMixedClusterHasItsOwnStandard) {
  const Inventory fast = read(known("DgxH100"));
  Inventory slow = fast;
  for (RdmaPort& port : slow.ports) port.gigabits /= 2;
  chooseComputePorts(slow);
  const Checked checked = check(evidenceOf({fast, fast, slow, fast, fast, fast}));
  EXPECT_EQ(checked.findings.size(), 1U) << join(checked.findings, "\n");
  EXPECT_THAT(checked.blamed, IsEmpty());
}

}  // namespace busbar::test::machines::earned_pass
