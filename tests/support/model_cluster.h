// Nodes that exist only as records, for driving the real planner and attribution.
#pragma once

#include "cluster/investigation.h"

namespace busbar::test {

constexpr double kNodeRate = 480;
constexpr double kRailRate = 48;
constexpr double kWholeRate = 380;

// They are named n0, n1 and so on.
inline Evidence modelCluster(int nodes, int gpus) {
  Evidence evidence;
  for (int node = 0; node < nodes; ++node) {
    Node& added = evidence.nodes.emplace_back(Node{"n" + std::to_string(node)});
    for (int gpu = 0; gpu < gpus; ++gpu) added.ranks.push_back(node * gpus + gpu);
  }
  return evidence;
}

// `spoil` gets each measurement as a healthy cluster would give it.
template <typename Spoil>
Assessment investigateModel(Evidence& evidence, const Spoil& spoil) {
  const Transport nvlink{"P2P/CUMEM", Medium::PeerAccess};
  const Transport infiniband{"NET/IB", Medium::Rdma, true};
  const auto prober = [&](const Round& round, const std::string& /*activity*/) {
    std::vector<Measurement> results;
    for (const Probe& probe : round) {
      for (Measurement& run : testsOf(probe, evidence.nodes)) {
        run.busbw = run.stage == Stage::Node ? kNodeRate : run.stage == Stage::Rail ? kRailRate : kWholeRate;
        run.transport = run.stage == Stage::Node ? nvlink : infiniband;
        spoil(run);
        results.push_back(std::move(run));
      }
    }
    return results;
  };
  investigate(evidence, prober, [] {});
  return assess(evidence);
}

}  // namespace busbar::test
