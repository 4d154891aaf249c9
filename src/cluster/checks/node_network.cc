// All rails of a node together, against the offer or what is usual for such GPUs.
#include "cluster/checks/rail_parts.h"
#include "cluster/judge/node_design.h"
#include "cluster/judge/standards.h"
#include "util/text.h"

namespace busbar::cluster::checks::node_network {
namespace {

std::string exemption(const Evidence& evidence) {
  if (!evidence.method.ranProbes()) return kNotInLogs;
  if (evidence.criteria.nodeGbps) return "";
  if (std::string why = whyNoRails(Route::Network, evidence); !why.empty()) return why;
  const Method& method = evidence.method;
  const Node& node = evidence.nodes[evidence.probedNodes()[0]];
  const bool canFillLinks = method.onGpus && !method.ranksShareGpus && method.probeBytes >= kSmallestToFillLink;
  return canFillLinks && networkOf(node, evidence.criteria) ? "" : "--node-gbps was not given";
}

// What the channels of all its rails can carry, if that is less than their ports.
std::optional<double> rateOfChannels(const Measurement& run, const Evidence& evidence) {
  const std::optional<Limit> capacity = capacityOf(run, evidence);
  if (!capacity || capacity->reference != Reference::Channels) return std::nullopt;
  return capacity->expected * evidence.nodes[run.nodes[0]].gpus();
}

Standard standardOf(const Node& node, const Measurement& run, const Evidence& evidence) {
  Standard standard;
  std::optional<Limit> limit = networkOf(node, evidence.criteria);
  if (!limit) return standard;
  if (const std::optional<double> rate = rateOfChannels(run, evidence); rate && *rate < limit->expected) {
    limit->expected = *rate;
    limit->derivation = "the " + figureText(*rate) + " that NCCL's channels carry of " + limit->derivation;
  }
  if (capacityOf(run, evidence)) limit->margin.doubts = 0;  // its ports say what it should carry
  standard.add(*limit);
  return standard;
}

// A node lacks its figure if one of its rails does.
Parts sumsOf(const Parts& rails, const Evidence& evidence) {
  Parts sums(Metric::Busbw, evidence);
  std::set<PartId> incomplete;
  for (const auto& [id, rail] : rails.all()) {
    const PartId ofNode{id.node, PartId::kWholeNode, id.direction};
    if (rail.run == nullptr) incomplete.insert(ofNode);
    PartFigure& sum = sums.all()[ofNode];
    sum = {rail.run, sum.figure + rail.figure, rail.runs, Standard(), 1 / evidence.criteria.spineRatio()};
  }
  for (auto& [id, sum] : sums.all()) {
    const Node& node = evidence.nodes[id.node];
    if (incomplete.count(id) > 0) sum.run = nullptr;
    if (sum.run == nullptr) continue;
    // Loops take turns, so two of them may each have had the whole of one port.
    if (sum.run->scope == Scope::Loop && node.inventory.lineRate)
      sum.figure = std::min(sum.figure, *node.inventory.lineRate * node.gpus());
    sum.standard = standardOf(node, *sum.run, evidence);
  }
  return sums;
}

// A cloud's own plugin uses NICs that are no RDMA ports.
void judgePorts(const Parts& sums, const Evidence& evidence, Assessment& assessment, Check& check) {
  const double offered = evidence.criteria.nodeGbps.value();
  std::set<int> lacking;
  double least = offered;
  for (const int node : evidence.probedNodes()) {
    const auto sum = sums.all().find({node, PartId::kWholeNode, Direction::Send});
    const Measurement* run = sum == sums.all().end() ? nullptr : sum->second.run;
    const double gigabits = gigabitsOfPorts(evidence.nodes[node]);
    if (!networkOf(evidence.nodes[node], evidence.criteria)) continue;
    if (gigabits == 0 || gigabits >= offered || (run != nullptr && run->transport->medium != Medium::Rdma)) continue;
    lacking.insert(node);
    least = std::min(least, gigabits);
  }
  if (lacking.empty()) return;
  Finding finding{Symptom::Slow, componentOf(lacking, false, evidence), false, Pattern::PortsUnderOffer};
  finding.comparison = {Metric::Busbw, least / 8, offered / 8, Reference::Offer};
  assessment.findings.push_back(finding);
  check.hosts = {lacking.begin(), lacking.end()};
}

void judge(const Evidence& evidence, Assessment& assessment, Check& check) {
  const Parts sums = sumsOf(
      loopsNics(evidence) ? loopParts(evidence) : railParts(Scope::Rail, Route::Network, Metric::Busbw, evidence),
      evidence);
  if (evidence.criteria.nodeGbps) judgePorts(sums, evidence, assessment, check);
  const auto isAboutIt = [](const Finding& finding) { return finding.pattern == Pattern::PortsUnderOffer; };
  const auto canExplain = [](const Finding& finding) {
    return isOnRoute(finding, Route::Network) && finding.pattern != Pattern::NoGpuDirect;
  };
  check.over = counted(evidence.probedNodes().size(), "node");
  check.isOfNetwork = true;
  const char* whyNoStandard =
      evidence.criteria.nodeGbps ? "these GPUs cannot use all of the offer" : "--node-gbps was not given";
  judgeParts(sums, {isAboutIt, canExplain, whyNoStandard}, evidence, assessment, check);
}

}  // namespace

extern const CheckKind kCheck{exemption, judge};

}  // namespace busbar::cluster::checks::node_network
