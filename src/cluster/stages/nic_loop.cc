// With only one node, its GPUs send to each other out of one NIC and into another.
#include "cluster/judge/gpu_search.h"
#include "cluster/judge/rung.h"
#include "cluster/judge/series.h"
#include "cluster/judge/small_probes.h"
#include "cluster/judge/standards.h"
#include "cluster/judge/statistics.h"
#include "cluster/stages/stage.h"

namespace busbar::cluster::nic_loop {
namespace {

using GpuPair = std::pair<int, int>;

struct Loops {
  std::map<GpuPair, Series> bySender{};  // the sender first
  std::vector<double> figures{};
  Threshold threshold{};
  std::optional<Limit> capacity{};
  int node = 0;

  bool isBad(const Series& series) const { return series.failure() || threshold.isSlow(series.best()); }
  bool someAreBad() const {
    return std::any_of(bySender.begin(), bySender.end(), [&](const auto& loop) { return isBad(loop.second); });
  }
  bool someMissFloor() const {
    const auto misses = [&](const auto& loop) { return threshold.missesFloor(loop.second.best()); };
    return std::any_of(bySender.begin(), bySender.end(), misses);
  }
};

Loops loopsOf(const Evidence& evidence) {
  Loops loops;
  const Measurement* example = nullptr;
  for (const Measurement& run : evidence.measurements) {
    if (run.scope != Scope::Loop) continue;
    loops.node = run.nodes[0];
    loops.bySender[{run.gpus.at(0), run.gpus.at(1)}].add(run);
    if (!run.endedWell()) continue;
    loops.figures.push_back(run.busbw());
    example = &run;
  }
  if (example == nullptr) return loops;
  const Criteria& criteria = evidence.criteria;
  // Rails that differ by design are no peers of each other.
  const bool areAlike = !evidence.nodes[loops.node].inventory.railsDifferByDesign;
  loops.threshold = Threshold(areAlike ? upperQuartile(loops.figures) : mean(loops.figures), criteria.tolerance);
  loops.threshold.holdTo(standardOfSend(*example, evidence), loops.figures);
  loops.capacity = capacityOf(*example, evidence);
  return loops;
}

// Neighbours may share a NIC, so the first half meets the second. Only a bad loop earns more rounds, with new partners.
std::vector<Round> plan(const Evidence& evidence) {
  const std::vector<int> probed = evidence.probedNodes();
  if (!evidence.method.canLoopNics || probed.size() != 1) return {};
  const int done = evidence.roundsOf(Scope::Loop);
  const Loops loops = loopsOf(evidence);
  const int half = evidence.nodes[probed[0]].gpus() / 2;
  const bool isInDoubt = !loops.figures.empty() && (loops.someAreBad() || loops.someMissFloor());
  if (half == 0 || done >= kSlowRunsToBelieve || (done > 0 && !isInDoubt)) return {};
  Round round;
  for (int gpu = 0; gpu < half; ++gpu) {
    const int partner = half + (gpu + done) % half;
    const Measurement there{Scope::Loop, Route::Network, ProbeStatus::Ok, 0, std::string("send"),
                            {},          {probed[0]},    {gpu, partner}};
    Measurement back = there;
    back.gpus = {partner, gpu};
    // In a loop each GPU is alone in its node, to NCCL, so the loops of neighbouring GPUs may share a NIC.
    round.turns.push_back({round.probes.size()});
    round.probes.push_back({{there, back}});
  }
  return {round};
}

// Ends that no good loop cleared: 2 * rail for a sender, and one more for a receiver.
std::vector<int> badEndsOf(const Loops& loops) {
  std::map<GpuPair, bool> isBad;
  for (const auto& [gpus, series] : loops.bySender) isBad[{2 * gpus.first, 2 * gpus.second + 1}] = loops.isBad(series);
  return gpusCommonTo(isBad);
}

Finding findingOfLoops(const Loops& loops, const std::vector<int>& ends) {
  Series all;
  std::set<int> rails;
  int directions = 0;
  for (const int end : ends) {
    rails.insert(end / 2);
    directions |= static_cast<int>(end % 2 == 0 ? Direction::Send : Direction::Receive);
  }
  for (const auto& [gpus, series] : loops.bySender) {
    const bool concerns = ends.empty() || rails.count(gpus.first) > 0 || rails.count(gpus.second) > 0;
    if (concerns && loops.isBad(series)) all.add(series.failure() ? *series.worst : *series.fastest);
  }
  Finding finding = all.findingOf(all.failure().value_or(Symptom::Slow));
  if (!all.failure()) finding.comparison = loops.threshold.compare(all.best());
  finding.component = {ComponentKind::Host, {loops.node}};
  if (ends.empty()) return finding;
  finding.component = {
      ComponentKind::Rail, {loops.node}, "", {}, {rails.begin(), rails.end()}, static_cast<Direction>(directions)};
  finding.blamed = true;
  return finding;
}

void judge(const Evidence& evidence, Assessment& assessment) {
  const Loops loops = loopsOf(evidence);
  if (loops.bySender.empty()) return;
  // NCCL keeps peer access between ranks that share a GPU, whatever it is told. Such a loop met no NIC.
  const auto metNoNic = [](const auto& loop) { return !loop.second.example().transport->isNetwork(); };
  if (std::any_of(loops.bySender.begin(), loops.bySender.end(), metNoNic)) {
    assessment.gaps.push_back({GapKind::NetworkOfOneNode});
    return;
  }
  const auto isWrong = [](const auto& loop) { return loop.second.failure() == Symptom::WrongData; };
  const bool hadWrongData = std::any_of(loops.bySender.begin(), loops.bySender.end(), isWrong);
  // On a fabric whose rails are not joined, a healthy node cannot reach itself.
  if (loops.figures.empty() && !hadWrongData) return;
  if (!loops.figures.empty()) {
    const Measurement& example = loops.bySender.begin()->second.example();
    Rung& rung = assessment.ladder.emplace_back(rungOf(Level::NicLoop, example, loops.figures));
    rung.nodes = 1;
    if (loops.capacity) rung.held = {Metric::Busbw, rung.median, loops.capacity->expected, loops.capacity->reference};
  }
  if (!loops.someAreBad()) return;
  if (evidence.roundsOf(Scope::Loop) < kSlowRunsToBelieve && !hadWrongData) {
    assessment.gaps.push_back({GapKind::Unconfirmed, {loops.node}, {}, Scope::Loop});
    return;
  }
  const std::vector<int> ends = badEndsOf(loops);
  const bool railsAreAlike = !evidence.nodes[loops.node].inventory.railsDifferByDesign;
  Finding finding = findingOfLoops(loops, ends);
  spareIfTooSmall(evidence.method.probeBytes, finding);
  if (finding.symptom != Symptom::Slow || (!ends.empty() && railsAreAlike)) assessment.findings.push_back(finding);
}

}  // namespace

extern const Stage kStage{plan, judge};

}  // namespace busbar::cluster::nic_loop
