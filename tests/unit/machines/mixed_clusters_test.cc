// Healthy hosts of two kinds in one job.
#include "cluster/report/wording.h"
#include "tests/unit/machines/checked_cluster.h"

namespace busbar::test::machines {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Checked checkMixed(const std::vector<Inventory>& nodes) { return check(evidenceOf(nodes)); }

Machine withPortsAt(double gigabits) {
  Machine machine = known("AzureH100");
  for (Nic& nic : machine.nics) nic.card.gigabits = gigabits;
  return machine;
}

class MixedCluster : public testing::Test {
 protected:
  const Inventory usual_ = read(known("AzureH100"));
  const Inventory slower_ = read(withPortsAt(200));
};

TEST_F(MixedCluster, OfGpuModelsIsOneFindingAndExcludesNobody) {
  const Inventory h200 = read(known("AzureH200"));
  expectCleanPass(checkMixed({h200, h200, h200}));
  const Checked checked = checkMixed({usual_, h200, usual_, h200, usual_});
  expectOneFinding(checked, "hosts n1, n3: the GPU model is NVIDIA H200", {});
  EXPECT_EQ(checked.assessment.findings.at(0).inventory.value().usual, "NVIDIA H100 80GB HBM3");
  EXPECT_THAT(checked.warnings, testing::IsEmpty());
  EXPECT_THAT(nextStepOf(checked.assessment.findings.at(0), checked.evidence), HasSubstr("No host is excluded"));
}

TEST_F(MixedCluster, AnotherModelMayHaveFewerGpusAndOtherPorts) {
  const Checked checked = checkMixed({usual_, usual_, usual_, read(known("AzureA100")), read(known("OciGb200"))});
  expectOneFinding(checked, "hosts n3, n4: the GPU model is NVIDIA A100-SXM4-80GB or NVIDIA GB200", {});
}

TEST_F(MixedCluster, OfPortRatesIsOneFindingAndExcludesNobody) {
  expectCleanPass(checkMixed({slower_, slower_, slower_}));
  expectOneFinding(checkMixed({usual_, slower_}), "host n1: the compute ports run at 200 Gb/s, against 400", {});
  expectOneFinding(checkMixed({usual_, slower_, usual_, slower_, usual_}), "hosts n1, n3: the compute ports run at 200",
                   {});
  expectOneFinding(checkMixed({slower_, slower_, usual_}), "host n2: the compute ports run at 400 Gb/s", {});
  expectOneFinding(checkMixed({slower_, slower_, read(known("AzureH100").remove("mlx5_ib2"))}), "run at 400 Gb/s", {});
}

TEST_F(MixedCluster, PortsThatAddUpToTheSameAreOneKind) {
  const Inventory split = read(known("OciH100"));
  EXPECT_THAT(checkMixed({usual_, usual_, split}).findings, testing::IsEmpty());
}

TEST_F(MixedCluster, AHostOfEitherKindStillAnswersForItsOwnPorts) {
  Machine trainedDown = withPortsAt(200);
  trainedDown.nic("mlx5_ib2").card.gigabits = 100;
  const std::map<std::string, Machine> cases{
      {"host n4: compute port mlx5_ib2:1 is at 100 Gb/s, against 200", trainedDown},
      {"host n4: compute port mlx5_ib2:1 is DOWN", withPortsAt(200).setState({"mlx5_ib2"}, "DOWN")},
      {"host n4: the number of active compute ports is 7", withPortsAt(200).remove("mlx5_ib2")}};
  for (const auto& [words, faulty] : cases) {
    const Checked checked = checkMixed({usual_, usual_, usual_, slower_, read(faulty)});
    EXPECT_THAT(checked.findings, ElementsAre(HasSubstr("so the cluster is mixed"), HasSubstr(words)));
    EXPECT_THAT(checked.blamed, ElementsAre(4));
  }
}

}  // namespace
}  // namespace busbar::test::machines
