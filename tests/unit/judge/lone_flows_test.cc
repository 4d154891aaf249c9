// Flows that have their uplinks to themselves.
#include "tests/unit/judge/checks.h"

namespace busbar::cluster::test::lone_flows {

Design hashed(bool givesTopology) {
  Design design = leafAndSpine(24, 8, 4, givesTopology);
  design.routing = Routing::Ecmp;
  design.queuePairs = 1;
  design.unfairness = 0;
  return design;
}

Fault weak(Place place) { return {place, 1, Fault::kEveryRail, 0.75}; }

std::vector<const Measurement*> loneRunsOf(const Evidence& evidence) {
  std::vector<const Measurement*> runs;
  for (const Measurement& run : evidence.measurements) {
    if (run.scope == Scope::Lone) runs.push_back(&run);
  }
  return runs;
}

TEST(LoneFlows, NameTheLeafOfACableThatHasLostAQuarter) {
  const CheckedWorld check = CheckedWorld(hashed(true)).with(weak(Place::Cable)).run();
  ASSERT_EQ(check.assessment.findings.size(), 1);
  const Finding& finding = check.assessment.findings[0];
  EXPECT_EQ(finding.pattern, Pattern::SlowRoutes);
  EXPECT_THAT(check.findings()[0], HasSubstr("uplinks of leaf1"));
  EXPECT_NEAR(finding.comparison->measured / finding.comparison->expected, 0.75, 0.03);
  EXPECT_EQ(check.assessment.check("uplinks").result, Result::Failed);
  EXPECT_THAT(check.blamed(), IsEmpty());
}

TEST(LoneFlows, GetARoundIfLatePingsWouldTakeThemAll) {
  std::set<int> roundsWithALatePing;
  const CheckedWorld check = CheckedWorld(hashed(true)).with(weak(Place::Cable)).run([&](Measurement& run) {
    if (run.figure(Metric::Latency) && roundsWithALatePing.insert(run.round).second)
      run.setFigure(Metric::Latency, 500);
  });
  EXPECT_EQ(check.evidence.roundsOf(Scope::Rail) + check.evidence.roundsOf(Scope::Striped), 11);
  EXPECT_THAT(check.findings(), Contains(HasSubstr("alone on the uplinks")));
}

TEST(LoneFlows, FindAWeakSpineWithOrWithoutATopologyAndAdviseNoRatio) {
  for (const bool givesTopology : {true, false}) {
    const CheckedWorld check = CheckedWorld(hashed(givesTopology)).with(weak(Place::Spine)).run();
    ASSERT_EQ(check.assessment.findings.size(), 1);
    EXPECT_EQ(check.assessment.findings[0].component.kind, ComponentKind::Spine);
    EXPECT_FALSE(check.assessment.findings[0].oversubscription());
  }
}

TEST(LoneFlows, NeverShareALeafWithAnotherPairAndLeaveAHealthyFabricItsPass) {
  for (const bool givesTopology : {true, false}) {
    const CheckedWorld check = CheckedWorld(hashed(givesTopology)).run();
    EXPECT_EQ(check.verdict(), Verdict::Pass);
    std::map<std::pair<float, int>, int> userByTimeAndLeaf;
    const std::vector<const Measurement*> runs = loneRunsOf(check.evidence);
    EXPECT_GE(runs.size(), 80);
    for (const Measurement* run : runs) {
      for (const int node : run->nodes) {
        const std::pair timeAndLeaf(run->startSeconds, check.world.leafOf(node));
        EXPECT_EQ(userByTimeAndLeaf.try_emplace(timeAndLeaf, run->nodes[0]).first->second, run->nodes[0]);
      }
    }
  }
}

TEST(LoneFlows, CostNoTimeWhereLoadSlowsNothingOrAFaultIsKnown) {
  EXPECT_THAT(loneRunsOf(CheckedWorld(leafAndSpine(24, 8, 4, true)).run().evidence), IsEmpty());
  EXPECT_THAT(loneRunsOf(CheckedWorld(hashed(true)).with({Place::AllRails, 3}).run().evidence), IsEmpty());
}

TEST(LoneFlows, TakeNeitherThreeSlowRepeatsNorAFasterRailForASlowRoute) {
  std::map<std::pair<int, int>, int> repeats;
  const Alteration slowThrice = [&](Measurement& run) {
    if (run.scope == Scope::Lone && run.gpus[0] == 2 && ++repeats[{run.nodes[0], run.gpus[0]}] < 4) slow(run, 0.5);
  };
  const Alteration sharesItsNic = [](Measurement& run) {
    if (run.scope == Scope::Lone && run.gpus[0] < 2) slow(run, 2);
  };
  for (const Alteration& alter : {slowThrice, sharesItsNic})
    EXPECT_EQ(CheckedWorld(hashed(true)).run(alter).verdict(), Verdict::Pass);
}

// Two rails share each NIC, so a lone flow doubles once it runs without the other. `shareOf` is what its route leaves
// it.
CheckedWorld checkWithSharedNics(const std::function<double(const Measurement&, bool isAlone)>& shareOf) {
  Design design = hashed(true);
  design.gpus = 2;
  std::map<std::array<int, 3>, int> runs;
  double due = 0;
  return CheckedWorld(design).run([&](Measurement& run) {
    if (run.scope == Scope::Duplex) due = std::max(due, run.busbw());
    if (run.scope != Scope::Lone) return;
    const bool isAlone = ++runs[{run.round, run.nodes[0], run.gpus[0]}] > 1;
    slow(run, due / run.busbw() * (isAlone ? 2 : 1) * shareOf(run, isAlone));
  });
}

// Both rails pass one cable of half the NIC's rate, which is all that either of them is due beside the other.
TEST(LoneFlows, AreDueTheWholeOfASharedNicWhenTheyRunAlone) {
  for (const double cable : {1.0, 0.5}) {
    const CheckedWorld check =
        checkWithSharedNics([&](const Measurement& run, bool /*isAlone*/) { return involves(run, 5) ? cable : 1; });
    EXPECT_EQ(check.verdict() == Verdict::Pass, cable == 1);
    EXPECT_THAT(check.blamed(), IsEmpty());
  }
}

TEST(LoneFlows, AllRunAloneWhereRailsShareANicSinceACableMayCarryOneRailsPart) {
  const CheckedWorld check = checkWithSharedNics(
      [](const Measurement& run, bool isAlone) { return isAlone && run.gpus[0] == 1 && involves(run, 5) ? 0.5 : 1; });
  EXPECT_THAT(check.findings(), ElementsAre(HasSubstr("alone on the uplinks")));
}

// Each cable carries more than one rail's part, and no flow between leaves shows what the whole NIC can do.
TEST(LoneFlows, AreHeldToAPairInsideALeafWhereRailsShareANic) {
  const auto leafOf = [](int node) { return node / hashed(true).leafSize; };
  const CheckedWorld check = checkWithSharedNics([&](const Measurement& run, bool isAlone) {
    return isAlone && leafOf(run.nodes[0]) != leafOf(run.nodes[1]) ? 0.66 : 1;
  });
  EXPECT_THAT(check.findings(),
              ElementsAre(testing::AllOf(StartsWith("the spine"), HasSubstr("alone on the uplinks"))));
}

TEST(LoneFlows, ThatWaverHaveMetCongestionAndNoSlowCable) {
  int runs = 0;
  const CheckedWorld check = CheckedWorld(hashed(true)).run([&](Measurement& run) {
    if (run.scope == Scope::Lone && run.gpus[0] == 2 && involves(run, 5)) slow(run, 0.3 + 0.1 * ++runs);
  });
  EXPECT_THAT(check.findings(), ElementsAre(HasSubstr("congestion")));
}

TEST(LoneFlows, RunBeforeARatioIsAdvised) {
  const CheckedWorld pooled = CheckedWorld(leafAndSpine(24, 8, 4, true, 2)).run();
  EXPECT_THAT(loneRunsOf(pooled.evidence), testing::Not(IsEmpty()));
  ASSERT_EQ(pooled.assessment.findings.size(), 1);
  EXPECT_TRUE(pooled.assessment.findings[0].oversubscription());

  const CheckedWorld withASlowRoute = CheckedWorld(leafAndSpine(24, 8, 4, true, 2)).run([](Measurement& run) {
    if (run.scope == Scope::Lone && run.gpus[0] == 2) slow(run, 0.5);
  });
  EXPECT_THAT(withASlowRoute.findings(), ElementsAre(HasSubstr("alone on the uplinks")));
}

TEST(LoneFlows, LeaveALackOfCapacityOnAnotherRailItsFinding) {
  Design design = leafAndSpine(24, 8, 4, true);
  design.wiring = Wiring::RailOptimised;
  const CheckedWorld check = CheckedWorld(design).with({Place::Spine, 0, 5, 0.4}).run([](Measurement& run) {
    if (run.scope == Scope::Lone && run.gpus[0] == 2) slow(run, 0.5);
  });
  EXPECT_THAT(check.findings(), ElementsAre(StartsWith("the spine, rail 5: oversubscribed"), HasSubstr("alone")));
}

TEST(LoneFlows, BeginWithThePairThatWasSlowest) {
  std::vector<int> slowest;
  const CheckedWorld check = CheckedWorld(hashed(false)).run([&](Measurement& run) {
    if (!isLink(run) || run.round != 3 || !involves(run, 7)) return;
    slowest = run.nodes;
    slow(run, 0.5);
  });
  EXPECT_THAT(loneRunsOf(check.evidence).at(0)->nodes, testing::UnorderedElementsAreArray(slowest));
}

TEST(LoneFlows, ThatAllLagShowUplinksThatAreAllSlow) {
  Design design = hashed(true);
  design.wiring = Wiring::RailOptimised;
  design.nodes = 8;
  const CheckedWorld check = CheckedWorld(design).run([](Measurement& run) {
    if (run.scope == Scope::Lone) slow(run, 0.75);
  });
  EXPECT_THAT(check.findings(), ElementsAre(StartsWith("the spine")));
}

TEST(LoneFlows, LeaveAPairInDoubtThatLagsOnEveryRail) {
  const CheckedWorld check = CheckedWorld(hashed(true)).run([](Measurement& run) {
    if (run.scope == Scope::Lone && involves(run, 5)) slow(run, 0.75);
  });
  EXPECT_EQ(check.verdict(), Verdict::Inconclusive);
  EXPECT_THAT(check.untested(), Contains(HasSubstr("n5")));
}

TEST(LoneFlows, FailTheCheckIfOneHangsOrSpoilsData) {
  for (const ProbeStatus status : {ProbeStatus::Hang, ProbeStatus::WrongData}) {
    bool hasFailed = false;
    const CheckedWorld check = CheckedWorld(hashed(true)).run([&](Measurement& run) {
      if (run.scope == Scope::Lone && !std::exchange(hasFailed, true)) run.status = status;
    });
    EXPECT_EQ(check.verdict(), Verdict::Fail);
    EXPECT_THAT(check.blamed(), IsEmpty());
  }
}

}  // namespace busbar::cluster::test::lone_flows
