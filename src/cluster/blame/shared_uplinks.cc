#include "cluster/blame/shared_uplinks.h"

#include <algorithm>

namespace busbar::cluster::blame {

Exchanges Exchanges::inOwnLeafOf(const Theory& host) {
  Exchanges exchanges;
  for (const Meeting* meeting : host.part->meetings) {
    if (!meeting->isExposed()) exchanges.add(*meeting, host.rail);
  }
  return exchanges;
}

void Exchanges::add(const Meeting& flow, int rail) {
  RunningMean ofRails;
  forRuns(flow, rail, kExchangeOnly, [&](const Run& run) { ofRails.add(run.share); });
  if (ofRails.sum > 0) byMoment[{flow.round, flow.slice}].add(ofRails.value());
}

bool Exchanges::divideWith(const Exchanges& others, double capacity, const Observations& observations) const {
  const auto addsUp = [&](const auto& own) {
    const auto theirs = others.byMoment.find(own.first);
    return theirs != others.byMoment.end() && observations.areAlike(own.second.sum + theirs->second.sum, capacity);
  };
  return std::count_if(byMoment.begin(), byMoment.end(), addsUp) >= 2;
}

bool Exchanges::sinkWith(const Exchanges& others, double level, const Observations& observations) const {
  int times = 0;
  for (const auto& [moment, own] : byMoment) {
    const auto theirs = others.byMoment.find(moment);
    if (theirs == others.byMoment.end()) continue;
    if (!observations.areAlike(own.value(), theirs->second.value())) return false;
    if (own.value() < observations.slow * observations.slow * level) ++times;
  }
  return times >= 2;
}

bool WeakUplinks::mayHoldBack(const Theory& host, const Observations& observations) const {
  if (host.symptom != Symptom::Slow || !host.isSteady() || host.rail != rail) return false;
  Exchanges own;
  for (const Meeting* meeting : host.part->meetings) {
    if (!part->has(meeting->partnerOf(host.part->nodes[0]))) own.add(*meeting, rail);
  }
  // Alone, it would get what they carry with its flow among the others.
  double capacity = 0;
  for (const auto& [moment, others] : flows.byMoment) {
    const auto beside = own.byMoment.find(moment);
    capacity = std::max(capacity, others.sum + (beside == own.byMoment.end() ? 0 : beside->second.sum));
  }
  // Or what one of them carries, where a hash picks it.
  float fastest = 0;
  for (const Meeting* flow : part->meetings) fastest = std::max(fastest, bestSpeedOf(*flow, rail, kAllTests));
  if (observations.areRoutesHashed() && observations.areAlike(fastest, host.level)) return true;
  return observations.areAlike(capacity, host.level) || own.sinkWith(flows, host.level, observations);
}

std::vector<WeakUplinks> weakUplinksOf(const Analysis& analysis) {
  std::vector<WeakUplinks> all;
  for (const Theory& theory : analysis.accepted) {
    if (theory.part->kind == PartKind::Uplinks && theory.symptom == Symptom::Slow && theory.score() > 0)
      all.push_back({theory.part, theory.rail});
  }
  for (const Shortfall& weak : analysis.uplinks.shortfalls) {
    if (weak.set == kWholeTier) continue;
    const int member = analysis.scene.fabric.tiers()[weak.tier].sets()[weak.set].nodes[0];
    for (const Part& part : analysis.parts) {
      if (part.kind == PartKind::Uplinks && part.nearest == weak.tier + 1 && part.has(member))
        all.push_back({&part, weak.rail});
    }
  }
  for (WeakUplinks& weak : all) {
    for (const Meeting* flow : weak.part->meetings) weak.flows.add(*flow, weak.rail);
  }
  return all;
}

}  // namespace busbar::cluster::blame
