#include "cluster/record/baseline.h"

#include <algorithm>

#include "cluster/judge/hindrances.h"
#include "cluster/judge/statistics.h"
#include "model/failure.h"
#include "util/text.h"

namespace busbar::cluster {
namespace {

void requireOfBaseline(bool holds, const std::string& reason) {
  if (!holds) throw Error(FailureKind::Usage, reason);
}

void requireComparable(const StoredCheck& earlier, const Method& now) {
  const Method& then = earlier.evidence.method;
  requireOfBaseline(then.ranProbes(), "it was made from logs, whose runs are not those of the check");
  requireOfBaseline(now.ranProbes(), "the runs in logs cannot be held to the figures of a check");
  requireOfBaseline(!earlier.cutShort && !earlier.status.empty(),
                    "that run failed to end, so its figures are no standard");
  requireOfBaseline(then.onGpus == now.onGpus, "it comes from another backend");
  requireOfBaseline(then.probeBytes == now.probeBytes,
                    "its probes were " + humanBytes(static_cast<double>(then.probeBytes)) + " and these are " +
                        humanBytes(static_cast<double>(now.probeBytes)) + "; give the same -b");
}

// Those of every finding, blamed or not: what was measured through a bad switch is no standard either.
std::set<int> faultyNodesOf(const StoredCheck& earlier) {
  const char* allFailed = "that run failed, and no host of it is clear of fault, so its figures are no standard";
  requireOfBaseline(earlier.status != "fail" || !earlier.hostsOfFindings.empty(), allFailed);
  std::set<std::string> names;
  for (const std::vector<std::string>& hosts : earlier.hostsOfFindings) {
    requireOfBaseline(!hosts.empty(), allFailed);
    names.insert(hosts.begin(), hosts.end());
  }
  const std::vector<Node>& nodes = earlier.evidence.nodes;
  std::set<int> faulty;
  for (int node = 0; node < earlier.evidence.nodeCount(); ++node) {
    if (names.count(nodes[node].name) > 0) faulty.insert(node);
  }
  requireOfBaseline(faulty.empty() || faulty.size() < nodes.size(), allFailed);
  return faulty;
}

bool involves(const Measurement& run, const std::set<int>& nodes) {
  if (run.scope == Scope::Cluster) return !nodes.empty();  // without them it had another size
  return std::any_of(run.nodes.begin(), run.nodes.end(), [&](int node) { return nodes.count(node) > 0; });
}

std::optional<double> upperQuartileIfAny(const std::vector<double>& figures) {
  if (figures.empty()) return std::nullopt;
  return upperQuartile(figures);
}

Baseline figuresOf(const Evidence& evidence, const std::set<int>& faulty) {
  std::map<int, std::vector<double>> insideNode;
  std::vector<double> nicLoop;
  std::vector<double> overNetwork;
  std::vector<double> overNvlink;
  std::vector<double> exchanges;
  std::vector<double> latencies;
  std::map<std::string, std::vector<double>> wholeCluster;
  Baseline baseline;
  for (const Measurement& run : evidence.measurements) {
    if (!run.endedWell() || involves(run, faulty)) continue;
    requireOfBaseline(run.busbw() > 0, "a measurement lacks its figure");
    const auto gpus = static_cast<int>(run.gpus.size());
    if (run.scope == Scope::Node && gpus == evidence.nodes[run.nodes[0]].gpus())
      insideNode[gpus].push_back(run.busbw());
    if (run.scope == Scope::Loop) nicLoop.push_back(run.busbw());
    if (run.scope == Scope::Rail) {
      if (run.transport->medium == Medium::PeerAccess) {
        overNvlink.push_back(run.busbw());
      } else {
        overNetwork.push_back(run.busbw());
      }
    }
    if (run.scope == Scope::Duplex && routeOf(run) == Route::Network) {
      exchanges.push_back(run.busbw());
      if (const std::optional<double> latency = run.figure(Metric::Latency)) latencies.push_back(*latency);
    }
    if (run.scope != Scope::Cluster) continue;
    wholeCluster[*run.test].push_back(run.busbw());
    if (*run.test == "all_reduce") baseline.wholeClusterBytes = run.bytes > 0 ? run.bytes : evidence.method.probeBytes;
  }
  for (const Node& node : evidence.nodes) baseline.ranks += node.gpus();
  for (const auto& [gpus, figures] : insideNode) baseline.insideNode[gpus] = upperQuartile(figures);
  baseline.nicLoop = upperQuartileIfAny(nicLoop);
  baseline.railOverNetwork = upperQuartileIfAny(overNetwork);
  baseline.railOverNvlink = upperQuartileIfAny(overNvlink);
  baseline.exchange = upperQuartileIfAny(exchanges);
  if (!latencies.empty()) baseline.latency = quantile(latencies, 0.25);
  for (const auto& [test, figures] : wholeCluster) baseline.wholeCluster[test] = upperQuartile(figures);
  return baseline;
}

void addGpuFigures(const Evidence& evidence, const std::set<int>& faulty, Baseline& baseline) {
  const std::set<GpuId> busy = busyGpusOf(evidence);
  std::map<std::pair<std::string, GpuTest>, std::vector<double>> figures;
  for (const GpuRun& run : evidence.gpuRuns) {
    if (run.result.figure && busy.count(run.id) == 0 && faulty.count(run.id.node) == 0)
      figures[{evidence.gpuOf(run.id).model, run.test}].push_back(*run.result.figure);
  }
  for (const auto& [kind, ofKind] : figures) baseline.gpuFigures[kind.first][kind.second] = upperQuartile(ofKind);
}

// Among the good nodes, of which there must be one: the same node, or else one with the commonest numbers of GPUs and
// ports.
const Node& counterpartOf(const Node& node, const std::vector<const Node*>& good) {
  for (const Node* other : good) {
    const bool bothScheduled = !node.schedulerName.empty() && !other->schedulerName.empty();
    if (bothScheduled ? other->schedulerName == node.schedulerName : other->name == node.name) return *other;
  }
  const auto makeOf = [](const Node* other) { return std::pair(other->gpus(), other->inventory.ports.size()); };
  std::map<std::pair<int, size_t>, int> counts;
  for (const Node* other : good) ++counts[makeOf(other)];
  return **std::max_element(good.begin(), good.end(), [&](const Node* one, const Node* other) {
    return counts[makeOf(one)] < counts[makeOf(other)];
  });
}

}  // namespace

Baseline baselineOf(const StoredCheck& earlier, const Evidence& current) {
  requireComparable(earlier, current.method);
  const std::set<int> faulty = faultyNodesOf(earlier);
  Baseline baseline = figuresOf(earlier.evidence, faulty);
  addGpuFigures(earlier.evidence, faulty, baseline);
  std::vector<const Node*> good;
  for (int index = 0; index < earlier.evidence.nodeCount(); ++index) {
    const Node& node = earlier.evidence.nodes[index];
    if (faulty.count(index) == 0) {
      good.push_back(&node);
    } else {
      baseline.leftOut.push_back(node.name);
    }
  }
  // A lone node has no peers to hold its inventory to.
  if (current.nodeCount() == 1 && !good.empty()) baseline.inventory = counterpartOf(current.nodes[0], good).inventory;
  const bool hasFigures = !baseline.insideNode.empty() || baseline.railOverNetwork || baseline.railOverNvlink;
  requireOfBaseline(hasFigures || baseline.inventory, "it holds no figures");
  return baseline;
}

Baseline readBaseline(const std::string& path, const Evidence& current) try {
  return baselineOf(readStoredCheck(path), current);
} catch (const Error& error) {
  throw Error(FailureKind::Usage,
              "--baseline is " + quote(path) + ", but takes the record of a good cluster_check: " + error.what());
}

std::optional<std::string> noteOn(const std::optional<Baseline>& baseline) {
  if (!baseline || baseline->leftOut.empty()) return std::nullopt;
  return "the baseline has findings, so its figures of the whole cluster are left out, and all that involve " +
         listSome(baseline->leftOut) + ".";
}

}  // namespace busbar::cluster
