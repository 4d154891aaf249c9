// One direction of each rail: over the network, over NVLink, and from NIC to NIC in a node that is alone.
#include <algorithm>

#include "cluster/checks/rail_parts.h"
#include "cluster/judge/standards.h"
#include "util/text.h"

namespace busbar::cluster::checks {
namespace {

PartsRules rulesOfSends(Scope scope, Route route) {
  const auto isAboutIt = [=](const Finding& finding) {
    return finding.scope == scope && finding.component.route == route && isOfSpeed(finding) && !isOfUplinks(finding);
  };
  const auto canExplain = [=](const Finding& finding) { return isOnRoute(finding, route) && !finding.inventory; };
  return {isAboutIt, canExplain, "no line rate is known"};
}

void listRateBeyondChannels(const Parts& parts, const Evidence& evidence, Assessment& assessment) {
  std::set<int> nodes;
  for (const auto& [id, part] : parts.all()) {
    if (part.run == nullptr || part.run->channels == 0) continue;
    const std::optional<Limit> capacity = capacityOf(*part.run, evidence);
    if (capacity && capacity->reference == Reference::Channels) nodes.insert(id.node);
  }
  if (!nodes.empty()) assessment.gaps.push_back({GapKind::RateBeyondChannels, {nodes.begin(), nodes.end()}});
}

void judgeSends(Parts& parts, Scope scope, const Evidence& evidence, Assessment& assessment, Check& check) {
  parts.evenOutSharedRails();
  parts.holdTo([&](const Measurement& run) { return standardOfSend(run, evidence); });
  check.over = railsIn(parts);
  judgeParts(parts, rulesOfSends(scope, Route::Network), evidence, assessment, check);
  heedDoubts(scope, assessment, check);
  listRateBeyondChannels(parts, evidence, assessment);
}

}  // namespace

namespace rails {
namespace {

std::string exemption(const Evidence& evidence) { return whyNoRails(Route::Network, evidence); }

void judge(const Evidence& evidence, Assessment& assessment, Check& check) {
  Parts parts = railParts(Scope::Rail, Route::Network, Metric::Busbw, evidence);
  for (auto& [id, part] : parts.all()) part.dueShare = 1 / evidence.criteria.spineRatio();
  check.isOfNetwork = true;
  judgeSends(parts, Scope::Rail, evidence, assessment, check);
}

}  // namespace

extern const CheckKind kCheck{exemption, judge};

}  // namespace rails

namespace nic_loop {
namespace {

std::string exemption(const Evidence& evidence) {
  if (!evidence.method.ranProbes()) return kNotInLogs;
  if (evidence.probedNodes().size() > 1) return "the rails test the NICs";
  return loopsNics(evidence) ? "" : "it takes RDMA ports, and two GPUs in one process";
}

void judge(const Evidence& evidence, Assessment& assessment, Check& check) {
  Parts parts = loopParts(evidence);
  judgeSends(parts, Scope::Loop, evidence, assessment, check);
  if (check.figures || check.result == Result::Failed || evidence.roundsOf(Scope::Loop) == 0) return;
  const std::optional<Baseline>& baseline = evidence.criteria.baseline;
  if (evidence.method.ranksShareGpus) {
    check.setResult(Result::DoesNotApply, "ranks that share a GPU pass no NIC");
  } else if (baseline && !baseline->nicLoop) {
    check.setResult(Result::DoesNotApply, "no NIC reached another, and the baseline has no such figure either");
  } else {
    check.why = "no NIC reached another. If the rails are not joined, check two nodes, and give that as --baseline";
  }
}

}  // namespace

extern const CheckKind kCheck{exemption, judge};

}  // namespace nic_loop

namespace nvlink {
namespace {

std::string exemption(const Evidence& evidence) { return whyNoRails(Route::Nvlink, evidence); }

// Between the trays of one rack a send is about as fast as an all-reduce inside a tray.
std::optional<Limit> limitOfTrays(const Evidence& evidence, const Assessment& assessment) {
  const auto isInside = [](const Measurement& run) { return run.scope == Scope::Node; };
  const auto inside = std::find_if(evidence.measurements.begin(), evidence.measurements.end(), isInside);
  const std::optional<Figures>& measured = assessment.check("inside_nodes").figures;
  if (inside == evidence.measurements.end() || !measured) return std::nullopt;
  const std::optional<double> healthy = healthyInsideNode(*inside, evidence);
  const bool isFromRun = !healthy || evidence.criteria.minRailBusbw;
  const double figure = isFromRun ? measured->median : *healthy;
  return Limit{Reference::InsideNodes,
               figure,
               margins::kBetweenTrays,
               "the " + figureText(figure) + (isFromRun ? " inside a tray" : " inside a healthy tray"),
               "",
               isFromRun};
}

void judge(const Evidence& evidence, Assessment& assessment, Check& check) {
  Parts parts = railParts(Scope::Rail, Route::Nvlink, Metric::Busbw, evidence);
  const std::optional<Limit> ofTrays = limitOfTrays(evidence, assessment);
  parts.holdTo([&](const Measurement& run) {
    Standard standard = standardOfSend(run, evidence);
    if (ofTrays) standard.add(*ofTrays);
    return standard;
  });
  check.over = railsIn(parts);
  check.isOfNetwork = nodesOnRoute(Route::Network, evidence).empty();
  PartsRules rules = rulesOfSends(Scope::Rail, Route::Nvlink);
  rules.isAboutIt = [](const Finding& finding) { return isOnRoute(finding, Route::Nvlink) && isOfSpeed(finding); };
  judgeParts(parts, rules, evidence, assessment, check);
  if (check.isOfNetwork) heedDoubts(Scope::Rail, assessment, check);
}

}  // namespace

extern const CheckKind kCheck{exemption, judge};

}  // namespace nvlink
}  // namespace busbar::cluster::checks
