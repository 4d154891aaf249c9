// Loads over many connections, where the hash picks single cables.
#include "tests/unit/judge/checks.h"

namespace busbar::cluster::test::striped_loads {

Design singleCables(int nodes, int gpus, int leafSize, int queuePairs) {
  Design design = leafAndSpine(nodes, gpus, leafSize, true);
  design.routing = Routing::Ecmp;
  design.hashesByCable = true;
  design.queuePairs = queuePairs;
  design.unfairness = 0;
  return design;
}

Fault cablesLeft(int count, int rail = Fault::kEveryRail) {
  Fault fault{Place::Uplink, 1, rail};
  fault.cablesLeft = count;
  return fault;
}

bool passes(const CheckedWorld& check) { return check.verdict() == Verdict::Pass; }

// In its findings, or among what it could not settle.
bool names(const CheckedWorld& check, const std::string& text) {
  const auto hasIt = Contains(HasSubstr(text));
  return testing::Value(check.findings(), hasIt) || testing::Value(check.untested(), hasIt);
}

int countOfSeeds(const std::function<bool(int seed)>& holds, int seeds = 20) {
  int count = 0;
  for (int seed = 1; seed <= seeds; ++seed) count += holds(seed) ? 1 : 0;
  return count;
}

TEST(StripedLoads, HaveThePairsOfALoadOfTheSurvey) {
  const CheckedWorld check = CheckedWorld(singleCables(24, 8, 4, 4)).run();
  std::map<std::pair<Scope, int>, std::set<std::pair<int, int>>> pairs;
  for (const Measurement& run : check.evidence.measurements) {
    if (run.isOnOneRail()) pairs[{run.scope, run.round}].insert(std::minmax(run.nodes[0], run.nodes[1]));
  }
  EXPECT_THAT(pairs.at({Scope::Striped, 1}),
              testing::AnyOf(pairs.at({Scope::Duplex, 2}), pairs.at({Scope::Duplex, 3})));
}

// As on real TCP, where a dead spine spared most plain flows, and their collisions were called a ratio.
TEST(StripedLoads, ThatHangUnderAllLeavesShowADeadSpine) {
  for (const int gpus : {1, 4}) {
    CheckedWorld check(singleCables(16, gpus, 4, 1));
    const int rail = gpus - 1;
    check.run([&](Measurement& run) {
      if (run.scope == Scope::Striped && run.gpus[0] == rail) run.status = ProbeStatus::Hang;
    });
    EXPECT_THAT(check.findings(), ElementsAre(StartsWith("the spine, rail " + std::to_string(rail) + ": hang in ")));
    EXPECT_THAT(check.blamed(), IsEmpty());
  }
}

TEST(StripedLoads, CostNoTimeOnHealthyPooledUplinks) {
  for (const int ratio : {1, 2}) {
    CheckedWorld check(leafAndSpine(24, 8, 4, true, ratio));
    check.evidence.criteria.oversubscription = {static_cast<double>(ratio)};
    EXPECT_TRUE(passes(check.run()));
    EXPECT_EQ(check.evidence.roundsOf(Scope::Striped), 0);
  }
}

TEST(StripedLoads, PassHealthyCablesAndFailASpineOfHalfAsMany) {
  for (const bool givesTopology : {true, false}) {
    for (const int queuePairs : {1, 2, 4, 8}) {
      SCOPED_TRACE(format("%d queue pairs, topology %d", queuePairs, static_cast<int>(givesTopology)));
      Design design = singleCables(24, 8, 6, queuePairs);
      design.cablesPerSpine = 2;
      design.givesTopology = givesTopology;
      EXPECT_EQ(countOfSeeds([&](int seed) { return passes(CheckedWorld(design, seed).run()); }, 3), 3);
      design.oversubscription = 2;
      EXPECT_EQ(countOfSeeds([&](int seed) { return CheckedWorld(design, seed).run().verdict() == Verdict::Fail; }, 3),
                3);
    }
  }
}

TEST(StripedLoads, NameALeafOfOneRailThatHasLostHalfOfItsCables) {
  const Design design = singleCables(12, 1, 4, 1);
  EXPECT_EQ(countOfSeeds([&](int seed) { return passes(CheckedWorld(design, seed).run()); }), 20);
  const auto isNamed = [&](int seed) {
    const CheckedWorld check = CheckedWorld(design, seed).with(cablesLeft(2)).run();
    EXPECT_THAT(check.blamed(), IsEmpty());
    EXPECT_FALSE(passes(check));
    return names(check, "uplinks of leaf1");
  };
  EXPECT_GE(countOfSeeds(isNamed), 18);
}

// As with NCCL over TCP, where its flows kept 47% and the others 69%.
TEST(StripedLoads, NameSuchALeafAndNotTheSpineUnderAWideTolerance) {
  const auto isNamed = [](int seed) {
    CheckedWorld check(singleCables(12, 1, 4, 1), seed);
    check.evidence.criteria.tolerance = 0.3;
    check.with(cablesLeft(2)).run([](Measurement& run) {
      const bool passesLeaf = run.nodes[0] / 4 == 1 || run.nodes.back() / 4 == 1;
      if (run.scope == Scope::Striped) run.setFigure(Metric::Busbw, (passesLeaf ? 0.47 : 0.69) * 0.97 * kRailRate);
    });
    return testing::Value(check.findings(), ElementsAre(StartsWith("uplinks of leaf1")));
  };
  EXPECT_EQ(countOfSeeds(isNamed, 5), 5);
}

TEST(StripedLoads, PassAHealthyFabricWhoseTopologyLacksAHost) {
  CheckedWorld check(singleCables(12, 4, 4, 1));
  check.evidence.nodes[5].location.switches.clear();
  EXPECT_THAT(check.run().findings(), IsEmpty());
  EXPECT_GT(check.evidence.roundsOf(Scope::Striped), 0);
}

TEST(StripedLoads, NameALeafThatHasLostAQuarter) {
  const auto isNamed = [](int seed) {
    return names(CheckedWorld(singleCables(24, 8, 4, 2), seed).with(cablesLeft(24)).run(), "uplinks of leaf1");
  };
  EXPECT_EQ(countOfSeeds(isNamed, 5), 5);
}

TEST(StripedLoads, NameTheRailWhoseSwitchHasLostHalfOfItsCables) {
  Design design = singleCables(32, 8, 8, 2);
  design.wiring = Wiring::RailOptimised;
  const auto isNamed = [&](int seed) {
    return names(CheckedWorld(design, seed).with(cablesLeft(4, 5)).run(), "leaf1 (n8, n9, n10 and 5 more), rail 5");
  };
  EXPECT_EQ(countOfSeeds(isNamed, 5), 5);
}

TEST(StripedLoads, TakeNoBurstThatMeetsOneForWeakUplinks) {
  const CheckedWorld check = CheckedWorld(singleCables(24, 8, 4, 4)).run([](Measurement& run) {
    const bool passesFirstLeaf = run.scope == Scope::Striped && std::min(run.nodes[0], run.nodes[1]) < 4;
    if (passesFirstLeaf && run.round == 1) slow(run, 0.4);
  });
  EXPECT_GE(check.evidence.roundsOf(Scope::Striped), 2);
  EXPECT_THAT(check.findings(), IsEmpty());
}

TEST(StripedLoads, TakeNoSlowHostForWeakUplinks) {
  const auto namesOnlyIt = [](int seed) {
    const CheckedWorld check =
        CheckedWorld(singleCables(12, 4, 4, 4), seed).with({Place::AllRails, 8, Fault::kEveryRail, 0.3}).run();
    EXPECT_THAT(check.findings(), ElementsAre(StartsWith("host n8"))) << seed;
    return check.blamed() == std::vector{8};
  };
  EXPECT_EQ(countOfSeeds(namesOnlyIt), 20);
}

// As where a cloud limits each connection, or a far link's delay does. Striping helps there too.
TEST(StripedLoads, TakeNoLimitOfEachConnectionForCollisions) {
  for (const int gpus : {1, 2, 8}) {
    for (const bool givesTopology : {true, false}) {
      const CheckedWorld check = CheckedWorld(leafAndSpine(12, gpus, 6, givesTopology)).run([](Measurement& run) {
        const bool isBetweenLeaves = run.isOnOneRail() && run.nodes[0] / 6 != run.nodes[1] / 6;
        if (isBetweenLeaves && run.scope != Scope::Striped) slow(run, 0.6);
      });
      EXPECT_EQ(check.verdict(), Verdict::Fail) << gpus << " GPUs, topology " << givesTopology;
      EXPECT_THAT(check.blamed(), IsEmpty());
    }
  }
}

TEST(StripedLoads, NameWeakUplinksAboveASlowHostToo) {
  const auto namesBoth = [](int seed) {
    CheckedWorld check(singleCables(12, 1, 4, 1), seed);
    check.with(cablesLeft(2)).with({Place::AllRails, 5, Fault::kEveryRail, 0.5}).run();
    return names(check, "host n5") && names(check, "uplinks of leaf1");
  };
  EXPECT_GE(countOfSeeds(namesBoth), 17);
}

// As on real TCP, where only one run inside its leaf showed it.
TEST(StripedLoads, HideNoHostOfOneRailThatComesAndGoes) {
  Fault fault{Place::AllRails, 4, Fault::kEveryRail, 0.4};
  fault.spellSeconds = 3;
  const auto slipsThrough = [&](int seed) {
    const CheckedWorld check = CheckedWorld(singleCables(9, 1, 3, 1), seed).with(fault).run();
    return passes(check) && check.world.faults[0].roundsMet >= 2;
  };
  EXPECT_LE(countOfSeeds(slipsThrough, 100), 3);
}

TEST(StripedLoads, RunOnceWhereRoutesAreFixed) {
  Design design = singleCables(24, 8, 4, 1);
  design.routing = Routing::Static;
  design.hashesByCable = false;
  const CheckedWorld check = CheckedWorld(design).run();
  EXPECT_EQ(check.evidence.roundsOf(Scope::Striped), 1);
  EXPECT_TRUE(passes(check));
}

// As on real TCP, where one flow got 36% in place of 30%.
TEST(StripedLoads, TakeNoRoutesForHashedByConnectionBecauseOneFlowChanged) {
  Design design = singleCables(16, 1, 4, 1);
  design.hashesAddresses = true;
  const auto ranAgain = [&](int seed) {
    const CheckedWorld check = CheckedWorld(design, seed).run([](Measurement& run) {
      if (run.scope == Scope::Striped && involves(run, 2)) slow(run, 1.25);
    });
    return check.evidence.roundsOf(Scope::Striped) > 1;
  };
  EXPECT_EQ(countOfSeeds(ranAgain), 0);
}

TEST(StripedLoads, LetNoHalvedLeafOfOneRailPassWhereTheHashTakesOnlyAddresses) {
  Design design = singleCables(12, 1, 4, 1);
  design.hashesAddresses = true;
  EXPECT_EQ(countOfSeeds([&](int seed) { return passes(CheckedWorld(design, seed).with(cablesLeft(2)).run()); }), 0);
}

TEST(StripedLoads, LetNoHalvedSwitchPassWhereNcclGivesFewChannelsAndSayWhy) {
  Design design = singleCables(8, 8, 4, 1);
  design.wiring = Wiring::RailOptimised;
  const auto saysWhy = [&](int seed) {
    const CheckedWorld check = CheckedWorld(design, seed).with(cablesLeft(2, 5)).run(leaveFourChannels);
    EXPECT_FALSE(passes(check));
    EXPECT_EQ(check.evidence.roundsOf(Scope::Striped), 1);
    return names(check, "4 of 32 channels; unset NCCL_MAX_CTAS");
  };
  EXPECT_GE(countOfSeeds(saysWhy), 10);
}

TEST(StripedLoads, FailTheCheckIfOneHangsOrSpoilsData) {
  for (const ProbeStatus status : {ProbeStatus::Hang, ProbeStatus::WrongData}) {
    bool hasFailed = false;
    const CheckedWorld check = CheckedWorld(singleCables(24, 8, 4, 4)).run([&](Measurement& run) {
      if (run.scope == Scope::Striped && !std::exchange(hasFailed, true)) run.status = status;
    });
    EXPECT_EQ(check.verdict(), Verdict::Fail);
    EXPECT_THAT(check.blamed(), IsEmpty());
  }
}

// Loads that give no figure must not be asked for again and again.
TEST(StripedLoads, RunOnceIfAllOfThemHang) {
  const CheckedWorld check = CheckedWorld(singleCables(24, 8, 4, 4)).run([](Measurement& run) {
    if (run.scope == Scope::Striped) run.status = ProbeStatus::Hang;
  });
  EXPECT_EQ(check.evidence.roundsOf(Scope::Striped), 1);
  EXPECT_EQ(check.verdict(), Verdict::Fail);
}

}  // namespace busbar::cluster::test::striped_loads
