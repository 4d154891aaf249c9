#include <gmock/gmock.h>

#include <regex>

#include "cluster/record/baseline.h"
#include "cluster/record/earlier_record.h"
#include "cluster/record/inventory_json.h"
#include "tests/unit/record/sample_check.h"

namespace busbar::cluster::record_test {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// Every field differs from its default, and no number is short.
JudgedCheck checkWithEveryField() {
  JudgedCheck check = emptyCheck(3);
  Evidence& evidence = check.evidence;
  evidence.method = {Source::Check, false, true, true, uint64_t{1} << 55 | 1, 7, 12345, true,
                     1.0 / 3,       false, true, true};
  evidence.method.vendor = &kAmd;
  evidence.criteria = {0.1 + 0.2, 2.0 / 3, 7.0 / 3, {8.0 / 3, 1.1},        1.0 / 7, 2.0 / 7, 3.0 / 7,
                       4.0 / 7,   5.0 / 7, 6.0 / 7, RequiredTransport::Gdr};
  evidence.criteria.baseline = {{{2, 1.0 / 9}},
                                2.0 / 9,
                                4.0 / 9,
                                5.0 / 9,
                                8.0 / 9,
                                10.0 / 9,
                                {{"H100", {{GpuTest::HostLink, 11.0 / 9}}}},
                                6,
                                {{"alltoall", 7.0 / 9}},
                                99,
                                Inventory{}};
  evidence.criteria.baseline->inventory->lineRate = 100.0 / 3;
  evidence.criteria.baseline->leftOut = {"n7"};
  Node& node = evidence.nodes[1];
  node = {"n\"1\n",       "pod-1",          "boot", {5, 4}, {}, {{"leaf", "spine"}, "domain", "block"},
          Presence::Lost, {{"a", "b"}, {}}, "H100", true};
  node.location.cables = {{"mlx5_0:1", "0x11", "leaf", 7}};
  node.location.source = "ibnetdiscover";
  node.inventory.lineRate = 200.0 / 3;
  evidence.nodes[2].presence = Presence::Absent;
  evidence.nodes[2].ranks.clear();
  Measurement& run = measure(check, Scope::Duplex, "exchange", {1, 0}, {1}, 48.0 / 7);
  run.route = Route::Nvlink;
  run.status = ProbeStatus::WrongData;
  run.round = 9;
  run.setting = std::string("soak");
  run.bytes = 77;
  run.startSeconds = 1000.0F / 3;
  run.transport = Transport{"NET/Libfabric", Medium::Tcp, true, false};
  run.channels = 2;
  run.turn = 3;
  run.log = std::string("n0_n1.log");
  run.restrictedBy = std::string("NCCL_ALGO=Ring");
  evidence.failedRuns = {{"dead.log", ProbeStatus::Hang, {1}, "it stops"}};
  run.detail = std::string("at \"3\"\n");
  run.setFigure(Metric::Latency, 10.0 / 3);
  SoakLog& soak = evidence.soak.emplace(SoakLog{1.0 / 11, 3});
  soak.intervals = {{2.0 / 11, 3.0 / 11, 4, 5.0 / 11, 6.0 / 11}};
  soak.nodes = {{5, 2, {{7.0 / 11, 1, {0, 1}, 0.1}}}, {}, {}};
  soak.gpuIntervals = {{1.0 / 13, 2.0 / 13, 3, 4.0 / 13, 5.0 / 13, 6.0 / 13, 7.0 / 13, 8.0 / 13}};
  soak.gpus[{1, 1}] = {9, 8, 7, 0, 5, 1.0 / 17, 2.0 / 17, 3.0 / 17, 4.0 / 17, 5.0 / 17};
  const GpuResult ofMemory{ProbeStatus::WrongData, 1.0 / 19, "byte 8", true, 99, true, 0, 0, {}, 2.0 / 19, 3.0 / 19};
  const GpuResult ofHostLink{ProbeStatus::Ok, 4.0 / 19, "", false, 0, false, 5.0 / 19, 6.0 / 19, {5, 8}};
  evidence.gpuRuns = {{GpuTest::Memory, {1, 1}, true, 2, 7.0 / 19, ofMemory},
                      {GpuTest::HostLink, {}, false, 1, 0, ofHostLink}};
  check.notes = {"a note"};
  return check;
}

// A structured binding stops compiling when its struct gains a field, which the record must then hold too.
auto fieldsOf(const Method& method) {
  const auto& [a, b, c, d, e, f, g, h, i, j, k, l, vendor, m, n, o] = method;
  return std::tuple(a, b, c, d, e, f, g, h, i, j, k, l, vendor, m, n, o);
}
auto fieldsOf(const Criteria& criteria) {
  const auto& [a, b, c, ratios, d, e, f, g, h, i, j, baseline] = criteria;
  const auto& [k, l, m, n, o, p, q, r, s, t, inventory, u] = baseline.value();
  return std::tuple(a, b, c, ratios, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, inventory.value().lineRate);
}
auto fieldsOf(const Node& node) {
  const auto& [a, b, c, d, inventory, location, e, f, model, isSilent] = node;
  const auto& [g, h, i, cables, j] = location;
  const auto [k, l, m, n] = cables.empty() ? NicCable{} : cables[0];
  return std::tuple(a, b, c, d, e, f, g, h, i, j, cables.size(), k, l, m, n, model, isSilent, inventory.lineRate);
}
auto fieldsOf(const Measurement& run) {
  const auto& [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q] = run;
  return std::tuple(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q);
}
auto fieldsOf(const FailedRun& run) {
  const auto& [a, b, c, d] = run;
  return std::tuple(a, b, c, d);
}
auto fieldsOf(const GpuRun& run) {
  const auto& [a, id, b, c, d, result] = run;
  return std::tuple(a, id.node, id.gpu, b, c, d, pack(result));
}
auto gpuFieldsOf(const SoakLog& soak) {
  const auto& [a, b, c, d, e, f, g, h] = soak.gpuIntervals.at(0);
  const auto& [i, j, k, l, m, n, o, p, q, r] = soak.gpus.at({1, 1});
  return std::tuple(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r);
}
auto fieldsOf(const SoakLog& soak) {
  const auto& [d, e, f, g, h] = soak.intervals.at(0);
  const auto& [i, j, dips] = soak.nodes.at(0);
  const auto& [k, l, m, n] = dips.at(0);
  return std::tuple(soak.seconds, soak.rounds, soak.nodes.size(), d, e, f, g, h, i, j, k, l, m, n);
}

TEST(Record, KeepsWhatAnEarlierCheckLacks) {
  JudgedCheck check = emptyCheck(1);
  check.evidence.method = earlierMethod();
  const std::string text = recordText(check);
  EXPECT_EQ(Json::parse(text)["method"]["source"].asString(), "earlier_check");
  EXPECT_EQ(fieldsOf(parsed(text).evidence.method), fieldsOf(earlierMethod()));
}

TEST(Record, HoldsEveryFieldExactly) {
  const JudgedCheck check = checkWithEveryField();
  const StoredCheck stored = parsed(recordText(check));
  const auto& [nodes, method, criteria, measurements, gpuRuns, soak, failedRuns] = stored.evidence;
  ASSERT_EQ(nodes.size(), 3U);
  for (size_t node = 0; node < nodes.size(); ++node)
    EXPECT_EQ(fieldsOf(nodes[node]), fieldsOf(check.evidence.nodes[node]));
  EXPECT_EQ(fieldsOf(method), fieldsOf(check.evidence.method));
  EXPECT_EQ(fieldsOf(criteria), fieldsOf(check.evidence.criteria));
  EXPECT_EQ(fieldsOf(measurements.at(0)), fieldsOf(check.evidence.measurements[0]));
  EXPECT_EQ(fieldsOf(soak.value()), fieldsOf(*check.evidence.soak));
  EXPECT_EQ(gpuFieldsOf(soak.value()), gpuFieldsOf(*check.evidence.soak));
  for (const size_t run : {0, 1}) EXPECT_EQ(fieldsOf(gpuRuns.at(run)), fieldsOf(check.evidence.gpuRuns[run]));
  EXPECT_EQ(fieldsOf(failedRuns.at(0)), fieldsOf(check.evidence.failedRuns[0]));
  EXPECT_EQ(stored.notes, check.notes);
  EXPECT_FALSE(stored.cutShort);
}

TEST(Record, IsCutShortUnlessTheCheckRanToItsEnd) {
  JudgedCheck check = emptyCheck(2);
  RunReport run = endedRun();
  run.failure = Failure{FailureKind::Failed, "1 finding"};
  EXPECT_FALSE(parsed(recordText(check, run)).cutShort);
  EXPECT_TRUE(parsed(recordText(check, RunReport{})).cutShort);
  check.ranToItsEnd = false;
  EXPECT_TRUE(parsed(recordText(check, run)).cutShort);
}

// As a tool that sorts keys would leave it: the nodes come after the measurements.
constexpr const char* kLeastRecord = R"({"cut_short": false, "format": "busbar-record", "kind": "cluster_check",
 "measurements": [
  {"stage": "pair", "test": "alltoall", "hosts": ["b", "a"], "gpus": [0, 1], "status": "ok", "busbw": 5},
  {"stage": "rail", "test": "send", "hosts": ["a", "b"], "gpus": [1], "status": "hang", "transport": "NET/IB/GDRDMA"}],
 "method": {"source": "logs"},
 "nodes": [{"name": "a", "gpus": 2}, {"name": "b", "gpus": 2}], "version": 1})";

