// Three rounds pair every node; up to three more retest the suspects.
#include "cluster/pairing.h"
#include "cluster/rail_graph.h"
#include "cluster/stages.h"

namespace busbar {
namespace {

// A node that needs a known-good partner for its doubtful ends, or a pair that needs another run.
struct Retest {
  int runs;  // so far; the least tested goes first
  int node;
  std::optional<int> partner{};
  std::vector<const RailEnd*> ends{};
};

class RetestPlanner {
 public:
  explicit RetestPlanner(const Evidence& evidence)
      : nodes_(evidence.nodeCount()), graph_(evidence), busy_(nodes_), inDemand_(nodes_) {
    for (const RailLink& link : graph_.links()) meetings_[std::minmax(link.from, link.to)] = link.track.runs;
  }

  std::vector<Pair> plan() {
    std::vector<Retest> retests = doubtfulLinks();
    for (auto& [node, retest] : doubtfulNodes()) retests.push_back(std::move(retest));
    std::stable_sort(retests.begin(), retests.end(), [](const Retest& a, const Retest& b) { return a.runs < b.runs; });
    for (const Retest& retest : retests)
      inDemand_[retest.node] = inDemand_[retest.partner.value_or(retest.node)] = true;
    std::vector<Pair> pairs;
    for (const Retest& retest : retests) {
      if (busy_[retest.node]) continue;
      const std::optional<int> partner = retest.partner ? retest.partner : choosePartner(retest);
      if (!partner || busy_[*partner]) continue;
      busy_[retest.node] = busy_[*partner] = true;
      pairs.emplace_back(retest.node, *partner);
    }
    return pairs;
  }

 private:
  // Bad links that neither end answers for.
  std::vector<Retest> doubtfulLinks() const {
    std::vector<Retest> retests;
    for (const RailLink& link : graph_.links()) {
      if (!link.track.fault || !graph_.worksSomewhere(link.rail) || graph_.isExplained(link)) continue;
      const RailEnd& from = graph_.sender(link);
      const RailEnd& to = graph_.receiver(link);
      const int wanted = link.track.fault == FindingKind::Slow ? kSlowRunsWanted : 2;
      // An end without a good link meets a new partner instead, unless neither has one.
      const bool either = from.isGood() == to.isGood();
      if (either && link.track.runs < wanted) retests.push_back({link.track.runs, link.from, link.to});
    }
    return retests;
  }

  std::map<int, Retest> doubtfulNodes() const {
    std::map<int, Retest> retests;
    for (const RailEnd& end : graph_.ends()) {
      if (!end.measured || end.isGood() || !graph_.worksSomewhere(end.rail) || end.isConvicted(kSlowRunsWanted))
        continue;
      Retest& retest = retests.try_emplace(end.node, Retest{end.runsAgainst(), end.node}).first->second;
      retest.runs = std::min(retest.runs, end.runsAgainst());
      retest.ends.push_back(&end);
    }
    return retests;
  }

  // The nearest wins a tie: it is likeliest to share a switch, so that a bad path is not taken for a bad node.
  std::optional<int> choosePartner(const Retest& retest) const {
    std::optional<std::tuple<int, int, bool, int, int>> best;
    for (int other = 0; other < nodes_; ++other) {
      if (other == retest.node || busy_[other]) continue;
      int good = 0;
      for (const RailEnd* end : retest.ends) {
        const Direction opposite = end->direction == Direction::Send ? Direction::Receive : Direction::Send;
        good += graph_.end(other, end->rail, opposite).isGood() ? 1 : 0;
      }
      if (good == 0) continue;
      const auto met = meetings_.find(std::minmax(retest.node, other));
      const std::tuple<int, int, bool, int, int> merit{-good, met == meetings_.end() ? 0 : met->second,
                                                       inDemand_[other], std::abs(other - retest.node), other};
      if (!best || merit < *best) best = merit;
    }
    return best ? std::optional(std::get<4>(*best)) : std::nullopt;
  }

  int nodes_;
  RailGraph graph_;
  std::map<Pair, int> meetings_;
  std::vector<bool> busy_;
  std::vector<bool> inDemand_;
};

std::vector<Pair> nextPairs(const Evidence& evidence) {
  const int nodes = evidence.nodeCount();
  const int done = evidence.roundsOf(Stage::Rail);
  if (nodes < 2) return {};
  const bool allPairs = evidence.criteria.allPairs && roundsToMeetAll(nodes) > kSurveyRounds;
  const int survey = allPairs ? roundsToMeetAll(nodes) : kSurveyRounds;
  if (done < survey) return allPairs ? pairsOfRound(nodes, done) : surveyPairs(nodes, done);
  const int most = evidence.criteria.allPairs ? kSlowRunsWanted * survey : kMostRailRounds;
  return done < most ? RetestPlanner(evidence).plan() : std::vector<Pair>{};
}

}  // namespace

// A pair always runs all its rails at once, so that rails that share a NIC or a PCIe switch always meet the same load.
Round planRailRound(const Evidence& evidence) {
  Round round;
  for (const auto& [first, second] : nextPairs(evidence)) {
    const int rails = std::min(evidence.nodes[first].gpus(), evidence.nodes[second].gpus());
    for (int rail = 0; rail < rails; ++rail) round.push_back({Stage::Rail, {first, second}, {rail}});
  }
  return round;
}

}  // namespace busbar
