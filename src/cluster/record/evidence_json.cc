#include "cluster/record/evidence_json.h"

#include <numeric>

#include "cluster/model/gates.h"
#include "cluster/record/earlier_record.h"
#include "cluster/record/gpu_json.h"
#include "cluster/record/inventory_json.h"
#include "cluster/record/keys.h"
#include "util/numbers.h"

namespace busbar::cluster {

template <typename Visitor>
void visitKeys(Method& method, Visitor& key) {
  key.optional("on_gpus", method.onGpus);
  key.optional("all_pairs", method.allPairs);
  key.optional("ranks_share_gpus", method.ranksShareGpus);
  key.optional("tests_gpus", method.testsGpus);
  key.optional("may_use_nvlink", method.mayUseNvlink);
  key.optional("can_avoid_nvlink", method.canAvoidNvlink);
  key.optional("can_loop_nics", method.canLoopNics);
  key.optional("buffer_bytes", method.bufferBytes, kCount);
  key.optional("soak_seconds", method.soakSeconds);
}

template <typename Visitor>
void visitKeys(Criteria& criteria, Visitor& key) {
  constexpr std::array kRequiredTransportWords{"any", "rdma", "gdr", "p2p"};
  key.optional("tolerance", criteria.tolerance, Range{0.01, 0.99});
  key.optional("min_line_share", criteria.minLineShare, Range{0, 1});
  key.optional("oversubscription", criteria.oversubscription, Range{1});
  for (const Gate* gate : kGates) key.optional(gate->key, criteria.*gate->value);
  key.optional("require_transport", criteria.requiredTransport, kRequiredTransportWords);
  key.optional("upper_oversubscription", criteria.upperRatios, Range{1, 1000});
}

template <typename Visitor>
void visitKeys(Baseline& baseline, Visitor& key) {
  key.optional("nic_loop", baseline.nicLoop, kFigure);
  key.optional("rail_over_network", baseline.railOverNetwork, kFigure);
  key.optional("rail_over_nvlink", baseline.railOverNvlink, kFigure);
  key.optional("exchange", baseline.exchange, kFigure);
  key.optional("latency_us", baseline.latency, kFigure);
  key.optional("ranks", baseline.ranks, Range{0, kMostRecordedRanks});
  key.optional("whole_cluster_bytes", baseline.wholeClusterBytes, kCount);
  key.optional("whole_cluster", baseline.wholeCluster, kFigure);
  key.optional("left_out", baseline.leftOut);
}

template <typename Visitor>
void visitKeys(NicCable& cable, Visitor& key) {
  key("nic", cable.nic);
  key.optional("guid", cable.guid, NullIfEmpty{});
  key("switch", cable.leaf);
  key("switch_port", cable.leafPort, Range{0, UINT8_MAX});
}

template <typename Visitor>
void visitKeys(Location& location, Visitor& key) {
  key.optional("switches", location.switches);
  key.optional("domain", location.domain, NullIfEmpty{});
  key.optional("block", location.block, NullIfEmpty{});
  key.optional("cables", location.cables);
  key.optional("source", location.source, NullIfEmpty{});
}

template <typename Visitor>
void visitKeys(SoakInterval& interval, Visitor& key) {
  constexpr int64_t kMostProbes = kLargestCount / kMostSoakIntervals;  // so that their sum is a count too
  key("start_seconds", interval.startSeconds, kFigure);
  key("end_seconds", interval.endSeconds, kFigure);
  key("probes", interval.probes, Range{0, kMostProbes});
  key("mean_busbw", interval.meanBusbw, kFigure);
  key("worst_busbw", interval.worstBusbw, kFigure);
}

namespace {

enum class StoredSource { Check, EarlierCheck, Logs };
constexpr std::array kSourceWords{"check", "earlier_check", "logs"};

StoredSource storedSourceOf(const Method& method) {
  if (!method.ranProbes()) return StoredSource::Logs;
  return isEarlierMethod(method) ? StoredSource::EarlierCheck : StoredSource::Check;
}

Inventory inventoryIn(const JsonField& holder) {
  try {
    return readInventory(holder.json());
  } catch (const JsonError& error) {
    holder.refuse(std::string("one with a sound inventory: ") + error.what());
  }
}

Json baselineJson(const Baseline& baseline) {
  Json insideNode = Json::object();
  for (const auto& [gpus, busbw] : baseline.insideNode) insideNode.add(std::to_string(gpus), busbw);
  Json node;
  if (baseline.inventory) {
    node = Json::object({{"gpus", baseline.inventory->gpus.size()}});
    addInventory(node, *baseline.inventory);
  }
  KeyWriter writer;
  writer.addKeysOf(baseline);
  writer("inside_node", insideNode);
  writer("gpus", gpuFiguresJson(baseline));
  writer("node", node);
  return writer.object;
}

Baseline readStoredBaseline(const JsonField& field) {
  Baseline baseline;
  for (const auto& [key, busbw] : field["inside_node"].members()) {
    const std::optional<uint64_t> gpus = parseDigits(key, 10);
    if (!gpus || *gpus > kMostGpusOfNode) busbw.refuse("under a number of GPUs");
    baseline.insideNode[static_cast<int>(*gpus)] = busbw.number(0, kLargestFigure);
  }
  KeyReader::read(field, baseline);
  readGpuFigures(field["gpus"], baseline);
  if (field["node"]) baseline.inventory = inventoryIn(field["node"]);
  return baseline;
}

Location readLocation(const JsonField& field) {
  constexpr size_t kMostSwitches = 64;
  Location location;
  KeyReader::read(field, location);
  refuseMoreThan(kMostSwitches, field["switches"]);
  for (const JsonField& name : field["switches"].items()) {
    if (name.string().empty()) name.refuse("the name of a switch");
  }
  return withoutCatchAll(std::move(location));
}

// Where the record has no ranks, they follow on from `firstRank`.
Node readNode(const JsonField& field, int firstRank) {
  Node node;
  node.name = field["name"].string();
  node.schedulerName = field["scheduler_name"].stringOrEmpty();
  node.machine = field["machine"].stringOrEmpty();
  node.modelInLogs = field["gpu_model"].stringOrEmpty();
  node.presence = enumOr(field["presence"], Presence::Present);
  node.isSilent = field["silent"].booleanOr(false);
  const int leastGpus = node.presence == Presence::Absent ? 0 : 1;
  const auto gpus = static_cast<size_t>(field["gpus"].integer(leastGpus, kMostGpusOfNode));
  if (field["ranks"]) {
    node.ranks = field["ranks"].integers(0, kMostRecordedRanks - 1);
    if (node.ranks.size() != gpus) field["ranks"].refuse("one for each GPU");
  } else {
    node.ranks.resize(gpus);
    std::iota(node.ranks.begin(), node.ranks.end(), firstRank);
  }
  node.inventory = inventoryIn(field);
  if (!node.inventory.gpus.empty() && node.inventory.gpus.size() != gpus)
    field["hardware"]["gpus"].refuse("one for each GPU");
  node.location = readLocation(field["location"]);
  for (const JsonField& rail : field["rail_ports"].items()) {
    const std::vector<std::string> ports = rail.strings();
    node.portsOfRail.emplace_back(ports.begin(), ports.end());
  }
  if (node.portsOfRail.size() > gpus) field["rail_ports"].refuse("at most one for each GPU");
  return node;
}

Json nodeSoakJson(const NodeSoak& soak, const std::vector<Node>& nodes) {
  const auto dipJson = [&](const Dip& dip) {
    return Json::object({{"start_seconds", dip.startSeconds},
                         {"partner", nodes.at(dip.partner).name},
                         {"rails", Json::array(dip.rails)},
                         {"share", dip.share}});
  };
  return Json::object({{"meetings", soak.meetings},
                       {"dipped_meetings", soak.dippedMeetings},
                       {"dips", Json::array(soak.firstDips, dipJson)}});
}

NodeSoak readNodeSoak(const JsonField& field, const Node& node, const NodesByName& byName) {
  NodeSoak soak;
  soak.meetings = field["meetings"].integer(0, INT32_MAX);
  soak.dippedMeetings = field["dipped_meetings"].integer(0, soak.meetings);
  for (const JsonField& dip : field["dips"].items()) {
    soak.firstDips.push_back({dip["start_seconds"].number(0, kLargestFigure), nodeNamedBy(dip["partner"], byName),
                              dip["rails"].integers(0, node.gpus() - 1), dip["share"].number(0, kLargestFigure)});
  }
  refuseMoreThan(kMostDipsKept, field["dips"]);
  return soak;
}

}  // namespace

void addMethod(Json& record, const Method& method) {
  record.add("probe_bytes", method.probeBytes);
  record.add("iterations", method.iterations);
  KeyWriter writer;
  writer("source", storedSourceOf(method), kSourceWords);
  writer.addKeysOf(method);
  writer("library", method.vendor->backend);
  record.add("method", writer.object);
}

Method readMethod(const JsonField& record) {
  const JsonField field = record["method"];
  StoredSource source = StoredSource::EarlierCheck;  // 0.1.0 wrote no `method`
  KeyReader(field).optional("source", source, kSourceWords);
  Method method = source == StoredSource::EarlierCheck ? earlierMethod() : Method{};
  if (source == StoredSource::Logs) method.source = Source::Logs;
  method.onGpus = record["backend"].stringOrEmpty() != "host";
  method.probeBytes = countOr(record["probe_bytes"], kLargestCount, method.probeBytes);
  method.iterations = countOr(record["iterations"], INT32_MAX, method.iterations);
  KeyReader::read(field, method);
  if (field["library"].stringOrEmpty() == kAmd.backend || record["backend"].stringOrEmpty() == kAmd.backend)
    method.vendor = &kAmd;
  return method;
}

Json criteriaJson(const Criteria& criteria) {
  KeyWriter writer;
  writer.addKeysOf(criteria);
  writer("baseline", criteria.baseline ? baselineJson(*criteria.baseline) : Json());
  return writer.object;
}

Criteria readCriteria(const JsonField& field) {
  Criteria criteria;
  KeyReader::read(field, criteria);
  if (criteria.upperRatios.size() >= kMostTiers)
    field["upper_oversubscription"].refuse(format("under %zu tiers", kMostTiers));
  if (field["baseline"]) criteria.baseline = readStoredBaseline(field["baseline"]);
  return criteria;
}

Json nodeJson(const Node& node) {
  Json json = Json::object(
      {{"name", node.name},
       {"scheduler_name", Json::textOrNull(node.schedulerName)},
       {"gpus", node.gpus()},
       {"gpu_model", Json::textOrNull(node.model())},
       {"presence", name(node.presence)},
       {"silent", node.isSilent},
       {"machine", Json::textOrNull(node.machine)},
       {"ranks", Json::array(node.ranks)},
       {"location", KeyWriter::jsonOf(node.location)},
       {"nvlink_domain", Json::textOrNull(node.inventory.nvlinkDomain)},
       {"rail_ports", Json::array(node.portsOfRail, [](const auto& ports) { return Json::array(ports); })}});
  addInventory(json, node.inventory);
  return json;
}

std::vector<Node> readNodes(const JsonField& field, NodesByName& byName) {
  if (!field) field.refuse("a list");
  std::vector<Node> nodes;
  int ranks = 0;
  for (const JsonField& item : field.items()) {
    const Node& node = nodes.emplace_back(readNode(item, ranks));
    if (node.name.empty() || !byName.emplace(node.name, static_cast<int>(byName.size())).second)
      item["name"].refuse("a name that no other node has");
    ranks += node.gpus();
    if (ranks > kMostRecordedRanks || nodes.size() > kMostRecordedRanks)
      field.refuse("within the limit of " + groupDigits(kMostRecordedRanks) + " ranks");
  }
  return nodes;
}

Json failedRunsJson(const std::vector<FailedRun>& runs, const std::vector<Node>& nodes) {
  return Json::array(runs, [&](const FailedRun& run) {
    return Json::object({{"log", run.log},
                         {"status", name(run.status)},
                         {"hosts", hostsJson(run.nodes, nodes)},
                         {"detail", run.detail}});
  });
}

std::vector<FailedRun> readFailedRuns(const JsonField& field, const NodesByName& byName) {
  std::vector<FailedRun> runs;
  for (const JsonField& item : field.items()) {
    FailedRun run{item["log"].stringOrEmpty(), enumOf<ProbeStatus>(item["status"]), {}, item["detail"].stringOrEmpty()};
    if (run.status == ProbeStatus::Ok) item["status"].refuse("that of a failure");
    for (const JsonField& host : item["hosts"].items()) run.nodes.push_back(nodeNamedBy(host, byName));
    runs.push_back(std::move(run));
  }
  return runs;
}

Json soakJson(const SoakLog& soak, const std::vector<Node>& nodes) {
  Json json = Json::object(
      {{"seconds", soak.seconds},
       {"rounds", soak.rounds},
       {"intervals", KeyWriter::jsonOf(soak.intervals)},
       {"nodes", Json::array(soak.nodes, [&](const NodeSoak& node) { return nodeSoakJson(node, nodes); })}});
  addGpusOfSoak(soak, nodes, json);
  return json;
}

SoakLog readSoak(const JsonField& field, const std::vector<Node>& nodes, const NodesByName& byName) {
  SoakLog soak;
  soak.seconds = field["seconds"].number(0, kLargestFigure);
  soak.rounds = static_cast<int>(field["rounds"].integer(0, INT32_MAX));
  KeyReader::read(field["intervals"], soak.intervals);
  refuseMoreThan(kMostSoakIntervals, field["intervals"]);
  const std::vector<JsonField> items = field["nodes"].items();
  if (items.size() != nodes.size()) field["nodes"].refuse("one for each of the record's nodes");
  for (size_t node = 0; node < nodes.size(); ++node)
    soak.nodes.push_back(readNodeSoak(items[node], nodes[node], byName));
  readGpusOfSoak(field, nodes, byName, soak);
  return soak;
}

}  // namespace busbar::cluster
