// The collectives over the whole cluster, and again over the nodes that nothing blames.
#include <algorithm>

#include "cluster/checks/parts.h"
#include "cluster/checks/prediction.h"
#include "cluster/judge/node_design.h"
#include "cluster/judge/rung.h"
#include "util/text.h"

namespace busbar::cluster::checks {
namespace {

// The runs of one collective over one set of nodes. Among many ranks, alltoall runs in slices of them.
struct Pass {
  std::vector<int> nodes{};
  std::vector<const Measurement*> runs{};
  bool withoutCulprits = false;
};

// The second is empty unless some nodes were left out. Each pass begins with an all_reduce over all of its nodes.
std::array<Pass, 2> passesOf(const std::string& test, const Evidence& evidence) {
  std::array<Pass, 2> passes{Pass{evidence.probedNodes()}, Pass{{}, {}, true}};
  Pass* current = passes.data();
  for (const Measurement& run : evidence.measurements) {
    if (run.scope != Scope::Cluster) continue;
    if (*run.test == "all_reduce" && run.nodes.size() < passes[0].nodes.size()) {
      current = &passes[1];
      current->nodes = run.nodes;
    }
    if (*run.test == test) current->runs.push_back(&run);
  }
  return passes;
}

Standard standardOf(const Measurement& run, const Pass& pass, const Evidence& evidence, const Assessment& assessment) {
  const Criteria& criteria = evidence.criteria;
  const bool isAlltoall = *run.test == "alltoall";
  Standard standard;
  if (*run.test == "all_reduce") standard.addGate(kClusterGate, criteria);
  if (isAlltoall) standard.addGate(kAlltoallGate, criteria);
  if (criteria.baseline && criteria.baseline->ranks == ranksOf(pass.nodes, evidence)) {
    const Baseline& baseline = *criteria.baseline;
    // A larger size is no slower, so the baseline of a smaller one still holds.
    const bool isLargeEnough = isAlltoall || bytesOf(run, evidence) >= baseline.wholeClusterBytes;
    if (isLargeEnough && baseline.wholeCluster.count(*run.test) > 0)
      standard.addBaseline(baseline.wholeCluster.at(*run.test), toleranceOf(criteria));
  }
  if (isAlltoall && criteria.minAlltoallBusbw) return standard;
  std::optional<Limit> prediction = predictionOfProbe(run, evidence, assessment);
  if (!prediction) return standard;
  // Where the links' own figures jitter, so does what they predict.
  const auto isJitter = [](const Gap& gap) { return gap.kind == GapKind::Jitter; };
  const bool hasOwnFloor = !isAlltoall && criteria.minClusterBusbw;
  if (hasOwnFloor || std::any_of(assessment.gaps.begin(), assessment.gaps.end(), isJitter))
    prediction->margin.fails = 0;
  standard.add(*prediction);
  return standard;
}

void addRung(const Pass& pass, const Parts& parts, const Evidence& evidence, Assessment& assessment) {
  std::vector<double> figures;
  const Measurement* example = nullptr;
  for (const Measurement* run : pass.runs) {
    if (!run->endedWell()) continue;
    figures.push_back(run->busbw());
    example = run;
  }
  if (example == nullptr) return;
  Rung rung = rungOf(Level::WholeCluster, *example, figures);
  rung.nodes = static_cast<int>(example->nodes.size());
  rung.gpus = ranksOf(example->nodes, evidence);
  rung.withoutCulprits = pass.withoutCulprits;
  for (const Limit& limit : parts.all().at({example->nodes[0]}).standard.limits()) {
    if (limit.reference == Reference::Prediction)
      rung.held = {Metric::Busbw, rung.median, limit.expected, Reference::Prediction};
  }
  assessment.ladder.push_back(rung);
  if (pass.withoutCulprits) return;
  if (example->nodes.size() < pass.nodes.size()) assessment.gaps.push_back({GapKind::AlltoallBetweenSlices});
  const std::optional<Baseline>& baseline = evidence.criteria.baseline;
  if (baseline && baseline->ranks != ranksOf(pass.nodes, evidence) && *example->test == "all_reduce")
    assessment.gaps.push_back({GapKind::BaselineOfOtherSize});
}

void judgePass(const Pass& pass, const Evidence& evidence, Assessment& assessment, Check& check) {
  Parts parts(Metric::Busbw, evidence);
  for (const int node : pass.nodes) parts.owe({node});
  for (const Measurement* run : pass.runs) {
    for (const int node : run->nodes) parts.add({node}, *run);
  }
  parts.holdTo([&](const Measurement& run) { return standardOf(run, pass, evidence, assessment); });
  parts.ignorePeers();
  // Slices that run side by side divide the fabric unevenly.
  constexpr double kDueShareOfSlice = 0.75;
  for (auto& [id, part] : parts.all()) {
    if (part.run != nullptr && part.run->nodes.size() < pass.nodes.size()) part.dueShare = kDueShareOfSlice;
  }

  PartsRules rules;
  rules.isAboutIt = [](const Finding&) { return false; };
  rules.canExplain = [&](const Finding& finding) {
    const bool canSlow =
        finding.symptom != Symptom::WrongData && finding.symptom != Symptom::Inventory && finding.scope != Scope::Gpu;
    return (canSlow || (finding.inventory && finding.blamed)) && !(pass.withoutCulprits && finding.blamed);
  };
  rules.whyNoStandard = evidence.method.ranksShareGpus ? kSharedGpu : "nothing predicts it at this size";
  rules.ranks = ranksOf(pass.nodes, evidence);
  rules.withoutCulprits = pass.withoutCulprits;
  check.over = counted(rules.ranks, "GPU");
  check.isOfNetwork = true;
  judgeParts(parts, rules, evidence, assessment, check);
  addRung(pass, parts, evidence, assessment);
}

std::string whyNoCollective(const Evidence& evidence) {
  if (!evidence.method.ranProbes()) return kNotInLogs;
  return ranksOf(evidence.probedNodes(), evidence) < 2 ? "there is only one rank" : "";
}

// The check's key is the collective's name.
void judgeCollective(const Evidence& evidence, Assessment& assessment, Check& check) {
  const auto [ofAll, ofOthers] = passesOf(check.key, evidence);
  judgePass(ofAll, evidence, assessment, check);
  if (ofOthers.runs.empty()) return;
  Check unlisted;  // only its findings count: the check is of all nodes
  judgePass(ofOthers, evidence, assessment, unlisted);
}

}  // namespace

namespace all_reduce {
extern const CheckKind kCheck{whyNoCollective, judgeCollective};
}
namespace all_gather {
extern const CheckKind kCheck{whyNoCollective, judgeCollective};
}
namespace alltoall {
extern const CheckKind kCheck{whyNoCollective, judgeCollective};
}

}  // namespace busbar::cluster::checks
