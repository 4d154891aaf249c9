#include "cluster/execute/job_prober.h"

#include "cluster/execute/round_runner.h"
#include "util/clock.h"

namespace busbar::cluster {

JobProber::JobProber(Session& session, ProbeWorker& worker, const ProbeSettings& settings, double checkBegan)
    : session_(session),
      workers_{session.job().size(), session.options().ranksPerProcess(),
               [&worker](const std::vector<Step>& steps) { return worker.command(steps); }},
      settings_(settings),
      checkBegan_(checkBegan) {}

double JobProber::startTimeoutSeconds() const { return settings_.timeoutFor(Scope::Cluster, 1); }

void JobProber::startNicLoops(uint64_t probeBytes) {
  const std::vector<std::string> command{"/proc/self/exe", "-g", std::to_string(workers_.ranksPerProcess), "-b",
                                         std::to_string(probeBytes)};
  loops_ = std::make_unique<NicLoopProcess>(command, startTimeoutSeconds(), session_.job().progress());
}

void JobProber::start() {
  std::vector<int> ranks;
  for (const RankInfo& rank : session_.info().ranks) ranks.push_back(rank.rank);
  startLibrary(ranks, startTimeoutSeconds(), workers_);
}

bool JobProber::canLoopNics() { return loops_ && loops_->waitUntilReady(); }

RoundResult JobProber::run(const RoundPlan& plan) const { return runRound(plan, workers_); }

std::vector<Measurement> JobProber::probe(const Round& round, const RoundPlan& plan) {
  const Measurement& first = round.probes[0].tests[0];
  const double startSeconds = monotonicSeconds() - checkBegan_;
  const RoundResult result = first.scope == Scope::Loop ? loops_->run(plan) : run(plan);
  // In the other scopes a GPU may send through any NIC of its node.
  if (first.scope != Scope::Node && first.scope != Scope::Cluster) {
    for (const auto& [rank, ports] : result.portsOfRank) newPortsOfRank_[rank].insert(ports.begin(), ports.end());
  }
  return measurementsOf(result, round, startSeconds);
}

void JobProber::reportPorts(std::vector<Node>& nodes) {
  if (newPortsOfRank_.empty()) return;
  for (Node& node : nodes) {
    node.portsOfRail.resize(node.gpus());
    for (int gpu = 0; gpu < node.gpus(); ++gpu) node.portsOfRail[gpu].merge(newPortsOfRank_[node.ranks[gpu]]);
  }
  newPortsOfRank_.clear();
}

}  // namespace busbar::cluster