TEST(Record, WithoutTheTimeOfItsCountersTakesThatOfItsProbes) {
  Inventory inventory;
  inventory.gpus.resize(2);
  inventory.gpus[1].hasReadings = true;
  inventory.gpus[1].errorRises["pcie_replay"] = 103;
  Json node = Json::object();
  addInventory(node, inventory);
  const std::string keys = std::regex_replace(node.dump(), std::regex("watched_seconds"), "other");
  std::string text = kLeastRecord;
  text.insert(text.find(R"("busbw")"), R"("start_seconds": 600, )");
  text.insert(text.find(R"("name": "b")"), keys.substr(1, keys.rfind('}') - 1) + ", ");
  const Evidence evidence = parsed(text).evidence;
  EXPECT_EQ(evidence.nodes.at(1).inventory.watchedSeconds, 600);
}

TEST(Record, NeedsFewKeysAndNoOrder) {
  const Evidence evidence = parsed(kLeastRecord).evidence;
  EXPECT_THAT(evidence.measurements.at(0).nodes, ElementsAre(1, 0));
  EXPECT_THAT(evidence.nodes.at(1).ranks, ElementsAre(2, 3));
  const Transport& transport = *evidence.measurements.at(1).transport;
  EXPECT_TRUE(transport.name == "NET/IB" && transport.medium == Medium::Rdma && transport.gpuDirect);
}

