#include "cluster/execute/round_plan.h"

#include <algorithm>
#include <stdexcept>

#include "cluster/execute/peer_transfers.h"
#include "cluster/model/round_title.h"

namespace busbar::cluster {
namespace {

// The sender comes first, if there is one.
std::vector<int> ranksOfTest(const Measurement& test, const std::vector<Node>& nodes) {
  std::vector<int> ranks;
  for (const int node : test.nodes) {
    const std::vector<int>& ofNode = nodes[node].ranks;
    if (test.gpus.empty()) ranks.insert(ranks.end(), ofNode.begin(), ofNode.end());
    for (const int gpu : test.gpus) ranks.push_back(ofNode.at(gpu));
  }
  // The launcher's order, which the user's own jobs will have.
  if (test.scope == Scope::Cluster) std::sort(ranks.begin(), ranks.end());
  return ranks;
}

bool isOneWay(const Measurement& test) { return test.scope == Scope::Rail || test.scope == Scope::Loop; }

int placeAmong(const std::vector<int>& members, int rank) {
  return static_cast<int>(std::find(members.begin(), members.end(), rank) - members.begin());
}

class RoundPlanner {
 public:
  RoundPlanner(const Evidence& evidence, const ProbeSettings& settings, RoundPlan& plan)
      : nodes_(evidence.nodes), method_(evidence.method), settings_(settings), plan_(plan) {}

  void add(const Probe& probe) {
    ProbePlan planned;
    planned.ranks = ranksOfTest(probe.tests[0], nodes_);
    planned.communicator = communicatorFor(probe.tests[0], planned.ranks);
    for (const Measurement& test : probe.tests) planned.tasks.push_back(tasksOf(test, planned));
    plan_.probes.push_back(std::move(planned));
  }

 private:
  size_t communicatorFor(const Measurement& test, const std::vector<int>& ranks) {
    CommunicatorPlan communicator{ranks, settings_.timeoutFor(test.scope, ranks.size())};
    const bool usesNics = test.isOnOneRail() && test.route == Route::Network;
    communicator.avoidsNvlink = usesNics && method_.canAvoidNvlink;
    communicator.holdsWholeNodes = usesNics && wholeNodes_;
    communicator.stripes = test.scope == Scope::Striped ? kStripes : 0;
    const size_t number = plan_.communicators.size();
    if (communicator.holdsWholeNodes) {
      const size_t ofFirst = communicatorOfNode_.try_emplace(test.nodes[0], number).first->second;
      const size_t ofSecond = communicatorOfNode_.try_emplace(test.nodes[1], number).first->second;
      if (ofFirst != ofSecond) throw std::logic_error("a node has two partners in one round");
      if (ofFirst != number) return ofFirst;
      communicator.members = nodes_[test.nodes[0]].ranks;
      const std::vector<int>& others = nodes_[test.nodes[1]].ranks;
      communicator.members.insert(communicator.members.end(), others.begin(), others.end());
    }
    plan_.communicators.push_back(std::move(communicator));
    return number;
  }

  std::vector<Task> tasksOf(const Measurement& test, const ProbePlan& probe) const {
    const uint64_t bytes = test.bytes > 0 ? test.bytes : method_.probeBytes;
    const bool exchanges = test.scope == Scope::Duplex || test.scope == Scope::Lone || test.scope == Scope::Striped;
    if (!exchanges && !isOneWay(test)) {
      return {probe.ranks.size(), Task{*test.test, 0, bytes}};
    }
    const CommunicatorPlan& communicator = plan_.communicators[probe.communicator];
    const int sender = ranksOfTest(test, nodes_)[0];
    if (!communicator.holdsWholeNodes) {
      // Between two ranks these collectives are plain transfers, and they get more channels than a send would. In
      // place, they spare the sender a copy.
      const uint64_t bothWays = std::min(2 * bytes, std::max(method_.bufferBytes, bytes));
      if (exchanges) return {2, Task{"all_gather", 0, bothWays, true}};
      return {2, Task{"broadcast", placeAmong(communicator.members, sender), bytes, true}};
    }
    std::vector<Task> tasks;
    for (size_t end = 0; end < 2; ++end) {
      const char* transfer = probe.ranks[end] == sender ? kSendToPeer : kReceiveFromPeer;
      if (exchanges) transfer = kExchangeWithPeer;
      tasks.push_back({transfer, placeAmong(communicator.members, probe.ranks[1 - end]), bytes});
    }
    return tasks;
  }

