#include "cluster/stages/pairing/striped_round.h"

#include "cluster/blame/striped_flows.h"
#include "cluster/stages/pairing/matchings.h"

namespace busbar::cluster {
namespace {

constexpr int kMostStripedLoads = 5;

// After a hang the check fails anyway, and each takes its time.
bool didEarlierOnesWork(const Evidence& evidence) {
  return std::none_of(evidence.measurements.begin(), evidence.measurements.end(), [](const Measurement& run) {
    const bool hasHung = !run.endedWell() && run.status != ProbeStatus::WrongData;
    return run.lacksStripes() || (run.scope == Scope::Striped && hasHung);
  });
}

bool hasHung(const blame::Meeting& meeting) {
  bool found = false;
  forRuns(meeting, blame::kAllRails, blame::kAllTests,
          [&](const blame::Run& run) { found |= run.symptom == Symptom::Hang; });
  return found;
}

}  // namespace

std::optional<Round> planStripedLoad(const blame::Analysis& speeds, const Evidence& evidence) {
  const std::optional<blame::StripedLoad>& asked = speeds.uplinks.loadToStripe;
  const int done = evidence.roundsOf(Scope::Striped);
  if (!asked || done >= kMostStripedLoads) return std::nullopt;
  const std::vector<int> loads = blame::fullLoadsOf(asked->tier, speeds.observations);
  const bool hasRoom = std::max(evidence.method.bufferBytes, evidence.method.probeBytes) >= 2 * kLeastStripedBytes;
  if (loads.empty() || !hasRoom || speeds.observations.probesAreTooSmall || !didEarlierOnesWork(evidence))
    return std::nullopt;
  // Without a topology, the others may have passed fewer uplinks.
  int load = loads[speeds.scene.fabric.tiers().empty() ? 0 : done % loads.size()];
  if (asked->round > 0 && done > 1) load = asked->round;
  std::vector<PlannedPair> pairs;
  for (const blame::Meeting& meeting : speeds.observations.meetings) {
    if (meeting.round != load || meeting.slice > 0 || meeting.route != Route::Network || hasHung(meeting)) continue;
    pairs.push_back({meeting.nodes[0], meeting.nodes[1]});
  }
  if (pairs.empty()) return std::nullopt;
  Round round = roundOfPairs(pairs, evidence, PairTests::ExchangeOnly);
  for (Probe& probe : round.probes) {
    probe.tests[0].scope = Scope::Striped;
    if (evidence.method.probeBytes < kLeastStripedBytes) probe.tests[0].bytes = kLeastStripedBytes;
    // Over TCP, one of so many connections at times waits for a lost packet.
    probe.tests.push_back(probe.tests[0]);
  }
  return round;
}

}  // namespace busbar::cluster