TEST(Record, NamesThePlaceOfDamage) {
  struct Damage {
    std::string from;
    std::string to;
    const char* message;
  };
  const Damage cases[] = {
      {R"("version": 1})", "", "at line 6: it ends too soon"},
      {R"("version": 1)", R"("version": 2)", "its version is not one"},
      {R"("cut_short": false,)", "", "outcome is missing"},
      {R"(["b", "a"])", R"(["b", "c"])", "line 3: measurements[0].hosts[1] is 'c', but must be the name of one of"},
      {R"(["a", "b"])", R"(["a", "a"])", "line 4: measurements[1].hosts is a list of 2, but must be two different"},
      {R"("gpus": [1])", R"("gpus": [2])", "measurements[1].hosts[0] is 'a', but must be a node that has a GPU 2"},
      {R"("gpus": [1])", R"("gpus": [])", "measurements[1].gpus is a list of 0, but must be one rail"},
      {R"("busbw": 5)", R"("busbw": -5)", "line 3: measurements[0].busbw is -5, but must be a number from 0"},
      {R"("busbw": 5)", R"("busbw": null)", "measurements[0].busbw is null, but must be a number, as the status is"},
      {R"("busbw": 5)", R"("busbw": 5, "latency_us": 9)", "latency_us is 9, but must be absent at the stage 'pair'"},
      {R"("hang")", R"("dead")", "measurements[1].status is 'dead', but must be one of ok, error, hang, wrong_data"},
      {R"("name": "b")", R"("name": "a")", "line 6: nodes[1].name is 'a', but must be a name that no other node has"},
      {R"("gpus": 2})", R"("gpus": 2000000000})", "nodes[0].gpus is 2000000000, but must be an integer from 1 to"},
      {R"("measurements")", R"("runs")", "measurements is missing, but must be a list"},
      {R"("method")", R"("criteria": {"tolerance": 15}, "method")", "criteria.tolerance is 15, but must be a number"}};
  for (const Damage& damage : cases) {
    std::string text = kLeastRecord;
    text.replace(text.find(damage.from), damage.from.size(), damage.to);
    const Failure failure = failureOf([&] { parsed(text); }).value_or(Failure{});
    EXPECT_EQ(failure.kind, FailureKind::Usage) << damage.to;
    EXPECT_THAT(failure.cause, HasSubstr(damage.message));
  }
}

TEST(Record, RefusesMeasurementsThatNoCheckMakes) {
  const auto refusalOf = [](const JudgedCheck& check) {
    return failureOf([&] { parsed(recordText(check)); }).value_or(Failure{}).cause;
  };
  JudgedCheck sorted = emptyCheck(2);
  measure(sorted, Scope::Rail, "send", {0, 1}, {0}, 48).round = 2;
  measure(sorted, Scope::Duplex, "exchange", {0, 1}, {0}, 48);
  EXPECT_THAT(refusalOf(sorted), HasSubstr("measurements[1].round is 1, but must be at least 2"));
  JudgedCheck oneGpu = emptyCheck(1);
  measure(oneGpu, Scope::Node, "all_reduce", {0}, {0}, 48);
  EXPECT_THAT(refusalOf(oneGpu), HasSubstr("must be a node of which all GPUs ran, or two"));
}

