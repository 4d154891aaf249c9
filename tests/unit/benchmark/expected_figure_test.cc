#include "benchmark/expected_figure.h"

#include <gmock/gmock.h>

namespace busbar::expected_figure_test {

constexpr uint64_t kGiB = 1 << 30;

RunInfo nodeOf(int gpus, const std::string& model = "NVIDIA H100 80GB HBM3") {
  RunInfo run;
  for (int gpu = 0; gpu < gpus; ++gpu)
    run.ranks.push_back({gpu, 0, 0, 0, "n0", "n0", {gpu, std::to_string(gpu), "", model}});
  return run;
}

TEST(ExpectedFigure, FollowsFromTheBoard) {
  EXPECT_EQ(
      expectedFigure("all_reduce", kGiB, nodeOf(8)),
      "Expected busbw: at least 225 GB/s, half of 18 NVLinks x 25 GB/s. Healthy nodes of 8 H100 reach 422 or more "
      "from 256 MiB.");
  EXPECT_THAT(expectedFigure("all_reduce", kGiB, nodeOf(8, "NVIDIA A100-SXM4-80GB")).value(),
              testing::HasSubstr("at least 150 GB/s"));
  EXPECT_THAT(expectedFigure("all_gather", kGiB, nodeOf(8)).value(), testing::HasSubstr("at least 154 GB/s"));
}

TEST(ExpectedFigure, IsLeftOutWhereTheHardwareGivesNone) {
  EXPECT_FALSE(expectedFigure("all_reduce", kGiB / 8, nodeOf(8)));
  EXPECT_FALSE(expectedFigure("all_reduce", kGiB, nodeOf(2)));
  EXPECT_FALSE(expectedFigure("all_reduce", kGiB, nodeOf(8, "NVIDIA H100 PCIe")));
  RunInfo sharing = nodeOf(8);
  sharing.ranks[1].device = sharing.ranks[0].device;
  EXPECT_FALSE(expectedFigure("all_reduce", kGiB, sharing));
  RunInfo twoNodes = nodeOf(8);
  twoNodes.ranks[7].node = "n1";
  EXPECT_FALSE(expectedFigure("all_reduce", kGiB, twoNodes));
  RunInfo forced = nodeOf(8);
  forced.settings["NCCL_ALGO"] = "Tree";
  EXPECT_FALSE(expectedFigure("all_reduce", kGiB, forced));
}

}  // namespace busbar::expected_figure_test
