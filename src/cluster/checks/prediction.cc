#include "cluster/checks/prediction.h"

#include <algorithm>

#include "cluster/judge/fabric.h"
#include "cluster/judge/node_design.h"
#include "cluster/judge/standards.h"
#include "util/text.h"

namespace busbar::cluster {
namespace {

void lowerTo(std::optional<double>& limit, double figure) { limit = std::min(limit.value_or(figure), figure); }

int ranksOfSmallestIsland(const Measurement& run, const Evidence& evidence) {
  const std::vector<std::string> domains = expectedDomains(evidence);
  std::map<std::pair<std::string, int>, int> ranks;  // by domain, or else by node
  for (const int node : run.nodes)
    ranks[{domains[node], domains[node].empty() ? node : 0}] += evidence.nodes[node].gpus();
  int fewest = ranks.begin()->second;
  for (const auto& [island, count] : ranks) fewest = std::min(fewest, count);
  return fewest;
}

// A tolerance wider than a margin widens that too.
Limit limitOf(const Prediction& prediction, const std::string& source, const Criteria& criteria) {
  const double least = 1 - criteria.tolerance;
  return {Reference::Prediction,
          prediction.busbw,
          {std::min(prediction.margin.warns, least), std::min(prediction.margin.fails, least)},
          "the " + figureText(prediction.busbw) + " that " + source};
}

std::optional<double> measuredInside(const Assessment& assessment) {
  std::optional<double> figure;
  for (const Rung& rung : assessment.ladder) {
    const bool isOverNvlink = rung.level == Level::InsideNodes || rung.level == Level::InsideDomains;
    if (rung.metric == Metric::Busbw && isOverNvlink) lowerTo(figure, rung.median);
  }
  return figure;
}

std::optional<double> measuredRail(const Assessment& assessment, const Criteria& criteria) {
  std::optional<double> figure;
  for (const Rung& rung : assessment.ladder) {
    if (rung.metric != Metric::Busbw || rung.level < Level::InsideLeaves || rung.level > Level::BetweenLeaves) continue;
    // Without a topology the median mixes near and far pairs, while the ranks' order may make every hop a far one.
    const bool hidesSpine = rung.level == Level::BetweenNodes && *rung.test == "send";
    lowerTo(figure, rung.median / (hidesSpine ? criteria.spineRatio() : 1));
  }
  return figure;
}

// Of the slowest kind of node. Empty unless every such probe has a standard.
struct HealthyLinks {
  std::optional<double> inside{};
  std::optional<double> rail{};
};

HealthyLinks healthyLinksOf(const Evidence& evidence) {
  HealthyLinks links;
  bool allInside = true;
  bool allRails = evidence.criteria.minLineShare >= margins::kLineRate.fails;  // or the user expects less of them
  std::set<int> senders;
  for (const Measurement& run : evidence.measurements) {
    if (senders.size() == evidence.nodes.size()) break;  // the probes inside nodes came before
    if (!run.endedWell()) continue;
    if (run.scope == Scope::Node && run.round <= 1) {
      const std::optional<double> healthy = healthyInsideNode(run, evidence);
      allInside &= healthy.has_value();
      lowerTo(links.inside, healthy.value_or(0));
    } else if (run.scope == Scope::Rail && routeOf(run) == Route::Network && senders.insert(run.nodes[0]).second) {
      const std::optional<Limit> capacity = capacityOf(run, evidence);
      allRails &= capacity.has_value();
      if (capacity) lowerTo(links.rail, kHealthyShareOfLine * capacity->expected / evidence.criteria.spineRatio());
    }
  }
  if (!allInside) links.inside.reset();
  if (!allRails) links.rail.reset();
  return links;
}

}  // namespace

std::optional<Limit> predictionOfProbe(const Measurement& run, const Evidence& evidence, const Assessment& assessment) {
  const Criteria& criteria = evidence.criteria;
  if (evidence.method.ranksShareGpus) return std::nullopt;
  CollectiveSetting setting{ranksOf(run.nodes, evidence), ranksOfSmallestIsland(run, evidence), bytesOf(run, evidence)};
  setting.hasOneRing = !evidence.method.onGpus;
  HealthyLinks healthy;
  if (!criteria.minClusterBusbw && restrictionOf(run, evidence).empty()) healthy = healthyLinksOf(evidence);
  setting.insideNode = healthy.inside ? healthy.inside : measuredInside(assessment);
  if (setting.ranksOfIsland < setting.ranks) {
    setting.rail = healthy.rail ? healthy.rail : measuredRail(assessment, criteria);
    if (!setting.rail) return std::nullopt;
  }
  const std::optional<Prediction> prediction = predict(*run.test, setting);
  if (!prediction) return std::nullopt;
  const bool isOfHealthy = prediction->isBoundByNetwork ? healthy.rail.has_value() : healthy.inside.has_value();
  Limit limit =
      limitOf(*prediction, isOfHealthy ? "healthy nodes and rails predict" : "its nodes and rails predict", criteria);
  limit.isFromRun = true;  // the links' own checks show their health better
  return limit;
}

std::optional<Limit> predictionOfLog(const Measurement& run, const Evidence& evidence) {
  const Criteria& criteria = evidence.criteria;
  const Node& node = evidence.nodes[run.nodes[0]];
  const int gpus = gpusOf(run, evidence);
  if (run.bytes < kSmallestToFillLink || !restrictionOf(run, evidence).empty()) return std::nullopt;
  CollectiveSetting setting{gpus * static_cast<int>(run.nodes.size()), gpus, run.bytes,
                            healthyInsideNode(run, evidence)};
  if (run.nodes.size() == 1 || routeOf(run) == Route::Nvlink) {
    const std::optional<Prediction> prediction = predict(*run.test, setting);
    if (!prediction) return std::nullopt;
    return limitOf(*prediction, "healthy NVLink predicts", criteria);
  }

  // GPUs that NVLink does not join may be what holds the run back, whatever the network.
  const std::optional<Limit> network = networkOf(node, criteria);
  if (!network || (gpus > 1 && !nvlinksOf(node))) return std::nullopt;
  setting.rail = kHealthyShareOfLine * network->expected / node.gpus() / criteria.spineRatio();
  // Of the collectives that an old log with this ratio may be, alltoall is the slowest.
  const bool mayBeAlltoall = contains(*run.test, "(n-1)/n");
  const std::optional<Prediction> prediction = predict(mayBeAlltoall ? "alltoall" : *run.test, setting);
  if (!prediction) return std::nullopt;
  Limit limit = limitOf(*prediction, "follows from " + network->derivation, criteria);
  const bool mayHaveBypassedNics =
      boardOf(node) != nullptr && boardOf(node)->mayJoinNodes && run.transport->name.empty();
  const bool isAlltoall = mayBeAlltoall || *run.test == "alltoall";
  const double allRails = *setting.rail * node.gpus();
  const bool fillsNetwork = isAlltoall ? prediction->isBoundByNetwork && gpus == node.gpus()
                                       : std::max(prediction->busbw, run.busbw()) >= margins::kOffer.fails * allRails;
  if (fillsNetwork && !mayHaveBypassedNics) limit.option = network->option;
  // What is only usual cannot fail a network. An offer fails one as soon as the model of the collective would warn.
  limit.margin.fails = std::min(network->margin.fails, limit.margin.warns);
  limit.margin.warns = std::min(network->margin.warns, limit.margin.warns);
  limit.margin.doubts = isAlltoall ? network->margin.doubts / 2 : network->margin.doubts;
  return limit;
}

}  // namespace busbar::cluster
