#include "cluster/stages/pairing/lone_flows.h"

#include <algorithm>

#include "cluster/blame/excuses.h"
#include "cluster/blame/own_collisions.h"
#include "cluster/blame/slow_routes.h"
#include "cluster/judge/lists.h"
#include "cluster/judge/node_design.h"

namespace busbar::cluster {
namespace {

using blame::LoneFlow;
using blame::Meeting;
using Meetings = std::vector<const Meeting*>;

float shareOfWorstRail(const Meeting& meeting) {
  float worst = 1;
  for (int rail = 0; rail < meeting.railCount(); ++rail) worst = std::min(worst, meeting.bestShare(rail));
  return worst;
}

// Hosts that are far from all others reach less, and a slow cable takes too little of that to show.
int railsBehindTheirHosts(const Meeting& meeting, const blame::ReachedSpeeds& reached, double slow) {
  int count = 0;
  forRuns(meeting, blame::kAllRails, blame::kExchangeOnly, [&](const blame::Run& run) {
    const double due = reached.flowOf({meeting.nodes[0], meeting.nodes[1]}, run.measurement->gpus[0]).due;
    count += run.measurement->busbw() < slow * due ? 1 : 0;
  });
  return count;
}

// Those of the `suspects` first, then those with the most slow rails, and then the slowest. Flows that go higher than
// the first spines could collide there.
Meetings candidatesOf(const blame::Analysis& speeds, const blame::ReachedSpeeds& reached,
                      const std::set<int>& suspects) {
  const blame::Observations& observations = speeds.observations;
  std::multimap<std::tuple<int, int, float>, const Meeting*> ranked;
  bool hasSlowRail = false;
  for (const Meeting& meeting : observations.meetings) {
    if (meeting.route != Route::Network || !meeting.isExposed() || meeting.distance > 1 || !meeting.hasExchanges())
      continue;
    const int slowRails = observations.slowRailsOf(meeting);
    hasSlowRail |= slowRails > 0;
    const int telling = std::min(slowRails, railsBehindTheirHosts(meeting, reached, observations.slow));
    const auto ofSuspects = static_cast<int>(suspects.count(meeting.nodes[0]) + suspects.count(meeting.nodes[1]));
    ranked.insert({{-ofSuspects, -telling, shareOfWorstRail(meeting)}, &meeting});
  }
  if (!hasSlowRail) return {};
  Meetings meetings;
  for (const auto& [rank, meeting] : ranked) meetings.push_back(meeting);
  return meetings;
}

// Pairs that share no leaf, and so can run at one time. A node is in one of all the teams at most.
class Teams {
 public:
  Teams(Meetings candidates, const Fabric& fabric)
      : candidates_(std::move(candidates)), leaves_(fabric.localSets(Route::Network)) {}

  Meetings next() {
    // A leaf that has not run goes first, and then a new partner, which tells whose uplink it is.
    std::stable_sort(candidates_.begin(), candidates_.end(),
                     [&](const Meeting* a, const Meeting* b) { return usesOf(*a) < usesOf(*b); });
    Meetings team;
    std::set<int> busyLeaves;
    for (const Meeting* pair : candidates_) {
      const auto [a, b] = pair->nodes;
      const auto [leafA, leafB] = leavesOf(*pair);
      if (busyNodes_.count(a) + busyNodes_.count(b) + busyLeaves.count(leafA) + busyLeaves.count(leafB) > 0) continue;
      // A host that has no known leaf may be under any.
      const bool isPlaced = leaves_.has(a) && leaves_.has(b);
      if (!isPlaced && !team.empty()) continue;
      team.push_back(pair);
      busyNodes_.insert({a, b});
      busyLeaves.insert({leafA, leafB});
      usedLeaves_.insert({leafA, leafB});
      usedPaths_.insert(leavesOf(*pair));
      if (!isPlaced) break;
    }
    return team;
  }

 private:
  std::pair<int, int> leavesOf(const Meeting& pair) const {
    return std::minmax({leaves_.indexOf(pair.nodes[0]), leaves_.indexOf(pair.nodes[1])});
  }
  size_t usesOf(const Meeting& pair) const {
    const std::pair<int, int> path = leavesOf(pair);
    return usedLeaves_.count(path.first) + usedLeaves_.count(path.second) + usedPaths_.count(path);
  }

