// Chance, tenants and collisions only ever slow a run, so the best meeting shows what all should reach. Whether that is
// good enough is for the checks to say.
#include "cluster/blame/shares.h"

#include <algorithm>

#include "cluster/judge/node_design.h"
#include "cluster/judge/small_probes.h"
#include "cluster/judge/standards.h"
#include "cluster/judge/statistics.h"
#include "cluster/judge/threshold.h"

namespace busbar::cluster::blame {
namespace {

constexpr double kScatterOfSendsOverTcp = 0.22;
constexpr double kSteadyRatio = 0.88;  // of the slower of two repeats to the faster

// A node whose ports all run at half the rate of the others' is healthy at half their speed.
std::vector<double> sharesOfKinds(const Evidence& evidence) {
  const std::vector<Node>& nodes = evidence.nodes;
  std::vector<double> gigabits;
  std::transform(nodes.begin(), nodes.end(), std::back_inserter(gigabits), gigabitsOfFastestPort);
  // Records of 0.1.0 have the line rate, but no ports.
  if (*std::max_element(gigabits.begin(), gigabits.end()) == 0) {
    std::transform(nodes.begin(), nodes.end(), gigabits.begin(),
                   [](const Node& node) { return node.inventory.lineRate.value_or(0); });
  }
  const size_t fastest = std::max_element(gigabits.begin(), gigabits.end()) - gigabits.begin();
  const std::optional<double>& top = nodes[fastest].inventory.lineRate;
  std::vector<double> shares(nodes.size(), 1);
  for (size_t node = 0; node < nodes.size() && evidence.method.onGpus; ++node) {
    const std::optional<double>& own = nodes[node].inventory.lineRate;
    if (gigabits[node] < gigabits[fastest] && own > 0.0 && own < top) shares[node] = *own / *top;
  }
  return shares;
}

// Even a few flows can fill a link, and then divide it anew each time. Their sum stays.
std::set<int> roundsThatTradePlaces(const Observations& observations) {
  constexpr double kMostShareInSum = 0.02;  // of the squares of the changes
  struct Changes {
    double sum = 0;
    double squares = 0;
  };
  std::map<int, Changes> byRound;
  for (const Meeting& meeting : observations.meetings) {
    if (meeting.isLoaded || !meeting.isExposed()) continue;
    forRuns(meeting, kAllRails, kExchangeOnly, [&](const Run& run) {
      const double change = run.again > 0 ? run.share * (run.again - 1) : 0;
      byRound[meeting.round].sum += change;
      byRound[meeting.round].squares += change * change;
    });
  }
  std::set<int> rounds;
  for (const auto& [round, changes] : byRound) {
    if (changes.sum * changes.sum < kMostShareInSum * changes.squares) rounds.insert(round);
  }
  return rounds;
}

std::optional<double> capBetweenLeaves(const Observations& observations) {
  float best = -1;
  for (const Meeting& meeting : observations.meetings) {
    if (meeting.distance > Fabric::kSameLeaf) best = std::max(best, meeting.bestShare(kAllRails));
  }
  return best > 0 && best < observations.slow ? std::optional<double>(best) : std::nullopt;
}

class Shares {
 public:
  Shares(const Evidence& evidence, Observations& observations)
      : evidence_(evidence),
        observations_(observations),
        ofKind_(sharesOfKinds(evidence)),
        railsDiffer_(std::any_of(evidence.nodes.begin(), evidence.nodes.end(), railsDiffer)) {}

