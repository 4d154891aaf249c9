// Floors, baselines, the line rate, transports, and what the whole cluster is held to.
#include "tests/unit/judge/checks.h"

namespace busbar::cluster::test::standards {

CheckedWorld withLineRate(int nodes, int gpus, double rate) {
  CheckedWorld check(nodes, gpus);
  for (Node& node : check.evidence.nodes) node.inventory.lineRate = rate;
  return check;
}

TEST(Standards, WithNothingToJudgeByItIsInconclusive) {
  for (const auto& [nodes, gpus] : {std::pair(1, 1), {1, 8}, {2, 1}}) {
    CheckedWorld check(nodes, gpus);
    EXPECT_EQ(check.run().verdict(), Verdict::Inconclusive);
    EXPECT_THAT(check.untested(), Not(IsEmpty()));
  }
}

TEST(Standards, FloorsAndBaselinesCatchAClusterThatIsSlowEverywhere) {
  const double whole = CheckedWorld(4, 2).run().rung(Level::WholeCluster, "all_reduce").median;
  const std::vector<std::function<void(Criteria&, double)>> standards{
      [](Criteria& criteria, double share) { criteria.minIntraBusbw = kInsideRate * share; },
      [](Criteria& criteria, double share) { criteria.minRailBusbw = kRailRate * share; },
      [&](Criteria& criteria, double share) { criteria.minClusterBusbw = whole * share; },
      [](Criteria& criteria, double share) { criteria.baseline.emplace().insideNode[2] = kInsideRate * share / 0.85; },
      [](Criteria& criteria, double share) { criteria.baseline.emplace().railOverNetwork = kRailRate * share / 0.85; },
      [&](Criteria& criteria, double share) {
        criteria.baseline.emplace().ranks = 8;
        criteria.baseline->wholeCluster["alltoall"] = whole * share / 0.85;
      }};
  for (const auto& set : standards) {
    for (const double share : {0.99, 1.01}) {
      CheckedWorld check(4, 2);
      set(check.evidence.criteria, share);
      EXPECT_EQ(check.run().findings().size(), share < 1 ? 0U : 1U);
      EXPECT_EQ(check.verdict(), share < 1 ? Verdict::Pass : Verdict::Fail);
      EXPECT_THAT(check.blamed(), IsEmpty());
    }
  }
}

TEST(Standards, AFloorJudgesASingleNode) {
  CheckedWorld check(1, 8);
  check.evidence.criteria.minIntraBusbw = 500;
  EXPECT_THAT(check.run().findings(), ElementsAre(HasSubstr("--min-intra-busbw 500")));
  EXPECT_EQ(check.assessment.check("inside_nodes").result, Result::Failed);
  EXPECT_THAT(check.assessment.check("inside_nodes").hosts, ElementsAre(0));
  EXPECT_THAT(check.blamed(), IsEmpty());
}

TEST(Standards, ABaselineWithNothingToCompareSaysSo) {
  CheckedWorld check(1, 8);
  check.evidence.criteria.baseline.emplace().insideNode[4] = 400;
  EXPECT_THAT(check.run().untested(), Contains(StartsWith("--baseline")));
  EXPECT_EQ(check.verdict(), Verdict::Inconclusive);
}

TEST(Standards, TheLineRateWarnsUnder90AndFailsUnder70Percent) {
  CheckedWorld good = withLineRate(2, 1, kRailRate / 0.91);
  EXPECT_EQ(good.run().verdict(), Verdict::Pass);
  EXPECT_THAT(good.warnings(), IsEmpty());
  CheckedWorld fair = withLineRate(2, 1, kRailRate / 0.89);
  EXPECT_EQ(fair.run().verdict(), Verdict::Pass);
  EXPECT_THAT(fair.warnings(), ElementsAre(HasSubstr("89% of the line rate")));
  EXPECT_THAT(withLineRate(2, 1, kRailRate / 0.69).run().findings(), ElementsAre(HasSubstr("69% of the line rate")));
}

void useTcp(Measurement& run) { run.transport = Transport{"NET/Socket", Medium::Tcp}; }

TEST(Standards, TcpFailsWhereRdmaPortsAreActiveOrRdmaIsRequired) {
  CheckedWorld withPorts = withLineRate(4, 1, 50);
  EXPECT_THAT(withPorts.run(useTcp).findings(), ElementsAre(HasSubstr("NET/Socket")));
  EXPECT_EQ(withPorts.assessment.findings.at(0).pattern, Pattern::ShunsRdma);
  EXPECT_THAT(withPorts.blamed(), IsEmpty());
  EXPECT_EQ(CheckedWorld(4, 1).run(useTcp).verdict(), Verdict::Pass);
  CheckedWorld required(4, 1);
  required.evidence.criteria.requiredTransport = RequiredTransport::Rdma;
  EXPECT_THAT(required.run(useTcp).findings(), ElementsAre(HasSubstr("--require-transport")));
}

TEST(Standards, AHostWithoutGpuDirectIsNamedAloneUnderAnyPlugin) {
  for (const Medium medium : {Medium::Rdma, Medium::OtherNetwork}) {
    CheckedWorld check(8, 1);
    check.run([&](Measurement& run) {
      run.transport = involves(run, 2) ? Transport{"NET/New", medium} : Transport{"NET/New", Medium::Rdma, true};
    });
    EXPECT_THAT(check.findings(), ElementsAre(HasSubstr("without the GPUDirect of its peers")));
    EXPECT_THAT(check.blamed(), ElementsAre(2));
  }
}

Alteration wholeClusterAt(double share) {
  return [share](Measurement& run) { slow(run, run.scope == Scope::Cluster ? share : 1); };
}

TEST(Standards, TheWholeClusterIsHeldToWhatItsNodesAndRailsPredict) {
  EXPECT_THAT(CheckedWorld(8, 8).run(wholeClusterAt(0.8)).warnings(), IsEmpty());
  CheckedWorld lagging(8, 8);
  EXPECT_EQ(lagging.run(wholeClusterAt(0.6)).verdict(), Verdict::Pass);
  EXPECT_THAT(lagging.warnings(), ElementsAre(StartsWith("all_reduce over all 64 GPUs")));
  EXPECT_EQ(lagging.assessment.check("all_gather").result, Result::Warned);
  CheckedWorld tenth(8, 8);
  EXPECT_THAT(tenth.run(wholeClusterAt(0.1)).findings(), ElementsAre(HasSubstr("10% of the ")));
  EXPECT_THAT(tenth.blamed(), IsEmpty());
  CheckedWorld tolerant(8, 8);
  tolerant.evidence.criteria.tolerance = 0.95;
  EXPECT_EQ(tolerant.run(wholeClusterAt(0.1)).verdict(), Verdict::Pass);
}

TEST(Standards, UnderTheClustersOwnFloorThePredictionOfItsRingsOnlyWarns) {
  const auto ringsAt = [](double share) {
    return [=](Measurement& run) { slow(run, run.scope == Scope::Cluster && *run.test != "alltoall" ? share : 1); };
  };
  const double whole = CheckedWorld(8, 8).run().rung(Level::WholeCluster, "all_reduce").median;
  for (const double share : {0.19, 0.21}) {
    CheckedWorld check(8, 8);
    check.evidence.criteria.minClusterBusbw = 0.2 * whole;
    EXPECT_EQ(check.run(ringsAt(share)).verdict(), share < 0.2 ? Verdict::Fail : Verdict::Pass);
    EXPECT_EQ(check.assessment.check("all_gather").result, Result::Warned);
  }
}

// On real TCP with a NIC for each of four ranks, its all-reduce was as fast as one rail.
TEST(Standards, TheOneRingOfTheHostBackendIsHeldToOneRail) {
  for (const double share : {1.0, 0.4}) {
    CheckedWorld check(5, 4);
    check.evidence.method.onGpus = false;
    check.run([&](Measurement& run) {
      if (run.scope == Scope::Cluster && *run.test != "alltoall") run.setFigure(Metric::Busbw, share * kRailRate);
    });
    EXPECT_EQ(check.assessment.check("all_reduce").result, share == 1 ? Result::Passed : Result::Failed);
  }
}

TEST(Standards, WhatCannotBePredictedIsOnlyMeasured) {
  CheckedWorld sharing(8, 8);
  sharing.evidence.method.ranksShareGpus = true;
  EXPECT_EQ(sharing.run(wholeClusterAt(0.1)).verdict(), Verdict::Pass);
  EXPECT_EQ(sharing.assessment.check("all_reduce").result, Result::Measured);
  CheckedWorld cramped(128, 8);
  cramped.evidence.method.bufferBytes = 0;
  EXPECT_EQ(cramped.run().assessment.check("all_reduce").result, Result::Measured);
}

TEST(Standards, TheWholeClusterGetsALargerSizeAndAlltoallFewerPeersAtScale) {
  CheckedWorld check(128, 8);
  for (const Measurement& run : check.run().evidence.measurements) {
    if (run.scope != Scope::Cluster) continue;
    EXPECT_EQ(run.nodes.size(), *run.test == "alltoall" ? 32U : 128U);
    EXPECT_EQ(run.bytes, *run.test == "alltoall" ? 0 : uint64_t{8} << 30);
  }
  EXPECT_THAT(check.untested(), Contains(HasSubstr("in slices")));
}

// One node whose GPUs send to each other through their NICs.
CheckedWorld loopsWith(const Alteration& alter) {
  CheckedWorld check = withLineRate(1, 8, 50);
  check.evidence.method.canLoopNics = true;
  const auto prober = [&](const Round& round) {
    if (round.probes[0].tests[0].scope != Scope::Loop) return check.world.run(round);
    EXPECT_EQ(round.turns.size(), round.probes.size());
    std::vector<Measurement> results;
    for (const Probe& probe : round.probes) {
      for (Measurement run : probe.tests) {
        run.transport = Transport{"NET/IB", Medium::Rdma, true};
        run.setFigure(Metric::Busbw, kRailRate);
        alter(run);
        results.push_back(run);
      }
    }
    return results;
  };
  investigate(check.evidence, prober, [] {});
  check.assessment = assess(check.evidence);
  return check;
}

TEST(Standards, ASingleNodeTestsItsNicsAgainstEachOther) {
  const CheckedWorld healthy = loopsWith([](Measurement&) {});
  EXPECT_EQ(healthy.verdict(), Verdict::Pass);
  EXPECT_EQ(healthy.evidence.roundsOf(Scope::Loop), 1);
  const CheckedWorld oneSlow = loopsWith([](Measurement& run) { slow(run, run.gpus[0] == 5 ? 0.5 : 1); });
  EXPECT_THAT(oneSlow.findings(), ElementsAre(StartsWith("host n0, from NIC to NIC, rail 5, sending: 24.0")));
  EXPECT_THAT(oneSlow.blamed(), ElementsAre(0));
  Evidence ofSmallProbes = oneSlow.evidence;
  ofSmallProbes.method.probeBytes = 1 << 20;
  EXPECT_THAT(assess(ofSmallProbes).blamedNodes(), IsEmpty());
  const CheckedWorld allSlow = loopsWith([](Measurement& run) { slow(run, 0.5); });
  EXPECT_EQ(allSlow.verdict(), Verdict::Fail);
  EXPECT_THAT(allSlow.blamed(), IsEmpty());
  const CheckedWorld unjoined = loopsWith([](Measurement& run) { run.status = ProbeStatus::Hang; });
  EXPECT_THAT(unjoined.findings(), IsEmpty());
  EXPECT_THAT(unjoined.untested(), Contains(HasSubstr("no NIC reached another")));
  EXPECT_EQ(unjoined.verdict(), Verdict::Inconclusive);
}

}  // namespace busbar::cluster::test::standards
