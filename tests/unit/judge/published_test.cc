// Figures that were published for healthy clusters. doc/contributing/judging.md names their sources.
#include "tests/unit/judge/checks.h"

namespace busbar::cluster::test::published {

constexpr const char* kA100 = "NVIDIA A100-SXM4-80GB";
constexpr const char* kH100 = "NVIDIA H100 80GB HBM3";
constexpr const char* kGb200 = "NVIDIA GB200";

struct Published {
  const char* model;
  int nodes;
  int gpus;
  const char* test;
  uint64_t mebibytes;
  double busbw;
  std::optional<double> nodeGbps{};
};

const Published kHealthy[] = {
    {kA100, 1, 8, "all_reduce", 256, 194},
    {kA100, 1, 8, "all_reduce", 8192, 232},
    {kH100, 1, 8, "all_reduce", 256, 422},
    {kH100, 1, 8, "all_reduce", 8192, 367},
    {"NVIDIA H200", 1, 8, "all_reduce", 16384, 479},
    {kH100, 1, 4, "all_reduce", 256, 340},
    {"NVIDIA B200", 1, 8, "all_reduce", 256, 646},
    {kGb200, 1, 4, "all_reduce", 256, 564},
    {"AMD Instinct MI300X", 1, 8, "all_reduce", 8192, 304},
    {kH100, 10, 1, "all_reduce", 256, 48.0, 400},
    {kH100, 10, 1, "all_gather", 256, 46.3, 400},
    {kH100, 10, 1, "alltoall", 256, 44.1, 400},
    {kH100, 10, 1, "sendrecv", 256, 24.8},
    {kH100, 10, 8, "all_reduce", 256, 281, 3200},
    {kH100, 10, 8, "all_reduce", 512, 319, 3200},
    {kH100, 10, 8, "all_reduce", 1024, 345, 3200},
    {kH100, 10, 8, "all_gather", 256, 150, 3200},
    {kH100, 10, 8, "all_gather", 512, 219, 3200},
    {kH100, 10, 8, "all_gather", 1024, 265, 3200},
    {kH100, 32, 8, "all_reduce", 2048, 340, 3200},
    {kH100, 32, 8, "all_gather", 2048, 200, 3200},
    {kH100, 2, 8, "all_reduce", 8192, 487, 3200},
    {kH100, 2, 8, "all_gather", 8192, 339, 3200},
    {kH100, 2, 8, "alltoall", 8192, 79, 3200},
    {kH100, 2, 8, "all_reduce", 8192, 337, 1600},
    {kH100, 2, 8, "all_gather", 8192, 189, 1600},
    {kH100, 2, 8, "alltoall", 8192, 40, 1600},
    {kA100, 2, 8, "all_reduce", 1024, 178, 1600},
    {kA100, 2, 8, "all_gather", 1024, 177, 1600},
    {kA100, 2, 8, "alltoall", 1024, 40, 1600},
    {kGb200, 18, 4, "all_reduce", 16384, 835},
    {kGb200, 36, 4, "all_reduce", 16384, 793},
    {kGb200, 360, 4, "all_reduce", 16384, 381},
};

Evidence logOf(const Published& figure) {
  Evidence evidence;
  evidence.method.source = Source::Logs;
  Measurement& run = evidence.measurements.emplace_back();
  run.scope = std::array{Scope::Node, Scope::Pair, Scope::Cluster}[std::min(figure.nodes, 3) - 1];
  run.test = std::string(figure.test);
  run.bytes = figure.mebibytes << 20;
  run.setFigure(Metric::Busbw, figure.busbw);
  for (int gpu = 0; gpu < figure.gpus; ++gpu) run.gpus.push_back(gpu);
  for (int node = 0; node < figure.nodes; ++node) {
    evidence.nodes.push_back({"n" + std::to_string(node), "", "", run.gpus});
    evidence.nodes.back().modelInLogs = figure.model;
    run.nodes.push_back(node);
  }
  return evidence;
}

TEST(Published, NoHealthyFigureFailsOrWarns) {
  for (const Published& figure : kHealthy) {
    for (const bool givesOffer : {false, true}) {
      Evidence evidence = logOf(figure);
      if (givesOffer) evidence.criteria.nodeGbps = figure.nodeGbps;
      const Assessment assessment = assess(evidence);
      EXPECT_EQ(assessment.findings.size() + assessment.warnings.size(), 0U) << figure.busbw;
      if (evidence.criteria.nodeGbps) {
        // On so many ranks these sizes are half latency, and show no 3.2 Tb/s.
        const bool isTooSmall = figure.nodes * figure.gpus >= 80 && figure.test == std::string("all_gather");
        EXPECT_EQ(assessment.verdict(), isTooSmall ? Verdict::Inconclusive : Verdict::Pass) << figure.busbw;
      }
    }
  }
}

TEST(Published, AFifthOfAHealthyFigureNeverPasses) {
  for (Published figure : kHealthy) {
    // Nothing in these logs says that NVLink joins their trays.
    if (figure.model == kGb200 && figure.nodes > 1) continue;
    figure.busbw /= 5;
    Evidence evidence = logOf(figure);
    evidence.criteria.nodeGbps = figure.nodeGbps;
    EXPECT_NE(assess(evidence).verdict(), Verdict::Pass) << 5 * figure.busbw;
  }
}

TEST(Published, ALogOfOneNodeGetsAVerdict) {
  EXPECT_EQ(assess(logOf({kH100, 1, 8, "all_reduce", 1024, 468})).verdict(), Verdict::Pass);
  const Assessment slow = assess(logOf({kH100, 1, 8, "all_reduce", 1024, 140}));
  EXPECT_EQ(slow.verdict(), Verdict::Fail);
  EXPECT_THAT(slow.blamedNodes(), IsEmpty());
  EXPECT_EQ(assess(logOf({kH100, 1, 8, "all_reduce", 128, 140})).verdict(), Verdict::Inconclusive);
}

TEST(Published, APairIsNotItsOwnPeer) {
  Evidence evidence = logOf({kA100, 2, 8, "all_reduce", 1024, 33});
  for (int repeat = 0; repeat < 3; ++repeat) evidence.measurements.push_back(evidence.measurements[0]);
  EXPECT_EQ(assess(evidence).check("network").result, Result::NotJudged);
}

TEST(Published, ARunOnFewerGpusThanItsPeersNeverPassesWhateverItsModels) {
  for (const char* model : {kH100, "NVIDIA H200"}) {
    Evidence evidence = logOf({kH100, 2, 8, "all_reduce", 8192, 487});
    evidence.criteria.nodeGbps = 3200;
    evidence.nodes[1].modelInLogs = model;
    ASSERT_EQ(assess(evidence).verdict(), Verdict::Pass) << model;
    evidence.measurements.emplace_back(evidence.measurements[0]).gpus.pop_back();
    EXPECT_EQ(assess(evidence).verdict(), Verdict::Inconclusive) << model;
  }
}

// Whole checks, in which the named collective has the published figure.
Assessment checkWith(const Design& design, const char* model, const char* test, double busbw) {
  CheckedWorld check(design);
  for (Node& node : check.evidence.nodes) {
    node.modelInLogs = model;
    node.inventory.lineRate = 50;
  }
  check.run([&](Measurement& run) {
    if (run.scope == Scope::Cluster && *run.test == test) run.setFigure(Metric::Busbw, busbw);
  });
  return check.assessment;
}

TEST(Published, AllGatherOf256GpusGetsNoWarning) {
  const Assessment assessment = checkWith({Wiring::Flat, 32, 8}, kH100, "all_gather", 200);
  EXPECT_EQ(assessment.check("all_gather").result, Result::Passed);
}

TEST(Published, ARingLeavesARackThroughAllItsNics) {
  const Design racks{Wiring::Racks, 36, 4, 18};
  EXPECT_EQ(checkWith(racks, kGb200, "all_reduce", 381).check("all_reduce").result, Result::Passed);
  EXPECT_EQ(checkWith(racks, kGb200, "all_reduce", 130).check("all_reduce").result, Result::Failed);
}

// GKE's pods of one H200 and one NIC are presented as healthy, at two thirds of the line rate or less.
TEST(Published, RailsThatAreAllSlowAlikeBlameNoHost) {
  CheckedWorld check(4, 1);
  for (Node& node : check.evidence.nodes) node.inventory.lineRate = 50;
  check.run([](Measurement& run) { slow(run, (30.0 + run.nodes[0]) / kRailRate); });
  EXPECT_THAT(check.findings(), ElementsAre(StartsWith("all nodes")));
}

}  // namespace busbar::cluster::test::published
