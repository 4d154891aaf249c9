// What the nodes' own readings showed while the other stages ran.
#include "cluster/judge/inventory/under_load.h"
#include "cluster/stages/stage.h"

namespace busbar::cluster::health {

extern const Stage kStage{nullptr, judgeUnderLoad};

}  // namespace busbar::cluster::health
