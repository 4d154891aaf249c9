// What the probes in which both ends send at once show: the rails' speed, their latency, and the uplinks.
#include <algorithm>

#include "cluster/checks/rail_parts.h"
#include "cluster/judge/fabric.h"
#include "cluster/judge/standards.h"
#include "cluster/judge/statistics.h"
#include "util/text.h"

namespace busbar::cluster::checks {
namespace {

// The network, unless all nodes reach each other only over NVLink.
Route mainRouteOf(const Evidence& evidence) {
  return nodesOnRoute(Route::Network, evidence).empty() ? Route::Nvlink : Route::Network;
}

std::string whyNoExchanges(const Evidence& evidence) {
  if (evidence.probedNodes().size() < 2 || !evidence.method.ranProbes()) return whyNoRails(Route::Network, evidence);
  return evidence.method.ranExchanges() ? "" : "the release that wrote this record did not measure it";
}

}  // namespace

namespace duplex {
namespace {

// What the better sends of each rail reached.
std::map<int, double> oneWayByRail(Route route, const Evidence& evidence) {
  Parts sends = railParts(Scope::Rail, route, Metric::Busbw, evidence);
  sends.evenOutSharedRails();
  std::map<int, std::vector<double>> figures;
  for (const auto& [id, part] : sends.all()) {
    if (part.run != nullptr) figures[id.rail].push_back(part.figure);
  }
  std::map<int, double> levels;
  for (const auto& [rail, ofRail] : figures) levels[rail] = upperQuartile(ofRail);
  return levels;
}

void judge(const Evidence& evidence, Assessment& assessment, Check& check) {
  const Route route = mainRouteOf(evidence);
  const std::map<int, double> oneWay = oneWayByRail(route, evidence);
  Parts parts = railParts(Scope::Duplex, route, Metric::Busbw, evidence);
  parts.evenOutSharedRails();
  parts.holdTo([&](const Measurement& run) {
    const auto sent = oneWay.find(run.gpus[0]);
    return standardOfExchange(run, sent == oneWay.end() ? std::nullopt : std::optional(sent->second), evidence);
  });
  // Exchanges fill the uplinks, so one end's figure may be theirs. The stage between nodes tells which.
  for (auto& [id, part] : parts.all()) part.dueShare = 0;
  const auto isAboutIt = [=](const Finding& finding) {
    return finding.scope == Scope::Duplex && isOnRoute(finding, route) && isOfSpeed(finding) && !isOfUplinks(finding);
  };
  const auto canExplain = [=](const Finding& finding) { return isOnRoute(finding, route) && !finding.inventory; };
  check.over = railsIn(parts);
  judgeParts(parts, {isAboutIt, canExplain, "only large probes over RDMA have a standard"}, evidence, assessment,
             check);
}

}  // namespace

extern const CheckKind kCheck{whyNoExchanges, judge};

}  // namespace duplex

namespace latency {
namespace {

// Each rail counts with its best figure, which is one inside its leaf. The way between leaves must meet the limit too.
void judgeBetweenLeaves(const Evidence& evidence, Assessment& assessment, Check& check) {
  const Fabric fabric(evidence);
  std::map<int, std::vector<const Measurement*>> byDistance;
  for (const Measurement& run : evidence.measurements) {
    if (run.scope != Scope::Duplex || !run.figure(Metric::Latency) || routeOf(run) != Route::Network) continue;
    const int distance = fabric.distance(run.nodes[0], run.nodes[1], Route::Network);
    if (distance > 0) byDistance[distance].push_back(&run);
  }
  const auto isPrompter = [](const Measurement* a, const Measurement* b) {
    return a->figure(Metric::Latency) < b->figure(Metric::Latency);
  };
  for (const auto& [distance, runs] : byDistance) {
    const Measurement& best = **std::min_element(runs.begin(), runs.end(), isPrompter);
    Finding finding{Symptom::Latency, {ComponentKind::Spine}};
    finding.scope = Scope::Duplex;
    finding.comparison = standardOfLatency(best, evidence).failureOf(*best.figure(Metric::Latency));
    if (!finding.comparison) continue;
    assessment.findings.push_back(finding);
    check.held = finding.comparison;
    return check.setResult(Result::Failed, "missed by every pair that passes the spine");
  }
}

void judge(const Evidence& evidence, Assessment& assessment, Check& check) {
  Parts parts = railParts(Scope::Duplex, mainRouteOf(evidence), Metric::Latency, evidence);
  parts.holdTo([&](const Measurement& run) { return standardOfLatency(run, evidence); });
  // Over TCP one end may have waited for a core each time.
  for (auto& [id, part] : parts.all()) {
    if (part.run != nullptr && part.run->transport->medium == Medium::Tcp && !evidence.criteria.maxLatency)
      part.dueShare = 0;
  }
  const auto isAboutIt = [](const Finding& finding) { return finding.symptom == Symptom::Latency; };
  const auto canExplain = [=](const Finding& finding) {
    return isAboutIt(finding) || (finding.symptom == Symptom::Transport && finding.pattern != Pattern::NoGpuDirect);
  };
  check.over = railsIn(parts);
  judgeParts(parts, {isAboutIt, canExplain, "only RDMA ports have a standard"}, evidence, assessment, check);
  if (check.holds()) judgeBetweenLeaves(evidence, assessment, check);
  heedDoubts(Scope::Duplex, assessment, check);
}

}  // namespace

extern const CheckKind kCheck{whyNoExchanges, judge};

}  // namespace latency

namespace uplinks {
namespace {

std::string exemption(const Evidence& evidence) {
  if (evidence.probedNodes().size() < 2) return whyNoRails(Route::Network, evidence);
  return evidence.probedNodes().size() < 4 && Fabric(evidence).tiers().empty() ? "so few nodes cannot fill one" : "";
}

// The leaves whose hosts never exchanged data with those of another.
std::vector<int> nodesOfUnloadedLeaves(const Fabric& fabric, const Evidence& evidence) {
  const Partition& leaves = fabric.localSets(Route::Network);
  std::vector<bool> wasLoaded(leaves.sets().size());
  for (const Measurement& run : evidence.measurements) {
    if (run.scope != Scope::Duplex || !run.endedWell() || leaves.together(run.nodes[0], run.nodes[1])) continue;
    for (const int node : run.nodes) {
      if (leaves.has(node)) wasLoaded[leaves.indexOf(node)] = true;
    }
  }
  std::vector<int> nodes = evidence.probedNodes();
  const auto isDone = [&](int node) { return !leaves.has(node) || wasLoaded[leaves.indexOf(node)]; };
  nodes.erase(std::remove_if(nodes.begin(), nodes.end(), isDone), nodes.end());
  return nodes;
}

// The stage between nodes weighs each switch's flows, so this only makes sure that it had some.
void judge(const Evidence& evidence, Assessment& assessment, Check& check) {
  const Criteria& criteria = evidence.criteria;
  const Fabric fabric(evidence);
  if (fabric.tiers().empty() || !evidence.method.ranExchanges()) {
    check.setResult(Result::DoesNotApply, evidence.method.ranExchanges() ? "no topology parts the nodes into leaves"
                                                                         : "these runs did not load them");
  } else {
    check.over = format("%zu leaves", fabric.tiers()[0].sets().size());
    check.hosts = nodesOfUnloadedLeaves(fabric, evidence);
    const double share = (1 - criteria.tolerance) / criteria.ratioUpTo(0);
    check.setResult(Result::Passed, format("each carries at least %.0f%% of what its hosts send", 100 * share));
    const auto isOfCollisions = [](const Finding& warning) { return warning.pattern == Pattern::Collisions; };
    if (std::any_of(assessment.warnings.begin(), assessment.warnings.end(), isOfCollisions))
      check.setResult(Result::Passed, "none carries less than colliding routes explain");
  }
  const auto isOfUplinksInDoubt = [&](const Gap& gap) {
    const bool isOfNoHost = gap.kind == GapKind::Unconfirmed && gap.nodes.empty() && gap.scope == Scope::Rail;
    return gap.uplinks || (isOfNoHost && check.result != Result::DoesNotApply);
  };
  if (std::any_of(assessment.gaps.begin(), assessment.gaps.end(), isOfUplinksInDoubt))
    check.setResult(Result::NotJudged, "some were slow, in too few runs to be sure");
  if (!check.hosts.empty()) check.setResult(Result::NotJudged, "some leaves were never loaded");
  const auto isAboutIt = [](const Finding& finding) {
    return isOfUplinks(finding) && (isOfSpeed(finding) || finding.symptom == Symptom::Hang);
  };
  heedFindings(isAboutIt, assessment, check);
}

}  // namespace

extern const CheckKind kCheck{exemption, judge};

}  // namespace uplinks
}  // namespace busbar::cluster::checks
