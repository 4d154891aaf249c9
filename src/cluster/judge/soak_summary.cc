#include "cluster/judge/soak_summary.h"

#include <algorithm>

#include "cluster/judge/dips.h"
#include "cluster/judge/gpu_search.h"
#include "cluster/judge/node_design.h"
#include "cluster/judge/statistics.h"

namespace busbar::cluster {
namespace {

constexpr size_t kMostFailuresKept = 256;

// Through uplinks some flows are always unlucky, so the lowest fifth counts there. The host with the most slow runs is
// left out of that, or its own dips would pass for usual.
double usualSpeedOf(const std::vector<const Measurement*>& runs, bool isInsideLeaf) {
  std::vector<double> figures;
  for (const Measurement* run : runs) figures.push_back(run->busbw());
  const double atBest = quantile(figures, 0.9);
  if (isInsideLeaf) return atBest;
  std::map<int, int> slowRuns;
  for (const Measurement* run : runs) {
    for (const int node : run->nodes) slowRuns[node] += run->busbw() < kDipShare * atBest ? 1 : 0;
  }
  const auto hasFewer = [](const auto& a, const auto& b) { return a.second < b.second; };
  const int worst = std::max_element(slowRuns.begin(), slowRuns.end(), hasFewer)->first;
  figures.clear();
  for (const Measurement* run : runs) {
    if (run->nodes.front() != worst && run->nodes.back() != worst) figures.push_back(run->busbw());
  }
  return figures.empty() ? atBest : quantile(figures, 0.2);
}

// What such links could do before the soak, by route, rail and distance.
class UsualSpeeds {
 public:
  UsualSpeeds(const Evidence& evidence, const Fabric& fabric)
      : fabric_(fabric), railsDiffer_(std::any_of(evidence.nodes.begin(), evidence.nodes.end(), railsDiffer)) {
    RunsByKey runs;
    const bool isOneNode = fabric_.size() == 1;
    for (const Measurement& run : evidence.measurements) {
      // The survey's rounds come first, and the rest of --all-pairs would only take time to pass over.
      constexpr int kSurveyRoundsAtMost = 12;
      if (run.scope == Scope::Rail && run.round > kSurveyRoundsAtMost) break;
      const bool isLikeSoak =
          isOneNode ? run.scope == Scope::Node && !isGpuPair(run, evidence) : run.scope == Scope::Duplex;
      if (isLikeSoak && run.endedWell() && !run.isFromSoak()) runs[keyOf(run)].push_back(&run);
    }
    usual_ = usualSpeedsOf(runs);
    for (const auto& [key, ofKey] : runs) declared_[key] = usualSpeedOf(ofKey, true) / evidence.criteria.spineRatio();
  }

  // Each round loads the uplinks in its own way, or not at all, so a pair is held to the others of its round. They may
  // all be slower than before only as far as the declared ratio allows.
  void followLoadOf(const std::vector<Measurement>& ofRound) {
    constexpr size_t kFewestPairs = 4;
    for (const auto& [key, runs] : runsByKey(ofRound)) {
      std::set<int> pairs;  // by their first nodes
      for (const Measurement* run : runs) pairs.insert(run->nodes[0]);
      if (std::get<2>(key) == Fabric::kSameLeaf || pairs.size() < kFewestPairs || usual_.count(key) == 0) continue;
      usual_[key] = std::max(usualSpeedOf(runs, false), std::min(usual_[key], declared_[key]));
    }
  }

  // GPUs that compute take from their links. What is left them is the most that any round has shown so far.
  void allowForCompute(const std::vector<Measurement>& ofRound, SoakLog& log) {
    for (const auto& [key, speed] : usualSpeedsOf(runsByKey(ofRound))) {
      double& most = log.usualBesideCompute[key];
      most = std::max(most, speed);
      if (usual_.count(key) > 0) usual_[key] = std::min(usual_[key], most);
    }
  }

  double shareOf(const Measurement& run) const {
    const auto usual = usual_.find(keyOf(run));
    if (run.figure(Metric::Busbw) && usual == usual_.end()) return 1;
    return run.figure(Metric::Busbw) ? run.busbw() / usual->second : 0;
  }

  bool mayShareUplinks(const NodePair& pair) const {
    return pair.first != pair.second && fabric_.distance(pair.first, pair.second, Route::Network) != Fabric::kSameLeaf;
  }

 private:
  using Key = std::tuple<Route, int, int>;
  using RunsByKey = std::map<Key, std::vector<const Measurement*>>;

  Key keyOf(const Measurement& run) const {
    if (run.scope == Scope::Node) return {run.route, 0, Fabric::kSameLeaf};
    return {run.route, railsDiffer_ ? run.gpus[0] : 0, fabric_.distance(run.nodes[0], run.nodes[1], run.route)};
  }

  RunsByKey runsByKey(const std::vector<Measurement>& ofRound) const {
    RunsByKey runs;
    for (const Measurement& run : ofRound) {
      if (run.endedWell()) runs[keyOf(run)].push_back(&run);
    }
    return runs;
  }

