// One leaf at a time, where the hash picks single cables.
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

int countOfSeeds(const std::function<bool(int seed)>& holds) {
  int count = 0;
  for (int seed = 1; seed <= 20; ++seed) count += holds(seed) ? 1 : 0;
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
    EXPECT_GE(countOfSeeds([&](int seed) { return CheckedWorld(design, seed).run().verdict() == Verdict::Pass; }), 19);
    design.oversubscription = 2;
    EXPECT_EQ(countOfSeeds([&](int seed) { return names(CheckedWorld(design, seed).run(), "the spine"); }), 20);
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
  EXPECT_GE(countOfSeeds(isNamed), 19);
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
