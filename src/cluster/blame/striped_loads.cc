#include "cluster/blame/striped_loads.h"

#include "cluster/blame/striped_flows.h"
#include "cluster/blame/switch_loads.h"
#include "cluster/judge/statistics.h"

namespace busbar::cluster::blame {
namespace {

// Its variance is how far luck takes it, as a share of itself.
struct MeanShare {
  double share;
  double variance;
};

bool isAsFull(double pairs, double other) { return pairs > (1 - kRepeatability) * other; }

class StripedScale {
 public:
  StripedScale(int tier, const Scene& scene) : tier_(tier), scene_(scene), flows_(stripedFlowsOf(tier, scene)) {
    for (const StripedFlow& flow : flows_.unexplained) {
      byPairAndRound_[{flow.meeting, flow.round}].push_back(&flow);
      for (const int set : std::set{kWholeTier, flow.switches[0], flow.switches[1]}) {
        byBundle_[{set, kAllRails}].push_back(&flow);
        if (scene.observations.rails > 1) byBundle_[{set, flow.rail}].push_back(&flow);
      }
    }
    for (const auto& [bundle, flows] : byBundle_) {
      if (bundle.set == kWholeTier || bundle.rail != kAllRails) continue;
      const Flows fullest = fullestLoadsOf(bundle);
      RunningMean carried;
      for (const StripedFlow* flow : fullest) carried.add(flow->loadAt(bundle.set).carried);
      loadBySwitch_[bundle.set] = {fullest[0]->loadAt(bundle.set).asked, carried.value()};
    }
  }

  // Bundles have flows in common, so of the likely ones, that wins which explains the most.
  std::optional<Shortfall> weakest() const {
    const auto rankOf = [](const Verdict& one) {
      const bool isLikely = one.shortfall.score >= 0;
      return std::pair(isLikely, isLikely ? one.explained : one.shortfall.score);
    };
    std::optional<Verdict> found;
    for (const auto& [bundle, flows] : byBundle_) {
      const Verdict verdict = verdictOn(bundle);
      if (verdict.shortfall.score > -costOf(bundle) && (!found || rankOf(verdict) > rankOf(*found))) found = verdict;
    }
    if (!found) return std::nullopt;
    if (verdictOn(kEverything).shortfall.score >= 0 && isOnlyTheFullest(found->shortfall))
      found->shortfall.set = kWholeTier;
    return found->shortfall;
  }

 private:
  using Flows = std::vector<const StripedFlow*>;
  struct Verdict {
    Shortfall shortfall;
    double explained = 0;  // of the flows' squared lags
  };

  Verdict verdictOn(const Bundle& bundle) const {
    // No number of loads removes these.
    constexpr double kErrorOfDue = 0.03;
    constexpr double kErrorOfOtherRails = 0.015;
    const Flows own = fullestLoadsOf(bundle);
    MeanShare seen = meanShareOf(own);
    Verdict verdict{{tier_, bundle.set, bundle.rail, seen.share}};
    if (seen.share >= scene_.observations.slow) return verdict;

    std::vector<MeanShare> dues;
    if (bundle.rail == kAllRails) {
      dues = duesOfSwitch(bundle.set, own);
    } else if (const std::vector<double> rails = otherRailsOf(own); !rails.empty()) {
      seen.variance = varianceAmong(rails, seen.variance);
      dues = {{mean(rails), seen.variance / static_cast<double>(rails.size())}};
    }
    const double error = bundle.rail == kAllRails ? kErrorOfDue : kErrorOfOtherRails;
    double& score = verdict.shortfall.score;
    double highest = 0;
    for (const MeanShare& due : dues) {
      if (seen.share > std::sqrt(scene_.observations.slow) * due.share) continue;  // within half of the tolerance
      const double variance = (seen.variance + due.variance + error * error) * due.share * due.share;
      score = std::max(score, evidenceOfLag(due.share - seen.share, due.share, variance) - costOf(bundle));
      highest = std::max(highest, due.share);
    }
    if (bundle.rail == kAllRails && lacksCapacityOfFewLinks(bundle.set, seen.share))
      score = std::max(score, kMustNotPass);
    const Flows& all = byBundle_.at(bundle);
    // One load may have met another tenant's burst.
    if (all.front()->round == all.back()->round) score = std::min(score, 0.0);
    verdict.shortfall.roundToRepeat = scene_.observations.meetings[own.front()->meeting].round;

    RunningMean lag;
    for (const StripedFlow* flow : all) lag.add(highest - flow->share);
    verdict.explained = lag.sum * std::abs(lag.value());
    // All flows may pass one switch. A ratio that nobody declared is likelier than its fault, and nothing else is.
    if (bundle.set == kWholeTier) verdict.explained *= bundle.rail == kAllRails && declared_ == 1 ? 1.01 : 0.99;
    return verdict;
  }

