// A real H100 cluster of two groups, from the logs of github.com/xxrjun/nccl-tests-cluster (Apache License 2.0).
// The tests run on a likeness of it, and also on its own figures where those lie beside the checkout.
#include "tests/unit/judge/checks.h"
#include "util/files.h"
#include "util/numbers.h"
#include "util/text.h"

namespace busbar::cluster::test::seventeen_nodes {

constexpr int kNodes = 17;
using Figures = std::map<std::pair<int, int>, std::optional<double>>;  // none for a pair that fails

// Model-labelled.
bool isInFirstGroup(int node) { return std::set{0, 1, 2, 3, 5, 8, 11, 15, 16}.count(node) > 0; }

Figures likeness() {
  Random random(17);
  Figures figures;
  for (int a = 0; a < kNodes; ++a) {
    for (int b = a + 1; b < kNodes; ++b)
      figures[{a, b}] =
          isInFirstGroup(a) == isInFirstGroup(b) ? 23.4 : std::clamp(17.4 + 1.6 * random.gaussian(), 12.2, 20.4);
  }
  for (const auto& dead : {std::pair(1, 7), {2, 7}, {7, 8}, {4, 15}, {6, 15}}) figures[dead].reset();
  return figures;
}

// Of alltoall with eight GPUs per node.
Figures realFigures() {
  Figures figures;
  for (const std::string& line : split(readFile("../shared/pairs/seventeen-nodes.csv").value_or(""), '\n')) {
    const std::vector<std::string> cells = split(line, ',');
    if (cells.size() < 7 || cells[2] != "8" || cells[3] != "alltoall") continue;
    const int a = std::stoi(cells[0].substr(1));
    const int b = std::stoi(cells[1].substr(1));
    figures[std::minmax(a, b)] = cells[4] == "ok" ? parseAmount(cells[6]) : std::nullopt;
  }
  return figures;
}

class SeventeenNodes : public testing::TestWithParam<Figures (*)()> {
 protected:
  void SetUp() override {
    if (figures.empty()) GTEST_SKIP() << "the cluster's figures are not beside this checkout";
  }

  // Node i of the check is node order[i] of the cluster.
  CheckedWorld checkIn(const std::vector<int>& order, bool allPairs, int halved = -1) const {
    CheckedWorld check(kNodes, 1);
    check.evidence.method.allPairs = allPairs;
    check.run([&](Measurement& run) {
      if (!run.isOnOneRail()) return;
      const std::optional<double> figure = figures.at(std::minmax(order[run.nodes[0]], order[run.nodes[1]]));
      run.setFigure(Metric::Busbw, figure.value_or(0) * (involves(run, halved) ? 0.5 : 1));
      if (!figure) run.status = ProbeStatus::Hang;
    });
    return check;
  }

  const Figures figures = GetParam()();
};

TEST_P(SeventeenNodes, NoHostIsBlamedIn500OrdersAndTheClusterNeverPasses) {
  for (int seed = 0; seed < 500; ++seed) {
    const CheckedWorld check = checkIn(Random(seed).order(kNodes, true), false);
    EXPECT_THAT(check.blamed(), IsEmpty()) << seed;
    EXPECT_EQ(check.verdict(), Verdict::Fail) << seed;
  }
}

// In a rare order, the retests cannot rule out tenants behind its uplinks.
TEST_P(SeventeenNodes, AHalvedNodeIsNamedIn500OrdersAndExcludedInNearlyAll) {
  int excluded = 0;
  for (int seed = 0; seed < 500; ++seed) {
    const int halved = seed % kNodes;
    const CheckedWorld check = checkIn(Random(seed).order(kNodes, true), false, halved);
    EXPECT_THAT(check.blamed(), testing::IsSubsetOf({halved})) << seed;
    excluded += static_cast<int>(check.blamed().size());
    const auto namesIt = [&](const Finding& finding) {
      const std::vector<int>& nodes = finding.component.nodes;
      return finding.pattern != Pattern::Split && std::count(nodes.begin(), nodes.end(), halved) > 0;
    };
    const auto doubtsIt = [&](const Gap& gap) {
      return gap.isDoubt() && std::count(gap.nodes.begin(), gap.nodes.end(), halved) > 0;
    };
    const Assessment& assessment = check.assessment;
    EXPECT_TRUE(std::any_of(assessment.findings.begin(), assessment.findings.end(), namesIt) ||
                std::any_of(assessment.gaps.begin(), assessment.gaps.end(), doubtsIt))
        << seed;
  }
  RecordProperty("excluded", excluded);
  EXPECT_GE(excluded, 485);
}

TEST_P(SeventeenNodes, AllPairsGivesTheTwoGroupsAndTheHostsCommonToTheDeadPairs) {
  EXPECT_THAT(
      checkIn(Random(0).order(kNodes, false), true).findings(),
      testing::UnorderedElementsAre(
          StartsWith("hosts n4, n6, n7, n9, n10, n12, n13, n14, rail 0: slow with the other group"),
          StartsWith("hosts n7, n15, rail 0: common to all of the pairs n1/n7, n2/n7, n4/n15, n6/n15, n7/n8: hang")));
}

INSTANTIATE_TEST_SUITE_P(Figures, SeventeenNodes, testing::Values(likeness, realFigures),
                         [](const auto& instance) { return instance.index == 0 ? "likeness" : "real"; });

}  // namespace busbar::cluster::test::seventeen_nodes
