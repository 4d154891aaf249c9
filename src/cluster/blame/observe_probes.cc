// Sorts the probes of a check into meetings, and says in what company each ran.
#include <algorithm>
#include <unordered_map>

#include "cluster/blame/meetings.h"
#include "cluster/blame/own_collisions.h"
#include "cluster/blame/reruns.h"
#include "cluster/blame/shares.h"
#include "cluster/blame/striped_flows.h"
#include "cluster/blame/symptoms.h"
#include "cluster/judge/standards.h"
#include "cluster/judge/statistics.h"

namespace busbar::cluster::blame {
namespace {

Test testOf(const Measurement& run) {
  if (run.scope != Scope::Rail) return kExchange;
  return run.nodes[0] < run.nodes[1] ? kThere : kBack;
}

// Measurements come round by round, so only the meetings of the latest need to be found again.
class MeetingFinder {
 public:
  MeetingFinder(const Evidence& evidence, const Fabric& fabric, Observations& observations)
      : evidence_(evidence), fabric_(fabric), observations_(observations) {}

  Meeting& meetingOf(const Measurement& run) {
    // What a soak kept has no round, and came last.
    if (std::tuple(run.round, run.turn, run.scope == Scope::Striped) != roundAndTurn_ || run.round == 0) {
      roundAndTurn_ = {run.round, run.turn, run.scope == Scope::Striped};
      round_ = std::max(run.round, round_ + 1);
      ofRound_.clear();
    }
    const auto [a, b] = std::minmax(run.nodes[0], run.nodes[1]);
    const Route route = routeOf(run);
    Open& open = ofRound_[(int64_t{a} * evidence_.nodeCount() + b) * 2 + static_cast<int>(route)];
    if (open.meeting != nullptr && !beginsNextSlice(run, open)) return *open.meeting;
    const int slice = open.meeting == nullptr ? 0 : open.meeting->slice + 1;
    const int rails = std::min(evidence_.nodes[a].gpus(), evidence_.nodes[b].gpus());
    open = {&observations_.add({a, b}, route, rails, fabric_), run.startSeconds};
    open.meeting->round = round_;
    open.meeting->slice = slice;
    open.meeting->isStriped = run.scope == Scope::Striped;
    return *open.meeting;
  }

 private:
  struct Open {
    Meeting* meeting = nullptr;
    float startSeconds = 0;
  };

  // A hold follows all tests. The wait for another pair's hang is none.
  static bool beginsNextSlice(const Measurement& run, const Open& open) {
    const bool isOfHold = open.meeting->rails[run.gpus[0]][kExchange].again > 0;
    return isOfHold && run.startSeconds >= open.startSeconds + kBurstSeconds &&
           open.meeting->slice + 1 < kBurstsPerHold;
  }

