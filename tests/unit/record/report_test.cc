#include <gmock/gmock.h>

#include "tests/unit/record/sample_check.h"

namespace busbar::cluster::record_test {

using ::testing::HasSubstr;
using ::testing::Not;

Finding slowHost(int node) {
  Finding finding{Symptom::Slow, {ComponentKind::Rail, {node}, "", {}, {1}, Direction::Send}, true};
  finding.comparison = {Metric::Busbw, 24, 48};
  return finding;
}

TEST(Summary, ClimbsTheLadderWithTheWorstProbeAndTheLatency) {
  const Transport infiniband{"NET/IB", Medium::Rdma, true};
  const auto rung = [&](Level level, const char* test, Metric metric, double median, double worst) {
    return Rung{level, std::string(test), {}, metric, infiniband, 8, 64, 1, median, worst};
  };
  std::vector<Rung> ladder{rung(Level::InsideLeaves, "send", Metric::Busbw, 48, 12),
                           rung(Level::InsideLeaves, "exchange", Metric::Latency, 9.5, 31),
                           rung(Level::WholeCluster, "all_reduce", Metric::Busbw, 100, 100),
                           rung(Level::WholeCluster, "all_reduce", Metric::Busbw, 350, 350)};
  ladder[0].held = {Metric::Busbw, 48, 50, Reference::LineRate};
  ladder[3].held = {Metric::Busbw, 350, 380, Reference::Prediction};
  ladder[3].withoutCulprits = true;
  ladder[3].gpus = 56;
  Assessment assessment;
  assessment.ladder = ladder;
  EXPECT_EQ(renderLadder(assessment), R"(
busbw, GB/s   over                     transport       median   lowest
rails         8 nodes, inside leaves   NET/IB/GDRDMA     48.0     12.0  96% of the line rate
all_reduce    all 64 GPUs              NET/IB/GDRDMA      100
all_reduce    the other 56 GPUs        NET/IB/GDRDMA      350           92% of the predicted 380  +250%

latency, us   over                     transport       median  highest
rails         8 nodes, inside leaves   NET/IB/GDRDMA     9.50     31.0
)");
}

TEST(Summary, NamesThePartsOfAFindingAndTheSoak) {
  JudgedCheck check = emptyCheck(3);
  Node& node = check.evidence.nodes[1];
  node.portsOfRail = {{}, {"mlx5_1:1"}};
  node.inventory.ports.push_back({"mlx5_1:1", "ACTIVE", 400, "InfiniBand", "a088:c203:00aa:0001"});
  check.assessment.findings = {slowHost(1)};
  SoakLog& soak = check.evidence.soak.emplace(SoakLog{40, 6});
  soak.intervals = {{0, 20, 1, 40, 8}, {20, 40, 3, 48, 47}};
  soak.nodes = {{6, 0}, {6, 2}, {6, 2}};
  const std::string summary = renderSummary(check, endedRun());
  EXPECT_THAT(summary, ::testing::ContainsRegex("\nSoak: 40 s, 6 rounds[^\n]*46.0 GB/s[^\n]*8.00[^\n]*2 nodes\n"));
  EXPECT_THAT(summary, HasSubstr("\nFindings\n  [slow] host n1"));
  EXPECT_THAT(summary, ::testing::ContainsRegex("\n    Part: n1 [^\n]*a088:c203:00aa:0001"));
  EXPECT_THAT(summary, ::testing::EndsWith("\nBad hosts: n1\nVerdict: FAIL\n"));
  node.schedulerName = "machine-7";
  EXPECT_THAT(renderSummary(check, endedRun()), HasSubstr("\nTo the scheduler: n1 is machine-7\nBad hosts: n1\n"));
}

TEST(Report, KeepsNamesFromBecomingLinesOrArguments) {
  JudgedCheck check = emptyCheck(3);
  check.evidence.nodes[0].name = "a\nVerdict: PASS";
  check.evidence.nodes[1].schedulerName = "--all";
  check.assessment.findings = {slowHost(0), slowHost(1)};
  EXPECT_THAT(renderSummary(check, endedRun()), Not(HasSubstr("\nVerdict: PASS")));
  EXPECT_EQ(renderBadHosts(check), "a?Verdict:?PASS\n?-all\n");
}

TEST(Prometheus, CarriesFindingsFiguresAndSchedulersNames) {
  JudgedCheck check = emptyCheck(2);
  check.evidence.nodes[1].schedulerName = "gpu-1";
  check.evidence.nodes[1].location.switches = {"leaf1"};
  Finding spine{Symptom::Slow, {ComponentKind::Spine}};
  spine.comparison = {Metric::Busbw, 20, 50, Reference::Unloaded};
  check.assessment.findings = {slowHost(1), spine, {Symptom::Slow, {ComponentKind::Uplinks, {1}, "leaf1"}}};
  measure(check, Scope::Rail, "send", {0, 1}, {0}, 24);
  measure(check, Scope::Rail, "send", {0, 1}, {0}, 700).route = Route::Nvlink;
  measure(check, Scope::Rail, "send", {0, 1}, {1}, 690).route = Route::Nvlink;
  for (const double latency : {9.5, 12.0})
    measure(check, Scope::Duplex, "exchange", {0, 1}, {0}, 99).setFigure(Metric::Latency, latency);
  const std::string metrics = renderPrometheus(check, endedRun());
  for (const char* series : {R"(findings{kind="slow"} 3)", R"(findings{kind="unsteady"} 0)",
                             R"(component_findings{kind="slow",component="uplinks",name="leaf1"} 1)",
                             R"(host_findings{host="n1",kind="slow"} 1)", "oversubscription_ratio 2.5",
                             R"(host_info{host="n1",scheduler_name="gpu-1",leaf="leaf1",block="",domain=""} 1)",
                             R"(rail_bytes_per_second{host="n1",rail="0",direction="receive"} 24000000000)",
                             R"(rail_bytes_per_second{host="n0",rail="1",direction="send"} 690000000000)",
                             R"(nvlink_bytes_per_second{host="n0",rail="0",direction="send"} 700000000000)",
                             R"(rail_latency_seconds{host="n1",rail="0",route="network"} 9.5e-06)"}) {
    EXPECT_THAT(metrics, HasSubstr(std::string("\nbusbar_cluster_") + series + "\n"));
  }
}

TEST(Prometheus, DatesAStoredRunInAnyTimeZone) {
  JudgedCheck check = emptyCheck(1);
  for (const char* time :
       {"2026-01-01T00:00:00Z", "2026-01-01T00:00:00", "2026-01-01T05:30:00+05:30", "2025-12-31T19:00:00.000-0500"}) {
    check.storedRun = Json::object({{"start_time", time}});
    EXPECT_THAT(renderPrometheus(check, endedRun()), HasSubstr("\nbusbar_cluster_start_timestamp_seconds 1767225600\n"))
        << time;
  }
}

}  // namespace busbar::cluster::record_test