  static std::map<Key, double> usualSpeedsOf(const RunsByKey& runs) {
    std::map<Key, double> speeds;
    for (const auto& [key, ofKey] : runs) speeds[key] = usualSpeedOf(ofKey, std::get<2>(key) == Fabric::kSameLeaf);
    return speeds;
  }

  const Fabric& fabric_;
  bool railsDiffer_;
  std::map<Key, double> usual_;
  std::map<Key, double> declared_;  // what the ratio leaves of the best speeds
};

void addTo(SoakInterval& interval, const SoakInterval& more) {
  const auto probes = static_cast<double>(interval.probes + more.probes);
  interval.meanBusbw += (more.meanBusbw - interval.meanBusbw) * static_cast<double>(more.probes) / probes;
  interval.worstBusbw = interval.probes == 0 ? more.worstBusbw : std::min(interval.worstBusbw, more.worstBusbw);
  interval.endSeconds = std::max(interval.endSeconds, more.endSeconds);
  interval.probes += more.probes;
}

void addToIntervals(const Measurement& run, double duration, SoakLog& log) {
  addTo(intervalAt(run.startSeconds, duration, log.intervals),
        {run.startSeconds, run.startSeconds, 1, run.busbw(), run.busbw()});
}

// One pair's runs in one round.
struct PairLog {
  std::map<int, double> lastShare{};  // by rail
  std::map<int, double> bestShare{};
  std::set<int> dippedRails{};
  Dip dip{};

  void add(const Measurement& run, double share) {
    const int rail = run.gpus[0];
    bestShare[rail] = std::max(bestShare[rail], share);
    const double before = std::exchange(lastShare.try_emplace(rail, 1).first->second, share);
    if (share >= kDipShare || (share >= kStallShare && before >= kDipShare)) return;
    if (dippedRails.empty()) dip = {run.startSeconds, 0, {}, share};
    dip.share = std::min(dip.share, share);
    dippedRails.insert(rail);
  }

  // Where routes collide, some rails are slow for as long as their connections last. That is no dip.
  void forgiveSteadyRails() {
    if (dippedRails.size() == bestShare.size() || dip.share == 0) return;
    for (const auto& [rail, best] : bestShare) {
      if (best < kDipShare) dippedRails.erase(rail);
    }
  }
};

void keepFailures(const std::vector<Measurement>& ofRound, Evidence& evidence) {
  size_t kept = 0;
  for (auto last = evidence.measurements.rbegin(); last != evidence.measurements.rend() && last->isFromSoak(); ++last)
    ++kept;
  std::set<NodePair> pairs;
  for (const Measurement& run : ofRound) {
    // Hangs must leave room for wrong data.
    const size_t room = run.status == ProbeStatus::WrongData ? kMostFailuresKept : kMostFailuresKept / 2;
    if (run.endedWell() || kept >= room || !pairs.insert({run.nodes.front(), run.nodes.back()}).second) continue;
    evidence.measurements.emplace_back(run).setting = soakSetting();
    ++kept;
  }
}

}  // namespace

void foldIntoSoak(const std::vector<Measurement>& ofRound, double secondsUnderLoad, bool besideCompute,
                  const Fabric& fabric, Evidence& evidence) {
  if (!evidence.soak) evidence.soak.emplace().nodes.resize(evidence.nodes.size());
  SoakLog& log = *evidence.soak;
  std::vector<const Measurement*> inOrder;
  inOrder.reserve(ofRound.size());
  for (const Measurement& run : ofRound) inOrder.push_back(&run);
  std::stable_sort(inOrder.begin(), inOrder.end(),
                   [](const Measurement* a, const Measurement* b) { return a->startSeconds < b->startSeconds; });

  UsualSpeeds usual(evidence, fabric);
  if (besideCompute) usual.allowForCompute(ofRound, log);
  usual.followLoadOf(ofRound);
  std::map<NodePair, PairLog> pairs;
  for (const Measurement* run : inOrder) {
    pairs[{run->nodes.front(), run->nodes.back()}].add(*run, usual.shareOf(*run));
    // NVLink is many times as fast, and would hide the network in a mean.
    if (run->route == Route::Network || !evidence.method.canAvoidNvlink)
      addToIntervals(*run, evidence.method.soakSeconds, log);
  }
  for (auto& [nodes, pair] : pairs) {
    if (usual.mayShareUplinks(nodes)) pair.forgiveSteadyRails();
    pair.dip.rails = {pair.dippedRails.begin(), pair.dippedRails.end()};
    // A node that is alone is its own partner.
    for (const auto& [node, partner] : std::set{nodes, NodePair(nodes.second, nodes.first)}) {
      NodeSoak& own = log.nodes[node];
      ++own.meetings;
      if (pair.dippedRails.empty()) continue;
      ++own.dippedMeetings;
      pair.dip.partner = partner;
      if (own.firstDips.size() < kMostDipsKept) own.firstDips.push_back(pair.dip);
    }
  }
  ++log.rounds;
  log.seconds += secondsUnderLoad;
  keepFailures(ofRound, evidence);
}

}  // namespace busbar::cluster