  const std::vector<Node>& nodes_;
  const Method& method_;
  const ProbeSettings& settings_;
  RoundPlan& plan_;
  const bool wholeNodes_ = railsNeedWholeNodes(nodes_, settings_.ncclVersion);
  std::map<int, size_t> communicatorOfNode_;
};

}  // namespace

// Half of -T at most, so that a probe gives up before the watchdog does.
double ProbeSettings::timeoutFor(Scope scope, size_t ranks) const {
  double seconds = probeTimeoutSeconds;
  if (scope == Scope::Cluster) seconds *= 2 + static_cast<double>(ranks) / 512;  // connecting takes longer
  if (jobTimeoutSeconds > 0) seconds = std::min(seconds, jobTimeoutSeconds / 2.0);
  return seconds;
}

// A communicator knows only the GPUs of its members. With one GPU per node it cannot reach a NIC through another GPU
// (PXN), and from NCCL 2.30.7 all GPUs under a PCIe switch then take that switch's first NIC. Where neither matters,
// two ranks are better: a send may get too few channels to fill a fast NIC, and a hung rail spares the others.
bool railsNeedWholeNodes(const std::vector<Node>& nodes, int ncclVersion) {
  const bool spreadsOverNics = ncclVersion > 0 && ncclVersion < 23007;
  for (const Node& node : nodes) {
    if (!node.takesProbes() || node.gpus() < 2) continue;
    if (node.inventory.railsDifferByDesign) return true;
    if (!spreadsOverNics && !hasNicBesideEachGpu(node.inventory)) return true;
  }
  return false;
}

RoundPlan planFor(const Round& round, const Evidence& evidence, const ProbeSettings& settings) {
  const std::vector<Measurement>& tests = round.probes.at(0).tests;
  RoundPlan plan;
  plan.activity = titleOf(round);
  for (const Measurement& test : tests) plan.tests.push_back({*test.test, test.scope == Scope::Duplex, isOneWay(test)});
  plan.iterations = evidence.method.iterations;
  plan.fillsTime = settings.fillsTime;
  plan.holdSeconds = round.holdSeconds;
  plan.turns = round.turns;
  plan.nextTurn = round.nextTurn;
  plan.retriesSetUp = tests[0].scope == Scope::Node;
  RoundPlanner planner(evidence, settings, plan);
  for (const Probe& probe : round.probes) planner.add(probe);
  return plan;
}

std::vector<Measurement> measurementsOf(const RoundResult& result, const Round& round, double startSeconds) {
  std::vector<Measurement> measurements;
  measurements.reserve(result.tests.size());
  for (const TestResult& run : result.tests) {
    Measurement& measurement = measurements.emplace_back(round.probes.at(run.probe).tests.at(run.test));
    measurement.status = run.sample.status;
    measurement.detail = run.sample.detail;
    measurement.transport = run.transport;
    measurement.channels = run.channels;
    measurement.startSeconds = static_cast<float>(startSeconds + run.sample.startedAfter);
    if (run.sample.brokeCommunicator()) continue;
    measurement.setFigure(Metric::Busbw, run.sample.busbw);
    if (run.latencySeconds) measurement.setFigure(Metric::Latency, *run.latencySeconds * 1e6);
  }
  std::stable_sort(measurements.begin(), measurements.end(),
                   [](const Measurement& a, const Measurement& b) { return a.startSeconds < b.startSeconds; });
  return measurements;
}

}  // namespace busbar::cluster
