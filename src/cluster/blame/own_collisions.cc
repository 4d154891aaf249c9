#include "cluster/blame/own_collisions.h"

#include "cluster/judge/node_design.h"
#include "cluster/judge/standards.h"
#include "cluster/judge/statistics.h"

namespace busbar::cluster::blame {
namespace {

struct RailRecord {
  float best = 0;
  float worstInRetests = 1;
  double fullSpeed = 0;           // of an exchange, in GB/s
  std::map<int, int> loneRuns{};  // by round
  bool wasFastAlone = false;

  bool wasSlowAlone() const {
    const auto areEnough = [](const auto& ofRound) { return ofRound.second >= kRunsOfOwedFlow; };
    return !wasFastAlone && std::any_of(loneRuns.begin(), loneRuns.end(), areEnough);
  }
};

// Of its meetings through uplinks.
struct HostRecord {
  std::vector<RailRecord> rails{};
  RunningMean level{};                     // of the exchanges of its retests
  std::vector<double> changesOfRepeats{};  // of the slow ones among those
  int slowRetests = 0;                     // on two rails or more, as a collision takes
  bool railsDiffered = false;              // in one of its retests

  void add(const Meeting& meeting, double slow) {
    rails.resize(std::max(rails.size(), meeting.rails.size()));
    const bool isRetest = !meeting.isLoaded && meeting.slice == 0 && meeting.wasRepeated();
    const size_t slowBefore = changesOfRepeats.size();
    float slowest = INFINITY;
    float fastest = 0;
    for (int index = 0; index < meeting.railCount(); ++index) {
      RailRecord& rail = rails[index];
      rail.best = std::max(rail.best, meeting.bestShare(index));
      const Run& exchange = meeting.rails[index][kExchange];
      if (exchange.share <= 0) continue;
      rail.fullSpeed = exchange.measurement->busbw() / exchange.evenShare;
      if (!isRetest) continue;
      const float share = exchange.share * exchange.most;
      rail.worstInRetests = std::min(rail.worstInRetests, share);
      slowest = std::min(slowest, share);
      fastest = std::max(fastest, share);
      level.add(exchange.share);
      if (exchange.share < slow) changesOfRepeats.push_back(std::abs(exchange.again - 1));
    }
    if (changesOfRepeats.size() > slowBefore + 1) ++slowRetests;
    railsDiffered |= slowest < slow * fastest;
  }

  bool looksHashed(double slow, double declaredShare) const {
    // NICs that share one weak link inside their host are fast alone too. But they keep one speed, or never get far.
    const auto mayShareWeakLink = [&](const RailRecord& rail) {
      return rail.best < kDipShare || (rail.best < slow && rail.worstInRetests > slow * rail.best);
    };
    const auto wasFast = [&](const RailRecord& rail) { return rail.best >= slow; };
    return slowRetests >= 2 && railsDiffered && median(changesOfRepeats) < kMostChangeOfRepeat &&
           level.value() > kEvenlyHashedShare * declaredShare && std::any_of(rails.begin(), rails.end(), wasFast) &&
           std::count_if(rails.begin(), rails.end(), mayShareWeakLink) < 2;
  }
};

std::map<int, HostRecord> hostsThatLookHashed(const Observations& observations, const Evidence& evidence) {
  const auto counts = [](const Meeting& meeting) {
    return meeting.distance > Fabric::kSameLeaf && meeting.railCount() > 1;
  };
  std::map<int, HostRecord> all;
  for (const Meeting& meeting : observations.meetings) {
    if (!counts(meeting)) continue;
    for (const int node : meeting.nodes) all[node].add(meeting, observations.slow);
  }
  std::map<int, HostRecord> hosts;
  for (auto& [node, host] : all) {
    // A rail that has a shared NIC to itself seems fast even if that NIC is slow.
    if (host.looksHashed(observations.slow, 1 / evidence.criteria.spineRatio()) && !mayShareNic(evidence.nodes[node]))
      hosts[node] = std::move(host);
  }
  return hosts;
}

}  // namespace

OwnCollisions findOwnCollisions(const Observations& observations, const Evidence& evidence) {
  // Weak uplinks look the same, and only striped loads of known switches judge those.
  if (observations.stripedRuns.empty()) return {};
  std::map<int, HostRecord> hosts = hostsThatLookHashed(observations, evidence);
  if (hosts.empty()) return {};
  for (const Measurement& run : evidence.measurements) {
    if (run.scope != Scope::Lone || !run.endedWell()) continue;
    for (const int node : run.nodes) {
      const auto host = hosts.find(node);
      if (host == hosts.end() || run.gpus[0] >= static_cast<int>(host->second.rails.size())) continue;
      RailRecord& rail = host->second.rails[run.gpus[0]];
      ++rail.loneRuns[run.round];
      // Where most hosts are slow, collisions may have kept the healthy ones from setting the standard.
      const std::optional<Limit> line = capacityOf(run, evidence);
      const double due = std::max(rail.fullSpeed, line ? line->margin.warns * line->expected : 0);
      rail.wasFastAlone |= due > 0 && run.busbw() >= observations.slow * due;
    }
  }
  OwnCollisions found;
  for (const auto& [node, host] : hosts) {
    if (std::all_of(host.rails.begin(), host.rails.end(), std::mem_fn(&RailRecord::wasFastAlone))) {
      found.hosts.insert(node);
      found.level = std::min(found.level, host.level.value());
    } else if (std::none_of(host.rails.begin(), host.rails.end(), std::mem_fn(&RailRecord::wasSlowAlone))) {
      found.untried.insert(node);
    }
  }
  return found;
}

}  // namespace busbar::cluster::blame
