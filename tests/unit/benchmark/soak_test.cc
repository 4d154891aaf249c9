// A soak's intervals and its gate, with made-up times.
#include <gmock/gmock.h>

#include <functional>

#include "benchmark/gates.h"
#include "benchmark/report/soak_text.h"
#include "benchmark/soak_log.h"

namespace busbar::test::soaking {

constexpr double kStallSeconds = 2;

// Each pass moves 100 GB. Half of its time is the operation, and half the check.
SoakResult soakWith(double duration, const std::function<double(double now)>& secondsOfPass) {
  SoakLog log(duration, kStallSeconds, 1 << 30);
  for (double now = 0; !log.isOver();) {
    const double seconds = secondsOfPass(now);
    now += seconds;
    log.passEnded(now);
    SoakPart part;
    if (seconds <= kStallSeconds) part = {0, {}, 100e9, seconds / 2};
    log.threadsMet(now, {{part}});
  }
  return log.result();
}

std::string verdictOn(const SoakResult& soak) {
  Options options;
  options.minBusbw = 1200;
  Row row;
  row.size = soak.size;
  row.outOfPlace.groupBusbw = row.inPlace.groupBusbw = {{0, 1600}};
  row.inPlace.coverage.timed = 1;
  Scoreboard scoreboard;
  scoreboard.add(row, row.size);
  Summary summary;
  summary.soak = soak;
  return judge(options, scoreboard, summary, 2).value_or(Failure{}).cause;
}

TEST(Soak, ASteadyOnePasses) {
  const SoakResult soak = soakWith(604, [](double) { return 0.125; });
  EXPECT_EQ(verdictOn(soak), "");
  EXPECT_EQ(soak.intervals.back().seconds, 14);  // and no scrap of 4 s
  EXPECT_THAT(soakConclusion(soak),
              testing::ElementsAre("Soak: 604.0 s, 4,832 passes, 0 B checked, 0 elements wrong",
                                   "Soak busbw at 1 GiB in 60 intervals: median 1600.00 GB/s, lowest 1600.00 GB/s "
                                   "from 0.0 s to 10.0 s",
                                   "Soak's longest stall: 0.125 s, from 0.0 s"));
}

TEST(Soak, ATenfoldSlowdownMissesTheGate) {
  const SoakResult soak = soakWith(600, [](double now) { return now >= 300 && now < 310 ? 1.25 : 0.125; });
  EXPECT_EQ(verdictOn(soak),
            "--min-busbw missed: busbw at 1 GiB is 160.00 GB/s, under 1200, from 300.0 s to 310.0 s of the soak");
}

TEST(Soak, AnOutageMissesTheGateEvenInADay) {
  const SoakResult soak = soakWith(86400, [](double now) { return now == 5006 ? 10 : 0.125; });
  EXPECT_THAT(verdictOn(soak), testing::HasSubstr("is 600.00 GB/s, under 1200, from 5000.0 s to 5016.0 s"));
  EXPECT_EQ(soak.longestStallSeconds, 10);
  EXPECT_EQ(soak.longestStallAt, 5006);
}

TEST(Soak, ASuspensionDoesNotUseUpItsTime) {
  const SoakResult suspended = soakWith(4, [](double now) { return now == 1 ? 7 : 0.125; });
  EXPECT_EQ(suspended.seconds, 4 + 7 - kStallSeconds);
  EXPECT_EQ(suspended.intervals.back().start + suspended.intervals.back().seconds, suspended.seconds);
  EXPECT_EQ(soakWith(4, [](double) { return 0.125; }).seconds, 4);
}

TEST(Soak, AStallAtAMeetingCountsAndTheSlowestGroupIsKept) {
  SoakLog log(4, kStallSeconds, 8);
  log.passEnded(1);
  log.threadsMet(4, {{{0, {}, 8e9, 1}}, {{5, {}, 4e9, 1}}});
  EXPECT_EQ(log.result().slowestInterval().busbw, 1);
  EXPECT_EQ(log.result().slowestInterval().group, 5);
}

}  // namespace busbar::test::soaking
