// Collectives of CPU memory, as rings and chains over the fabric.
#pragma once

#include "backend/backend.h"
#include "backend/host/fabric.h"

namespace busbar {

std::unique_ptr<Communicator> openHostCommunicator(Backend& backend, Fabric& fabric, const CommunicatorSpec& spec,
                                                   int rank);

}  // namespace busbar