  Meetings candidates_;
  const Partition& leaves_;
  std::set<int> busyNodes_;
  std::set<int> usedLeaves_;
  std::set<std::pair<int, int>> usedPaths_;
};

using Team = std::vector<NodePair>;

std::vector<Team> teamsOf(Meetings candidates, const Fabric& fabric) {
  constexpr size_t kMostTeams = 16;
  Teams maker(std::move(candidates), fabric);
  std::vector<Team> teams;
  while (teams.size() < kMostTeams) {
    Team team;
    for (const Meeting* pair : maker.next()) team.emplace_back(pair->nodes[0], pair->nodes[1]);
    if (team.empty()) break;
    teams.push_back(team);
  }
  return teams;
}

// Where rails may share a NIC, no probe has shown yet what one rail can do with all of it. A pair inside a leaf does.
// It takes hosts that are idle or least suspect, and leaves the leaf another.
std::optional<NodePair> controlFor(const std::vector<Team>& teams, const Fabric& fabric, const Evidence& evidence) {
  std::vector<int> hosts = fabric.nodes();
  for (auto team = teams.rbegin(); team != teams.rend(); ++team) {
    for (auto pair = team->rbegin(); pair != team->rend(); ++pair) {
      const auto isOther = [&](int node) { return node != pair->first && node != pair->second; };
      std::stable_partition(hosts.begin(), hosts.end(), isOther);
    }
  }
  const Partition& leaves = fabric.localSets(Route::Network);
  std::map<int, int> firstOfLeaf;
  for (const int host : hosts) {
    if (!mayShareNic(evidence.nodes[host]) || !leaves.has(host) || leaves.setOf(host).nodes.size() < 3) continue;
    const int first = firstOfLeaf.try_emplace(leaves.indexOf(host), host).first->second;
    if (fabric.canPair(first, host, Route::Network)) return std::minmax(first, host);
  }
  return std::nullopt;
}

// It goes first, and so is the first fast flow to run alone.
void addControl(NodePair control, std::vector<Team>& teams) {
  const auto needsItsHosts = [&](const NodePair& pair) {
    return overlap(std::vector{pair.first, pair.second}, std::vector{control.first, control.second});
  };
  for (Team& team : teams) team.erase(std::remove_if(team.begin(), team.end(), needsItsHosts), team.end());
  teams.erase(std::remove(teams.begin(), teams.end(), Team()), teams.end());
  teams.insert(teams.begin(), {control});
}

// Gives each flow that was slow beside its pair's other rails a turn without them, and the laggards more. Where rails
// share a NIC all get one, as a slow cable may still carry one rail's part.
class SoloTurns {
 public:
  SoloTurns(std::vector<LoneFlow> flows, std::set<int> suspects, Partition leaves, const Criteria& criteria)
      : flows_(std::move(flows)), suspects_(std::move(suspects)), leaves_(std::move(leaves)), criteria_(criteria) {
    for (const LoneFlow& flow : flows_) highestDue_ = std::max(highestDue_, flow.due);
  }

  Turn operator()(const std::vector<double>& bests) {
    for (size_t place = 0; place < flows_.size(); ++place) flows_[place].best = bests[place];
    Turn turn = firstTurns_ < kMostFirstTurns ? slowOnesOfDifferentLeaves() : Turn();
    firstTurns_ += turn.empty() ? 0 : 1;
    if (turn.empty()) turn = nextWitness();
    if (turn.empty() && laterTurns_++ < kMostLaterTurns) turn = worstLaggard();
    for (const size_t place : turn) ++flows_[place].runs;
    return turn;
  }

 private:
  static constexpr int kMostFirstTurns = 24;
  static constexpr int kMostLaterTurns = 12;

  // A host whose rails collide with each other may never have shown what it is due, so the best host's speed counts.
  bool isOwed(const LoneFlow& flow) const {
    const bool isSurelyFast = flow.best >= (1 - criteria_.tolerance + blame::kRepeatability / 2) * highestDue_;
    return suspects_.count(flow.pair.first) + suspects_.count(flow.pair.second) > 0 && !isSurelyFast &&
           flow.runs < blame::kRunsOfOwedFlow;
  }

  Turn slowOnesOfDifferentLeaves() const {
    const bool nicsAreShared = !witnesses_.empty() && flows_[witnesses_[0]].sharesItsNic();
    Turn slowOnes;
    for (size_t place = 0; place < flows_.size(); ++place) {
      const LoneFlow& flow = flows_[place];
      const bool needsTurn = flow.runs == 1 && (nicsAreShared || flow.share() < 1 - criteria_.tolerance);
      if (flow.best > 0 && (needsTurn || isOwed(flow))) slowOnes.push_back(place);
    }
    const auto rankOf = [&](size_t place) { return std::pair(!isOwed(flows_[place]), flows_[place].share()); };
    std::stable_sort(slowOnes.begin(), slowOnes.end(), [&](size_t a, size_t b) { return rankOf(a) < rankOf(b); });
    Turn turn;
    std::set<int> busyLeaves;
    for (const size_t place : slowOnes) {
      const auto [a, b] = flows_[place].pair;
      if (busyLeaves.count(leaves_.indexOf(a)) + busyLeaves.count(leaves_.indexOf(b)) > 0) continue;
      busyLeaves.insert({leaves_.indexOf(a), leaves_.indexOf(b)});
      turn.push_back(place);
    }
    return turn;
  }

