#include "cluster/blame/symptoms.h"

#include "cluster/judge/transports.h"

namespace busbar::cluster::blame {
namespace {

int railOf(const Measurement& run) { return run.scope == Scope::Pair ? 0 : run.gpus.at(0); }

bool shunsRdma(const Measurement& run, const Evidence& evidence) {
  return run.transport->medium == Medium::Tcp && evidence.method.onGpus &&
         evidence.nodes[run.nodes[0]].inventory.lineRate && evidence.nodes[run.nodes[1]].inventory.lineRate;
}

bool missesRequired(const Transport& transport, const Criteria& criteria) {
  const RequiredTransport required = criteria.requiredTransport;
  return required != RequiredTransport::P2p && canTell(transport, required) && !meets(transport, required);
}

}  // namespace

Symptoms::Symptoms(const Evidence& evidence) : evidence_(evidence) {
  std::map<int, std::map<Interned<Transport>, int64_t>> counts;
  for (const Measurement& run : evidence.measurements) {
    if (run.isBetweenTwoNodes() && routeOf(run) == Route::Network) ++counts[railOf(run)][run.transport];
  }
  for (const auto& [rail, ofRail] : counts) usualByRail_[rail] = usualTransport(ofRail);
}

Symptom Symptoms::of(const Measurement& run) const {
  if (run.status == ProbeStatus::WrongData) return Symptom::WrongData;
  if (!run.endedWell()) return Symptom::Hang;
  const Transport& transport = *run.transport;
  if (routeOf(run) == Route::Nvlink)
    return !transport.name.empty() && transport.isNetwork() ? Symptom::Transport : Symptom::Slow;
  const bool isWeak = isWeaker(transport, usualByRail_.at(railOf(run))) ||
                      missesRequired(transport, evidence_.criteria) || shunsRdma(run, evidence_);
  return isWeak ? Symptom::Transport : Symptom::Slow;
}

Pattern patternOfTransport(const Measurement& run, const Evidence& evidence) {
  if (run.route == Route::Nvlink) return Pattern::LeftDomain;
  if (shunsRdma(run, evidence)) return Pattern::ShunsRdma;
  return missesRequired(*run.transport, evidence.criteria) ? Pattern::MissesRequired : Pattern::Plain;
}

}  // namespace busbar::cluster::blame
