// Rounds on scripted ranks, one per process.
#include "cluster/execute/round_runner.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "cluster/execute/pacing.h"
#include "tests/unit/execute/small_cluster.h"

namespace busbar::cluster::test {
namespace {

class ScriptedJob {
 public:
  ScriptedJob(int nodes, int gpus) : evidence_(smallCluster(nodes, gpus)), orders(static_cast<size_t>(nodes) * gpus) {}

  std::vector<Measurement> run(const Round& round) {
    return measurementsOf(runRound(planFor(round, evidence_, withNccl(23007)), workers()), round, 0);
  }
  Workers workers() {
    return {static_cast<int>(orders.size()), 1, [this](const std::vector<Step>& steps) { return answer(steps); }};
  }
  int count(int rank, Action action) const {
    return static_cast<int>(std::count_if(orders[rank].begin(), orders[rank].end(),
                                          [&](const Order& one) { return one.action == action; }));
  }

 private:
  std::vector<std::vector<Outcome>> answer(const std::vector<Step>& steps) {
    std::vector<std::vector<Outcome>> outcomes;
    for (int rank = 0; rank < static_cast<int>(steps.size()); ++rank) {
      largestStepBytes = std::max(largestStepBytes, pack(steps[rank]).size());
      const Order& order = orders[rank].emplace_back(steps[rank].orders[0]);
      Outcome outcome;
      for (int repeat = 0; order.action != Action::Rest && repeat < order.repeats; ++repeat) {
        Sample& sample = outcome.samples.emplace_back(Sample{ProbeStatus::Ok, "", 0.005, 48, 0, 0.01});
        script(rank, order, sample);
        if (sample.brokeCommunicator()) break;
      }
      if (order.action == Action::Estimate) outcome.sendChannels = sendChannels;
      outcomes.push_back({outcome});
    }
    return outcomes;
  }

  Evidence evidence_;

