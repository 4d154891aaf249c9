// A round of probes in the job's own terms: which ranks form which communicators, and what each rank runs in them.
#pragma once

#include <map>

#include "cluster/execute/orders.h"
#include "cluster/model/evidence.h"
#include "cluster/model/probe.h"

namespace busbar::cluster {

struct CommunicatorPlan {
  std::vector<int> members{};
  double timeoutSeconds = 0;
  bool holdsWholeNodes = false;  // all ranks of two nodes, whose rails send side by side
  bool avoidsNvlink = false;
  int stripes = 0;  // 0 leaves it to the library

  BUSBAR_FIELDS(members, timeoutSeconds, holdsWholeNodes, avoidsNvlink, stripes)
};

struct ProbePlan {
  size_t communicator = 0;
  std::vector<int> ranks{};
  std::vector<std::vector<Task>> tasks{};  // by test, then in the order of `ranks`

  BUSBAR_FIELDS(communicator, ranks, tasks)
};

struct TestPlan {
  std::string name{};
  bool timesLatency = false;
  bool isOneWay = false;

  BUSBAR_FIELDS(name, timesLatency, isOneWay)
};

struct RoundPlan {
  std::string activity{};
  std::vector<TestPlan> tests{};
  std::vector<CommunicatorPlan> communicators{};
  std::vector<ProbePlan> probes{};  // in the round's order
  int iterations = 0;
  bool fillsTime = false;  // `iterations` is only the least for a typical probe: see pacing.h
  double holdSeconds = 0;
  bool retriesSetUp = false;
  std::vector<Turn> turns{};  // as a round's
  NextTurn nextTurn{};        // likewise; it stays in the process that planned it

  BUSBAR_FIELDS(activity, tests, communicators, probes, iterations, fillsTime, holdSeconds, retriesSetUp, turns)
};

// One run of one test of one probe.
struct TestResult {
  size_t probe = 0;
  size_t test = 0;
  Sample sample{};  // its times count from the round's start
  std::optional<double> latencySeconds{};
  Transport transport{};
  int channels = 0;  // as a measurement's

  BUSBAR_FIELDS(probe, test, sample, latencySeconds, transport, channels)
};

struct RoundResult {
  std::vector<TestResult> tests{};
  std::map<int, std::vector<std::string>> portsOfRank{};

  BUSBAR_FIELDS(tests, portsOfRank)
};

// What planning needs to know beyond the evidence.
struct ProbeSettings {
  bool fillsTime = true;  // -n was not given
  double probeTimeoutSeconds = 30;
  int jobTimeoutSeconds = 0;  // -T
  int ncclVersion = 0;        // 0 for another library

  // How long a probe of this many ranks may stand still.
  double timeoutFor(Scope scope, size_t ranks) const;
};

// Whether a rail, to take the NIC that it takes in training, must be probed in a communicator of both its whole nodes.
bool railsNeedWholeNodes(const std::vector<Node>& nodes, int ncclVersion);

// The round must not be empty. Between nodes, each node has one partner in it.
RoundPlan planFor(const Round& round, const Evidence& evidence, const ProbeSettings& settings);

// The round's tests with their results. `startSeconds` is when the round began, since the check did.
std::vector<Measurement> measurementsOf(const RoundResult& result, const Round& round, double startSeconds);

}  // namespace busbar::cluster