  // Stripes lose a quarter only on many links, and there some plain flows mostly have luck.
  bool lacksCapacityOfFewLinks(int set, double share) const {
    constexpr double kThreeQuarters = 0.75;
    return share < kThreeQuarters * declared_ && !hasLuckyFlows(tier_, set, scene_);
  }

  // Such a ratio costs the fullest switch most, but leaves the others no more.
  bool isOnlyTheFullest(const Shortfall& found) const {
    constexpr double kMostDifference = 0.14;
    if (found.set == kWholeTier || found.rail != kAllRails || declared_ < 1) return false;
    const std::vector<double> others = carriedByOthers(found.set);
    return !others.empty() && std::abs(others[0] / loadBySwitch_.at(found.set).carried - 1) < kMostDifference;
  }

  // With an odd number of hosts, one of the switch rests in some loads.
  Flows fullestLoadsOf(const Bundle& bundle) const {
    const Flows& all = byBundle_.at(bundle);
    if (bundle.set == kWholeTier) return all;
    double most = 0;
    for (const StripedFlow* flow : all) most = std::max(most, flow->loadAt(bundle.set).asked);
    Flows fullest;
    std::copy_if(all.begin(), all.end(), std::back_inserter(fullest),
                 [&](const StripedFlow* flow) { return isAsFull(flow->loadAt(bundle.set).asked, most); });
    return fullest;
  }

  // All flows of one bundle meet its fullest link, so each round is one draw, or a few if its rails have their own.
  MeanShare meanShareOf(const Flows& flows) const {
    constexpr double kDeviationOfOneStripe = 0.4;
    constexpr size_t kMostDrawsOfRound = 4;
    constexpr double kWorstLuck = 0.8;  // a round that is further under the best has met other traffic
    std::map<int, RunningMean> byRound;
    std::set<int> rails;
    for (const StripedFlow* flow : flows) {
      byRound[flow->round].add(flow->share);
      rails.insert(flow->rail);
    }
    double best = 0;
    for (const auto& [round, share] : byRound) best = std::max(best, share.value());
    RunningMean level;
    for (const auto& [round, share] : byRound) level.add(std::max(share.value(), kWorstLuck * best));
    const auto draws = static_cast<double>(byRound.size() * std::min(rails.size(), kMostDrawsOfRound));
    const double stripesOfLink = flows[0]->stripes / declared_;
    return {level.value(), kDeviationOfOneStripe * kDeviationOfOneStripe / stripesOfLink / draws};
  }

  std::vector<MeanShare> duesOfSwitch(int set, const Flows& own) const {
    std::vector<MeanShare> dues;
    // Real links lose a little more than the arithmetic does: 6% with NCCL over TCP.
    constexpr double kErrorOfModel = 0.02;
    // A switch that has lost cables crowds its flows onto a few spines, which slows other flows there.
    if (!flows_.manyPassWeakUplinks) dues.push_back({leastHealthyOf(own), kErrorOfModel * kErrorOfModel});
    if (set == kWholeTier) return dues;
    if (const std::optional<MeanShare> ofOthers = dueByOtherSwitches(set, own)) dues.push_back(*ofOthers);
    return dues;
  }

