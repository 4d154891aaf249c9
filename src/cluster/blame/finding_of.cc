// The component, the figures and the alternatives of one theory or shortfall.
#include <algorithm>

#include "cluster/blame/findings.h"
#include "cluster/blame/hidden_causes.h"
#include "cluster/blame/symptoms.h"
#include "cluster/blame/two_groups.h"

namespace busbar::cluster::blame {
namespace {

using Runs = std::vector<const Run*>;

Component componentOf(const Part& part, const Fabric& fabric) {
  Component component{ComponentKind::Cluster, part.nodes, part.name};
  switch (part.kind) {
    case PartKind::Host:
      component.kind = ComponentKind::Host;
      break;
    case PartKind::Leaf:
      component.kind = part.route == Route::Nvlink ? ComponentKind::Domain : ComponentKind::Leaf;
      break;
    case PartKind::Uplinks:
      return uplinksOf({part.name, part.nodes}, part.nearest - 1, fabric);
    case PartKind::Route:
    case PartKind::Hidden:
      component.kind = ComponentKind::Uplinks;
      break;
    case PartKind::Spine:
      component.kind = ComponentKind::Spine;
      break;
    case PartKind::Pair:
      component.kind = ComponentKind::Pair;
      break;
    case PartKind::Cluster:
      break;
  }
  component.route = part.route;
  return component;
}

// From the run of median share. In logs, from those of one kind.
void addFigures(Runs runs, const Evidence& evidence, Finding& finding) {
  const auto middle = runs.begin() + static_cast<ptrdiff_t>(runs.size() / 2);
  std::nth_element(runs.begin(), middle, runs.end(), [](const Run* a, const Run* b) { return a->share < b->share; });
  const Run& typical = **middle;
  const Measurement& run = *typical.measurement;
  finding.scope = run.scope;
  finding.test = run.test;
  finding.setting = run.setting;
  finding.transport = run.transport;
  finding.detail = run.detail;
  finding.runs = finding.failures = static_cast<int64_t>(runs.size());
  if (finding.symptom == Symptom::Transport) {
    finding.pattern = patternOfTransport(run, evidence);
    finding.comparison = {Metric::Busbw, run.busbw(), run.busbw()};
  } else if (finding.symptom == Symptom::Latency) {
    const double latency = run.figure(Metric::Latency).value();
    finding.comparison = {Metric::Latency, latency, latency * typical.share};
  } else if (typical.symptom == Symptom::Slow) {
    finding.comparison = {Metric::Busbw, run.busbw(),
                          typical.share > 0 ? std::max(run.busbw(), kLeastSpeed) / typical.share : 0};
  }
}

// Weak uplinks are given by what they leave a flow under load, whatever one flow gets alone. Empty if they had none.
Runs loadedRunsOf(const Theory& uplinks) {
  Runs runs;
  for (const Meeting* meeting : uplinks.part->meetings) {
    if (!meeting->isLoaded || meeting->round < uplinks.since) continue;
    forRuns(*meeting, uplinks.rail, kExchangeOnly, [&](const Run& run) {
      if (run.symptom == Symptom::Slow && run.share <= uplinks.level) runs.push_back(&run);
    });
  }
  return runs;
}

// Sends show a fault of one direction best, and runs near its level show it without the load.
Runs runsThatShow(const Theory& theory, const Observations& observations) {
  const bool isOfSpeed = theory.symptom == Symptom::Slow && observations.origin != Observations::Origin::Latencies;
  if (theory.part->kind == PartKind::Uplinks && isOfSpeed && theory.isSteady()) {
    if (Runs loaded = loadedRunsOf(theory); !loaded.empty()) return loaded;
  }
  const double slow = observations.slow;
  std::map<std::pair<bool, bool>, Runs> byDrawback;
  for (const Witness& witness : theory.witnesses) {
    forRuns(*witness.meeting, theory.rail, theory.testsOf(*witness.meeting), [&](const Run& run) {
      const bool isFarUnder = theory.isSteady() && run.share < slow * slow * theory.level;
      const bool hasFigure = theory.symptom == Symptom::Slow || theory.symptom == Symptom::Transport;
      const bool isExchange = hasFigure && run.measurement->scope != Scope::Rail;
      if (run.symptom == theory.symptom) byDrawback[{isFarUnder, isExchange}].push_back(&run);
    });
  }
  return byDrawback.begin()->second;
}

// Wrong data spares some runs, so its theories have no direction. The sends that were spoilt give it.
Direction directionOfWrongData(const Theory& host) {
  std::set<Direction> directions;
  for (const Witness& witness : host.witnesses) {
    forRuns(*witness.meeting, host.rail, kSendsOnly, [&](const Run& run) {
      if (run.symptom == Symptom::WrongData)
        directions.insert(host.part->has(run.measurement->nodes[0]) ? Direction::Send : Direction::Receive);
    });
  }
  return directions.size() == 1 ? *directions.begin() : Direction::Both;
}

void addRails(int rail, const Analysis& analysis, Component& component) {
  if (analysis.observations.origin == Observations::Origin::Logs) return;
  for (int each = 0; each < analysis.observations.rails; ++each) {
    if (rail == kAllRails || rail == each) component.rails.push_back(each);
  }
}

// Among all the probes of the rails that had any.
void countHangs(const Theory& theory, Finding& finding) {
  std::vector<int>& rails = finding.component.rails;
  const auto hasNone = [&](int rail) {
    bool hung = false;
    for (const Witness& witness : theory.witnesses)
      forRuns(*witness.meeting, rail, kAllTests, [&](const Run& run) { hung |= run.symptom == Symptom::Hang; });
    return !hung;
  };
  rails.erase(std::remove_if(rails.begin(), rails.end(), hasNone), rails.end());
  finding.runs = finding.failures = 0;
  for (const Meeting* meeting : theory.part->meetings) {
    const Tests tests = theory.way == Way::Exchange ? kAllTests : theory.testsOf(*meeting);
    for (const int rail : rails.empty() ? std::vector{theory.rail} : rails) {
      forRuns(*meeting, rail, tests, [&](const Run& run) {
        ++finding.runs;
        finding.failures += run.symptom == Symptom::Hang ? 1 : 0;
      });
    }
  }
}

void addTimes(const Theory& theory, Finding& finding) {
  const auto firstRunOf = [](const Meeting& meeting) {
    const Measurement* first = nullptr;
    forRuns(meeting, kAllRails, kAllTests, [&](const Run& run) {
      if (first == nullptr || run.measurement->startSeconds < first->startSeconds) first = run.measurement;
    });
    return first;
  };
  std::set<int> rounds;
  for (const Meeting* meeting : theory.part->meetings) rounds.insert(firstRunOf(*meeting)->round);
  std::map<int, double> startByRound;
  for (const Witness& witness : theory.witnesses) {
    const Measurement* first = firstRunOf(*witness.meeting);
    startByRound.try_emplace(first->round, first->startSeconds);
  }
  finding.runs = static_cast<int64_t>(rounds.size());
  finding.failures = static_cast<int64_t>(startByRound.size());
  for (const auto& [round, start] : startByRound) {
    if (finding.seconds.size() < kMostDipsKept) finding.seconds.push_back(start);
  }
}

// The hosts of one bad pair are as likely as each other.
bool cannotTellFromPartner(const Theory& theory) {
  if (theory.part->kind != PartKind::Host || theory.margin > kCostOfDetail / 2) return false;
  const auto isHost = [](const Part* rival) { return rival->kind == PartKind::Host; };
  return theory.restsOnOnePair() && std::any_of(theory.rivals.begin(), theory.rivals.end(), isHost);
}

void addRivals(const Theory& theory, const Fabric& fabric, Finding& finding) {
  constexpr size_t kMostAlternatives = 4;
  if (cannotTellFromPartner(theory)) {
    const std::array<int, 2>& pair = theory.witnesses[0].meeting->nodes;
    if (finding.component.nodes[0] != pair[0] && theory.way != Way::Both && theory.way != Way::Exchange)
      finding.component.direction = theory.way == Way::Send ? Direction::Receive : Direction::Send;
    finding.component.kind = ComponentKind::Pair;
    finding.component.nodes = {pair[0], pair[1]};
    return;
  }
  const Part& part = *theory.part;
  const bool isInDoubt = theory.margin < (part.kind == PartKind::Host ? kSure : kClear);
  const bool mayBeMisplaced = theory.twinLeaf != nullptr && theory.twinLeaf->nodes != part.nodes;
  if (mayBeMisplaced) {
    finding.pattern = Pattern::WrongTopology;
    finding.alternatives.push_back(componentOf(*theory.twinLeaf, fabric));
  }
  if (isInDoubt && part.isLoneHost(fabric)) {
    const Partition& leaves = fabric.localSets(part.route);
    // Of two leaves, all its flows pass the other's uplinks too.
    if (part.route == Route::Network && leaves.sets().size() == 2 && !mayBeMisplaced)
      finding.alternatives = {{ComponentKind::Spine}};
    finding.alternatives.push_back(
        componentOf({PartKind::Leaf, part.route, part.nodes, leaves.setOf(part.nodes[0]).name}, fabric));
    return;
  }
  if (!isInDoubt || mayBeMisplaced) return;
  for (const Part* rival : theory.rivals) {
    const Component other = componentOf(*rival, fabric);
    const bool isSame = other.kind == finding.component.kind && other.nodes == finding.component.nodes;
    if (!isSame && finding.alternatives.size() < kMostAlternatives) finding.alternatives.push_back(other);
  }
  // Nothing but the fabric at large is left.
  if (finding.alternatives.empty() && theory.part->kind == PartKind::Host)
    finding.alternatives.push_back({ComponentKind::Spine});
}

// A host that is alone under its leaf cannot be told from uplinks that only its flows have shown to be bad.
void offerIfLone(int node, const Fabric& fabric, Finding& finding) {
  if (fabric.localSets(Route::Network).setOf(node).nodes.size() == 1) offerHost(node, finding);
}

void addAlternativesToUplinks(const Theory& uplinks, const Analysis& analysis, Finding& finding) {
  if (const std::optional<int> host = uplinks.commonHost()) offerIfLone(*host, analysis.scene.fabric, finding);
  // If no flow between leaves was ever faster, all the other switches may be the weak ones.
  const std::optional<double>& cap = analysis.observations.capOfEachFlow;
  const bool isLikeAll = uplinks.symptom == Symptom::Slow && cap && analysis.observations.areAlike(uplinks.level, *cap);
  if (isLikeAll && finding.component.kind == ComponentKind::Uplinks && finding.alternatives.empty())
    finding.alternatives = {{ComponentKind::Spine}};
}

// None, if no flow has a figure.
void addFiguresOfLoad(const Shortfall& shortfall, const Analysis& analysis, const Evidence& evidence,
                      Finding& finding) {
  const Fabric& fabric = analysis.scene.fabric;
  Runs flows;
  for (const Meeting& meeting : analysis.observations.meetings) {
    if (!shortfall.isPassedBy(meeting, fabric)) continue;
    forRuns(meeting, shortfall.rail, kExchangeOnly, [&](const Run& run) {
      if (run.symptom == Symptom::Slow && run.share > 0) flows.push_back(&run);
    });
  }
  if (flows.empty()) return;
  addFigures(flows, evidence, finding);
  const double unloaded = finding.comparison->expected;
  finding.comparison = {Metric::Busbw, shortfall.level * unloaded, unloaded, Reference::Unloaded};
  // Logs of near pairs would hide how slow the others are.
  const auto isFast = [&](const Run* run) { return run->share >= analysis.observations.slow; };
  flows.erase(std::remove_if(flows.begin(), flows.end(), isFast), flows.end());
  if (analysis.observations.origin == Observations::Origin::Logs && fabric.tiers().empty() && !flows.empty()) {
    addFigures(flows, evidence, finding);
    finding.comparison->reference = Reference::Unloaded;
  }
}

// Makes it a finding about a group, if the slow flows part the nodes into two.
void nameSlowGroup(const Shortfall& shortfall, const Analysis& analysis, const Evidence& evidence, Finding& finding) {
  const Observations& observations = analysis.observations;
  std::set<int> faulty;
  for (const Theory& theory : analysis.accepted) {
    if (theory.isCulprit()) faulty.insert(theory.part->nodes[0]);
  }
  std::vector<Flow> flows;
  Runs slowRuns;
  for (const Meeting& meeting : observations.meetings) {
    const auto [a, b] = meeting.nodes;
    if (!shortfall.isPassedBy(meeting, analysis.scene.fabric) || faulty.count(a) + faulty.count(b) > 0) continue;
    Load load;
    const bool hasExchanges = meeting.round == 0 || meeting.hasExchanges();
    forRuns(meeting, shortfall.rail, hasExchanges ? kExchangeOnly : kSendsOnly, [&](const Run& run) {
      if (run.symptom != Symptom::Slow) return;
      load += {1, run.share};
      if (run.share < observations.slow) slowRuns.push_back(&run);
    });
    // Sends alone are half a load, so only slow ones tell.
    const bool isSlow = load.level() < observations.slow;
    if (load.asked > 0 && (hasExchanges || isSlow)) flows.push_back({a, b, isSlow, meeting.round});
  }
  const std::vector<int> group = findSlowGroup(flows, evidence.nodeCount());
  if (group.empty() || slowRuns.empty()) return;
  addFigures(slowRuns, evidence, finding);
  finding.comparison->reference = Reference::Unloaded;
  finding.pattern = Pattern::Split;
  finding.component.kind = ComponentKind::Group;
  finding.component.nodes = group;
  for (const int node : evidence.probedNodes()) {
    if (!std::binary_search(group.begin(), group.end(), node)) finding.otherNodes.push_back(node);
  }
}

// Among a few switches, a weak one is at the other end of most flows, and looks like a spine that is too small.
std::optional<Component> uplinksBehindMostFlows(const Shortfall& ofTier, const Analysis& analysis) {
  constexpr double kClearlySlower = 0.8;
  const Partition& switches = analysis.scene.fabric.tiers()[ofTier.tier];
  if (switches.sets().size() <= 2) return std::nullopt;
  Load all;
  std::map<int, Load> bySwitch;
  for (const Meeting& flow : analysis.observations.meetings) {
    if (!flow.isLoaded || !flow.turnsAbove(ofTier.tier)) continue;
    forRuns(flow, ofTier.rail, kExchangeOnly, [&](const Run& run) {
      all += {1, run.share};
      for (const int node : flow.nodes) bySwitch[switches.indexOf(node)] += {1, run.share};
    });
  }
  for (const auto& [set, own] : bySwitch) {
    const Load rest{all.asked - own.asked, all.carried - own.carried};
    if (own.asked >= rest.asked && own.level() < kClearlySlower * rest.level())
      return uplinksOf(switches.sets()[set], ofTier.tier, analysis.scene.fabric);
  }
  return std::nullopt;
}

// Where a few flows collide, those of one switch may get half of what the others do.
bool mayBeUnlucky(const Comparison& load, const Analysis& analysis) {
  constexpr double kOfFourOnOneCable = 0.25;
  const std::optional<double> ofOthers = analysis.uplinks.levelOfCollisions;
  return ofOthers && !analysis.observations.areRoutesHashed() && hasFewFlows(analysis.scene) &&
         load.measured / load.expected > std::max(*ofOthers / 2, kOfFourOnOneCable);
}

}  // namespace

Component uplinksOf(const NodeSet& set, int tier, const Fabric& fabric) {
  if (fabric.tiers()[tier].sets().size() == 2) return {ComponentKind::Spine};
  Component component{ComponentKind::Uplinks, set.nodes, set.name};
  std::sort(component.nodes.begin(), component.nodes.end());
  return component;
}

void offerHost(int node, Finding& finding) {
  const auto isIt = [&](const Component& other) { return other.kind == ComponentKind::Host && other.nodes[0] == node; };
  if (std::none_of(finding.alternatives.begin(), finding.alternatives.end(), isIt))
    finding.alternatives.insert(finding.alternatives.begin(), {ComponentKind::Host, {node}});
}

Finding findingOf(const Theory& theory, const Analysis& analysis, const Evidence& evidence) {
  const Observations& observations = analysis.observations;
  const Fabric& fabric = analysis.scene.fabric;
  Finding finding{theory.symptom, componentOf(*theory.part, fabric)};
  finding.tier = std::max(theory.part->nearest - 1, 0);
  if (observations.origin == Observations::Origin::Soak) {
    finding.symptom = Symptom::Unsteady;
  } else {
    if (observations.origin == Observations::Origin::Latencies) finding.symptom = Symptom::Latency;
    addFigures(runsThatShow(theory, observations), evidence, finding);
    addRails(theory.rail, analysis, finding.component);
    if (theory.symptom == Symptom::Hang && !theory.isSteady()) countHangs(theory, finding);
    if (!finding.component.rails.empty() && finding.component.kind != ComponentKind::Spine)
      finding.component.direction =
          std::array{Direction::Both, Direction::Send, Direction::Receive, Direction::Both}.at(
              static_cast<size_t>(theory.way));
    if (finding.component.direction && theory.symptom == Symptom::WrongData && theory.part->kind == PartKind::Host)
      finding.component.direction = directionOfWrongData(theory);
  }
  const bool isOfUplinks =
      finding.component.kind == ComponentKind::Uplinks || finding.component.kind == ComponentKind::Spine;
  if (isOfUplinks && finding.symptom == Symptom::Slow) finding.comparison->reference = Reference::Unloaded;
  const bool hasFlowsToCollide = theory.part->kind == PartKind::Uplinks && theory.part->nodes.size() > 1;
  finding.mayBeCollisions = hasFlowsToCollide && finding.symptom == Symptom::Slow &&
                            mayBeUnlucky(*finding.comparison, analysis) &&
                            !changedOnOneConnection(theory, observations);
  if (finding.symptom == Symptom::Slow && !theory.isSteady() && observations.origin == Observations::Origin::Speeds) {
    finding.symptom = Symptom::Unsteady;
    finding.scope = Scope::Rail;
    addTimes(theory, finding);
  }
  const bool mayBeOthersTraffic =
      theory.part->isShared() || (theory.part->kind == PartKind::Cluster && !theory.isLikeOwnLoad());
  if (finding.symptom == Symptom::Unsteady && mayBeOthersTraffic) finding.pattern = Pattern::Congestion;
  addRivals(theory, fabric, finding);
  if (theory.part->kind == PartKind::Uplinks) addAlternativesToUplinks(theory, analysis, finding);
  const bool isMeasurable = !observations.probesAreTooSmall || theory.symptom != Symptom::Slow;
  if (!isMeasurable && finding.pattern == Pattern::Plain) finding.pattern = Pattern::TooSmall;
  finding.blamed =
      theory.part->kind == PartKind::Host && theory.isSettled() && !theory.mayShareSwitch() && isMeasurable;
  return finding;
}

Finding warningOfCollisions(double level, const Analysis& analysis, const Evidence& evidence) {
  Finding warning{Symptom::Slow, {ComponentKind::Spine}, false, Pattern::Collisions};
  addFiguresOfLoad({0, kWholeTier, kAllRails, level}, analysis, evidence, warning);
  return warning;
}

Finding findingOf(const Shortfall& shortfall, const Analysis& analysis, const Evidence& evidence) {
  const Fabric& fabric = analysis.scene.fabric;
  Finding finding{Symptom::Slow, {ComponentKind::Spine}};
  finding.tier = shortfall.tier;
  if (shortfall.set != kWholeTier)
    finding.component = uplinksOf(fabric.tiers()[shortfall.tier].sets()[shortfall.set], shortfall.tier, fabric);
  if (shortfall.otherSet)
    finding.alternatives = {
        uplinksOf(fabric.tiers()[shortfall.tier].sets()[*shortfall.otherSet], shortfall.tier, fabric)};
  if (finding.component.nodes.size() == 1) offerIfLone(finding.component.nodes[0], fabric, finding);
  addRails(shortfall.rail, analysis, finding.component);
  addFiguresOfLoad(shortfall, analysis, evidence, finding);
  if (!finding.comparison) return finding;
  if (shortfall.isCongestion) {
    finding.pattern = Pattern::Congestion;
    return finding;
  }
  finding.mayBeCollisions = shortfall.mayBeCollisions || mayBeUnlucky(*finding.comparison, analysis);
  if (fabric.tiers().empty()) {
    nameSlowGroup(shortfall, analysis, evidence, finding);
  } else if (shortfall.set == kWholeTier) {
    if (const std::optional<Component> other = uplinksBehindMostFlows(shortfall, analysis))
      finding.alternatives = {*other};
  }
  return finding;
}

}  // namespace busbar::cluster::blame
