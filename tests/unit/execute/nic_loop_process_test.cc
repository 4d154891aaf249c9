// The second process, which is the real cluster_check on the host backend.
#include "cluster/execute/nic_loop_process.h"

#include <gmock/gmock.h>

#include <filesystem>

#include "tests/unit/execute/small_cluster.h"

namespace busbar::cluster::test {
namespace {

constexpr double kTimeoutSeconds = 60;

std::vector<Measurement> loopWith(NicLoopProcess& process) {
  Evidence evidence = smallCluster(1, 4);
  evidence.method.probeBytes = 64 << 10;
  const auto loop = [](int a, int b) {
    return Probe{{testOf(Scope::Loop, "send", {0}, {a, b}), testOf(Scope::Loop, "send", {0}, {b, a})}};
  };
  Round round{{loop(0, 2), loop(1, 3)}};
  round.turns = {{0}, {1}};
  ProbeSettings settings;
  settings.fillsTime = false;
  return measurementsOf(process.run(planFor(round, evidence, settings)), round, 0);
}

}  // namespace

TEST(NicLoopProcess, RunsTheLoopsOfARoundOneAfterTheOther) {
  const auto program = std::filesystem::read_symlink("/proc/self/exe").parent_path() / "../cluster_check";
  Progress progress;
  NicLoopProcess process({program, "--backend", "host", "-g", "4", "-b", "64K"}, kTimeoutSeconds, progress);
  ASSERT_TRUE(process.waitUntilReady()) << "it needs " << program;
  std::vector<std::vector<int>> order;
  for (const Measurement& one : loopWith(process)) {
    EXPECT_TRUE(one.endedWell() && one.busbw() > 0) << *one.detail;
    order.push_back(one.gpus);
  }
  EXPECT_EQ(order, (std::vector<std::vector<int>>{{0, 2}, {2, 0}, {1, 3}, {3, 1}}));
}

TEST(NicLoopProcess, OneThatEndsIsNotReadyAndFailsEveryTest) {
  Progress progress;
  NicLoopProcess process({"/bin/false"}, kTimeoutSeconds, progress);
  EXPECT_FALSE(process.waitUntilReady());
  const std::vector<Measurement> measurements = loopWith(process);
  EXPECT_EQ(measurements.size(), 4U);
  for (const Measurement& one : measurements) EXPECT_EQ(one.status, ProbeStatus::Error);
}

}  // namespace busbar::cluster::test
