// Faults of hosts and of pairs, on a flat fabric.
#include "tests/unit/judge/checks.h"

namespace busbar::cluster::test::hosts {

std::set<std::pair<int, int>> sendsMade(const Evidence& evidence) {
  std::set<std::pair<int, int>> sends;
  for (const Measurement& run : evidence.measurements) {
    if (run.scope == Scope::Rail) sends.insert({run.nodes[0], run.nodes[1]});
  }
  return sends;
}

TEST(Hosts, AHealthyClusterPassesInFourRoundsWithTwoPartnersEach) {
  for (const int nodes : {2, 3, 4, 5, 6, 7, 33, 64}) {
    CheckedWorld check(nodes, 2);
    // Two nodes have no peers, and these have no line rate.
    EXPECT_EQ(check.run().verdict(), nodes == 2 ? Verdict::Inconclusive : Verdict::Pass) << nodes;
    EXPECT_THAT(check.warnings(), IsEmpty());
    EXPECT_EQ(check.evidence.roundsOf(Scope::Rail), nodes == 2 ? 3 : 4);
    std::vector<int> partners(nodes);
    for (const auto& [from, to] : sendsMade(check.evidence)) ++partners[from];
    EXPECT_THAT(partners, testing::Each(testing::Ge(std::min(nodes - 1, 2)))) << nodes;
  }
}

TEST(Hosts, AllPairsCoversEveryPairInEachDirection) {
  for (const int nodes : {3, 4, 5, 8, 9}) {
    CheckedWorld check(nodes, 1);
    check.evidence.method.allPairs = true;
    EXPECT_THAT(check.run().untested(), Not(Contains(HasSubstr("not paired"))));
    EXPECT_EQ(sendsMade(check.evidence).size(), static_cast<size_t>(nodes * (nodes - 1)));
  }
}

TEST(Hosts, NamesTheRailAndTheDirectionAndRunsAgainWithoutTheHost) {
  CheckedWorld check(8, 4);
  check.with({Place::Receiving, 5, 2}).run();
  EXPECT_THAT(check.findings(), ElementsAre("host n5, rail 2, receiving: 24.0 GB/s, against 48.0 for its peers"));
  EXPECT_EQ(check.assessment.findings[0].component.kind, ComponentKind::Rail);
  EXPECT_THAT(check.blamed(), ElementsAre(5));
  const Rung& last = check.assessment.ladder.back();
  EXPECT_TRUE(last.withoutCulprits);
  EXPECT_EQ(last.gpus, 28);
}

TEST(Hosts, TheLadderGivesTheWorstProbeThoughItWasChance) {
  CheckedWorld check(8, 1);
  check.run(
      [](Measurement& run) { slow(run, run.scope == Scope::Rail && run.round == 2 && run.nodes[0] == 1 ? 0.25 : 1); });
  EXPECT_EQ(check.verdict(), Verdict::Pass);
  EXPECT_EQ(check.rung(Level::BetweenNodes, "send").median, kRailRate);
  EXPECT_EQ(check.rung(Level::BetweenNodes, "send").worst, kRailRate / 4);
}

TEST(Hosts, AHostThatTurnsSlowIsNotClearedByItsGoodStart) {
  for (const bool givesTopology : {false, true}) {
    for (const int round : {2, 3, 4}) {
      CheckedWorld check(leafAndSpine(24, 2, 6, givesTopology));
      check.with({Place::AllRails, 7, Fault::kEveryRail, 0.5, Fault::Effect::Slow, round}).run();
      EXPECT_THAT(check.findings(), ElementsAre(StartsWith("host n7, rails 0-1, both directions: "))) << round;
      EXPECT_THAT(check.blamed(), ElementsAre(7));
    }
  }
}

// Every probe between nodes loses up to 45%, differently each time.
Alteration noiseOn(const std::function<bool(const Measurement&)>& isNoisy, int seed) {
  return [isNoisy, random = std::make_shared<Random>(seed)](Measurement& run) {
    if (isLink(run) && isNoisy(run)) slow(run, random->uniform(0.55, 1));
  };
}

TEST(Hosts, JitterEverywhereIsNoFindingAndDoesNotPassASuspect) {
  int doubts = 0;
  for (int seed = 0; seed < 30; ++seed) {
    CheckedWorld check(8, 4);
    check.run(noiseOn([](const Measurement&) { return true; }, seed));
    EXPECT_THAT(check.findings(), IsEmpty()) << seed;
    if (!testing::Value(check.untested(), Contains(HasSubstr("repeats of one probe differ")))) continue;
    ++doubts;
    EXPECT_EQ(check.verdict(), Verdict::Inconclusive);
  }
  EXPECT_GT(doubts, 0);
}

TEST(Hosts, JitterDoesNotExcuseAGrossFault) {
  CheckedWorld check(8, 4);
  check.with({Place::AllRails, 5, Fault::kEveryRail, 0.1}).run(noiseOn([](const Measurement&) { return true; }, 1));
  EXPECT_THAT(check.blamed(), ElementsAre(5));
}

TEST(Hosts, JitterDoesNotExcuseAMissedFloor) {
  CheckedWorld check(8, 4);
  check.evidence.criteria.minRailBusbw = kRailRate * 0.52;
  check.with({Place::AllRails, 5}).run(noiseOn([](const Measurement&) { return true; }, 1));
  EXPECT_THAT(check.findings(), Contains(StartsWith("host n5")));
}

TEST(Hosts, AHostThatFlapsIsNotExcusedByItsOwnJitter) {
  CheckedWorld check(4, 4);
  check.with({Place::AllRails, 2, Fault::kEveryRail, 0.8})
      .run(noiseOn([](const Measurement& run) { return involves(run, 2); }, 1));
  EXPECT_THAT(check.blamed(), ElementsAre(2));
}

TEST(Hosts, AHostThatComesAndGoesIsMostlyExcludedWithATopologyWhateverTheRoutes) {
  for (const Routing routing : {Routing::Adaptive, Routing::Ecmp}) {
    int excluded = 0;
    for (int seed = 0; seed < 20; ++seed) {
      Design design = leafAndSpine(16, 8, 8, true);
      design.routing = routing;
      Fault fault{Place::AllRails, 5, Fault::kEveryRail, 0.4};
      fault.spellSeconds = 3;
      const std::vector<int> blamed = CheckedWorld(design, seed).with(fault).run().blamed();
      EXPECT_THAT(blamed, testing::IsSubsetOf({5}));
      excluded += static_cast<int>(blamed.size());
    }
    EXPECT_GE(excluded, 15);
  }
}

TEST(Hosts, AHostThatSpoilsDataOnHalfOfItsRailsCastsNoDoubtOnAPartner) {
  for (int seed = 0; seed < 40; ++seed) {
    Fault fault{Place::Rail, 5, 4};
    fault.rails = 4;
    fault.effect = Fault::Effect::WrongData;
    const CheckedWorld check = CheckedWorld(leafAndSpine(8, 8, 2, true), seed).with(fault).run();
    EXPECT_THAT(check.findings(), testing::AllOf(Not(IsEmpty()), testing::Each(StartsWith("host n5,")))) << seed;
  }
}

TEST(Hosts, TheToleranceDecidesWhatIsSlow) {
  const auto verdictAt = [](double share, double tolerance) {
    CheckedWorld check(3, 1);
    check.evidence.criteria.tolerance = tolerance;
    return check.with({Place::AllRails, 0, Fault::kEveryRail, share}).run().verdict();
  };
  EXPECT_EQ(verdictAt(0.86, 0.15), Verdict::Pass);
  EXPECT_EQ(verdictAt(0.84, 0.15), Verdict::Fail);
  EXPECT_EQ(verdictAt(0.84, 0.2), Verdict::Pass);
}

TEST(Hosts, OneSlowRoundIsClearedAndThreeInFourAreUnsteady) {
  const auto slowIn = [](const std::function<bool(int)>& isSlow) {
    return [isSlow](Measurement& run) { slow(run, isLinkOf(run, 1) && isSlow(run.round) ? 0.1 : 1); };
  };
  CheckedWorld once(6, 4);
  EXPECT_EQ(once.run(slowIn([](int round) { return round == 1; })).verdict(), Verdict::Pass);
  EXPECT_THAT(once.warnings(), IsEmpty());
  for (int good = 0; good < 4; ++good) {
    CheckedWorld mostly(6, 4);
    EXPECT_EQ(mostly.run(slowIn([=](int round) { return round % 4 != good; })).verdict(), Verdict::Fail);
    EXPECT_THAT(mostly.findings(), ElementsAre(StartsWith("host n1"))) << good;
    EXPECT_EQ(mostly.assessment.findings.at(0).symptom, Symptom::Unsteady) << good;
  }
}

TEST(Hosts, TwoDeadHostsAreBothNamedAndExcludedOnlyIfTheyShareNoLeaf) {
  for (const bool givesTopology : {true, false}) {
    CheckedWorld check(leafAndSpine(32, 2, 8, givesTopology));
    check.run([](Measurement& run) {
      if (isLinkOf(run, 5) || isLinkOf(run, 20)) run.status = ProbeStatus::Hang;
    });
    if (givesTopology) {
      EXPECT_THAT(check.blamed(), ElementsAre(5, 20));
    } else {
      EXPECT_THAT(check.findings(), ElementsAre(StartsWith("hosts n5, n20, ")));
      EXPECT_THAT(check.blamed(), IsEmpty());
    }
  }
}

TEST(Hosts, ThreeSlowHostsOfALeafOfEightAreAllNamed) {
  CheckedWorld check(leafAndSpine(32, 2, 8, true));
  for (const int node : {9, 10, 13}) check.with({Place::AllRails, node});
  EXPECT_THAT(check.run().blamed(), ElementsAre(9, 10, 13));
}

TEST(Hosts, FiveOfEightAtHalfSpeedAreNamedAndNoRatioExcusesThem) {
  for (const bool givesTopology : {true, false}) {
    for (const double ratio : {1, 2}) {
      CheckedWorld check(leafAndSpine(8, 2, 8, givesTopology));
      check.evidence.criteria.oversubscription = ratio;
      for (const int node : {0, 2, 3, 5, 6}) check.with({Place::AllRails, node});
      std::set<int> named;
      for (const Finding& finding : check.run().assessment.findings)
        named.insert(finding.component.nodes.begin(), finding.component.nodes.end());
      EXPECT_THAT(named, ElementsAre(0, 2, 3, 5, 6)) << givesTopology << ratio;
      EXPECT_THAT(check.findings(), Not(Contains(HasSubstr("spine"))));
    }
  }
}

TEST(Hosts, ProbesTooSmallToMeasureALinkBlameNobody) {
  CheckedWorld check(8, 1);
  check.evidence.method.probeBytes = 64 << 10;
  EXPECT_EQ(check.with({Place::AllRails, 3}).run().verdict(), Verdict::Fail);
  EXPECT_THAT(check.blamed(), IsEmpty());
}

// The figures over TCP are of healthy nodes on loopback, of which one had both ranks on one core.
TEST(Hosts, ProbesTooSmallToMeasureTheLinksInsideANodeBlameNobody) {
  const auto blamedWith = [](uint64_t bytes, Medium medium, double own, double ofPeer) {
    CheckedWorld check(2, 2);
    check.evidence.method.probeBytes = bytes;
    check.run([&](Measurement& run) {
      if (run.scope != Scope::Node) return;
      Transport transport = *run.transport;
      transport.medium = medium;
      run.transport = transport;
      run.setFigure(Metric::Busbw, run.nodes[0] == 1 ? own : ofPeer);
    });
    EXPECT_THAT(check.findings(), Contains(StartsWith("host n1, inside the node")));
    return check.blamed();
  };
  EXPECT_THAT(blamedWith(32 << 10, Medium::Tcp, 0.076, 0.86), IsEmpty());
  EXPECT_THAT(blamedWith(32 << 10, Medium::Tcp, 0.00812, 0.124), IsEmpty());
  EXPECT_THAT(blamedWith(512 << 10, Medium::Tcp, 0.135, 0.176), IsEmpty());
  EXPECT_THAT(blamedWith(4 << 20, Medium::Tcp, 0.076, 0.86), ElementsAre(1));
  EXPECT_THAT(blamedWith(1 << 20, Medium::PeerAccess, 20, 40), IsEmpty());
  EXPECT_THAT(blamedWith(4 << 20, Medium::PeerAccess, 20, 40), ElementsAre(1));
}

TEST(Hosts, SeveralSlowHostsAreBlamedUnlessTheyCouldShareASwitch) {
  CheckedWorld unlike(8, 1);
  unlike.with({Place::AllRails, 1, Fault::kEveryRail, 0.3}).with({Place::AllRails, 5, Fault::kEveryRail, 0.6});
  EXPECT_THAT(unlike.run().blamed(), ElementsAre(1, 5));

  CheckedWorld alike(8, 1);
  for (const int node : {0, 1, 2, 3}) alike.with({Place::AllRails, node});
  EXPECT_THAT(alike.run().findings(),
              ElementsAre(StartsWith("hosts n0, n1, n2, n3, rail 0, both directions: all alike")));
  EXPECT_THAT(alike.blamed(), IsEmpty());

  CheckedWorld apart(leafAndSpine(16, 1, 4, true));
  for (const int node : {0, 5, 10, 15}) apart.with({Place::AllRails, node});
  EXPECT_THAT(apart.run().blamed(), ElementsAre(0, 5, 10, 15));
}

TEST(Hosts, FindsTheGpuOfASlowNode) {
  CheckedWorld check(3, 8);
  EXPECT_THAT(check.with({Place::Gpu, 1, 6}).run().findings(),
              ElementsAre("host n1, GPU 6, inside the node: 240 GB/s, against 480 for its peers"));
}

TEST(Hosts, ABadPathNamesThePairAndBlamesNeither) {
  for (const ProbeStatus status : {ProbeStatus::Ok, ProbeStatus::Hang}) {
    CheckedWorld check(6, 1);
    check.evidence.method.allPairs = true;
    check.run([&](Measurement& run) {
      if (!isLinkOf(run, 1) || !involves(run, 4)) return;
      run.status = status;
      slow(run, 0.5);
    });
    EXPECT_THAT(check.findings(), ElementsAre(StartsWith("pair n1 and n4, rail 0, both directions: ")));
    EXPECT_THAT(check.blamed(), IsEmpty());
  }
}

TEST(Hosts, ARailThatIsSlowEverywhereBlamesNobodyAndPassesIfItIsSoByDesign) {
  const Alteration slowRail = [](Measurement& run) { slow(run, isLink(run) && run.gpus[0] == 3 ? 0.5 : 1); };
  EXPECT_THAT(CheckedWorld(2, 4).run(slowRail).findings(),
              ElementsAre(StartsWith("pair n0 and n1, rail 3, both directions: 24.0")));
  CheckedWorld check(6, 4);
  EXPECT_THAT(check.run(slowRail).findings(), ElementsAre(StartsWith("all nodes, rail 3, both directions: 24.0")));
  EXPECT_THAT(check.blamed(), IsEmpty());
  CheckedWorld byDesign(6, 4);
  for (Node& node : byDesign.evidence.nodes) node.inventory.railsDifferByDesign = true;
  EXPECT_EQ(byDesign.run(slowRail).verdict(), Verdict::Pass);
}

TEST(Hosts, AHostThatHangsOrCorruptsEverywhereGivesOneFinding) {
  for (const ProbeStatus status : {ProbeStatus::Hang, ProbeStatus::Error, ProbeStatus::WrongData}) {
    CheckedWorld check(5, 2);
    check.run([&](Measurement& run) { run.status = involves(run, 3) ? status : ProbeStatus::Ok; });
    ASSERT_THAT(check.findings(), ElementsAre(StartsWith("host n3")));
    EXPECT_EQ(check.assessment.findings[0].symptom,
              status == ProbeStatus::WrongData ? Symptom::WrongData : Symptom::Hang);
    EXPECT_THAT(check.blamed(), ElementsAre(3));
  }
}

TEST(Hosts, OneHangOrWrongElementAnywhereNeverPasses) {
  const size_t measurements = CheckedWorld(4, 3).run().evidence.measurements.size();
  for (const ProbeStatus status : {ProbeStatus::Hang, ProbeStatus::WrongData}) {
    for (size_t victim = 0; victim < measurements; ++victim) {
      size_t count = 0;
      CheckedWorld check(4, 3);
      check.run([&](Measurement& run) { run.status = count++ == victim ? status : ProbeStatus::Ok; });
      EXPECT_EQ(check.verdict(), Verdict::Fail) << victim;
      if (check.evidence.measurements[victim].scope == Scope::Node) continue;
      EXPECT_THAT(check.blamed(), IsEmpty()) << victim;
    }
  }
}

TEST(Hosts, ThreeTimesThePeersLatencyIsAFinding) {
  const auto delayedBy = [](double factor) {
    return [factor](Measurement& run) {
      if (run.scope == Scope::Duplex && involves(run, 2)) run.setFigure(Metric::Latency, 11 * factor);
    };
  };
  EXPECT_EQ(CheckedWorld(6, 1).run(delayedBy(2.9)).verdict(), Verdict::Pass);
  CheckedWorld check(6, 1);
  EXPECT_THAT(check.run(delayedBy(4)).findings(),
              ElementsAre("host n2, rail 0, both directions: latency of 44.0 us, against 11.0 for its peers"));
  EXPECT_THAT(check.blamed(), ElementsAre(2));
}

TEST(Hosts, LatencyIsComparedAtTheSameDistance) {
  CheckedWorld check(leafAndSpine(12, 1, 4, true));
  check.run([&](Measurement& run) {
    if (run.scope == Scope::Duplex && check.world.leafOf(run.nodes[0]) != check.world.leafOf(run.nodes[1]))
      run.setFigure(Metric::Latency, 90);
  });
  EXPECT_EQ(check.verdict(), Verdict::Pass);
}

TEST(Hosts, LostAndAbsentHostsAreBlamedBesideTheFindingsSoFar) {
  CheckedWorld check(8, 1);
  check.evidence.nodes[6].presence = check.evidence.nodes[7].presence = Presence::Absent;
  check.evidence.nodes[6].schedulerName = "gpu-06";
  check.with({Place::AllRails, 1}).run();
  check.evidence.nodes[3].presence = Presence::Lost;
  // The name of n7 is only a stand-in.
  const Assessment assessment = assess(check.evidence);
  EXPECT_THAT(assessment.blamedNodes(), ElementsAre(1, 3, 6));
  const auto isOfLast = [](const Finding& finding) { return finding.component.nodes == std::vector{7}; };
  const auto ofLast = std::find_if(assessment.findings.begin(), assessment.findings.end(), isOfLast);
  ASSERT_NE(ofLast, assessment.findings.end());
  EXPECT_THAT(nextStepOf(*ofLast, check.evidence), StartsWith("It is excluded only if the scheduler names it"));
}

// As on real TCP, where a dead spine cut two of six off from the first.
TEST(Hosts, HostsThatAreLostTogetherAreNamedAndNotBlamed) {
  CheckedWorld check(6, 1);
  check.run();
  check.evidence.nodes[3].presence = check.evidence.nodes[5].presence = Presence::Lost;
  check.assessment = assess(check.evidence);
  EXPECT_EQ(check.verdict(), Verdict::Fail);
  EXPECT_THAT(check.blamed(), IsEmpty());
  ASSERT_THAT(check.findings(), ElementsAre(StartsWith("host n3: "), HasSubstr("or was cut off, together with other")));
  EXPECT_THAT(nextStepOf(check.assessment.findings[0], check.evidence), StartsWith("Nobody is excluded."));
}

TEST(Hosts, SilentHostsAreBlamedOnlyIfSomeHostOfTheirLeafWasHeard) {
  CheckedWorld check(7, 1);
  for (int node = 0; node < 7; ++node)
    check.evidence.nodes[node].location.switches = {"leaf" + std::to_string(node / 3)};
  const auto lose = [&](const std::vector<int>& nodes, Presence presence, bool isSilent) {
    Evidence evidence = check.evidence;
    for (const int node : nodes) {
      evidence.nodes[node].schedulerName = evidence.nodes[node].name;
      evidence.nodes[node].presence = presence;
      evidence.nodes[node].isSilent = isSilent;
    }
    check.assessment = assess(evidence);
    EXPECT_EQ(check.verdict(), Verdict::Fail);
    return check.blamed();
  };
  EXPECT_THAT(lose({3, 4}, Presence::Absent, true), ElementsAre(3, 4));
  EXPECT_THAT(lose({3, 4, 5}, Presence::Absent, true), IsEmpty());
  EXPECT_THAT(lose({3, 4, 5}, Presence::Lost, true), IsEmpty());
  EXPECT_THAT(check.findings(),
              ElementsAre("leaf leaf1 (n3, n4, n5) or each of n3, n4, n5: none of its hosts answered"));
  EXPECT_THAT(lose({5}, Presence::Lost, true), ElementsAre(5));
  EXPECT_THAT(lose({6}, Presence::Lost, false), ElementsAre(6));
  EXPECT_THAT(lose({6}, Presence::Lost, true), IsEmpty());
  ASSERT_THAT(check.findings(), ElementsAre(StartsWith("host n6 or its leaf, leaf2: it died")));
  EXPECT_THAT(nextStepOf(check.assessment.findings[0], check.evidence), HasSubstr("no host of that leaf answered"));
}

// Slurm's variables tell only of the nodes that came.
TEST(Hosts, SeveralHostsThatNeverConnectedAreNotBlamedIfTheirLeavesAreUnknown) {
  CheckedWorld check(7, 1);
  for (int node = 0; node < 5; ++node) check.evidence.nodes[node].location.switches = {"leaf0"};
  for (const int node : {5, 6}) {
    check.evidence.nodes[node].schedulerName = check.evidence.nodes[node].name;
    check.evidence.nodes[node].presence = Presence::Absent;
    check.evidence.nodes[node].isSilent = true;
  }
  check.assessment = assess(check.evidence);
  EXPECT_THAT(check.blamed(), IsEmpty());
  ASSERT_THAT(check.findings(), ElementsAre(StartsWith("host n5: "), HasSubstr("ran out, like other nodes")));
  EXPECT_THAT(nextStepOf(check.assessment.findings[0], check.evidence),
              HasSubstr("A --topology file with their leaves"));
  Evidence ofOneSwitch = check.evidence;
  for (Node& node : ofOneSwitch.nodes) node.location.switches = {"s0"};
  EXPECT_THAT(assess(ofOneSwitch).blamedNodes(), IsEmpty());
  // Some of its processes came, so no switch kept it away.
  check.evidence.nodes[5].isSilent = false;
  EXPECT_THAT(assess(check.evidence).blamedNodes(), ElementsAre(5, 6));
}

TEST(Hosts, TooFewCoresAreNamedInPlaceOfTheHost) {
  CheckedWorld check(4, 2);
  check.evidence.nodes[1].inventory.lacksCores = true;
  EXPECT_THAT(check.with({Place::AllRails, 1}).run().findings(), ElementsAre(HasSubstr("the binding")));
  EXPECT_THAT(check.blamed(), IsEmpty());
}

}  // namespace busbar::cluster::test::hosts