TEST(Record, RefusesMoreRanksThanTheLimit) {
  std::string nodes;
  for (int node = 0; node < 64; ++node) nodes += R"({"gpus": 1024, "name": "x)" + std::to_string(node) + "\"},";
  std::string text = kLeastRecord;
  text.insert(text.find(R"({"name": "a")"), nodes);
  EXPECT_THAT(failureOf([&] { parsed(text); }).value().cause, HasSubstr("the limit of 65,536 ranks"));
}

TEST(Baseline, TakesTheUpperQuartileOfEachSortOfProbe) {
  JudgedCheck good = emptyCheck(2);
  for (const double busbw : {10, 40, 48, 90}) measure(good, Scope::Rail, "send", {0, 1}, {0}, busbw);
  measure(good, Scope::Rail, "send", {0, 1}, {0}, 700).transport = Transport{"P2P/MNNVL", Medium::PeerAccess};
  measure(good, Scope::Duplex, "exchange", {0, 1}, {0}, 1);
  measure(good, Scope::Node, "all_reduce", {0}, {0, 1}, 400);
  measure(good, Scope::Loop, "send", {0}, {0, 1}, 45);
  measure(good, Scope::Cluster, "all_reduce", {0, 1}, {}, 90).bytes = 1 << 30;
  const Baseline baseline = baselineOf(parsed(recordText(good)), good.evidence);
  EXPECT_EQ(baseline.railOverNetwork, 48);
  EXPECT_EQ(baseline.railOverNvlink, 700);
  EXPECT_EQ(baseline.nicLoop, 45);
  EXPECT_THAT(baseline.insideNode, ElementsAre(std::pair(2, 400.0)));
  EXPECT_EQ(baseline.wholeCluster.at("all_reduce"), 90);
  EXPECT_EQ(baseline.wholeClusterBytes, 1U << 30);
  EXPECT_EQ(baseline.ranks, 4);
  EXPECT_FALSE(baseline.inventory);
}

StoredCheck failedCheckOfThree(const std::vector<std::vector<std::string>>& hostsOfFindings) {
  JudgedCheck check = emptyCheck(3);
  for (int node = 0; node < 3; ++node) check.evidence.nodes[node].inventory.lineRate = 10 + node;
  measure(check, Scope::Rail, "send", {0, 1}, {0}, 48);
  measure(check, Scope::Node, "all_reduce", {0}, {0, 1}, 400);
  for (int repeat = 0; repeat < 9; ++repeat) {
    measure(check, Scope::Rail, "send", {repeat % 2, 2}, {0}, 5);
    measure(check, Scope::Node, "all_reduce", {2}, {0, 1}, 40);
  }
  measure(check, Scope::Cluster, "all_reduce", {0, 1, 2}, {}, 9);
  StoredCheck stored = parsed(recordText(check));
  stored.status = "fail";
  stored.hostsOfFindings = hostsOfFindings;
  return stored;
}

TEST(Baseline, TakesNothingFromTheHostsOfItsFindings) {
  const Baseline baseline = baselineOf(failedCheckOfThree({{"n2"}}), Evidence{{Node{"n2"}}});
  EXPECT_EQ(baseline.railOverNetwork, 48);
  EXPECT_THAT(baseline.insideNode, ElementsAre(std::pair(2, 400.0)));
  EXPECT_TRUE(baseline.wholeCluster.empty());
  EXPECT_EQ(baseline.inventory.value().lineRate, 10);
  EXPECT_THAT(noteOn(baseline).value(), HasSubstr("n2"));
}

TEST(Baseline, RefusesAFailureThatSparesNoHost) {
  using Findings = std::vector<std::vector<std::string>>;
  for (const Findings& findings : {Findings{}, Findings{{"n2"}, {}}, Findings{{"n0"}, {"n1", "n2"}}}) {
    const auto failure = failureOf([&] { baselineOf(failedCheckOfThree(findings), Evidence{{Node{"n2"}}}); });
    EXPECT_THAT(failure.value().cause, HasSubstr("no host of it is clear"));
  }
}

TEST(Baseline, GivesOneNodeItsOwnInventoryOrElseATypicalOne) {
  JudgedCheck good = emptyCheck(3);
  good.evidence.nodes[0].ranks.pop_back();
  for (int node = 0; node < 3; ++node) good.evidence.nodes[node].inventory.lineRate = 10 + node;
  const StoredCheck stored = parsed(recordText(good));
  const auto lineRateFor = [&](const char* name) {
    return baselineOf(stored, Evidence{{Node{name}}}).inventory.value().lineRate;
  };
  EXPECT_EQ(lineRateFor("n0"), 10);
  EXPECT_EQ(lineRateFor("n2"), 12);
  EXPECT_EQ(lineRateFor("new"), 11);
}

}  // namespace busbar::cluster::record_test
