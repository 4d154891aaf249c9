#include "cluster/blame/analysis.h"

#include "cluster/blame/contest.h"
#include "cluster/blame/hidden_causes.h"
#include "cluster/blame/striping.h"

namespace busbar::cluster::blame {
namespace {

std::set<Symptom, std::greater<>> symptomsIn(const Observations& observations) {
  std::set<Symptom, std::greater<>> symptoms;
  for (const Meeting& meeting : observations.meetings) {
    forRuns(meeting, kAllRails, kAllTests, [&](const Run& run) {
      if (run.share < observations.slow) symptoms.insert(run.symptom);
    });
  }
  return symptoms;
}

}  // namespace

Analysis::Analysis(Observations observed, const Evidence& evidence, const Fabric& fabric)
    : observations(std::move(observed)),
      background(observations, evidence.nodeCount()),
      scene{observations, background, fabric, evidence.criteria},
      parts(listParts(observations, fabric)) {
  const Observations::Origin origin = observations.origin;
  const bool showsLoad = origin == Observations::Origin::Speeds || origin == Observations::Origin::Logs;
  if (!observations.stripedRuns.empty()) observations.striping = stripingOf(0, scene);
  for (const Symptom symptom : symptomsIn(observations)) {
    Contest contest(listTheories(parts, symptom, scene), scene, accepted);
    contest.acceptSteadyAndSure();
    if (symptom == Symptom::Slow && showsLoad && fabric.size() > 2) uplinks = weighUplinks(scene);
    contest.acceptRest();
  }
  if (!observations.ownCollisions.hosts.empty() && !uplinks.levelOfCollisions)
    uplinks.noteCollisions(observations.ownCollisions.level / scene.declaredShareOfTier(0));
  weighHiddenCauses(*this);
  findTwins(*this);
}

bool Analysis::hasDeadSpine() const {
  return std::any_of(accepted.begin(), accepted.end(),
                     [](const Theory& theory) { return theory.part->kind == PartKind::Spine && theory.isSure(); });
}

std::vector<int> Analysis::unjudged(Route route) const {
  // A host is accounted for once it has been slow with a proven partner.
  std::vector<bool> isAccountedFor(background.lanes());
  for (const Theory& theory : accepted) {
    if (!theory.isSureAndSteady() || theory.part->route != route) continue;
    const bool needsPartner = theory.part->nodes.size() > 1 && theory.part->kind != PartKind::Pair;
    for (const Witness& witness : theory.witnesses) {
      for (const int node : witness.meeting->nodes) {
        for (int rail = 0; rail < observations.rails && theory.part->has(node); ++rail) {
          const bool hadPartner = background.isProven(witness.meeting->partnerOf(node), route, rail);
          if (theory.isOn(rail) && (hadPartner || !needsPartner))
            isAccountedFor[background.laneOf(node, route, rail)] = true;
        }
      }
    }
  }
  std::vector<int> nodes;
  for (const int node : scene.fabric.nodes()) {
    bool isOpen = false;
    for (int rail = 0; rail < observations.rails; ++rail) {
      for (const End& end : background.endsOf(node, route, rail))
        isOpen |= end.best >= 0 && end.fastRuns == 0 && !isAccountedFor[background.laneOf(node, route, rail)];
    }
    if (isOpen) nodes.push_back(node);
  }
  return nodes;
}

}  // namespace busbar::cluster::blame
