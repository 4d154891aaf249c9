// The nodes of a job, from what its processes say of themselves.
#pragma once

#include "cluster/discover/node_observer.h"
#include "cluster/model/node.h"
#include "job/identity.h"
#include "model/casualties.h"

namespace busbar::cluster {

// Where Slurm says that a process is.
struct ProcessLocation {
  Location location{};

  BUSBAR_FIELDS(location.switches, location.domain, location.block)
};

// In the order of their first ranks and then the absent ones, without inventories. `locations` is by process, or empty.
std::vector<Node> nodesOfJob(const Roster& roster, const std::vector<MissingNode>& absent,
                             const std::vector<ProcessLocation>& locations = {});

// What kept a node from getting the name, the place or the blame that the user expects.
std::vector<std::string> notesOnNames(const Roster& roster, const std::vector<MissingNode>& absent);

// `views` is by process.
void setInventories(const std::vector<ProcessView>& views, int ranksPerProcess, std::vector<Node>& nodes);

void markLostNodes(const std::vector<MissingNode>& dead, int ranksPerProcess, std::vector<Node>& nodes);

}  // namespace busbar::cluster
