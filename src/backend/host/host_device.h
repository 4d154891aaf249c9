// CPU memory in the role of a GPU. Work is done as it is enqueued.
#pragma once

#include "backend/device.h"

namespace busbar {

std::unique_ptr<Device> openHostDevice();

}  // namespace busbar