  void set() {
    const auto isOverTcp = [](const Measurement& run) {
      return run.isOnOneRail() && run.transport->medium == Medium::Tcp;
    };
    if (std::any_of(evidence_.measurements.begin(), evidence_.measurements.end(), isOverTcp))
      leadOverTcp_ = usualLeadOfBetterRails();
    if (leadOverTcp_) observations_.scatterOfSends = kScatterOfSendsOverTcp;
    observations_.railsMayShareRoute = leadOverTcp_ || railsDiffer_ || observations_.rails <= 2;
    for (const Meeting& meeting : observations_.meetings) noteBests(meeting);
    for (auto& [like, best] : bests_) settle(best);
    for (Meeting& meeting : observations_.meetings) {
      for (int rail = 0; rail < meeting.railCount(); ++rail) setShares(meeting, rail);
    }
    observations_.slow = 1 - evidence_.criteria.tolerance;
    raiseToFloor();
    allowForJitter();
    observations_.capOfEachFlow = capBetweenLeaves(observations_);
  }

 private:
  // The second highest of some speeds, so that no single figure sets the standard.
  struct RunnerUp {
    double first = 0;
    double second = 0;

    void add(double speed) {
      second = std::max(second, std::min(first, speed));
      first = std::max(first, speed);
    }
    double value() const { return second > 0 ? second : first; }
  };

  struct Best {
    RunnerUp sends{};
    RunnerUp exchanges{};
    std::map<std::pair<int, bool>, std::vector<double>> sendsOverTcp{};  // by node, and whether it sent
    double send = 0;
    double exchange = 0;
    bool hasQuietExchange = false;
    const Measurement* example = nullptr;  // one of the best sends
  };

  // Rails that share NICs may differ, so each is then compared only with itself.
  bool isRailApart(const Meeting& meeting) const { return railsDiffer_ && meeting.route == Route::Network; }
  Best& bestFor(const Meeting& meeting, int rail) {
    return bests_[{meeting.route, isRailApart(meeting) ? rail : kAllRails}];
  }

  double speedOf(const Run& run, const Meeting& meeting) const {
    const double kind = std::min(ofKind_[meeting.nodes[0]], ofKind_[meeting.nodes[1]]);
    return std::max(run.measurement->busbw(), kLeastSpeed) / (meeting.route == Route::Network ? kind : 1);
  }

  const std::vector<double>& speedsOf(const Meeting& meeting, int rail, Tests tests) {
    speeds_.clear();
    forRuns(meeting, rail, tests, [&](const Run& run) {
      if (run.symptom == Symptom::Slow) speeds_.push_back(speedOf(run, meeting));
    });
    return speeds_;
  }

  // Of the better quarter of a send's rails over their mean.
  double usualLeadOfBetterRails() {
    std::vector<double> leads;
    for (const Meeting& meeting : observations_.meetings) {
      for (const Test test : {kThere, kBack}) {
        const std::vector<double>& speeds = speedsOf(meeting, kAllRails, 1U << test);
        if (!speeds.empty()) leads.push_back(upperQuartile(speeds) / mean(speeds));
      }
    }
    return leads.empty() ? 1 : upperQuartile(leads);
  }

  // By the better quarter of a meeting's runs. TCP parts a shared NIC unevenly, and what one rail takes from another is
  // no gain.
  double speedOf(const Meeting& meeting, int rail, Tests tests) {
    const std::vector<double>& speeds = speedsOf(meeting, rail, tests);
    if (speeds.empty()) return 0;
    if (!leadOverTcp_) return upperQuartile(speeds);
    // A rail that hangs leaves its part to the others, and a hold goes on without it.
    double ended = 0;
    forRuns(meeting, kAllRails, tests, [&](const Run& run) { ended += run.symptom == Symptom::Hang ? 0 : 1; });
    return ended / meeting.railCount() * std::min(upperQuartile(speeds), *leadOverTcp_ * mean(speeds));
  }

