// The burn-in.
#include "tests/unit/judge/checks.h"

namespace busbar::cluster::test::burn_in {

CheckedWorld soakOf(const Design& design, double seconds, const Alteration& alter = {}, uint64_t seed = 1) {
  CheckedWorld check(design, seed);
  check.evidence.method.soakSeconds = seconds;
  check.run([&](Measurement& run) {
    if (run.round == 0 && alter) alter(run);
  });
  return check;
}

// To a fifth, for two seconds in five.
Alteration flapping(const std::function<bool(const Measurement&)>& isHit) {
  return [isHit](Measurement& run) { slow(run, isHit(run) && std::fmod(run.startSeconds, 5) < 2 ? 0.2 : 1); };
}

TEST(Soak, ASteadyClusterPassesDespiteNoiseAndCongestion) {
  for (int seed = 0; seed < 12; ++seed) {
    const CheckedWorld check =
        soakOf({Wiring::LeafSpine, 16, 4, 4, seed % 2 == 0 ? 1.0 : 2.0, seed % 4 < 2, false, true}, 60, {}, seed);
    EXPECT_THAT(check.blamed(), IsEmpty()) << seed;
    EXPECT_GE(check.evidence.soak.value().seconds, 60);
    if (seed % 2 == 1) continue;
    EXPECT_EQ(check.verdict(), Verdict::Pass) << seed;
  }
}

TEST(Soak, AHostThatDipsAgainAndAgainIsBlamedWithTheTimes) {
  for (const int nodes : {3, 4, 5, 16, 64}) {
    const CheckedWorld check =
        soakOf({Wiring::Flat, nodes, 2}, 40,
               flapping([](const Measurement& run) { return involves(run, 2) && run.gpus[0] == 1; }));
    ASSERT_THAT(check.findings(), ElementsAre(StartsWith("host n2, rail 1: dipped or stalled in "))) << nodes;
    EXPECT_THAT(check.blamed(), ElementsAre(2));
    for (const double seconds : check.assessment.findings[0].seconds) EXPECT_LT(std::fmod(seconds, 5), 2);
  }
}

// Under load all links get 25%, so the dips show only in the meetings of neighbours.
TEST(Soak, WithoutATopologyTheLoadOfOtherRoundsHidesNoDip) {
  for (const bool flaps : {false, true}) {
    CheckedWorld check(leafAndSpine(32, 2, 16, false, 4));
    check.evidence.method.soakSeconds = 60;
    check.evidence.criteria.oversubscription = {4};
    check.run([&](Measurement& run) {
      if (flaps && run.round == 0 && involves(run, 5) && std::fmod(run.startSeconds, 2) < 1)
        run.setFigure(Metric::Busbw, std::min(run.busbw(), 0.4 * kRailRate));
    });
    EXPECT_EQ(check.verdict(), flaps ? Verdict::Inconclusive : Verdict::Pass);
    EXPECT_THAT(check.untested(), Contains(HasSubstr("too few runs show it: n5")).Times(flaps ? 1 : 0));
  }
}

TEST(Soak, OneDipIsAWarning) {
  int dips = 0;
  const CheckedWorld check =
      soakOf({Wiring::Flat, 8, 1}, 40, [&](Measurement& run) { slow(run, involves(run, 2) && dips++ < 2 ? 0.2 : 1); });
  EXPECT_EQ(check.verdict(), Verdict::Pass);
  EXPECT_THAT(check.warnings(), ElementsAre(HasSubstr("dipped or stalled in 1 of ")));
}

TEST(Soak, TwoDipsOfSingleRailsLeaveADoubtOnlyIfItIsTheSameRail) {
  for (const int secondRail : {1, 5}) {
    std::map<int, int> probesByPartner;
    const CheckedWorld check = soakOf({Wiring::Flat, 8, 8}, 60, [&](Measurement& run) {
      if (!involves(run, 2)) return;
      const bool isHit = (involves(run, 3) && run.gpus[0] == 1) || (involves(run, 6) && run.gpus[0] == secondRail);
      slow(run, isHit && probesByPartner[run.nodes[0] + run.nodes[1]]++ < 2 ? 0.5 : 1);
    });
    EXPECT_EQ(check.verdict(), secondRail == 1 ? Verdict::Inconclusive : Verdict::Pass);
    EXPECT_THAT(check.warnings(), ElementsAre(HasSubstr("dipped or stalled in 2 of ")));
  }
}

TEST(Soak, ASlowHostDoesNotMakeItsPartnersUnsteady) {
  CheckedWorld check(Design{Wiring::LeafSpine, 16, 8, 4, 1, true, false, true}, 2);
  check.evidence.method.soakSeconds = 120;
  EXPECT_THAT(check.with({Place::Rail, 5, 3}).run().findings(), ElementsAre(StartsWith("host n5, rail 3")));
}

TEST(Soak, ALeafThatFlapsBlamesNoHost) {
  for (const bool givesTopology : {true, false}) {
    const CheckedWorld check =
        soakOf(leafAndSpine(24, 1, 4, givesTopology), 60,
               flapping([](const Measurement& run) { return run.nodes[0] / 4 == 1 || run.nodes[1] / 4 == 1; }));
    ASSERT_EQ(check.findings().size(), 1U);
    EXPECT_THAT(check.assessment.findings[0].component.nodes, ElementsAre(4, 5, 6, 7));
    EXPECT_THAT(check.blamed(), IsEmpty());
  }
}

TEST(Soak, OneWrongElementOrHangFailsIt) {
  for (const ProbeStatus status : {ProbeStatus::WrongData, ProbeStatus::Hang}) {
    int count = 0;
    const CheckedWorld check = soakOf(
        {Wiring::Flat, 8, 1}, 40, [&](Measurement& run) { run.status = ++count == 100 ? status : ProbeStatus::Ok; });
    EXPECT_THAT(check.findings(), ElementsAre(StartsWith("pair ")));
  }
}

TEST(Soak, TheEvidenceDoesNotGrowWithTheDuration) {
  const Alteration flaps = flapping([](const Measurement& run) { return involves(run, 2); });
  const CheckedWorld brief = soakOf({Wiring::Flat, 4, 1}, 400, flaps);
  const CheckedWorld lasting = soakOf({Wiring::Flat, 4, 1}, 4000, flaps);
  EXPECT_EQ(lasting.evidence.measurements.size(), brief.evidence.measurements.size());
  EXPECT_LE(lasting.evidence.soak->intervals.size(), kMostSoakIntervals);
  EXPECT_EQ(lasting.evidence.soak->nodes[2].firstDips.size(), kMostDipsKept);
  EXPECT_THAT(lasting.blamed(), ElementsAre(2));
}

}  // namespace busbar::cluster::test::burn_in
