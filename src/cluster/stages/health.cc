// What the nodes' own readings showed while the other stages ran.
#include "cluster/judge/inventory/under_load.h"
#include "cluster/judge/inventory/unused_ports.h"
#include "cluster/stages/stage.h"

namespace busbar::cluster::health {
namespace {

void judge(const Evidence& evidence, Assessment& assessment) {
  judgeUnderLoad(evidence, assessment);
  if (evidence.method.onGpus) listUnusedPorts(evidence, assessment);
}

}  // namespace

extern const Stage kStage{nullptr, judge};

}  // namespace busbar::cluster::health