  // An exchange ends with the fullest link that one of its stripes passes, on the way there or back. The more links
  // there are, the fuller that one is, so this takes as many as the flows could fill. The model's page has the figures.
  double leastHealthyOf(const Flows& flows) const {
    RunningMean due;
    for (const StripedFlow* flow : flows) {
      const double stripes = flow->stripes;
      const double links = std::clamp(declared_ * flow->crowd() * scene_.observations.rails, 1.0, stripes);
      const double deviationsOfFullest = 0.8 * std::sqrt(2 * std::log(4 * links) * (1 - 1 / links));
      const double room = declared_ * flow->slack;
      due.add(std::min(scene_.observations.slow, room / (1 + deviationsOfFullest * std::sqrt(room / stripes))));
    }
    return due.value();
  }

  // In pairs at full speed, the most first.
  std::vector<double> carriedByOthers(int set) const {
    std::vector<double> carried;
    for (const auto& [other, load] : loadBySwitch_) {
      if (other != set) carried.push_back(vouchedBy(load, loadBySwitch_.at(set), tier_, scene_));
    }
    std::sort(carried.begin(), carried.end(), std::greater<>());
    return carried;
  }

  // From the flows that pass it by and are about as crowded. Unless they are as crowded as any, their switches vouch
  // for no more than they carried.
  std::optional<MeanShare> dueByOtherSwitches(int set, const Flows& own) const {
    RunningMean crowd;
    for (const StripedFlow* flow : own) crowd.add(flow->crowd());
    Flows peers;
    Flows asFull;
    double most = 0;
    for (const StripedFlow& flow : flows_.unexplained) {
      most = std::max(most, flow.crowd());
      if (flow.passes(set) || 4 * flow.crowd() < 3 * crowd.value()) continue;
      peers.push_back(&flow);
      if (isAsFull(flow.crowd(), own[0]->loadAt(set).asked)) asFull.push_back(&flow);
    }
    if (peers.empty()) return std::nullopt;
    const bool hasEquals = isAsFull(own[0]->loadAt(set).asked, most) && !asFull.empty();
    if (hasEquals) peers = asFull;
    const MeanShare ofPeers = meanShareOf(peers);
    const std::vector<double> carried = carriedByOthers(set);
    // A misplaced host, or luck, may flatter one by half a pair.
    double proven = carried.size() > 3 ? std::max(carried[1], carried[0] - 0.5) : carried[0];
    if (hasEquals) proven = INFINITY;
    RunningMean due;
    for (const StripedFlow* flow : own) due.add(std::min(ofPeers.share, proven / flow->crowd()));
    const double fewer = std::min(1.0, static_cast<double>(own.size()) / static_cast<double>(peers.size()));
    return MeanShare{due.value(), ofPeers.variance * fewer};
  }

  // The mean share of each that all the same pairs had.
  std::vector<double> otherRailsOf(const Flows& own) const {
    std::map<int, RunningMean> byRail;
    for (const StripedFlow* flow : own) {
      for (const StripedFlow* other : byPairAndRound_.at({flow->meeting, flow->round})) {
        if (other != flow) byRail[other->rail].add(other->share);
      }
    }
    std::vector<double> shares;
    for (const auto& [rail, share] : byRail) {
      if (static_cast<size_t>(share.count) == own.size()) shares.push_back(share.value());
    }
    return shares;
  }

  // Other rails show how far luck goes. The fewer they are, the more is assumed.
  static double varianceAmong(const std::vector<double>& rails, double assumed) {
    constexpr double kWeightOfAssumed = 3;
    const auto weightOfShown = static_cast<double>(rails.size() - 1);
    const double shown = varianceOf(rails) / std::pow(mean(rails), 2);
    return (kWeightOfAssumed * assumed + weightOfShown * shown) / (kWeightOfAssumed + weightOfShown);
  }

  const int tier_;
  const Scene& scene_;
  const StripedFlows flows_;
  const double declared_ = scene_.declaredShareOfTier(tier_);
  std::map<Bundle, Flows> byBundle_;
  std::map<std::pair<size_t, int>, Flows> byPairAndRound_;
  std::map<int, Load> loadBySwitch_;  // in pairs at full speed
};

}  // namespace

std::optional<Shortfall> weakestUnderStripes(int tier, const Scene& scene) {
  return StripedScale(tier, scene).weakest();
}

}  // namespace busbar::cluster::blame
