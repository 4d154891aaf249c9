// The physics of the simulated world, without any judge.
#include "tests/unit/judge/checks.h"
#include "tests/worlds/sharing.h"

namespace busbar::cluster::test::physics {

using testing::AllOf;
using testing::DoubleNear;
using testing::Each;
using testing::Ge;
using testing::Le;

// Node i of the first half with a node of the second, on every rail. `stride` 1 keeps the pairs of a leaf together.
Round across(const Design& design, Scope scope, double holdSeconds = 0, int stride = 1) {
  Round round{{}, holdSeconds};
  const int half = design.nodes / 2;
  for (int node = 0; node < half; ++node) {
    for (int rail = 0; rail < design.gpus; ++rail) {
      const Measurement test{scope, Route::Network, ProbeStatus::Ok, 0, {}, {}, {node, half + node * stride % half},
                             {rail}};
      round.probes.push_back({{test}});
    }
  }
  return round;
}

std::vector<double> ratesOf(const std::vector<Measurement>& runs) {
  std::vector<double> rates;
  for (const Measurement& run : runs) rates.push_back(run.busbw());
  return rates;
}

double meanShareOf(const std::vector<double>& rates) {
  return std::accumulate(rates.begin(), rates.end(), 0.0) / static_cast<double>(rates.size()) / kRailRate;
}

Design fairFabric(int nodes, int leafSize, Routing routing = Routing::Adaptive) {
  Design design = leafAndSpine(nodes, 8, leafSize, true);
  design.routing = routing;
  design.unfairness = 0;
  return design;
}

TEST(World, WhatOneFlowCannotUseGoesToTheOthers) {
  std::vector<SharedFlow> flows{
      {100, 1, 2, {0, 1}}, {100, 1, 1, {0}}, {100, 1, 1, {1}}, {1, 1, 1, {0}}, {7, 1, 1, {2}}};
  shareLinks(flows, {10, 4, 8});
  const double expected[] = {2, 7, 2, 1, 7};
  for (size_t flow = 0; flow < flows.size(); ++flow) EXPECT_NEAR(flows[flow].rate, expected[flow], 1e-6) << flow;
}

TEST(World, EveryFlowIsContentOrAmongTheFastestOnAFullLink) {
  Random random(1);
  std::vector<double> capacities(20);
  for (double& capacity : capacities) capacity = random.uniform(10, 100);
  std::vector<SharedFlow> asked(100);
  for (SharedFlow& flow : asked)
    flow = {random.uniform(1, 12), random.uniform(0.5, 1.5), 2, {random.below(10), 10 + random.below(10)}};
  std::vector<SharedFlow> flows = asked;
  shareLinks(flows, capacities);
  std::vector<double> loads(20);
  std::vector<double> levels(20);
  for (const SharedFlow& flow : flows) {
    for (const int link : {flow.links[0], flow.links[1]}) {
      loads[link] += flow.rate;
      levels[link] = std::max(levels[link], flow.rate / flow.weight);
    }
  }
  for (size_t link = 0; link < loads.size(); ++link) EXPECT_LE(loads[link], capacities[link] + 1e-6);
  for (size_t i = 0; i < flows.size(); ++i) {
    const auto holdsIt = [&](int link) {
      return loads[link] > capacities[link] - 1e-6 && flows[i].rate / flows[i].weight > levels[link] - 1e-6;
    };
    EXPECT_TRUE(flows[i].rate > asked[i].rate - 1e-6 || holdsIt(flows[i].links[0]) || holdsIt(flows[i].links[1])) << i;
  }
}

TEST(World, TheRatiosOfTiersMultiply) {
  Design design = fairFabric(32, 4);
  EXPECT_THAT(ratesOf(World(design, 1).run(across(design, Scope::Rail))), Each(kRailRate));
  design.oversubscription = design.podOversubscription = 2;
  design.leavesPerPod = 4;
  EXPECT_THAT(ratesOf(World(design, 1).run(across(design, Scope::Rail))), Each(DoubleNear(kRailRate / 4, 1e-6)));
}

TEST(World, CollisionsLeave60To84PercentOfAFullLoad) {
  for (const Routing routing : {Routing::Ecmp, Routing::Static}) {
    for (const int queuePairs : {1, 2, 4}) {
      Design design = fairFabric(256, 16, routing);
      design.wiring = Wiring::RailOptimised;
      design.queuePairs = queuePairs;
      EXPECT_THAT(meanShareOf(ratesOf(World(design, 1).run(across(design, Scope::Rail, 0, 9)))),
                  AllOf(Ge(0.6), Le(0.84)));
    }
  }
}

TEST(World, AHashLastsAsLongAsItsCommunicatorAndAStaticRouteForGood) {
  for (const Routing routing : {Routing::Ecmp, Routing::Static}) {
    const Design design = fairFabric(16, 8, routing);
    World world(design, 1);
    const std::vector<Measurement> held = world.run(across(design, Scope::Duplex, 0.5));
    ASSERT_EQ(held.size(), 128U);
    EXPECT_EQ(held.front().startSeconds, 2);
    EXPECT_EQ(held.back().startSeconds, 2.25);
    const std::vector<double> first = ratesOf({held.begin(), held.begin() + 64});
    EXPECT_EQ(ratesOf({held.begin() + 64, held.end()}), first);
    EXPECT_EQ(ratesOf(world.run(across(design, Scope::Duplex))) == first, routing == Routing::Static);
  }
}

TEST(World, ATransferEndsWithItsSlowestQueuePair) {
  Design design = fairFabric(2, 16, Routing::Ecmp);
  design.spread = Spread::Scattered;
  design.queuePairs = 64;
  World world(design, 1);
  world.faults.push_back({Place::Cable, 0});
  EXPECT_THAT(ratesOf(world.run(across(design, Scope::Rail))), Each(DoubleNear(kRailRate / 2, 1e-6)));
}

TEST(World, TenantsComeInBurstsAndLeaveAFairShare) {
  Design design = fairFabric(2, 16);
  design.gpus = 1;
  design.spread = Spread::Scattered;
  design.oversubscription = 4;
  design.tenants = {0.2, 5};
  const std::vector<double> rates = ratesOf(World(design, 1).run(across(design, Scope::Rail, 2000)));
  EXPECT_THAT(rates, Each(testing::AnyOf(kRailRate, AllOf(Ge(kRailRate / 4), Le(kRailRate * 0.4)))));
  // Neither leaf has a burst.
  EXPECT_NEAR(static_cast<double>(std::count(rates.begin(), rates.end(), kRailRate)) / 8000, 0.8 * 0.8, 0.06);
  EXPECT_LT(std::set(rates.begin(), rates.end()).size(), 2U * 2000 / 5);
}

TEST(World, WeakUplinksAreMetOnlyUnderLoad) {
  const Design design = fairFabric(8, 4);
  World world(design, 1);
  world.faults.push_back({Place::Uplink, 0});
  Round thin = across(design, Scope::Rail);
  thin.probes.resize(16);
  EXPECT_THAT(ratesOf(world.run(thin)), Each(kRailRate));
  EXPECT_EQ(world.faults[0].roundsMet, 0);
  EXPECT_NEAR(meanShareOf(ratesOf(world.run(across(design, Scope::Rail)))), 0.5, 1e-6);
  EXPECT_EQ(world.faults[0].roundsMet, 1);
}

TEST(World, ASlowPairIsNotMetWhileFullUplinksHideIt) {
  Design design = fairFabric(8, 4);
  design.oversubscription = 2;
  World world(design, 1);
  world.faults.push_back({Place::Pair, 0, Fault::kEveryRail, 0.75});
  world.faults[0].other = 4;
  Round round = across(design, Scope::Rail);
  world.run(round);
  EXPECT_EQ(world.faults[0].roundsMet, 0);
  round.probes.resize(8);
  EXPECT_THAT(ratesOf(world.run(round)), Each(0.75 * kRailRate));
  EXPECT_EQ(world.faults[0].roundsMet, 1);
}

TEST(World, AHangCosts30SecondsAndEndsItsProbe) {
  const Design design{Wiring::Flat, 2, 1};
  World world(design, 1);
  world.faults.push_back({Place::Sending, 0, 0, 1, Fault::Effect::Hang});
  Round round = across(design, Scope::Rail, 60);
  std::vector<Measurement>& tests = round.probes[0].tests;
  tests.push_back(tests[0]);
  tests[1].nodes = {1, 0};
  EXPECT_THAT(world.run(round),
              AllOf(testing::SizeIs(2), Each(testing::Field(&Measurement::status, ProbeStatus::Hang))));
  EXPECT_EQ(world.history().seconds, 32.5);
}

TEST(World, RealMachinesMeetEveryStandard) {
  for (Design design : {Design{Wiring::Flat, 2}, leafAndSpine(48, 8, 16, true), Design{Wiring::Racks, 36, 4, 18}}) {
    design.hasInventory = true;
    CheckedWorld check(design);
    EXPECT_EQ(check.evidence.nodes[0].inventory.lineRate, kLineRate);
    EXPECT_EQ(check.run().verdict(), Verdict::Pass) << design.nodes;
    EXPECT_THAT(check.warnings(), IsEmpty()) << design.nodes;
  }
}

}  // namespace busbar::cluster::test::physics
