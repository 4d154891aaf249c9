// One leaf at a time, where the hash picks single cables.
#include "cluster/blame/leaf_loads.h"

#include "tests/unit/judge/checks.h"

namespace busbar::cluster::test::leaf_loads {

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

// In its findings, or among what it could not settle.
bool names(const CheckedWorld& check, const std::string& text) {
  const auto hasIt = Contains(HasSubstr(text));
  return testing::Value(check.findings(), hasIt) || testing::Value(check.untested(), hasIt);
}

std::map<int, std::set<int>> hostsByLoadedLeaf(const CheckedWorld& check) {
  std::map<std::pair<int, int>, int> leafOfTurn;
  std::map<int, std::set<int>> hosts;
  for (const Measurement& run : check.evidence.measurements) {
    if (run.scope != Scope::Leaf) continue;
    const int leaf = leafOfTurn.try_emplace({run.round, run.turn}, check.world.leafOf(run.nodes[0])).first->second;
    hosts[leaf].insert(run.nodes.begin(), run.nodes.end());
  }
  return hosts;
}

int countOfSeeds(const std::function<bool(int seed)>& holds, int seeds = 20) {
  int count = 0;
  for (int seed = 1; seed <= seeds; ++seed) count += holds(seed) ? 1 : 0;
  return count;
}

TEST(LeafLoads, HaveAllHostsOfOneLeafSendOrReceiveWhileNoOtherFlowRuns) {
  const CheckedWorld check = CheckedWorld(singleCables(24, 8, 4, 4)).run();
  std::map<float, std::array<std::multiset<int>, 2>> leavesOfEndsByTime;
  for (const Measurement& run : check.evidence.measurements) {
    if (run.scope != Scope::Leaf) continue;
    for (const int end : {0, 1}) leavesOfEndsByTime[run.startSeconds][end].insert(check.world.leafOf(run.nodes[end]));
  }
  ASSERT_GE(leavesOfEndsByTime.size(), 6);
  size_t loadedEnd = 0;
  for (const auto& [seconds, ends] : leavesOfEndsByTime) {
    const int leaf = *ends[loadedEnd].begin();
    EXPECT_EQ(ends[loadedEnd].size(), 32);
    EXPECT_EQ(ends[loadedEnd].count(leaf), 32);
    EXPECT_EQ(ends[1 - loadedEnd].count(leaf), 0);
    EXPECT_LE(ends[1 - loadedEnd].count(*ends[1 - loadedEnd].begin()), 16);
    loadedEnd = 1 - loadedEnd;
  }
}

TEST(LeafLoads, CostNoTimeOnPooledUplinksOrWithoutATopology) {
  EXPECT_EQ(CheckedWorld(leafAndSpine(24, 8, 4, true, 2)).run().evidence.roundsOf(Scope::Leaf), 0);
  Design unlisted = singleCables(24, 8, 4, 4);
  unlisted.givesTopology = false;
  EXPECT_EQ(CheckedWorld(unlisted).run().evidence.roundsOf(Scope::Leaf), 0);
}

TEST(LeafLoads, PassHealthyCablesAndFailASpineOfHalfAsMany) {
  for (const int queuePairs : {1, 2, 4, 8}) {
    SCOPED_TRACE(queuePairs);
    Design design = singleCables(24, 8, 6, queuePairs);
    design.cablesPerSpine = 2;
    EXPECT_EQ(countOfSeeds([&](int seed) { return CheckedWorld(design, seed).run().verdict() == Verdict::Pass; }, 3),
              3);
    design.oversubscription = 2;
    EXPECT_EQ(countOfSeeds([&](int seed) { return names(CheckedWorld(design, seed).run(), "the spine"); }, 3), 3);
  }
}

// Four flows tell little, so it is not always named, and one in 25 passes.
TEST(LeafLoads, MostlyNameALeafOfOneRailThatHasLostHalfOfItsCables) {
  int passes = 0;
  const auto isNamed = [&](int seed) {
    const CheckedWorld check = CheckedWorld(singleCables(12, 1, 4, 1), seed).with(cablesLeft(2)).run();
    passes += check.verdict() == Verdict::Pass ? 1 : 0;
    EXPECT_THAT(check.blamed(), IsEmpty());
    return names(check, "uplinks of leaf1");
  };
  EXPECT_GE(countOfSeeds(isNamed), 13);
  EXPECT_LE(passes, 1);
}

TEST(LeafLoads, NameTheRailWhoseSwitchHasLostHalfOfItsCables) {
  Design design = singleCables(32, 8, 8, 2);
  design.wiring = Wiring::RailOptimised;
  const auto isNamed = [&](int seed) {
    return names(CheckedWorld(design, seed).with(cablesLeft(4, 5)).run(), "leaf1 (n8, n9, n10 and 5 more), rail 5");
  };
  EXPECT_EQ(countOfSeeds(isNamed, 5), 5);
}

// As on real TCP with routes hashed by address, where hosts collided with their partners of the survey and no others.
TEST(LeafLoads, ClearTheUnluckiestLeafIfTheyRunItAtFullSpeed) {
  const CheckedWorld check = CheckedWorld(singleCables(12, 1, 4, 1)).run();
  const Fabric fabric(check.evidence);
  blame::Observations observations = blame::observeSpeeds(check.evidence, fabric);
  const blame::Background background(observations, 12);
  const blame::Scene scene{observations, background, fabric, check.evidence.criteria};
  const auto isStillSuspect = [&](double share) {
    observations.leafFlows.clear();
    for (const int host : {4, 5, 6, 7}) observations.leafFlows.push_back({1, host, 0, 0, 1, true, share});
    const blame::Shortfall unluckiest{0, 1, blame::kAllRails, 0.5, 3};
    return blame::judgeLeafLoads(unluckiest, blame::tableOf(0, scene), scene).weakest.has_value();
  };
  EXPECT_FALSE(isStillSuspect(0.97));
  EXPECT_TRUE(isStillSuspect(0.7));
}

TEST(LeafLoads, TakeNoBurstThatMeetsThemForWeakUplinks) {
  const CheckedWorld check = CheckedWorld(singleCables(24, 8, 4, 4)).run([](Measurement& run) {
    if (run.scope == Scope::Leaf && run.round == 1 && run.turn == 0) slow(run, 0.4);
  });
  EXPECT_GE(check.evidence.roundsOf(Scope::Leaf), 1);
  EXPECT_THAT(check.findings(), IsEmpty());
}

TEST(LeafLoads, TakeNoSlowHostForAPartner) {
  const auto takesIt = [](int seed) {
    const CheckedWorld check = CheckedWorld(singleCables(12, 4, 4, 4), seed).with({Place::AllRails, 8}).run();
    std::map<int, std::set<int>> hosts = hostsByLoadedLeaf(check);
    return hosts[0].count(8) + hosts[1].count(8) > 0;
  };
  EXPECT_EQ(countOfSeeds(takesIt), 0);
}

TEST(LeafLoads, FailTheCheckIfOneHangsOrSpoilsData) {
  for (const ProbeStatus status : {ProbeStatus::Hang, ProbeStatus::WrongData}) {
    bool hasFailed = false;
    const CheckedWorld check = CheckedWorld(singleCables(24, 8, 4, 4)).run([&](Measurement& run) {
      if (run.scope == Scope::Leaf && !std::exchange(hasFailed, true)) run.status = status;
    });
    EXPECT_EQ(check.verdict(), Verdict::Fail);
    EXPECT_THAT(check.blamed(), IsEmpty());
  }
}

// Loads that give no figure must not be asked for again and again.
TEST(LeafLoads, RunOnceIfAllOfThemHang) {
  const CheckedWorld check = CheckedWorld(singleCables(24, 8, 4, 4)).run([](Measurement& run) {
    if (run.scope == Scope::Leaf) run.status = ProbeStatus::Hang;
  });
  EXPECT_EQ(check.evidence.roundsOf(Scope::Leaf), 1);
  EXPECT_EQ(check.verdict(), Verdict::Fail);
}

}  // namespace busbar::cluster::test::leaf_loads
