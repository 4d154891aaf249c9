// A gate that the user gave is owed a judgement, and a floor blames only a host that stands apart.
#include "tests/unit/judge/checks.h"

namespace busbar::cluster::test::gates {

CheckedWorld healthyNode() {
  CheckedWorld check(1, 8);
  check.evidence.nodes[0].modelInLogs = "NVIDIA H100 80GB HBM3";
  return check;
}

TEST(Gates, OneThatCannotBeJudgedIsNamedAndNeverPasses) {
  ASSERT_EQ(healthyNode().run().verdict(), Verdict::Pass);
  const std::map<std::string, std::function<void(Evidence&)>> gates{
      {"--min-rail-busbw", [](Evidence& evidence) { evidence.criteria.minRailBusbw = 1000; }},
      {"--node-gbps", [](Evidence& evidence) { evidence.criteria.nodeGbps = 3200; }},
      {"--max-latency", [](Evidence& evidence) { evidence.criteria.maxLatency = 20; }},
      {"--require-transport",
       [](Evidence& evidence) { evidence.criteria.requiredTransport = RequiredTransport::Rdma; }},
      {"--soak",
       [](Evidence& evidence) {
         evidence.method.soakSeconds = 7200;
         evidence.nodes[0].ranks = {0};
       }},
      {"--baseline", [](Evidence& evidence) { evidence.criteria.baseline.emplace(); }}};
  for (const auto& [option, give] : gates) {
    CheckedWorld check = healthyNode();
    give(check.evidence);
    EXPECT_EQ(check.run().verdict(), Verdict::Inconclusive) << option;
    EXPECT_THAT(check.untested(), Contains(HasSubstr(option)));
  }
  CheckedWorld singleGpus(4, 1);
  singleGpus.evidence.criteria.minIntraBusbw = 1000;
  EXPECT_EQ(singleGpus.run().verdict(), Verdict::Inconclusive);
  EXPECT_THAT(singleGpus.untested(), Contains(StartsWith("--min-intra-busbw")));
}

TEST(Gates, OneMissedMeasurementIsNamedAndManyConfirmEachOther) {
  CheckedWorld check(64, 8);
  check.run().evidence.criteria.minClusterBusbw = 400;
  check.assessment = assess(check.evidence);
  EXPECT_EQ(check.verdict(), Verdict::Inconclusive);
  EXPECT_THAT(check.untested(),
              Contains(testing::MatchesRegex("all_reduce \\([0-9]+ GB/s\\).*--min-cluster-busbw 400.*")));

  check.evidence.criteria = {};
  check.evidence.criteria.baseline.emplace().insideNode[8] = kInsideRate / 0.7;
  check.assessment = assess(check.evidence);
  EXPECT_THAT(check.findings(), ElementsAre(StartsWith("all nodes, inside the node: 480 GB/s")));
}

TEST(Gates, OverTcpTheBaselineAllowsTheWaitForACore) {
  const auto verdictAt = [](double microseconds) {
    CheckedWorld check(4, 1);
    check.evidence.criteria.baseline.emplace().latency = 20;
    check.run([&](Measurement& run) {
      if (isLink(run)) run.transport = Interned<Transport>(Transport{"NET/Socket", Medium::Tcp});
      if (run.scope == Scope::Duplex) run.setFigure(Metric::Latency, microseconds);
    });
    return check.assessment.check("latency").result;
  };
  EXPECT_EQ(verdictAt(900), Result::Passed);
  EXPECT_EQ(verdictAt(1100), Result::Failed);
}

TEST(Gates, TheBaselineHoldsLatencyAndSlicesOfAlltoall) {
  CheckedWorld late(4, 2);
  late.evidence.criteria.baseline.emplace().latency = 0.55;
  EXPECT_THAT(late.run().findings(), ElementsAre(HasSubstr("latency of 11.0 us, against 0.550 in the baseline")));

  for (const double busbw : {132.0, 6.6}) {
    CheckedWorld sliced(64, 8);
    sliced.evidence.criteria.minAlltoallBusbw = 0;
    sliced.evidence.criteria.baseline.emplace().ranks = 512;
    sliced.evidence.criteria.baseline->wholeCluster["alltoall"] = 132;
    sliced.run([&](Measurement& run) { slow(run, *run.test == "alltoall" ? busbw / run.busbw() : 1); });
    EXPECT_EQ(sliced.verdict(), busbw == 132 ? Verdict::Pass : Verdict::Fail);
  }
}

TEST(Gates, AFloorThatAllJustMissBlamesNobody) {
  for (uint64_t seed = 0; seed < 10; ++seed) {
    CheckedWorld check({Wiring::Flat, 24, 4, 0, 1, false, false, true}, seed);
    check.evidence.criteria.minRailBusbw = kRailRate * 0.999;
    EXPECT_THAT(check.run().findings(), ElementsAre(StartsWith("all nodes"))) << seed;
  }
}

TEST(Gates, AFloorBlamesAHostThatStandsApart) {
  CheckedWorld check(8, 2);
  check.evidence.criteria.minRailBusbw = 45;
  EXPECT_THAT(check.with({Place::AllRails, 3, Fault::kEveryRail, 0.9}).run().blamed(), ElementsAre(3));
}

TEST(Gates, AHangInASoakLeavesTheFindingsAboutAllNodes) {
  CheckedWorld check(4, 2);
  check.evidence.method.soakSeconds = 4;
  bool hasHung = false;
  check.run([&](Measurement& run) {
    if (isLink(run) && run.gpus[0] == 1) slow(run, 0.5);
    if (isLink(run) && run.round == 0 && !std::exchange(hasHung, true)) run.status = ProbeStatus::Hang;
  });
  EXPECT_THAT(check.findings(), Contains(StartsWith("all nodes, rail 1")));
}

TEST(Gates, ASlowProbeIsMentionedIfItsHostsDidBetterInOthers) {
  CheckedWorld check(4, 2);
  check.run(
      [](Measurement& run) { slow(run, run.scope == Scope::Rail && run.round == 1 && run.nodes[0] == 0 ? 0.5 : 1); });
  const Check& rails = check.assessment.check("rails");
  EXPECT_NEAR(rails.figures.value().cleared.value(), kRailRate / 2, 0.05);
  EXPECT_THAT(rails.why, HasSubstr("did better"));
}

}  // namespace busbar::cluster::test::gates
