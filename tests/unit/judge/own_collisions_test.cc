// Hosts whose rails collide with each other on the few cables of their leaf.
#include "tests/unit/judge/checks.h"
#include "tests/worlds/trial.h"

namespace busbar::cluster::test::own_collisions {

struct Cluster {
  const char* world;
  int nodes;
  int seed;
  int host;  // whose rails collide, and which has no partner in its leaf

  CheckedWorld healthy() const {
    const Trial trial = makeTrial(*worldKindOf(world), nodes, seed);
    EXPECT_STREQ(trial.scenario->name, "healthy");
    CheckedWorld check(trial.world);
    check.evidence = trial.evidence();
    return check;
  }
};

const Cluster kClusters[] = {{"cables", 4, 10100016, 0}, {"sized", 8, 10400331, 6}, {"sized", 8, 10000022, 7},
                             {"down", 8, 10401055, 1},   {"sized", 8, 10400016, 0}, {"sized", 17, 10500201, 11}};

TEST(OwnCollisions, PassOnceEachRailHasBeenFastAlone) {
  for (const Cluster& cluster : kClusters) {
    CheckedWorld check = cluster.healthy();
    EXPECT_EQ(check.run().verdict(), Verdict::Pass) << cluster.seed;
    EXPECT_GT(check.evidence.roundsOf(Scope::Lone), 0) << cluster.seed;
  }
}

TEST(OwnCollisions, HideNoSlowNic) {
  for (const Cluster& cluster : kClusters) {
    for (const int fromRound : {0, 3}) {
      Fault fault{Place::Rail, cluster.host, 1, 0.75};
      fault.fromRound = fromRound;
      EXPECT_NE(cluster.healthy().with(fault).run().verdict(), Verdict::Pass) << cluster.seed << " " << fromRound;
    }
  }
}

TEST(OwnCollisions, HideNoHostThatFailsAfterItsRailsRanAlone) {
  int withLaterRuns = 0;
  for (const Cluster& cluster : kClusters) {
    bool ranAlone = false;
    std::set<int> laterRounds;
    CheckedWorld check = cluster.healthy();
    check.run([&](Measurement& run) {
      ranAlone |= run.scope == Scope::Lone;
      if (!ranAlone || !isLinkOf(run, cluster.host)) return;
      slow(run, 0.15);
      laterRounds.insert(run.round);
    });
    if (laterRounds.empty()) continue;
    ++withLaterRuns;
    EXPECT_NE(check.verdict(), Verdict::Pass) << cluster.seed;
  }
  EXPECT_GT(withLaterRuns, 0);
}

// As behind one degraded PCIe switch: each of those NICs is fast while the others rest.
TEST(OwnCollisions, HideNoWeakLinkThatNicsShare) {
  for (const Cluster& cluster : kClusters) {
    for (const int rails : {2, 4}) {
      std::set<std::pair<int, int>> ranTogether;  // by round and rail
      CheckedWorld check = cluster.healthy();
      check.run([&](Measurement& run) {
        if (!run.isOnOneRail() || !involves(run, cluster.host) || run.gpus[0] >= rails) return;
        const bool isAlone = run.scope == Scope::Lone && !ranTogether.emplace(run.round, run.gpus[0]).second;
        if (!isAlone) run.setFigure(Metric::Busbw, std::min(run.busbw(), kRailRate / 2));
      });
      EXPECT_NE(check.verdict(), Verdict::Pass) << cluster.seed << " " << rails;
    }
  }
}

}  // namespace busbar::cluster::test::own_collisions
