#include "cluster/checks/logs.h"

#include <algorithm>

#include "cluster/checks/parts.h"
#include "cluster/checks/prediction.h"
#include "cluster/judge/node_design.h"
#include "cluster/judge/rung.h"
#include "cluster/judge/standards.h"
#include "cluster/judge/statistics.h"
#include "util/text.h"

namespace busbar::cluster {
namespace {

using Runs = std::vector<const Measurement*>;

Standard standardOfLog(const Measurement& run, const Evidence& evidence) {
  const Criteria& criteria = evidence.criteria;
  const bool isInsideNode = run.scope == Scope::Node;
  const bool isAllReduce = *run.test == "all_reduce";
  Standard standard = isInsideNode ? standardInsideNode(run, evidence) : Standard();
  if (static_cast<int>(run.nodes.size()) == evidence.nodeCount()) {
    if (isAllReduce) standard.addGate(kClusterGate, criteria);
    if (*run.test == "alltoall") standard.addGate(kAlltoallGate, criteria);
  }
  const bool hasOwnFloor = !standard.limits().empty() && (isInsideNode || !criteria.nodeGbps);
  if (hasOwnFloor || (isInsideNode && isAllReduce)) return standard;
  if (const std::optional<Limit> prediction = predictionOfLog(run, evidence)) standard.add(*prediction);
  return standard;
}

// The stages compare single nodes and pairs. Runs on more nodes are compared here, and blame nobody.
void holdToEachOther(Parts& parts, const Criteria& criteria) {
  std::vector<double> figures;
  for (const auto& [id, part] : parts.all()) {
    if (part.run != nullptr) figures.push_back(part.figure);
  }
  const Limit limit = limitOfPeers(upperQuartile(figures), toleranceOf(criteria));
  for (auto& [id, part] : parts.all()) part.standard.add(limit);
}

void addRungOfLogs(const Runs& runs, Assessment& assessment) {
  std::vector<double> figures;
  for (const Measurement* run : runs) {
    if (run->endedWell()) figures.push_back(run->busbw());
  }
  Rung& rung = assessment.ladder.emplace_back(rungOf(Level::WholeCluster, *runs[0], figures));
  rung.nodes = static_cast<int>(runs[0]->nodes.size());
  rung.gpus = rung.nodes * static_cast<int>(runs[0]->gpus.size());
}

// Repeats in logs are no retests: they may be from before the fault. So the middle one counts, and not the best.
Runs oneOfEachSetOfNodes(const Runs& runs) {
  std::map<std::set<int>, Runs> repeats;
  for (const Measurement* run : runs) repeats[{run->nodes.begin(), run->nodes.end()}].push_back(run);
  Runs chosen;
  for (auto& [nodes, ofNodes] : repeats) {
    const auto failed =
        std::stable_partition(ofNodes.begin(), ofNodes.end(), [](const Measurement* run) { return run->endedWell(); });
    std::stable_sort(ofNodes.begin(), failed,
                     [](const Measurement* a, const Measurement* b) { return a->busbw() < b->busbw(); });
    chosen.push_back(ofNodes[(failed - ofNodes.begin()) / 2]);
  }
  return chosen;
}

Check checkOfLogs(const Runs& runs, const Evidence& evidence, Assessment& assessment) {
  const Measurement& first = *runs[0];
  Parts parts(Metric::Busbw, evidence);
  for (const Measurement* run : oneOfEachSetOfNodes(runs)) {
    for (const int node : run->nodes) {
      parts.owe({node});
      parts.add({node}, *run);
    }
  }
  parts.holdTo([&](const Measurement& run) { return standardOfLog(run, evidence); });
  if (first.scope == Scope::Cluster && parts.havePeers()) holdToEachOther(parts, evidence.criteria);

  const bool isInsideNode = first.scope == Scope::Node;
  PartsRules rules;
  rules.isAboutIt = [&](const Finding& finding) {
    return isOfSpeed(finding) && finding.scope == first.scope && finding.test == first.test &&
           finding.setting == first.setting;
  };
  rules.canExplain = [&](const Finding& finding) {
    const bool canSlow = finding.symptom == Symptom::Slow || finding.symptom == Symptom::Transport;
    return canSlow && (!isInsideNode || finding.scope == Scope::Node);
  };
  rules.whyNoStandard = isInsideNode ? whyNotHeldToNvlink(first, evidence) : restrictionOf(first, evidence);
  if (rules.whyNoStandard.empty())
    rules.whyNoStandard =
        parts.havePeers() ? "it has no standard" : "it has no standard, and no three sets of nodes ran it";
  rules.ranks = static_cast<int>(first.nodes.size() * first.gpus.size());

  Check check{"logs", *first.test + " on " + counted(first.nodes.size(), "node"), counted(runs.size(), "run")};
  // The setting of a run on many nodes begins with their number.
  if (!first.setting->empty())
    check.subject = (first.scope == Scope::Cluster ? *first.test + " on " : check.subject + ", ") + *first.setting;
  check.isOfNetwork = !isInsideNode;
  judgeParts(parts, rules, evidence, assessment, check);
  if (first.scope == Scope::Cluster && check.figures) addRungOfLogs(runs, assessment);
  return check;
}

// Models whose NVLinks are as fast, such as the H100 and the H200, can stand in for each other.
void heedMixedModels(const Measurement& run, const Evidence& evidence, Check& check) {
  const Node& first = evidence.nodes[run.nodes[0]];
  for (const int member : run.nodes) {
    const Node& other = evidence.nodes[member];
    if (other.model() == first.model()) continue;
    const bool areAsFast = nvlinksOf(first) && nvlinksOf(other) && nvlinksOf(first)->rate == nvlinksOf(other)->rate;
    check.setResult(
        areAsFast ? Result::Warned : Result::NotJudged,
        first.name + " has " + first.model() + ", but ran with " + other.name + ", which has " + other.model());
    if (!areAsFast) return;
  }
}

// Logs have no inventory. What a run shows of its hosts stands in for it.
void addCheckOfLikeness(const Evidence& evidence, Assessment& assessment) {
  std::map<std::tuple<size_t, Text, Text>, size_t> usualGpus;
  for (const Measurement& run : evidence.measurements) {
    size_t& gpus = usualGpus[{run.nodes.size(), run.test, run.setting}];
    gpus = std::max(gpus, run.gpus.size());
  }
  Check check{"logs", "likeness of the hosts"};
  check.result = Result::Passed;
  for (const Measurement& run : evidence.measurements) {
    if (!run.endedWell() || check.result == Result::NotJudged) continue;
    if (!run.detail->empty()) check.setResult(Result::Warned, *run.detail);
    heedMixedModels(run, evidence, check);
    if (check.result == Result::NotJudged || run.gpus.size() == usualGpus[{run.nodes.size(), run.test, run.setting}])
      continue;
    check.setResult(Result::NotJudged, *run.detail);  // it says how many GPUs the other runs have
  }
  if (check.result != Result::Passed) assessment.checks.push_back(check);
}

}  // namespace

void addChecksOfLogs(const Evidence& evidence, Assessment& assessment) {
  // Fewer nodes first, and all_reduce before the others, so that the first finding is the plainest.
  std::map<std::tuple<size_t, bool, Text, Text, size_t>, Runs> byKind;
  for (const Measurement& run : evidence.measurements)
    byKind[{run.nodes.size(), *run.test != "all_reduce", run.test, run.setting, run.gpus.size()}].push_back(&run);
  for (const auto& [kind, runs] : byKind) assessment.checks.push_back(checkOfLogs(runs, evidence, assessment));

  addCheckOfLikeness(evidence, assessment);

  Check doubts{"logs", "agreement of the runs"};
  doubts.result = Result::Passed;
  for (const Scope scope : {Scope::Node, Scope::Rail}) heedDoubts(scope, assessment, doubts);
  if (doubts.result != Result::Passed) assessment.checks.push_back(doubts);
}

}  // namespace busbar::cluster
