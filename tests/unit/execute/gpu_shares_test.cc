// How many GPUs a process takes.
#include "cluster/execute/gpu_shares.h"

#include <gmock/gmock.h>

#include "util/text.h"

namespace busbar::cluster::gpu_shares_test {

using ::testing::AllOf;
using ::testing::HasSubstr;

// A word for each process: the letter of its host, and a digit for each GPU that it sees.
struct Processes {
  explicit Processes(const std::string& words) {
    for (const std::string& word : split(words, ' ')) {
      const std::string host = word.substr(0, 1);
      roster.processes.push_back({0, host, host, host, host});
      GpuView& view = views.emplace_back();
      for (const char digit : word.substr(1)) view.uuids.push_back(host + digit);
    }
  }

  GpuShares shares(std::optional<int> given = {}) const { return gpuSharesOf(views, roster, absent, given); }

  Roster roster;
  std::vector<GpuView> views;
  std::vector<MissingNode> absent;
};

int shareOf(const std::string& words) {
  const GpuShares shares = Processes(words).shares();
  EXPECT_EQ(shares.note, std::nullopt);
  return shares.perProcess;
}

std::string refusalOf(const std::string& words) {
  return failureOf([&] { Processes(words).shares(); }).value().cause;
}

TEST(GpuShares, ANodesProcessesShareOutAllThatTheySee) {
  EXPECT_EQ(shareOf("a01234567"), 8);
  EXPECT_EQ(shareOf("a01234567 b01234567"), 8);
  EXPECT_EQ(shareOf("a01234567 a01234567"), 4);
  EXPECT_EQ(shareOf("a0123 a4567"), 4);
  EXPECT_EQ(shareOf("a0123 a0123 a0123 a0123"), 1);
  EXPECT_EQ(shareOf("a0 a1 a2 a3"), 1);
  EXPECT_EQ(shareOf("a0123 a0123 a4567 a4567"), 2);
}

TEST(GpuShares, OneCardThatIsShownEightTimesCountsAsEight) {
  EXPECT_EQ(shareOf("a00000000"), 8);
  EXPECT_EQ(shareOf("a00000000 a00000000"), 4);
}

TEST(GpuShares, ANodeThatLacksGpusDoesNotShrinkTheOthers) {
  EXPECT_EQ(shareOf("a0123456 b01234567 c01234567"), 8);
  EXPECT_EQ(shareOf("a01234567 a01234567 b0123456 b0123456"), 4);
  EXPECT_EQ(shareOf("a b01234567"), 8);
  EXPECT_EQ(shareOf("a b"), 1);
}

TEST(GpuShares, ALaunchThatWouldLeaveAGpuOutIsRefused) {
  EXPECT_THAT(refusalOf("a01234567 a01234567 a01234567"),
              AllOf(HasSubstr("host a"), HasSubstr("3 processes"), HasSubstr("8 GPUs")));
  // Neither host is at fault, so neither may fail for it.
  EXPECT_THAT(refusalOf("a0123 a0123 b0123"), AllOf(HasSubstr("host b"), HasSubstr("1 process"), HasSubstr("2 each")));
}

TEST(GpuShares, AFirstNodeThatCameInPartDoesNotCount) {
  Processes job("a0123 b0123 b0123");
  job.absent.push_back({"a", "", {1}, true});
  EXPECT_EQ(job.shares().perProcess, 2);
}

TEST(GpuShares, NodesThatNcclHostIdMakesOfOneHostShareItsGpus) {
  Processes job("a0123 a0123");
  job.roster.processes[1].nodeKey = "other";
  EXPECT_EQ(job.shares().perProcess, 2);
}

TEST(GpuShares, TheUsersChoiceStandsWithANoteOnWhatItLeavesOut) {
  Processes job("a0123 b0123 c01");
  EXPECT_EQ(job.shares(2).perProcess, 2);
  EXPECT_THAT(job.shares(2).note.value(), AllOf(HasSubstr("-g 2"), HasSubstr("2 of 4 on a"), HasSubstr("on b")));
  EXPECT_EQ(job.shares(4).note, std::nullopt);

  Processes pinned("a0123");
  pinned.views[0].isPinned = true;
  EXPECT_EQ(pinned.shares().perProcess, 1);
  EXPECT_THAT(pinned.shares().note.value(), AllOf(HasSubstr("NCCL_TESTS_DEVICE"), HasSubstr("3 of 4 on a")));
}

}  // namespace busbar::cluster::gpu_shares_test
