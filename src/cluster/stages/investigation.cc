#include "cluster/stages/investigation.h"

#include "cluster/checks/checks.h"
#include "cluster/judge/hindrances.h"
#include "cluster/judge/inventory/causes.h"
#include "cluster/judge/lifted_blame.h"

namespace busbar::cluster {

#define BUSBAR_STAGE(name)   \
  namespace name {           \
  extern const Stage kStage; \
  }
#include "cluster/stages/stages.def"
#undef BUSBAR_STAGE

namespace {

const Stage* const kStages[] = {
#define BUSBAR_STAGE(name) &name::kStage,
#include "cluster/stages/stages.def"
#undef BUSBAR_STAGE
};

int roundsBefore(const Round& round, const Evidence& evidence) {
  if (round.isSoak) return evidence.soak ? evidence.soak->rounds : 0;
  if (round.probes.empty()) return evidence.roundsOf(round.gpuRuns.at(0).test);
  return evidence.roundsOf(round.probes[0].tests.at(0).scope);
}

void runRound(const Stage& stage, Round& round, const Prober& prober, const GpuProber& gpuProber, Evidence& evidence) {
  round.number = 1 + roundsBefore(round, evidence);
  for (GpuRun& run : round.gpuRuns) run.round = round.number;
  const bool hasGpuRuns = !round.gpuRuns.empty();
  if (hasGpuRuns && round.isSoak) gpuProber.beginSoakRound(round);
  std::vector<Measurement> results = round.probes.empty() ? std::vector<Measurement>() : prober(round);
  const std::vector<GpuRun> gpuRuns = hasGpuRuns ? gpuProber.run(round) : std::vector<GpuRun>();
  if (stage.summarise != nullptr) return stage.summarise(results, gpuRuns, evidence);
  for (Measurement& result : results) {
    result.round = round.number;
    evidence.measurements.push_back(std::move(result));
  }
  evidence.gpuRuns.insert(evidence.gpuRuns.end(), gpuRuns.begin(), gpuRuns.end());
}

}  // namespace

void investigate(Evidence& evidence, const Prober& prober, const std::function<void()>& afterRound,
                 const GpuProber& gpuProber) {
  for (const Stage* stage : kStages) {
    while (stage->plan != nullptr) {
      std::vector<Round> rounds = stage->plan(evidence);
      if (rounds.empty()) break;
      for (Round& round : rounds) {
        runRound(*stage, round, prober, gpuProber, evidence);
        afterRound();
      }
    }
  }
}

Assessment assess(const Evidence& evidence) {
  Assessment assessment;
  for (const Stage* stage : kStages) {
    if (stage->judge != nullptr) stage->judge(evidence, assessment);
  }
  judgeChecks(evidence, assessment);
  excuseErrorsOfJob(evidence, assessment);
  excuseStrayCables(evidence, assessment);
  foldIntoCauses(assessment);
  foldIntoBusyGpus(evidence, assessment);
  foldIntoBinding(evidence, assessment);
  if (!evidence.method.ranProbes()) assessment.gaps.push_back({GapKind::MissingFromLogs});
  if (!evidence.method.notMeasured.empty()) assessment.gaps.push_back({GapKind::MissingFromRecord});
  return assessment;
}

}  // namespace busbar::cluster
