#include "cluster/live_check.h"

#include <dlfcn.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "cluster/report/heading.h"
#include "runtime/nccl_origin.h"
#include "tests/unit/record/sample_check.h"
#include "tests/worlds/world.h"
#include "util/clock.h"
#include "util/files.h"

namespace busbar::cluster::record_test {

using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;

// A simulated cluster whose check goes to the screen and to a record.
class RunningCheck : public ::testing::Test {
 protected:
  void SetUp() override {
    ::testing::internal::CaptureStdout();
    live.open({}, {path});
  }
  void TearDown() override { unlink(path.c_str()); }

  void probe(test::World& world, bool allPairs = false) {
    auto lock = live.lockEvidence();
    live.evidence() = world.evidence();
    live.evidence().method.allPairs = allPairs;
    const auto prober = [&](const Round& round) {
      lock.unlock();
      std::vector<Measurement> results = world.run(round);
      ++rounds;
      lock.lock();
      return results;
    };
    investigate(live.evidence(), prober, [&] { live.evidenceChanged(); });
  }

  std::string storedVerdict() const { return Json::parse(readFile(path, 1 << 26).value())["verdict"].asString(); }
  static std::string screen() { return ::testing::internal::GetCapturedStdout(); }

  const std::string path = ::testing::TempDir() + "busbar-check-" + std::to_string(getpid()) + ".json";
  test::World small{{test::Wiring::Flat, 4, 2}, 1};
  std::atomic<int> rounds = 0;
  LiveCheck live;
};

TEST_F(RunningCheck, KeepsTheVerdictThatItHasShown) {
  probe(small);
  live.finish(live.conclude());
  live.finish(Failure{143, "terminated"});
  EXPECT_THAT(screen(), EndsWith("\nVerdict: PASS\n"));
  EXPECT_EQ(storedVerdict(), "PASS");
}

TEST_F(RunningCheck, JudgesANodeThatIsLostAfterTheLastProbe) {
  probe(small);
  const bool passedSoFar = !live.conclude();
  live.evidence().nodes[2].presence = Presence::Lost;
  live.finish(Failure{FailureKind::Lost, "lost"});
  EXPECT_THAT(screen(), EndsWith("\nVerdict: FAIL (the check was cut short)\n"));
  EXPECT_TRUE(passedSoFar);
  EXPECT_EQ(storedVerdict(), "FAIL");
}

TEST_F(RunningCheck, KeepsItsNodesIfItIsStoppedBeforeTheInventory) {
  live.expectNodes({{"a", "", "", {0}}, {"b", "", "", {1}}}, 1);
  live.finish(Failure{143, "terminated"});
  EXPECT_THAT(screen(), EndsWith("\nVerdict: INCONCLUSIVE (the check was cut short)\n"));
  EXPECT_EQ(readStoredCheck(path).evidence.nodeCount(), 2);
}

TEST_F(RunningCheck, HasNoVerdictIfItIsRefused) {
  live.expectNodes({{"a", "", "", {0}}}, 1);
  live.finish(Failure{FailureKind::Unavailable, "too few GPUs"});
  EXPECT_EQ(screen(), "");
}

TEST_F(RunningCheck, CanBeFinishedByAnotherThreadWhileProbesGoOn) {
  std::thread watchdog([&] {
    waitUntil([&] { return rounds >= 3; });
    live.finish(Failure{143, "terminated"});
  });
  probe(small, true);
  watchdog.join();
  live.finish(live.conclude());
  EXPECT_THAT(screen(), EndsWith("\nVerdict: INCONCLUSIVE (the check was cut short)\n"));
  EXPECT_EQ(storedVerdict(), "INCONCLUSIVE");
  EXPECT_TRUE(readStoredCheck(path).cutShort);
}

TEST_F(RunningCheck, SaysInItsHeadingAndItsRecordWhereItsNcclCameFrom) {
  const std::string origin = "NCCL 2.28.9 comes from /venv/libnccl.so.2, this Python environment's own.";
  live.begin({});
  live.note(origin);
  live.note("a warning");
  probe(small);
  live.finish(live.conclude());
  const std::string shown = screen();
  EXPECT_THAT(shown, HasSubstr("\n# " + origin + "\n"));
  EXPECT_THAT(shown, Not(HasSubstr("- " + origin)));
  EXPECT_THAT(shown, HasSubstr("\nWarnings\n  - a warning\n"));
  const StoredCheck stored = readStoredCheck(path);
  EXPECT_THAT(stored.notes, ::testing::ElementsAre(origin, "a warning"));
  EXPECT_THAT(headingOf(stored), EndsWith("\n# " + origin + "\n"));
}

TEST(Heading, LeavesAnNcclOtherThanPytorchsToTheWarnings) {
  Dl_info loaded{};
  if (dladdr(dlsym(RTLD_DEFAULT, "ncclGetVersion"), &loaded) == 0) GTEST_SKIP() << "no NCCL is loaded";
  const auto originWith = [](const char* ofPython) {
    return ncclOrigin(Environment(Settings{{"BUSBAR_PYTHON_NCCL", ofPython}})).value();
  };
  EXPECT_TRUE(belongsInHeading(originWith(loaded.dli_fname)));
  EXPECT_TRUE(belongsInHeading(originWith("none")));
  EXPECT_FALSE(belongsInHeading(originWith("/venv/libnccl.so.2")));
}

// Too long for every run.
TEST_F(RunningCheck, DISABLED_HoldsAllPairsOf1024Nodes) {
  test::Design design{test::Wiring::Flat, 1024, 8};
  design.isNoisy = true;
  test::World world(design, 1);
  probe(world, true);
  live.finish(live.conclude());
  EXPECT_THAT(screen(), EndsWith("\nVerdict: PASS\n"));
  EXPECT_GT(live.evidence().measurements.size(), 8'380'000U);
}

}  // namespace busbar::cluster::record_test