  void noteBests(const Meeting& meeting) {
    for (int each = 0; each < (isRailApart(meeting) ? meeting.railCount() : 1); ++each) {
      const int rail = isRailApart(meeting) ? each : kAllRails;
      Best& best = bestFor(meeting, rail);
      for (const Test test : {kThere, kBack}) {
        const double send = speedOf(meeting, rail, 1U << test);
        forRuns(meeting, rail, 1U << test, [&](const Run& run) {
          if (run.symptom == Symptom::Slow && send > best.sends.first) best.example = run.measurement;
        });
        best.sends.add(send);
        if (!leadOverTcp_ || send == 0) continue;
        best.sendsOverTcp[{meeting.nodes[test], true}].push_back(send);
        best.sendsOverTcp[{meeting.nodes[1 - test], false}].push_back(send);
      }
      const double exchange = speedOf(meeting, rail, kExchangeOnly);
      best.exchanges.add(exchange);
      best.hasQuietExchange |= exchange > 0 && !meeting.isLoaded;
    }
  }

  // A receiver whose clock starts late finds data in TCP's buffers, and seems fast. That spares exchanges, which wait
  // for both ends, and does not strike many sends, or one host's again and again.
  static double mostCredibleOverTcp(const Best& best) {
    double most = best.exchanges.first;
    std::vector<double> all;
    for (const auto& [end, sends] : best.sendsOverTcp) {
      if (sends.size() > 1) most = std::max(most, quantile(sends, 0.25));
      all.insert(all.end(), sends.begin(), sends.end());
    }
    return std::max(most, upperQuartile(all));
  }

  void settle(Best& best) {
    constexpr double kLeastShareOfExchange = 0.8;  // of a send, until a run without load shows better
    best.send =
        std::max({best.sends.value(), best.exchanges.value(), std::min(best.sends.first, best.exchanges.first)});
    if (!best.sendsOverTcp.empty()) best.send = std::min(best.send, mostCredibleOverTcp(best));
    best.exchange = std::min(best.exchanges.first, best.send);
    if (!best.hasQuietExchange && best.exchange > 0 && best.exchange < kLeastShareOfExchange * best.send) {
      best.exchange = kLeastShareOfExchange * best.send;
      observations_.knowsExchangeRate = false;
    }
    observations_.probesAreTooSmall |= isTooSmallToMeasure(evidence_.method.probeBytes, best.send);
  }

  void setShares(Meeting& meeting, int rail) {
    const Best& best = bestFor(meeting, rail);
    std::array<Run, 3>& runs = meeting.rails[rail];
    for (Run& run : runs) {
      if (run.ran() && run.symptom == Symptom::Slow && best.send > 0)
        run.share = static_cast<float>(speedOf(run, meeting) / best.send);
      run.evenShare = run.share;
    }
    // Both ways at once costs a little, so an exchange is credited with that, up to its own sends.
    Run& exchange = runs[kExchange];
    if (exchange.share <= 0) return;
    exchange.evenShare = static_cast<float>(exchange.share * best.send / best.exchange);
    const float credited =
        std::max(exchange.share, std::min({exchange.evenShare, runs[kThere].share, runs[kBack].share}));
    // If chance slowed the first, its repeats have had that credit already.
    if (exchange.twice > 1) exchange.twice = std::max(1.0F, exchange.twice * exchange.share / credited);
    exchange.share = credited;
  }

  // Of each rail of each node, over the network.
  std::vector<double> bestSends() const {
    std::vector<double> bests(evidence_.nodes.size() * observations_.rails);
    for (const Meeting& meeting : observations_.meetings) {
      for (int rail = 0; rail < meeting.railCount() && meeting.route == Route::Network; ++rail) {
        for (const Test test : {kThere, kBack}) {
          double& best = bests[meeting.nodes[test] * observations_.rails + rail];
          best = std::max<double>(best, meeting.rails[rail][test].share);
        }
      }
    }
    bests.erase(std::remove(bests.begin(), bests.end(), 0), bests.end());
    return bests;
  }

  // A host that misses a floor which its peers meet is slow, even within the tolerance.
  void raiseToFloor() {
    const auto found = bests_.find({Route::Network, kAllRails});
    if (found == bests_.end() || found->second.example == nullptr) return;
    const Best& best = found->second;
    std::vector<double> speeds = bestSends();
    for (double& speed : speeds) speed *= best.send;
    const Standard standard = standardOfSend(*best.example, evidence_);
    if (standard.warningOf(best.send)) return;  // the peers are near the floor themselves
    Threshold threshold(best.send, evidence_.criteria.tolerance);
    threshold.holdTo(standard, speeds);
    observations_.slow = threshold.slowUnder() / best.send;
  }

