// The made-up machines against the figures that are published for real ones.
#include "tests/unit/machines/checked_cluster.h"

namespace busbar::test::machines {
namespace {

using testing::ElementsAre;

Measurement measuredOn(const Evidence& evidence, Scope scope, const std::string& test, const Links& links = {}) {
  for (const Measurement& run : check(evidence, links).evidence.measurements) {
    if (run.scope == scope && *run.test == test && run.route == Route::Network) return run;
  }
  throw std::logic_error("no " + test + " ran");
}

Links withNewNccl() {
  Links links;
  links.ncclVersion = 23007;
  return links;
}

TEST(FixtureLinks, GiveThePublishedFiguresOfTenH100Nodes) {
  const Evidence ten = evidenceOf(std::vector(10, read(known("AzureH100"))));
  EXPECT_NEAR(measuredOn(ten, Scope::Node, "all_reduce").busbw(), 428, 7);
  EXPECT_NEAR(measuredOn(ten, Scope::Cluster, "all_reduce").busbw(), 281, 3);
  EXPECT_NEAR(measuredOn(ten, Scope::Cluster, "all_gather").busbw(), 150, 3);
  const Evidence two = evidenceOf(std::vector(2, read(known("AwsP5"))));
  EXPECT_NEAR(measuredOn(two, Scope::Cluster, "alltoall").busbw(), 79, 8);
}

TEST(FixtureLinks, GiveASendBetweenPcieCardsTwoChannels) {
  const Evidence cards = fourOf(known("H100PcieWithNdr"));
  const Measurement send = measuredOn(cards, Scope::Rail, "send", withNewNccl());
  EXPECT_EQ(send.channels, 2);
  EXPECT_DOUBLE_EQ(send.busbw(), 24.8);
  EXPECT_EQ(measuredOn(cards, Scope::Rail, "send").channels, 0);
  EXPECT_EQ(measuredOn(fourOf(known("AzureH100")), Scope::Rail, "send", withNewNccl()).channels, 8);
}

TEST(FixtureLinks, ShareNicsAsNcclDoes) {
  Evidence tray = evidenceOf({read(known("AzureGb200"))});
  tray.method.canLoopNics = true;
  EXPECT_DOUBLE_EQ(measuredOn(tray, Scope::Loop, "send").busbw(), 92);
  EXPECT_THAT(check(tray).evidence.nodes[0].portsOfRail[1], ElementsAre("mlx5_ib0:1", "mlx5_ib1:1"));
  EXPECT_THAT(check(fourOf(known("GcpA3High"))).evidence.nodes[0].portsOfRail[3], ElementsAre("GPUDirectTCPX_v7/1"));
}

}  // namespace
}  // namespace busbar::test::machines
