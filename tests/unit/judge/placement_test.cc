// Topologies that list a host under the wrong leaf.
#include "tests/unit/judge/checks.h"

namespace busbar::cluster::test::placement {

constexpr int kLeafSize = 6;

Design noisyLeaves(int leaves, double ratio) {
  Design design = leafAndSpine(leaves * kLeafSize, 8, kLeafSize, true, ratio);
  design.isNoisy = true;
  return design;
}

CheckedWorld withHostListedUnderLeaf0(int host, const Design& design) {
  CheckedWorld check(design, host);
  check.evidence.nodes[host].location.switches[0] = "leaf0";
  check.evidence.criteria.oversubscription = design.oversubscription;
  return check;
}

// A host that always passes some full uplinks may leave no trace, so not all are found.
TEST(Placement, AHealthyClusterPassesAndMostlyWarnsOfTheHostAndBothLeaves) {
  int warned = 0;
  for (int host = kLeafSize; host < 2 * kLeafSize; ++host) {
    const CheckedWorld check = withHostListedUnderLeaf0(host, noisyLeaves(2, 2)).run();
    EXPECT_EQ(check.verdict(), Verdict::Pass) << host;
    if (check.warnings().empty()) continue;
    ++warned;
    EXPECT_THAT(check.warnings(),
                ElementsAre("host n" + std::to_string(host) +
                            ": the topology seems to be wrong. It lists the host under leaf0, but its speeds fit leaf1 "
                            "better, so it was judged there"));
  }
  EXPECT_GT(warned, kLeafSize / 2);
}

TEST(Placement, WeakUplinksAreOneFindingWithTheHostThatIsReallyUnderThem) {
  const CheckedWorld check = withHostListedUnderLeaf0(7, noisyLeaves(4, 1)).with({Place::Uplink, 1}).run();
  ASSERT_THAT(check.findings(), ElementsAre(StartsWith("uplinks of leaf1")));
  EXPECT_EQ(check.assessment.findings[0].component.nodes, check.world.membersOf(1));
  EXPECT_THAT(check.blamed(), IsEmpty());
}

TEST(Placement, AMovedHostIsStillBlamedForItsOwnFault) {
  const CheckedWorld check =
      withHostListedUnderLeaf0(7, noisyLeaves(4, 1)).with({Place::Uplink, 1}).with({Place::Rail, 7, 2, 0.2}).run();
  EXPECT_THAT(check.blamed(), ElementsAre(7));
  EXPECT_THAT(check.warnings(), Contains(HasSubstr("fit leaf1 better")));
}

// Its rails divide them unevenly, so its best one is faster than they could be.
TEST(Placement, AHostThatIsReallyUnderThinUplinksIsNeverBlamed) {
  for (int seed = 1; seed <= 40; ++seed) {
    Design design = leafAndSpine(15, 2, 3, true);
    design.isNoisy = true;
    CheckedWorld check(design, seed);
    check.evidence.nodes[4].location.switches[0] = "leaf3";
    check.with({Place::Uplink, 1, Fault::kEveryRail, 0.12}).run();
    EXPECT_EQ(check.verdict(), Verdict::Fail) << seed;
    EXPECT_THAT(check.blamed(), IsEmpty()) << seed;
  }
}

TEST(Placement, AHostAsSlowAsAnotherLeafsUplinksIsBlamedOnceItHasMetTwoHostsThere) {
  const CheckedWorld check = CheckedWorld(leafAndSpine(18, 1, 3, true))
                                 .with({Place::Uplink, 1, Fault::kEveryRail, 0.2})
                                 .with({Place::AllRails, 10, Fault::kEveryRail, 0.6})
                                 .run();
  EXPECT_THAT(check.blamed(), ElementsAre(10));
  std::set<int> partners;
  for (const Measurement& run : check.evidence.measurements) {
    if (isLinkOf(run, 10)) partners.insert(run.nodes.begin(), run.nodes.end());
  }
  EXPECT_GE(partners.count(3) + partners.count(4) + partners.count(5), 2U);
}

TEST(Placement, AHostIsMovedOutOfALeafOfTwo) {
  Design design = leafAndSpine(13, 1, 4, true);
  design.unfairness = 0;
  CheckedWorld check(design);
  check.evidence.nodes[5].location.switches[0] = "leaf3";
  check.with({Place::Uplink, 1, Fault::kEveryRail, 0.15}).run();
  ASSERT_THAT(check.findings(), ElementsAre(StartsWith("uplinks of leaf1")));
  EXPECT_EQ(check.assessment.findings[0].component.nodes, check.world.membersOf(1));
}

// With one rail that shares fairly, as on real TCP.
CheckedWorld threeFairLeavesOfWhichTheSecondIsWeak() {
  Design design = leafAndSpine(12, 1, 4, true);
  design.unfairness = 0;
  return CheckedWorld(design).with({Place::Uplink, 1});
}

TEST(Placement, TwoSwappedHostsDoNotMakeWeakUplinksPassAsCollisions) {
  CheckedWorld check = threeFairLeavesOfWhichTheSecondIsWeak();
  std::swap(check.evidence.nodes[3].location, check.evidence.nodes[5].location);
  ASSERT_THAT(check.run().findings(), ElementsAre(StartsWith("uplinks of leaf1")));
  EXPECT_EQ(check.assessment.findings[0].component.nodes, check.world.membersOf(1));
  EXPECT_THAT(check.warnings(), ElementsAre(StartsWith("host n3: the topology"), StartsWith("host n5: the topology")));
}

TEST(Placement, AHostThatFitsAnyOtherLeafIsLeftWithoutOne) {
  CheckedWorld check = threeFairLeavesOfWhichTheSecondIsWeak();
  check.evidence.nodes[9].location.switches[0] = "leaf1";
  ASSERT_THAT(check.run().findings(), ElementsAre(StartsWith("uplinks of leaf1")));
  EXPECT_EQ(check.assessment.findings[0].component.nodes, check.world.membersOf(1));
  EXPECT_THAT(check.warnings(), ElementsAre(testing::AllOf(StartsWith("host n9: "), HasSubstr("without a leaf"))));
}

TEST(Placement, ARightTopologyIsLeftAloneWhateverElseIsWrong) {
  Fault flapping{Place::AllRails, 7, Fault::kEveryRail, 0.4};
  flapping.spellSeconds = 3;
  const std::vector<Fault> faults{
      flapping, {Place::AllRails, 7, Fault::kEveryRail, 0.5}, {Place::Uplink, 1, 2, 0.5}, {Place::Leaf, 1}};
  for (const Routing routing : {Routing::Adaptive, Routing::Ecmp, Routing::Static}) {
    for (const Fault& fault : faults) {
      Design design = noisyLeaves(4, 2);
      design.routing = routing;
      EXPECT_THAT(CheckedWorld(design).with(fault).run().warnings(), Not(Contains(HasSubstr("topology"))));
    }
  }
}

TEST(Placement, ALeafIsNamedThoughOneHostThatIsListedThereIsSpared) {
  const CheckedWorld check = withHostListedUnderLeaf0(7, noisyLeaves(4, 1)).with({Place::Leaf, 0}).run();
  EXPECT_THAT(check.findings(), ElementsAre(testing::AllOf(StartsWith("leaf leaf0 "), HasSubstr(" or each of n0, "),
                                                           HasSubstr("the topology may be wrong, as n7 is spared"))));
  EXPECT_THAT(check.blamed(), IsEmpty());
}

TEST(Placement, ASmallLeafIsNamedThoughOneOfItsHostsIsListedElsewhere) {
  for (const bool isSwapped : {false, true}) {
    CheckedWorld check(leafAndSpine(15, 2, 3, true));
    check.evidence.nodes[4].location.switches[0] = "leaf3";
    if (isSwapped) check.evidence.nodes[9].location.switches[0] = "leaf1";
    check.with({Place::Leaf, 1, Fault::kEveryRail, 0.75}).run();
    EXPECT_THAT(check.blamed(), IsEmpty());
    if (!isSwapped) {
      EXPECT_FALSE(check.findings().empty());
      EXPECT_THAT(check.findings(), testing::Each(HasSubstr("leaf leaf1")));
      continue;
    }
    ASSERT_THAT(check.findings(),
                ElementsAre(StartsWith("leaf leaf1 (n3, n4, n5) or each of n3, n4, n5, rails 0-1, both directions: the "
                                       "topology may be wrong, as n4 is listed under another leaf and n9 is spared")));
    EXPECT_THAT(nextStepOf(check.assessment.findings[0], check.evidence),
                HasSubstr("Check which switch n4 is cabled to. If it is this one, ask the provider about it"));
  }
}

TEST(Placement, AHostAsSlowAsAllThatWeakUplinksCarryIsNotBlamed) {
  CheckedWorld check(leafAndSpine(9, 1, 3, true));
  check.with({Place::Uplink, 1, Fault::kEveryRail, 0.25});
  check.evidence.nodes[4].location.switches[0] = "leaf0";
  check.run();
  // Without the runs in which one pair had those uplinks to itself, or n4 met its true neighbours.
  std::deque<Measurement>& runs = check.evidence.measurements;
  const auto isRetestOfLeaf = [](const Measurement& run) {
    const bool isOfLeaf = involves(run, 3) || involves(run, 5);
    return run.scope == Scope::Striped || (isOfLeaf && (run.round > 4 || (run.isOnOneRail() && involves(run, 4))));
  };
  runs.erase(std::remove_if(runs.begin(), runs.end(), isRetestOfLeaf), runs.end());
  check.assessment = assess(check.evidence);
  EXPECT_THAT(check.findings(), Contains(StartsWith("host n4 or the uplinks of leaf1")));
  EXPECT_THAT(check.blamed(), IsEmpty());
}

TEST(Placement, NeitherHostOfAWeakLeafIsBlamedIfOneOfThemIsListedElsewhere) {
  for (const int leafSize : {3, 4}) {
    for (const int misplaced : {leafSize, leafSize + 1}) {
      CheckedWorld check(leafAndSpine(leafSize + 2, 1, leafSize, true));
      check.evidence.nodes[misplaced].location.switches[0] = "leaf0";
      check.with({Place::Uplink, 1, Fault::kEveryRail, 0.7 / leafSize}).run();
      EXPECT_NE(check.verdict(), Verdict::Pass);
      EXPECT_THAT(check.blamed(), IsEmpty()) << leafSize << " " << misplaced;
    }
  }
}

}  // namespace busbar::cluster::test::placement