  const Evidence& evidence_;
  const Fabric& fabric_;
  Observations& observations_;
  std::tuple<int, int, bool> roundAndTurn_{-1, 0, false};
  int round_ = 0;
  std::unordered_map<int64_t, Open> ofRound_;
};

// The topology may be wrong about a pair, so none is safe in a round that is mostly exposed.
void markLoadedMeetings(const Fabric& fabric, Observations& observations) {
  std::map<int, RunningMean> exposed;  // by round
  for (const Meeting& meeting : observations.meetings) {
    if (meeting.slice == 0) exposed[meeting.round].add(meeting.isExposed() ? 1 : 0);
  }
  for (Meeting& meeting : observations.meetings) {
    const RunningMean& ofRound = exposed[meeting.round];
    meeting.isLoaded = ofRound.sum > quietPairsOf(fabric) && (meeting.isExposed() || ofRound.value() > 0.5);
    meeting.isLoaded |= meeting.isOfOneLoad() && ofRound.sum > 1;
    meeting.areUplinksIdle = ofRound.sum == 0;
  }
}

// Each round of the survey loads the fabric in its own way. A later round with few pairs has too few healthy ones to
// compare with, so it joins the survey's heaviest.
void assignCompanies(Observations& observations) {
  constexpr int kRoundsOfOwnCompany = 6;
  std::map<int, RunningMean> exchanges;  // by round
  for (const Meeting& meeting : observations.meetings) {
    if (!meeting.isLoaded || meeting.slice > 0) continue;
    RunningMean& ofRound = exchanges[meeting.round];
    forRuns(meeting, kAllRails, kExchangeOnly, [&](const Run& run) { ofRound.add(run.share); });
  }
  int fullest = 0;
  for (const auto& [round, ofRound] : exchanges) fullest = std::max(fullest, ofRound.count);
  std::set<int> ownCompanies;
  int heaviest = 0;
  for (const auto& [round, ofRound] : exchanges) {
    if (round > kRoundsOfOwnCompany || 4 * ofRound.count < 3 * fullest || ofRound.count == 0) continue;
    ownCompanies.insert(round);
    if (heaviest == 0 || ofRound.value() <= exchanges[heaviest].value()) heaviest = round;
  }

  constexpr int kQuiet = -1;
  constexpr int kWithoutExchanges = -2;
  std::map<std::tuple<Route, int, int>, int> companies;
  for (Meeting& meeting : observations.meetings) {
    std::tuple company(meeting.route, kQuiet, meeting.isExposed() ? 1 : 0);
    if (meeting.isLoaded) {
      int round = ownCompanies.count(meeting.round) > 0 ? meeting.round : heaviest;
      if (exchanges[meeting.round].count == 0) round = kWithoutExchanges;
      company = {meeting.route, round, std::max(meeting.distance, 1)};
    }
    meeting.company = companies.try_emplace(company, companies.size()).first->second;
  }
  observations.companies = static_cast<int>(companies.size());
}

bool isProbeOfRail(const Measurement& run) {
  if (run.scope == Scope::Striped) return !run.endedWell() && run.status != ProbeStatus::WrongData;
  const bool isOfRail = run.scope == Scope::Rail || run.scope == Scope::Duplex;
  // A stall in a soak is one of its dips.
  return isOfRail && (!run.isFromSoak() || run.status == ProbeStatus::WrongData);
}

// The first repeat counts, as only that one starts together with the others' and as the best would hide a dip.
void addRepeat(const Measurement& repeat, Symptom symptom, Run& run) {
  if (!run.ran() || symptom > run.symptom) {
    run = {&repeat, 0, 1, 0, 1, symptom};
  } else if (run.measurement->busbw() > 0) {
    const auto ratio = static_cast<float>(repeat.busbw() / run.measurement->busbw());
    if (run.again == 0) run.again = ratio;
    run.twice = std::max(run.twice, std::min(run.most, ratio));
    run.most = std::max(run.most, ratio);
    run.least = std::min(run.least, ratio);
    ++run.repeats;
    if (ratio < kDipShare) ++run.dips;
  }
}

using LatencyByLink = std::map<std::array<int, 3>, double>;  // two nodes and a rail

bool haveCommonHost(const LatencyByLink& links) {
  const auto isInAll = [&](int node) {
    return std::all_of(links.begin(), links.end(),
                       [&](const auto& link) { return link.first[0] == node || link.first[1] == node; });
  };
  return isInAll(links.begin()->first[0]) || isInAll(links.begin()->first[1]);
}

}  // namespace

Observations observeSpeeds(const Evidence& evidence, const Fabric& fabric) {
  Observations observations;
  MeetingFinder finder(evidence, fabric, observations);
  const Symptoms symptoms(evidence);
  for (const Measurement& run : evidence.measurements) {
    if (isProbeOfRail(run)) addRepeat(run, symptoms.of(run), finder.meetingOf(run).rails[run.gpus[0]][testOf(run)]);
  }
  markLoadedMeetings(fabric, observations);
  setSharesOfSpeeds(evidence, observations);
  markReruns(observations);
  assignCompanies(observations);
  if (std::any_of(evidence.measurements.begin(), evidence.measurements.end(), std::mem_fn(&Measurement::lacksStripes)))
    observations.striping = Striping::LacksChannels;
  observations.stripedRuns = observeStripedRuns(evidence, observations);
  observations.ownCollisions = findOwnCollisions(observations, evidence);
  return observations;
}

// Every switch adds to the latency, so peers are at the same distance. Pings run on idle links.
Observations observeLatencies(const Evidence& evidence, const Fabric& fabric) {
  constexpr double kSlowShare = 1.0 / 3;
  constexpr double kMostRiseByTier = 1.5;
  Observations observations{Observations::Origin::Latencies, kSlowShare};
  MeetingFinder finder(evidence, fabric, observations);
  // By route and distance, and then by link, so that the retests of a late host do not outvote the rest.
  std::map<std::pair<Route, int>, LatencyByLink> leastLatencies;
  for (const Measurement& run : evidence.measurements) {
    const std::optional<double> latency = run.figure(Metric::Latency);
    if (run.scope != Scope::Duplex || !latency || run.isFromSoak()) continue;
    Meeting& meeting = finder.meetingOf(run);
    Run& ping = meeting.rails[run.gpus[0]][kExchange];
    if (ping.ran()) continue;
    ping = {&run, 1};
    observations.waitsForCores |= run.transport->medium == Medium::Tcp;
    const std::array link{meeting.nodes[0], meeting.nodes[1], run.gpus[0]};
    double& least = leastLatencies[{meeting.route, meeting.distance}].try_emplace(link, *latency).first->second;
    least = std::min(least, *latency);
  }
  std::map<std::pair<Route, int>, double> peers;
  // Most pairs may pass one late switch, so the best few count. Over TCP those are only the luckiest.
  for (const auto& [like, byLink] : leastLatencies) {
    std::vector<double> figures;
    for (const auto& [link, least] : byLink) figures.push_back(least);
    double usual = quantile(figures, observations.waitsForCores ? 0.25 : 0.05);
    // One host is no peer of itself, so if it is in all pairs at that distance, the nearer ones count.
    const auto nearer = peers.find({like.first, like.second - 1});
    if (nearer != peers.end() && !observations.waitsForCores && haveCommonHost(byLink))
      usual = std::min(usual, kMostRiseByTier * nearer->second);
    peers[like] = usual;
    // Nor may a late host that is in all the nearer pairs set their standard.
    if (nearer != peers.end() && like.second > Fabric::kSameLeaf) nearer->second = std::min(nearer->second, usual);
  }
  for (Meeting& meeting : observations.meetings) {
    forRuns(meeting, kAllRails, kExchangeOnly, [&](Run& run) {
      const double latency = *run.measurement->figure(Metric::Latency);
      if (latency >= leastLateOf(*run.measurement))
        run.share = static_cast<float>(peers[{meeting.route, meeting.distance}] / latency);
    });
  }
  return observations;
}

}  // namespace busbar::cluster::blame
