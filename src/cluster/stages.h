// Each stage is two pure functions of the evidence: one plans its next round, which is empty once the stage is over,
// and one adds what the stage shows to an assessment.
#pragma once

#include "cluster/evidence.h"

namespace busbar {

constexpr int kMostRailRounds = 6;  // --all-pairs aside

void assessInventory(const Evidence& evidence, Assessment& assessment);
// Whether the nodes differ in a way that would hang any collective.
bool inventoryForbidsProbes(const Evidence& evidence);

Round planNodeRound(const Evidence& evidence);
void assessNodes(const Evidence& evidence, Assessment& assessment);

Round planRailRound(const Evidence& evidence);
void assessRails(const Evidence& evidence, Assessment& assessment);

// Turns a stage's slow findings into mere suspects where its speeds are too unsteady to bear them out.
void withdrawWhatScatterExplains(const Evidence& evidence, Stage stage, Assessment& assessment);

// These two build on the findings of the earlier stages.
Round planClusterRound(const Evidence& evidence, const Assessment& soFar);
void assessWholeCluster(const Evidence& evidence, Assessment& assessment);

}  // namespace busbar
