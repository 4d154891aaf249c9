#include "cluster/record/measurement_json.h"

#include <cmath>
#include <cstdio>

namespace busbar::cluster {
namespace {

constexpr std::array kMediumWords{"peer_access", "shared_memory", "rdma", "tcp", "other"};
constexpr std::string_view kGpuDirectEnding = "/GDRDMA";

// These many digits read back exactly.
constexpr int kDigitsOfDouble = 17;
constexpr int kDigitsOfFloat = 9;

void appendKey(std::string& out, const char* key) { out.append(", \"").append(key).append("\": "); }

void appendText(std::string& out, const char* key, std::string_view text) {
  appendKey(out, key);
  appendJsonString(out, text);
}

void appendCount(std::string& out, const char* key, uint64_t count) {
  appendKey(out, key);
  out += std::to_string(count);
}

void appendNumber(std::string& out, const char* key, std::optional<double> number, int digits) {
  appendKey(out, key);
  char text[32] = "null";
  if (number && std::isfinite(*number)) std::snprintf(text, sizeof text, "%.*g", digits, *number);
  out += text;
}

// For records that do not give it.
Medium mediumByName(const Transport& transport) {
  const std::string& name = transport.name;
  if (startsWith(name, "P2P/")) return Medium::PeerAccess;
  if (startsWith(name, "SHM/") || name == "HOST/memory") return Medium::SharedMemory;
  if (name == "NET/Socket" || name == "HOST/TCP") return Medium::Tcp;
  const bool isRdma =
      transport.gpuDirect || contains(name, "/IB") || endsWith(name, "/gIB") || endsWith(name, "/SHARP");
  return isRdma ? Medium::Rdma : Medium::OtherNetwork;
}

bool hasRepeats(std::vector<int> numbers) {
  std::sort(numbers.begin(), numbers.end());
  return std::adjacent_find(numbers.begin(), numbers.end()) != numbers.end();
}

// The judge relies on each scope's numbers of hosts and GPUs.
void checkShape(const Measurement& run, const JsonField& item) {
  const auto require = [&](bool holds, const char* key, const char* wanted) {
    if (!holds) item[key].refuse(format("%s at the stage '%s'", wanted, name(run.scope)));
  };
  require(run.scope == Scope::Duplex || !run.figure(Metric::Latency), infoOf(Metric::Latency).key, "absent");
  if (run.isOnOneRail() || run.scope == Scope::Pair) {
    require(run.nodes.size() == 2 && run.nodes[0] != run.nodes[1], "hosts", "two different hosts");
  } else if (run.scope == Scope::Cluster) {
    require(!run.nodes.empty() && !hasRepeats(run.nodes), "hosts", "different hosts");
  } else {
    require(run.nodes.size() == 1, "hosts", "one host");
  }
  if (run.isOnOneRail()) {
    require(run.gpus.size() == 1, "gpus", "one rail");
  } else if (run.scope == Scope::Loop) {
    require(run.gpus.size() == 2 && run.gpus[0] != run.gpus[1], "gpus", "two different GPUs");
  } else if (run.scope == Scope::Cluster) {
    require(!hasRepeats(run.gpus), "gpus", "different GPUs, or none");
  } else {
    require(!run.gpus.empty() && !hasRepeats(run.gpus), "gpus", "different GPUs");
  }
}

}  // namespace

void appendMeasurement(std::string& out, const Measurement& run, const std::vector<Node>& nodes) {
  out.append(R"({"stage": ")").append(name(run.scope)).append(1, '"');
  appendCount(out, "round", run.round);
  appendText(out, "test", *run.test);
  out += R"(, "hosts": [)";
  for (size_t index = 0; index < run.nodes.size(); ++index) {
    if (index > 0) out += ", ";
    appendJsonString(out, nodes.at(run.nodes[index]).name);
  }
  out += R"(], "gpus": [)";
  for (size_t index = 0; index < run.gpus.size(); ++index) {
    if (index > 0) out += ", ";
    out += std::to_string(run.gpus[index]);
  }
  out += ']';
  appendText(out, "status", name(run.status));
  appendNumber(out, infoOf(Metric::Busbw).key, run.figure(Metric::Busbw), kDigitsOfDouble);
  appendText(out, "transport", run.transport->label());
  appendText(out, "detail", *run.detail);

  // The other keys are left out where they say nothing.
  if (run.transport != Interned<Transport>())
    appendText(out, "medium", kMediumWords.at(static_cast<size_t>(run.transport->medium)));
  for (size_t metric = 1; metric < kMetricsOfLinks; ++metric) {
    if (run.figures[metric]) appendNumber(out, kMetrics[metric].key, run.figures[metric], kDigitsOfDouble);
  }
  if (run.route != Route::Network) appendText(out, "route", name(run.route));
  if (run.turn > 0) appendCount(out, "turn", run.turn);
  if (run.bytes > 0) appendCount(out, "bytes", run.bytes);
  if (run.startSeconds > 0) appendNumber(out, "start_seconds", run.startSeconds, kDigitsOfFloat);
  if (!run.setting->empty()) appendText(out, "setting", *run.setting);
  if (!run.transport->showsGpuDirect) out += R"(, "gpudirect_unknown": true)";
  if (run.channels > 0) appendCount(out, "channels", run.channels);
  if (!run.log->empty()) appendText(out, "log", *run.log);
  if (!run.restrictedBy->empty()) appendText(out, "restricted_by", *run.restrictedBy);
  out += '}';
}

void MeasurementReader::read(const Json& json) {
  const std::string label = "measurements[" + std::to_string(measurements_.size()) + "]";
  const JsonField item(json, label);
  if (measurements_.size() == kMostRecordedMeasurements)
    item.refuse("within the limit of " + groupDigits(kMostRecordedMeasurements) + " measurements");
  Measurement run;
  run.scope = enumOf<Scope>(item["stage"]);
  if (run.scope == Scope::Gpu) item["stage"].refuse("that of a link; a GPU's own runs are in gpu_runs");
  run.route = enumOr(item["route"], Route::Network);
  run.status = enumOf<ProbeStatus>(item["status"]);
  run.round = countOr(item["round"], kMostRounds, 0);
  run.turn = countOr(item["turn"], kMostRounds, 0);
  run.test = item["test"].string();
  if (const JsonField setting = item["setting"]) run.setting = setting.string();
  for (const JsonField& host : item["hosts"].items()) run.nodes.push_back(numberOfHost(host));
  run.gpus = item["gpus"].integers(0, kMostGpusOfNode - 1);
  run.bytes = countOr(item["bytes"], kLargestCount, uint64_t{0});
  run.startSeconds = static_cast<float>(figureOf(item["start_seconds"]).value_or(0));
  run.channels = countOr(item["channels"], INT32_MAX, 0);
  if (const JsonField log = item["log"]) run.log = log.string();
  if (const JsonField restriction = item["restricted_by"]) run.restrictedBy = restriction.string();
  run.transport = transportOf(item);
  if (item["gpudirect_unknown"].booleanOr(false)) {
    Transport transport = *run.transport;
    transport.showsGpuDirect = false;
    run.transport = transport;
  }
  run.detail = item["detail"].stringOrEmpty();
  for (size_t metric = 0; metric < kMetricsOfLinks; ++metric)
    run.figures[metric] = figureOf(item[kMetrics[metric].key]);
  if (run.endedWell() && !run.figure(Metric::Busbw)) item["busbw"].refuse("a number, as the status is 'ok'");
  if (run.status == ProbeStatus::Hang || run.status == ProbeStatus::Error) run.figures = {};
  checkShape(run, item);
  checkOrder(run, item);
  measurements_.push_back(std::move(run));
  lines_.push_back(json.line());
}

// The judge goes by the latest runs, so a record that was sorted some other way would get another verdict.
void MeasurementReader::checkOrder(const Measurement& run, const JsonField& item) {
  if (run.round == 0) return;  // logs and soaks have no order
  int& latest = latestRounds_[run.scope == Scope::Duplex ? Scope::Rail : run.scope];
  if (run.round < latest) item["round"].refuse(format("at least %d, as measurements keep their order", latest));
  latest = run.round;
}

int MeasurementReader::numberOfHost(const JsonField& host) {
  const auto [entry, isNew] = hostNumbers_.try_emplace(host.string(), static_cast<int>(hostNames_.size()));
  if (isNew) hostNames_.push_back(entry->first);
  if (hostNames_.size() > kMostRecordedRanks) host.refuse(kNameOfANode);
  return entry->second;
}

Interned<Transport> MeasurementReader::transportOf(const JsonField& item) {
  const JsonField medium = item["medium"];
  const auto [entry, isNew] = transports_.try_emplace({item["transport"].stringOrEmpty(), medium.stringOrEmpty()});
  if (!isNew) return entry->second;
  Transport transport{entry->first.first};
  transport.gpuDirect = endsWith(transport.name, kGpuDirectEnding);
  if (transport.gpuDirect) transport.name.resize(transport.name.size() - kGpuDirectEnding.size());
  transport.medium = medium ? static_cast<Medium>(choiceOf(medium, kMediumWords)) : mediumByName(transport);
  return entry->second = transport;
}

std::deque<Measurement> MeasurementReader::takeFor(const Evidence& evidence, const NodesByName& byName) {
  std::vector<std::optional<int>> nodeOfHost(hostNames_.size());
  for (size_t host = 0; host < hostNames_.size(); ++host) {
    if (const auto found = byName.find(hostNames_[host]); found != byName.end()) nodeOfHost[host] = found->second;
  }
  for (size_t index = 0; index < measurements_.size(); ++index) {
    Measurement& run = measurements_[index];
    const int highestGpu = run.gpus.empty() ? 0 : *std::max_element(run.gpus.begin(), run.gpus.end());
    for (size_t place = 0; place < run.nodes.size(); ++place) {
      const int host = run.nodes[place];
      const auto refuse = [&](const std::string& wanted) {
        throw JsonError(format("line %s: measurements[%zu].hosts[%zu] is %s, but must be %s",
                               groupDigits(lines_[index]).c_str(), index, place, quote(hostNames_[host]).c_str(),
                               wanted.c_str()));
      };
      if (!nodeOfHost[host]) refuse(kNameOfANode);
      const Node& node = evidence.nodes[*nodeOfHost[host]];
      run.nodes[place] = *nodeOfHost[host];
      if (!node.takesProbes()) refuse("a node that joined, with usable GPUs");
      if (highestGpu >= node.gpus()) refuse(format("a node that has a GPU %d", highestGpu));
      const bool isOfCheck = run.scope == Scope::Node && evidence.method.ranProbes();
      if (isOfCheck && run.gpus.size() != 2 && run.gpus.size() != node.ranks.size())
        refuse("a node of which all GPUs ran, or two");
    }
  }
  return std::move(measurements_);
}

}  // namespace busbar::cluster
