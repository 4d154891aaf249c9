// How large a buffer every rank of the job can hold.
#pragma once

#include "bench/rank.h"
#include "driver/session.h"

namespace busbar {

// `wanted`, or less. Ranks that share a device share its free memory. Call it before any process allocates buffers.
uint64_t agreeOnCapacity(Session& session, const std::vector<Rank>& ranks, uint64_t wanted);

}  // namespace busbar