  // A fast flow shows what a slow one of its rail is due alone. If the first gains nothing, no NIC is shared.
  Turn nextWitness() {
    std::set<int> openRails;
    for (const LoneFlow& flow : flows_) {
      if (flow.runs > 1 || (witnesses_.empty() && flow.rail > 0)) openRails.insert(flow.rail);
    }
    for (const size_t witness : witnesses_) {
      if (!flows_[witness].sharesItsNic()) return {};
      openRails.erase(flows_[witness].rail);
    }
    for (size_t place = 0; place < flows_.size(); ++place) {
      const LoneFlow& flow = flows_[place];
      if (flow.runs == 1 && flow.share() >= 1 - criteria_.tolerance && openRails.count(flow.rail) > 0)
        return {witnesses_.emplace_back(place)};
    }
    return {};
  }

  // With no other flow at all, as the topology may be wrong.
  Turn worstLaggard() const {
    std::vector<LoneFlow> flows = flows_;
    for (const size_t place : blame::findLaggards(flows, criteria_)) {
      if (flows_[place].runs > 1 && flows_[place].runs < blame::kRunsOfSlowFlow) return {place};
    }
    return {};
  }

  std::vector<LoneFlow> flows_;  // as the round's probes
  std::set<int> suspects_;
  Partition leaves_;
  const Criteria& criteria_;
  double highestDue_ = 0;
  std::vector<size_t> witnesses_;
  int firstTurns_ = 0;
  int laterTurns_ = 0;
};

}  // namespace

std::set<int> hostsToRunRailByRail(const blame::Analysis& speeds) {
  const blame::OwnCollisions& known = speeds.observations.ownCollisions;
  const auto isSure = [](const blame::Shortfall& weak) { return weak.score >= blame::kSure; };
  const std::vector<blame::Shortfall>& shortfalls = speeds.uplinks.shortfalls;
  if (known.untried.empty() || std::any_of(shortfalls.begin(), shortfalls.end(), isSure)) return {};
  std::set<int> mayCollide = known.untried;
  mayCollide.insert(known.hosts.begin(), known.hosts.end());
  std::set<int> hosts;
  const auto addUntried = [&](const auto& nodes) {
    std::copy_if(nodes.begin(), nodes.end(), std::inserter(hosts, hosts.end()),
                 [&](int node) { return known.untried.count(node) > 0; });
  };
  addUntried(speeds.unjudged(Route::Network));
  for (const blame::Theory& theory : speeds.accepted) {
    if (!theory.isSure() || isEcho(theory, speeds)) continue;
    if (!mayBeOwnCollisionsOf(mayCollide, theory, speeds.observations)) return {};  // the check fails anyway
    for (const blame::Witness& witness : theory.witnesses) addUntried(witness.meeting->nodes);
  }
  return hosts;
}

std::optional<Round> planLoneFlows(const blame::Analysis& speeds, const Evidence& evidence) {
  static const Text exchange(std::string("exchange"));
  if (speeds.observations.jitters || speeds.observations.probesAreTooSmall) return std::nullopt;
  const Fabric& fabric = speeds.scene.fabric;
  const blame::ReachedSpeeds reached(evidence, fabric);
  const std::set<int> suspects = hostsToRunRailByRail(speeds);
  std::vector<Team> teams = teamsOf(candidatesOf(speeds, reached, suspects), fabric);
  if (teams.empty()) return std::nullopt;
  if (const std::optional<NodePair> control = controlFor(teams, fabric, evidence)) addControl(*control, teams);
  Round round;
  std::vector<LoneFlow> flows;
  for (const Team& team : teams) {
    Turn& turn = round.turns.emplace_back();
    for (const auto& [a, b] : team) {
      for (int rail = 0; rail < std::min(evidence.nodes[a].gpus(), evidence.nodes[b].gpus()); ++rail) {
        turn.push_back(round.probes.size());
        round.probes.push_back({{{Scope::Lone, Route::Network, ProbeStatus::Ok, 0, exchange, {}, {a, b}, {rail}}}});
        flows.emplace_back(reached.flowOf({a, b}, rail)).runs = 1;
      }
    }
  }
  if (flows.size() < 2) return std::nullopt;  // one flow has nothing to be compared with
  round.nextTurn = SoloTurns(flows, suspects, fabric.localSets(Route::Network), evidence.criteria);
  return round;
}

}  // namespace busbar::cluster