  bool jittersWithout(int node) const {
    RunningMean unsteady;
    for (const Meeting& meeting : observations_.meetings) {
      const bool mayTradePlaces = meeting.isLoaded && meeting.distance > 0;
      if (meeting.nodes[0] == node || meeting.nodes[1] == node || mayTradePlaces) continue;
      forRuns(meeting, kAllRails, kExchangeOnly, [&](const Run& run) {
        if (run.again > 0) unsteady.add(std::min(run.again, 1 / run.again) < kSteadyRatio ? 1 : 0);
      });
    }
    return 3 * unsteady.sum > unsteady.count;
  }

  // Busy cores would not let many rails be fast at once: twice in a row, or in all the tests of most meetings.
  bool doCoresKeepUp() const {
    constexpr int kFewestRails = 4;
    RunningMean whollyFast;
    for (const Meeting& meeting : observations_.meetings) {
      if (meeting.railCount() < kFewestRails) continue;
      int steady = 0;
      forRuns(meeting, kAllRails, kExchangeOnly,
              [&](const Run& run) { steady += run.share * std::min(1.0F, run.again) >= observations_.slow ? 1 : 0; });
      if (steady == meeting.railCount()) return true;
      whollyFast.add(observations_.isUnderLimit(meeting) ? 0 : 1);
    }
    return 2 * whollyFast.sum > whollyFast.count;
  }

  // On busy cores a probe differs widely from its own repeat, even without load. A part must then lag by two such
  // swings.
  void allowForJitter() {
    constexpr size_t kFewestSamples = 3;
    std::vector<double> ratios;
    std::map<int, size_t> unsteadyOfNode;
    size_t unsteady = 0;
    std::set<const Meeting*> unsteadyMeetings;  // in one, a link may have come back between the repeats
    const std::set<int> trading = roundsThatTradePlaces(observations_);
    const bool coresKeepUp = doCoresKeepUp();
    for (const Meeting& meeting : observations_.meetings) {
      if (!meeting.isControl() || (meeting.isExposed() && (coresKeepUp || trading.count(meeting.round) > 0))) continue;
      forRuns(meeting, kAllRails, kExchangeOnly, [&](const Run& run) {
        if (run.again == 0 || ratios.emplace_back(std::min(run.again, 1 / run.again)) >= kSteadyRatio) return;
        ++unsteady;
        unsteadyMeetings.insert(&meeting);
        for (const int node : meeting.nodes) ++unsteadyOfNode[node];
      });
    }
    if (unsteady < kFewestSamples || unsteadyMeetings.size() < 2 || 3 * unsteady < ratios.size()) return;
    // One host's own jitter is its fault.
    for (const auto& [node, count] : unsteadyOfNode) {
      const bool hasMost = coresKeepUp ? 2 * count > unsteady : 5 * count >= 4 * unsteady;
      if (evidence_.nodeCount() > 2 && hasMost && !jittersWithout(node)) return;
    }
    const double swing = quantile(ratios, 0.1);
    observations_.jitters = swing * swing < observations_.slow;
    observations_.slow = std::min(observations_.slow, swing * swing);
  }

  const Evidence& evidence_;
  Observations& observations_;
  const std::vector<double> ofKind_;  // by node
  const bool railsDiffer_;
  std::map<std::pair<Route, int>, Best> bests_;
  std::optional<double> leadOverTcp_;
  std::vector<double> speeds_;
};

}  // namespace

void setSharesOfSpeeds(const Evidence& evidence, Observations& observations) {
  if (!observations.meetings.empty()) Shares(evidence, observations).set();
}

}  // namespace busbar::cluster::blame