 public:
  std::function<void(int rank, const Order& order, Sample& sample)> script = [](int, const Order&, Sample&) {};
  std::vector<std::vector<Order>> orders;  // by rank
  size_t largestStepBytes = 0;
  int sendChannels = 0;
};

std::vector<ProbeStatus> statusesOfRail(const std::vector<Measurement>& measurements, int rail) {
  std::vector<ProbeStatus> statuses;
  for (const Measurement& one : measurements) {
    if (one.gpus[0] == rail) statuses.push_back(one.status);
  }
  return statuses;
}

}  // namespace

using ::testing::Each;
using ::testing::ElementsAre;

TEST(Pacing, ProbesGetEqualTimeOfATenthToHalfASecond) {
  EXPECT_THAT(iterationsForEqualTime({0.005, 0.005, 0.02}, 10), ElementsAre(20, 20, 5));
  EXPECT_THAT(iterationsForEqualTime({0.05, 0.05, 60}, 10), ElementsAre(10, 10, 2));
  EXPECT_THAT(iterationsForEqualTime({1e-6}, 10), ElementsAre(1000));
  EXPECT_THAT(iterationsForEqualTime({0.1, 0.25, 0.3}, 10), ElementsAre(5, 2, 2));
}

TEST(RoundRunner, TheSlowerEndSetsAProbesFigureAndItsCountForBothEnds) {
  ScriptedJob job(2, 2);
  job.script = [](int rank, const Order&, Sample& sample) {
    if (rank == 3) sample = {ProbeStatus::Ok, "", 0.02, 12, 0, 0.01};
  };
  for (const Measurement& one : job.run({{railProbe(0, 1, 0), railProbe(0, 1, 1)}})) {
    EXPECT_EQ(one.busbw(), one.gpus[0] == 1 ? 12 : 48);
    EXPECT_EQ(one.figure(Metric::Latency).has_value(), one.scope == Scope::Duplex);
  }
  for (int rank = 0; rank < 4; ++rank) {
    EXPECT_EQ(job.count(rank, Action::Run), 3);
    for (const Order& order : job.orders[rank]) {
      if (order.action != Action::Run) continue;
      EXPECT_EQ(order.iterations, rank % 2 == 1 ? 5 : 20);
    }
  }
}

TEST(RoundRunner, ProbesThatTakeTurnsConnectOnceAndRunOnlyInTheirOwn) {
  ScriptedJob job(2, 2);
  std::vector<int> railsThatRan;
  job.script = [&](int rank, const Order& order, Sample&) {
    if (order.action == Action::Run && rank < 2) railsThatRan.push_back(rank);
  };
  Round round;
  for (const int rail : {0, 1}) round.probes.push_back({{testOf(Scope::Lone, "exchange", {0, 1}, {rail})}});
  round.turns = {{1}, {0}, {1}, {1}};
  const auto measurements = job.run(round);
  EXPECT_THAT(railsThatRan, ElementsAre(1, 0, 1, 1));
  EXPECT_EQ(statusesOfRail(measurements, 0).size(), 1);
  EXPECT_EQ(statusesOfRail(measurements, 1).size(), 3);
  for (int rank = 0; rank < 4; ++rank) EXPECT_EQ(job.count(rank, Action::Connect), 1);
}

TEST(RoundRunner, LaterTurnsFollowFromTheBestSpeedsSoFar) {
  ScriptedJob job(2, 2);
  job.script = [](int rank, const Order&, Sample& sample) {
    if (rank == 3) sample = {ProbeStatus::Ok, "", 0.02, 12, 0, 0.01};
  };
  Round round;
  for (const int rail : {0, 1}) round.probes.push_back({{testOf(Scope::Lone, "exchange", {0, 1}, {rail})}});
  round.turns = {{0, 1}};
  round.nextTurn = [turnsLeft = 2](const std::vector<double>& bests) mutable {
    EXPECT_THAT(bests, ElementsAre(48, 12));
    return turnsLeft-- > 0 ? Turn{1} : Turn{};
  };
  const auto measurements = job.run(round);
  EXPECT_EQ(statusesOfRail(measurements, 0).size(), 1);
  EXPECT_EQ(statusesOfRail(measurements, 1).size(), 3);
}

TEST(RoundRunner, OnlyTheLastTurnIsHeld) {
  ScriptedJob job(2, 2);
  Round round{{railProbe(0, 1, 0), railProbe(0, 1, 1)}, 1};
  round.turns = {{1}, {0}};
  const auto measurements = job.run(round);
  EXPECT_EQ(statusesOfRail(measurements, 1).size(), 3);
  EXPECT_GE(statusesOfRail(measurements, 0).size(), 100);
}

TEST(RoundRunner, AHungRailFailsItsRemainingTestsAndSparesTheOthersOfItsCommunicator) {
  ScriptedJob job(2, 2);
  job.script = [](int rank, const Order& order, Sample& sample) {
    const bool sendsBack =
        order.action == Action::Run && order.task.collective == (rank == 1 ? "receive_from_peer" : "send_to_peer");
    if (sendsBack && rank == 1) sample = {ProbeStatus::Hang, "the echo", 0, 0, 0, 30};
    if (sendsBack && rank == 3) sample = {ProbeStatus::Error, "the cause", 0, 0, 0, 1};
  };
  const auto measurements = job.run({{railProbe(0, 1, 0), railProbe(0, 1, 1)}});
  EXPECT_THAT(statusesOfRail(measurements, 0), ElementsAre(ProbeStatus::Ok, ProbeStatus::Ok, ProbeStatus::Ok));
  EXPECT_THAT(statusesOfRail(measurements, 1), ElementsAre(ProbeStatus::Ok, ProbeStatus::Error, ProbeStatus::Error));
  for (const Measurement& one : measurements) {
    EXPECT_EQ(*one.detail, one.endedWell() ? "" : "the cause");
    EXPECT_EQ(one.figure(Metric::Busbw).has_value(), one.endedWell());
  }
}

TEST(RoundRunner, SetUpInsideANodeIsTriedTwiceAndNoMore) {
  for (const int failures : {1, 2}) {
    ScriptedJob job(2, 2);
    job.script = [&](int rank, const Order& order, Sample& sample) {
      if (rank == 1 && order.action == Action::Connect && job.count(1, Action::Connect) <= failures) {
        sample.status = ProbeStatus::Error;
      }
    };
    const auto inside = [](int node) { return Probe{{testOf(Scope::Node, "all_reduce", {node}, {0, 1})}}; };
    for (const Measurement& one : job.run({{inside(0), inside(1)}})) {
      EXPECT_EQ(one.endedWell(), one.nodes[0] == 1 || failures == 1);
    }
    EXPECT_EQ(job.count(0, Action::Connect), 2);
    EXPECT_EQ(job.count(2, Action::Connect), 1);
  }
}

TEST(RoundRunner, AHoldRepeatsInOneCommunicatorAndReportsABreakOnce) {
  ScriptedJob job(2, 2);
  job.script = [&](int rank, const Order& order, Sample& sample) {
    if (order.action != Action::Run) return;
    if (rank == 1 && job.count(1, Action::Run) == 2) sample.status = ProbeStatus::Hang;
  };
  const auto exchange = [](int rail) { return Probe{{testOf(Scope::Duplex, "exchange", {0, 1}, {rail})}}; };
  const auto measurements = job.run({{exchange(0), exchange(1)}, 0.5});
  EXPECT_GT(statusesOfRail(measurements, 0).size(), 10U);
  EXPECT_THAT(statusesOfRail(measurements, 0), Each(ProbeStatus::Ok));
  EXPECT_THAT(statusesOfRail(measurements, 1), ElementsAre(ProbeStatus::Ok, ProbeStatus::Hang));
  EXPECT_EQ(job.count(0, Action::Connect), 1);
}

TEST(RoundRunner, InAHoldEverySendStartsTogetherWithItsReceiver) {
  ScriptedJob job(2, 1);
  job.run({{railProbe(0, 1, 0)}, 4});
  std::map<std::string, int> mostRepeats;
  for (const Order& order : job.orders[0]) {
    if (order.action != Action::Run) continue;
    int& most = mostRepeats[order.task.collective];
    most = std::max(most, order.repeats);
  }
  EXPECT_EQ(mostRepeats["broadcast"], 1);
  EXPECT_GT(mostRepeats["all_gather"], 1);
}

// The repeats of rail 0 in a hold of 4 s. Each takes 0.125 s, but for one of the slow ranks, which takes 7 s.
size_t repeatsOfHold(int slowRepeat, const std::set<int>& slowRanks) {
  ScriptedJob job(2, 2);
  std::map<int, int> repeatsOfRank;
  job.script = [&](int rank, const Order& order, Sample& sample) {
    const bool isSlow = order.action == Action::Run && ++repeatsOfRank[rank] == slowRepeat;
    sample.endedAfter = isSlow && slowRanks.count(rank) > 0 ? 7 : 0.125;
  };
  const auto exchange = [](int rail) { return Probe{{testOf(Scope::Duplex, "exchange", {0, 1}, {rail})}}; };
  return statusesOfRail(job.run({{exchange(0), exchange(1)}, 4}), 0).size();
}

TEST(RoundRunner, AHoldCountsOnlyTimeUnderLoad) {
  EXPECT_EQ(repeatsOfHold(0, {}), 1U + 32U);
  EXPECT_EQ(repeatsOfHold(1, {0, 1, 2, 3}), 1U + 32U) << "a suspension in the first repeat counts for nothing";
  EXPECT_EQ(repeatsOfHold(5, {0, 1, 2, 3}), 1U + 32U - 3U) << "a later one counts for four repeats";
}

TEST(RoundRunner, OnlyASendOfOneRailHasChannels) {
  ScriptedJob job(2, 2);
  job.sendChannels = 2;
  for (const Measurement& one : job.run({{railProbe(0, 1, 0)}})) EXPECT_EQ(one.channels, 2);
  EXPECT_EQ(job.run({{{{testOf(Scope::Cluster, "alltoall", {0, 1}, {})}}}}).at(0).channels, 0);
}

TEST(RoundRunner, AStripedProbeAsksForItsStripesAndTellsHowManyItGot) {
  ScriptedJob job(2, 1);
  job.sendChannels = 4;
  const std::vector<Measurement> runs = job.run({{{{testOf(Scope::Striped, "exchange", {0, 1}, {0})}}}});
  const auto isConnect = [](const Order& order) { return order.action == Action::Connect; };
  EXPECT_EQ(std::find_if(job.orders[1].begin(), job.orders[1].end(), isConnect)->stripes, kStripes);
  EXPECT_TRUE(runs.at(0).lacksStripes());
}

TEST(RoundRunner, WrongDataOutranksAFailureThatItsRepeatAlsoMet) {
  std::vector<Sample> all;
  mergeSamples(all, {{ProbeStatus::Error, "early", 0, 0, 0, 1}});
  mergeSamples(all, {{ProbeStatus::WrongData, "late", 1, 1, 0, 2}});
  EXPECT_EQ(all.at(0).status, ProbeStatus::WrongData);
}

TEST(RoundRunner, EveryProcessKeepsACommunicatorOpen) {
  ScriptedJob job(2, 1);
  startLibrary({0, 1}, 1, job.workers());
  EXPECT_EQ(job.count(1, Action::KeepOpen), 1);
  EXPECT_EQ(job.count(1, Action::Disconnect), 0);
}

TEST(RoundRunner, AStepStaysSmallWithEightThousandRanks) {
  ScriptedJob job(1024, 8);
  std::vector<int> nodes(1024);
  std::iota(nodes.begin(), nodes.end(), 0);
  EXPECT_EQ(job.run({{{{testOf(Scope::Cluster, "all_reduce", nodes, {})}}}}).size(), 1U);
  EXPECT_LT(job.largestStepBytes, 300U);
}

}  // namespace busbar::cluster::test
