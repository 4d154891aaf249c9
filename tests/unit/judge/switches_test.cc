// Faults of leaves, uplinks and NVLink domains. None of them may put a host in --bad-hosts.
#include "tests/unit/judge/checks.h"
#include "tests/worlds/trial.h"

namespace busbar::cluster::test::switches {

TEST(Switches, AWeakUplinkIsOneFindingOnAnyLeaf) {
  for (int leaf = 0; leaf < 8; ++leaf) {
    for (const bool allPairs : {false, true}) {
      CheckedWorld check(leafAndSpine(24, 1, 3, true), leaf);
      check.evidence.method.allPairs = allPairs;
      check.with({Place::Uplink, leaf}).run();
      ASSERT_THAT(check.findings(), ElementsAre(StartsWith("uplinks of leaf" + std::to_string(leaf) + " ")));
      EXPECT_EQ(check.assessment.findings[0].component.nodes, check.world.membersOf(leaf));
      EXPECT_THAT(check.blamed(), IsEmpty());
    }
  }
}

TEST(Switches, WithoutATopologyAWeakUplinkIsTheGroupBehindIt) {
  for (int leaf = 0; leaf < 8; ++leaf) {
    for (const bool allPairs : {false, true}) {
      CheckedWorld check(leafAndSpine(24, 1, 3, false), leaf);
      check.evidence.method.allPairs = allPairs;
      check.with({Place::Uplink, leaf}).run();
      ASSERT_THAT(check.findings(), ElementsAre(HasSubstr("slow with the other group"))) << leaf << allPairs;
      EXPECT_EQ(check.assessment.findings[0].component.nodes, check.world.membersOf(leaf));
      EXPECT_THAT(check.blamed(), IsEmpty());
    }
  }
}

TEST(Switches, FlowsThatTradePlacesWhereTheyCollideAreNoPooledSpine) {
  std::set<int> luckyRounds;
  std::set<std::pair<int, std::vector<int>>> haveRun;
  CheckedWorld check(leafAndSpine(8, 1, 4, true));
  check.run([&](Measurement& run) {
    if (!isLink(run) || run.nodes[0] / 4 == run.nodes[1] / 4) return;
    // Fixed routes, on which only the load that pairs n1 with n6 has two flows that do not collide.
    if (involves(run, 1) && involves(run, 6)) luckyRounds.insert(run.round);
    if (luckyRounds.count(run.round) > 0 && (involves(run, 1) || involves(run, 2))) return;
    const bool isRepeat = !haveRun.insert({run.round * (run.scope == Scope::Rail ? 1 : -1), run.nodes}).second;
    slow(run, isRepeat ? 0.45 : 0.5);
  });
  EXPECT_EQ(check.verdict(), Verdict::Pass);
  EXPECT_THAT(check.warnings(), Contains(HasSubstr("routes collide")));
}

TEST(Switches, AnUplinkAndANicAtOnceAreTwoFindings) {
  for (const bool givesTopology : {true, false}) {
    for (const int host : {1, 7, 16}) {
      CheckedWorld check(leafAndSpine(18, 1, 3, givesTopology));
      check.with({Place::Uplink, 2}).with({Place::AllRails, host, Fault::kEveryRail, 0.3}).run();
      EXPECT_THAT(check.blamed(), ElementsAre(host)) << givesTopology;
      if (givesTopology) {
        EXPECT_THAT(check.findings(), ElementsAre(StartsWith("host"), StartsWith("uplinks of leaf2")));
      }
    }
  }
}

TEST(Switches, AnUplinkWithOneSlowRailAndOneDeadIsOneFinding) {
  CheckedWorld check(leafAndSpine(24, 8, 4, true));
  check.run([&](Measurement& run) {
    if (!isLink(run) || (check.world.leafOf(run.nodes[0]) == 2) == (check.world.leafOf(run.nodes[1]) == 2)) return;
    if (run.gpus[0] == 1) slow(run, 0.5);
    if (run.gpus[0] == 5) run.status = ProbeStatus::Hang;
  });
  ASSERT_THAT(check.findings(), ElementsAre(StartsWith("uplinks of leaf2")));
  EXPECT_THAT(check.assessment.findings[0].component.rails, ElementsAre(1, 5));
}

TEST(Switches, AHostThatIsAloneUnderItsLeafIsNamedWithItAndNotExcluded) {
  CheckedWorld check(leafAndSpine(6, 1, 1, true));
  EXPECT_THAT(check.with({Place::Uplink, 3}).run().findings(),
              ElementsAre(testing::AllOf(StartsWith("host n3 or "), HasSubstr("leaf3"))));
  EXPECT_THAT(check.blamed(), IsEmpty());
}

TEST(Switches, TwoSuchHostsWithOneFaultAreEachNamedWithTheirLeaf) {
  CheckedWorld check(leafAndSpine(8, 4, 1, true));
  check.with({Place::Uplink, 2}).with({Place::Uplink, 5}).run();
  EXPECT_THAT(check.findings(),
              testing::UnorderedElementsAre(testing::AllOf(HasSubstr("host n2"), HasSubstr("leaf2")),
                                            testing::AllOf(HasSubstr("host n5"), HasSubstr("leaf5"))));
  EXPECT_THAT(check.blamed(), IsEmpty());
}

TEST(Switches, ASmallLeafWithFewerCablesPassesIfItMeetsTheDeclaredRatio) {
  // Leaves of 3, 3 and 2 hosts have 2, 2 and 1 cables for each rail.
  Design design = leafAndSpine(8, 4, 3, true, 2);
  design.wiring = Wiring::RailOptimised;
  design.isBuiltToSize = true;
  CheckedWorld check(design);
  check.evidence.criteria.oversubscription = 2;
  EXPECT_EQ(check.run().verdict(), Verdict::Pass);

  CheckedWorld weak(design);
  weak.evidence.criteria.oversubscription = 2;
  EXPECT_THAT(weak.with({Place::Uplink, 2, Fault::kEveryRail, 0.75}).run().findings(),
              ElementsAre(StartsWith("uplinks of leaf2")));
}

TEST(Switches, WeakLeavesAreEachNamedThoughTheyHoldAllOthersBack) {
  const std::vector<std::pair<int, std::vector<int>>> cases{{3, {0, 1}}, {3, {0, 2}}, {3, {1, 2}}, {6, {1, 2, 4}}};
  for (const auto& [leaves, weakOnes] : cases) {
    for (const double share : {0.25, 0.5}) {
      CheckedWorld check(leafAndSpine(6 * leaves, 4, 6, true));
      std::vector<testing::Matcher<std::string>> expected;
      for (const int leaf : weakOnes) {
        check.with({Place::Uplink, leaf, Fault::kEveryRail, share});
        expected.push_back(StartsWith("uplinks of leaf" + std::to_string(leaf) + " "));
      }
      EXPECT_THAT(check.run().findings(), testing::UnorderedElementsAreArray(expected)) << leaves << " at " << share;
    }
  }
}

TEST(Switches, AnOversubscribedSpineIsOneFindingWithItsRatioUnlessItIsAllowed) {
  for (const bool givesTopology : {true, false}) {
    CheckedWorld check(leafAndSpine(256, 2, 32, givesTopology, 2));
    ASSERT_THAT(check.run().findings(), ElementsAre(StartsWith("the spine")));
    EXPECT_NEAR(check.assessment.findings[0].oversubscription().value(), 2, 0.15);
    EXPECT_THAT(check.blamed(), IsEmpty());
    check.evidence.criteria.oversubscription = 2;
    EXPECT_EQ(assess(check.evidence).verdict(), Verdict::Pass);
    check.evidence.criteria.oversubscription = 1.5;
    EXPECT_EQ(assess(check.evidence).verdict(), Verdict::Fail);
  }
}

// Flows share fairly, and so repeat their speed, as they do on real TCP.
Design fairLeaves(int leaves, int leafSize, int gpus, double oversubscription = 1) {
  Design design = leafAndSpine(leaves * leafSize, gpus, leafSize, true, oversubscription);
  design.unfairness = 0;
  return design;
}

TEST(Switches, ADeclaredRatioDoesNotExcuseWeakLeavesThatHoldTheirPeersBack) {
  CheckedWorld check(fairLeaves(4, 3, 1));
  check.evidence.criteria.oversubscription = 2;
  check.with({Place::Uplink, 1, Fault::kEveryRail, 0.5}).with({Place::Uplink, 2, Fault::kEveryRail, 0.5});
  EXPECT_THAT(check.run().findings(), ElementsAre(StartsWith("uplinks of leaf1"), StartsWith("uplinks of leaf2")));
}

TEST(Switches, WeakLeavesAreToldFromTheSpineThoughNoLoadCanBeStriped) {
  CheckedWorld check(fairLeaves(3, 4, 1));
  check.with({Place::Uplink, 0, Fault::kEveryRail, 0.25}).with({Place::Uplink, 2, Fault::kEveryRail, 0.25});
  EXPECT_THAT(check.run(leaveFourChannels).findings(),
              ElementsAre(StartsWith("uplinks of leaf0"), StartsWith("uplinks of leaf2")));
}

TEST(Switches, AMildlyWeakSpineIsNoCollisionHoweverItsLeavesAreLoaded) {
  for (const int gpus : {1, 2}) {
    for (const auto& [leaves, leafSize] : {std::pair(3, 3), {3, 5}, {5, 3}, {4, 4}, {2, 4}}) {
      CheckedWorld check(fairLeaves(leaves, leafSize, gpus, 1.4));
      EXPECT_THAT(check.run().findings(), ElementsAre(StartsWith("the spine"))) << leaves << leafSize << gpus;
      EXPECT_THAT(check.warnings(), Not(Contains(HasSubstr("routes collide"))));
    }
  }
}

TEST(Switches, AMildlyWeakSpineIsNoCollisionThoughEachConnectionKeepsItsPart) {
  constexpr int kLeafSize = 4;
  for (int seed = 0; seed < 24; ++seed) {
    CheckedWorld check(fairLeaves(2 + seed / 12, kLeafSize, 1 + seed % 2, 1.35));
    std::map<std::array<int, 4>, std::map<int, bool>> luckOfFlows;
    // Of the flows between two leaves, every other one gains what the one before has lost.
    check.run([&](Measurement& run) {
      const auto [first, second] = std::minmax(run.nodes.front(), run.nodes.back());
      if (run.scope != Scope::Duplex || first / kLeafSize == second / kLeafSize) return;
      auto& luck = luckOfFlows[{run.round, run.gpus[0], first / kLeafSize, second / kLeafSize}];
      const bool gains =
          luck.try_emplace(first, (luck.size() % 2 == 0) == (chanceOf({seed, run.round}) < 0.5)).first->second;
      slow(run, gains ? 1.03 : 0.97);
    });
    EXPECT_EQ(check.verdict(), Verdict::Fail) << seed;
    EXPECT_THAT(check.blamed(), IsEmpty());
  }
}

// Two rails on one NIC, whose sends part it unevenly in the same way each time, as on real TCP.
TEST(Switches, AMildlyWeakSpineIsNoCollisionThoughOneRailAlwaysSendsFaster) {
  for (const bool givesTopology : {true, false}) {
    Design design = fairLeaves(2, 4, 2, 1.6);
    design.givesTopology = givesTopology;
    const CheckedWorld check = CheckedWorld(design).run([](Measurement& run) {
      run.transport = Transport{"NET/Socket", Medium::Tcp};
      if (run.scope == Scope::Rail) slow(run, (run.gpus[0] + run.nodes[0]) % 2 == 0 ? 1.1 : 0.92);
    });
    EXPECT_THAT(check.findings(), Contains(HasSubstr("oversubscribed"))) << givesTopology;
    EXPECT_THAT(check.warnings(), Not(Contains(HasSubstr("routes collide"))));
  }
}

TEST(Switches, OneBurstOnALeafIsAWarningAndOneSlowSendIsNone) {
  for (const int slowed : {1, 4}) {
    std::optional<float> moment;
    int left = slowed;
    const CheckedWorld check = CheckedWorld(fairLeaves(3, 4, 1)).run([&](Measurement& run) {
      const bool passesLeaf1 = run.scope == Scope::Rail && (run.nodes[0] / 4 == 1) != (run.nodes[1] / 4 == 1);
      if (!passesLeaf1 || moment.value_or(run.startSeconds) != run.startSeconds || left-- <= 0) return;
      moment = run.startSeconds;
      slow(run, 0.45);
    });
    EXPECT_EQ(check.verdict(), Verdict::Pass);
    EXPECT_EQ(check.warnings().size(), slowed / 4);
    EXPECT_THAT(check.warnings(),
                testing::Each(testing::AllOf(StartsWith("uplinks of leaf1"), HasSubstr("congestion"))));
  }
}

TEST(Switches, WeakUplinksAreGivenByTheirSpeedUnderLoadThoughOneFlowFillsThem) {
  const CheckedWorld check = CheckedWorld(fairLeaves(3, 4, 1)).with({Place::Uplink, 1, Fault::kEveryRail, 0.15}).run();
  ASSERT_THAT(check.findings(), ElementsAre(StartsWith("uplinks of leaf1")));
  EXPECT_NEAR(check.assessment.findings[0].comparison->measured, 0.15 * kRailRate, 0.5);
}

TEST(Switches, AHostThatIsListedUnderAWeakLeafByMistakeIsNoCollision) {
  for (const int gpus : {1, 2}) {
    for (const int leafSize : {3, 4, 6}) {
      CheckedWorld check(fairLeaves(3, leafSize, gpus));
      check.evidence.nodes[leafSize + 1].location.switches[0] = "leaf0";
      EXPECT_EQ(check.with({Place::Uplink, 0, Fault::kEveryRail, 0.5}).run().verdict(), Verdict::Fail)
          << leafSize << gpus;
      EXPECT_THAT(check.warnings(), Not(Contains(HasSubstr("routes collide"))));
      EXPECT_THAT(check.blamed(), IsEmpty());
    }
  }
}

TEST(Switches, TheLargestLeafIsLoadedInFullThoughOneHostOfAnOddClusterRests) {
  const CheckedWorld check = CheckedWorld(leafAndSpine(13, 1, 5, true)).run();  // leaves of 5, 4 and 4
  std::map<int, std::map<int, int>> pairsByLeafAndRound;
  for (const Measurement& run : check.evidence.measurements) {
    if (run.scope != Scope::Duplex || check.world.leafOf(run.nodes[0]) == check.world.leafOf(run.nodes[1])) continue;
    for (const int node : run.nodes) ++pairsByLeafAndRound[check.world.leafOf(node)][run.round];
  }
  for (const auto& [leaf, byRound] : pairsByLeafAndRound)
    EXPECT_THAT(byRound, Contains(testing::Pair(testing::_, check.world.membersOf(leaf).size()))) << leaf;
}

TEST(Switches, TwoWeakUplinksAreTwoFindingsAndNoCollisions) {
  CheckedWorld check(fairLeaves(4, 3, 1));
  check.with({Place::Uplink, 0, Fault::kEveryRail, 0.33}).with({Place::Uplink, 1, Fault::kEveryRail, 0.6}).run();
  EXPECT_THAT(check.findings(), ElementsAre(StartsWith("uplinks of leaf0"), StartsWith("uplinks of leaf1")));
  EXPECT_THAT(check.warnings(), Not(Contains(HasSubstr("routes collide"))));
}

// Static routes that leave half of a leaf's uplinks idle cannot be told from the loss of those.
TEST(Switches, HashedRoutesWithOneRailMostlyPass) {
  for (const Routing routing : {Routing::Ecmp, Routing::Static}) {
    int passes = 0;
    for (int seed = 0; seed < 100; ++seed) {
      Design design = fairLeaves(3 + seed % 4, seed % 3 == 0 ? 4 : 8, 1);
      design.routing = routing;
      design.queuePairs = 1 + seed % 2;
      CheckedWorld check(design, seed);
      passes += check.run().verdict() == Verdict::Pass ? 1 : 0;
      EXPECT_THAT(check.blamed(), IsEmpty());
    }
    EXPECT_GE(passes, routing == Routing::Ecmp ? 97 : 55);
  }
}

TEST(Switches, TheAdvisedRatioIsThatOfTheWeakTierAndPasses) {
  Design design = leafAndSpine(32, 2, 4, true);
  design.leavesPerPod = 4;
  design.podOversubscription = 4;
  CheckedWorld check(design);
  ASSERT_EQ(check.run().findings().size(), 1U);
  EXPECT_THAT(nextStepOf(check.assessment.findings[0], check.evidence), HasSubstr("--oversubscription 1,4;"));
  check.evidence.criteria.upperRatios = {4};
  EXPECT_EQ(assess(check.evidence).verdict(), Verdict::Pass);
}

TEST(Switches, ARatioForATierThatIsNotThereIsPointedOut) {
  CheckedWorld check(leafAndSpine(16, 2, 4, true, 2));
  check.evidence.criteria.upperRatios = {2};
  ASSERT_EQ(check.run().findings().size(), 1U);
  EXPECT_THAT(nextStepOf(check.assessment.findings[0], check.evidence),
              HasSubstr("more ratios than the topology has tiers"));
}

TEST(Switches, ADeclaredRatioMayLeaveLessThanOneHostsRate) {
  for (const bool givesTopology : {true, false}) {
    CheckedWorld check(leafAndSpine(16, 4, 2, givesTopology, 4));
    check.evidence.criteria.oversubscription = 4;
    check.evidence.method.allPairs = true;
    EXPECT_THAT(check.run().findings(), IsEmpty());
    EXPECT_EQ(check.verdict(), Verdict::Pass) << givesTopology;
  }
}

TEST(Switches, ADeclaredRatioAllowsUplinksThatAreEachSlowerThanANic) {
  for (const double ratio : {2, 4}) {
    CheckedWorld check(fairLeaves(2, 4, 1, ratio));
    check.evidence.criteria.oversubscription = 2;
    check.run([](Measurement& run) {
      if (run.isOnOneRail() && run.nodes[0] / 4 != run.nodes[1] / 4)
        run.setFigure(Metric::Busbw, std::min(run.busbw(), kRailRate / 2));
    });
    EXPECT_EQ(check.verdict(), ratio == 2 ? Verdict::Pass : Verdict::Fail);
  }
}

// As on real TCP. The retests of the first check have left one leaf's last runs between the leaves.
TEST(Switches, TheAdvisedRatioPassesTheSameRunsThoughEachUplinkIsSlowerThanANic) {
  CheckedWorld check(fairLeaves(2, 3, 1, 4.4));
  check.evidence.nodes[3].location.switches[0] = "leaf0";
  ASSERT_THAT(check.run().findings(), ElementsAre(HasSubstr("oversubscribed about 4.")));
  check.evidence.criteria.oversubscription = *check.assessment.findings[0].oversubscription();
  EXPECT_EQ(assess(check.evidence).verdict(), Verdict::Pass);
}

// As on real TCP. Most flows pass one of them, but the other leaves have carried twice as much.
TEST(Switches, TwoWeakLeavesOfSixAreNamedAndNotTakenForTheSpine) {
  CheckedWorld check(fairLeaves(6, 2, 1));
  check.with({Place::Uplink, 1}).with({Place::Uplink, 4}).run();
  EXPECT_THAT(check.findings(),
              testing::UnorderedElementsAre(StartsWith("uplinks of leaf1 "), StartsWith("uplinks of leaf4 ")));
}

TEST(Switches, TheOnlyHostOfOneOfTwoLeavesIsNamedBesideTheFabric) {
  CheckedWorld check(leafAndSpine(5, 2, 4, true));
  for (int node = 0; node < 5; ++node) check.evidence.nodes[node].location.switches[0] = node < 4 ? "leaf0" : "leaf1";
  check.run([](Measurement& run) { slow(run, run.isOnOneRail() && involves(run, 4) ? 0.5 : 1); });
  EXPECT_THAT(check.findings(), ElementsAre(StartsWith("host n4 or the fabric or its leaf, leaf1, ")));
}

TEST(Switches, AProbeThatMovedNothingIsComparedWithItsPeers) {
  CheckedWorld check(6, 1);
  check.run([](Measurement& run) { slow(run, isLinkOf(run, 2) ? 0 : 1); });
  EXPECT_THAT(check.findings(), ElementsAre(HasSubstr("against 48.0 for its peers")));
}

TEST(Switches, TheLeafOfOneRailIsOneFinding) {
  for (const bool givesTopology : {true, false}) {
    CheckedWorld check(Design{Wiring::RailOptimised, 256, 4, 32, 1, givesTopology, true});
    ASSERT_EQ(check.with({Place::Leaf, 5, 3}).run().findings().size(), 1U);
    const Component& component = check.assessment.findings[0].component;
    EXPECT_EQ(component.kind, givesTopology ? ComponentKind::Leaf : ComponentKind::Group);
    EXPECT_EQ(component.nodes, check.world.membersOf(5));
    EXPECT_THAT(component.rails, ElementsAre(3));
    EXPECT_THAT(check.blamed(), IsEmpty());
  }
}

TEST(Switches, AnUpperTierIsJudgedByItsOwnFlows) {
  CheckedWorld check(leafAndSpine(48, 1, 4, true));
  const auto podOf = [](int node) { return node / 12; };
  for (int node = 0; node < 48; ++node) {
    std::vector<std::string>& switches = check.evidence.nodes[node].location.switches;
    switches.insert(switches.begin() + 1, "pod" + std::to_string(podOf(node)));
  }
  check.run([&](Measurement& run) {
    slow(run, isLink(run) && (podOf(run.nodes[0]) == 2) != (podOf(run.nodes[1]) == 2) ? 0.5 : 1);
  });
  EXPECT_THAT(check.findings(), ElementsAre(StartsWith("uplinks of pod2 ")));
}

TEST(Switches, AHostThatTheTopologyLacksIsAWarningAndIsStillJudged) {
  CheckedWorld check(leafAndSpine(12, 1, 4, true));
  check.evidence.nodes[5].location = {};
  EXPECT_THAT(check.with({Place::AllRails, 5}).run().blamed(), ElementsAre(5));
  EXPECT_THAT(check.warnings(), ElementsAre("the topology lacks n5"));
}

Design racks(int count, bool canAvoidNvlink) {
  return {Wiring::Racks, 18 * count, 4, 18, 1, false, false, false, canAvoidNvlink};
}

TEST(Racks, EveryTrayIsTestedOverNvlinkAndOverItsNics) {
  for (const Design& design : {racks(1, true), racks(2, false), racks(3, true)}) {
    CheckedWorld check(design);
    EXPECT_EQ(check.run().verdict(), Verdict::Pass);
    EXPECT_EQ(check.rung(Level::InsideDomains, "send").nodes, design.nodes);
    EXPECT_EQ(check.rung(Level::BetweenNodes, "send").nodes, design.nodes);
  }
  EXPECT_THAT(CheckedWorld(racks(1, false)).run().untested(), Contains(HasSubstr("which NVLink bypassed")));
}

TEST(Racks, ASlowNicIsNamedInEveryTray) {
  for (int tray = 0; tray < 36; ++tray) {
    CheckedWorld check(racks(2, tray % 2 == 0));
    EXPECT_THAT(check.with({Place::Rail, tray, 1}).run().blamed(), ElementsAre(tray));
  }
}

TEST(Racks, ARackWithSlowNvlinkIsOneFindingEvenIfItIsTheOnlyOne) {
  for (const int count : {16, 1}) {
    CheckedWorld check(racks(count, true));
    EXPECT_THAT(check.with({Place::Domain, 0, Fault::kEveryRail, 0.1}).run().findings(),
                ElementsAre(StartsWith("NVLink domain rack0.1 ")));
    EXPECT_THAT(check.blamed(), IsEmpty());
  }
}

TEST(Racks, ATrayThatLeftItsDomainFails) {
  CheckedWorld fallen(racks(16, true));
  EXPECT_THAT(fallen.with({Place::TrayLeft, 40}).run().findings(),
              ElementsAre(HasSubstr("though NVLink should join the trays")));
  EXPECT_THAT(fallen.blamed(), ElementsAre(40));

  CheckedWorld unregistered(racks(2, true));
  unregistered.evidence.nodes[7].inventory.nvlinkDomain = "";
  EXPECT_THAT(unregistered.run().findings(),
              ElementsAre("host n7, over NVLink: it is not in the NVLink domain of its rack"));
  EXPECT_THAT(unregistered.blamed(), ElementsAre(7));
}

// A check can be cut short after any round, and its findings so far go to --bad-hosts.
TEST(Switches, NoHealthyHostIsBlamedAfterAnyRound) {
  for (int seed = 0; seed < 150; ++seed) {
    Trial trial = makeTrial(17, seed);
    Evidence evidence = trial.evidence();
    const auto prober = [&](const Round& round) {
      std::vector<Measurement> results = trial.world.run(round);
      for (Measurement& run : results) {
        if (run.status == ProbeStatus::Hang) run.figures = {};
      }
      return results;
    };
    investigate(evidence, prober, [&] {
      for (const int node : assess(evidence).blamedNodes()) {
        const auto isItsFault = [&](const Fault& fault) { return fault.isOfHost() && fault.target == node; };
        EXPECT_TRUE(std::any_of(trial.world.faults.begin(), trial.world.faults.end(), isItsFault)) << seed;
      }
    });
  }
}

}  // namespace busbar::cluster::test::switches
