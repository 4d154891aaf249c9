#include "cluster/judge/gpu_standings.h"

#include "cluster/judge/hindrances.h"
#include "cluster/judge/statistics.h"
#include "cluster/model/check.h"

namespace busbar::cluster {
namespace {

// Chance slows a test but never speeds one up, so the best figure is the true one.
void addRun(const GpuRun& run, const GpuRules& rules, GpuStanding& standing) {
  if (run.failed()) {
    if (standing.failure == nullptr || run.result.status > standing.failure->result.status) standing.failure = &run;
    return;
  }
  if (!run.result.figure) {
    standing.leftOut = &run;
    return;
  }
  ++standing.runs;
  if (run.isAlone) standing.alone = &run;
  const bool counts = !run.isAlone || rules.marginOfSharedPart;
  if (counts && (standing.best == nullptr || run.result.figure > standing.figure())) standing.best = &run;
}

std::optional<double> figureInBaseline(GpuTest test, const Gpu& gpu, const Criteria& criteria) {
  if (!criteria.baseline) return std::nullopt;
  const auto& byModel = criteria.baseline->gpuFigures;
  const auto ofModel = byModel.find(gpu.model);
  if (ofModel == byModel.end() || ofModel->second.count(test) == 0) return std::nullopt;
  return ofModel->second.at(test);
}

// Under the peers or the baseline.
Margin marginOf(const GpuRules& rules, const Criteria& criteria) {
  return rules.marginOfSharedPart.value_or(toleranceOf(criteria));
}

void holdToEachOther(const std::vector<GpuStanding*>& alike, const GpuRules& rules, const Criteria& criteria) {
  std::vector<double> figures;
  for (const GpuStanding* standing : alike) figures.push_back(standing->figure());
  const double usual = upperQuartile(figures);
  const double fastest = quantile(figures, 1);
  Standard standard(metricOf(rules.test));
  standard.add(limitOfPeers(usual, marginOf(rules, criteria)));
  // Where most are slow, the few good ones show it.
  if (!rules.marginOfSharedPart)
    standard.add({Reference::Peers, fastest, {0, widestShareOf(criteria)}, "the fastest's " + figureText(fastest)});
  for (GpuStanding* standing : alike) {
    standing->peers = alike.size();
    standing->usual = usual;
    if (alike.size() > 1) standing->ofPeers = standard;
  }
}

}  // namespace

std::optional<Comparison> GpuStanding::failureOf(double figure) const {
  const std::optional<Comparison> lag = ofPeers.failureOf(figure);
  return lag ? lag : standard.failureOf(figure);
}

std::optional<Comparison> GpuStanding::warningOf(double figure) const {
  const std::optional<Comparison> lag = ofPeers.warningOf(figure);
  return lag ? lag : standard.warningOf(figure);
}

std::vector<GpuStanding> gpuStandingsOf(const GpuRules& rules, const Evidence& evidence) {
  std::map<GpuId, GpuStanding> byGpu;
  for (const GpuRun& run : evidence.gpuRuns) {
    if (run.test == rules.test) addRun(run, rules, byGpu[run.id]);
  }
  const std::set<GpuId> busy = busyGpusOf(evidence);
  std::vector<GpuStanding> standings;
  for (const GpuId id : evidence.distinctGpus()) {
    GpuStanding& standing = standings.emplace_back(byGpu[id]);
    standing.id = id;
    standing.isBusy = busy.count(id) > 0;
  }

  // Cards of one model sit in slots of different widths, so a shared part is alike only where the hardware's limit is.
  std::map<std::pair<std::string, double>, std::vector<GpuStanding*>> byKind;
  for (GpuStanding& standing : standings) {
    if (!standing.canBeJudged()) continue;
    const Gpu& gpu = evidence.gpuOf(standing.id);
    const std::optional<Limit> hardware = rules.limitOfHardware(gpu, standing.best->result);
    standing.standard = Standard(metricOf(rules.test));
    if (hardware) standing.standard.add(*hardware);
    standing.standard.addBaseline(figureInBaseline(rules.test, gpu, evidence.criteria),
                                  marginOf(rules, evidence.criteria));
    byKind[{gpu.model, hardware && rules.marginOfSharedPart ? hardware->expected : 0}].push_back(&standing);
  }
  for (const auto& [kind, alike] : byKind) holdToEachOther(alike, rules, evidence.criteria);
  // A process that only copies, or that computes under MPS, shows in no reading and takes no turns.
  for (GpuStanding& standing : standings) {
    if (standing.canBeJudged() && standing.runs >= rules.runsToBelieve() && standing.failureOf(standing.figure()))
      standing.isBusy = evidence.gpuOf(standing.id).hasOtherUsers();
  }
  return standings;
}

}  // namespace busbar::cluster
