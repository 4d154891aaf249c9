#include "driver/memory_budget.h"

#include <algorithm>

#include "util/text.h"

namespace busbar {

uint64_t agreeOnCapacity(Session& session, const std::vector<Rank>& ranks, uint64_t wanted) {
  Job& job = session.job();
  std::vector<uint64_t> usable;
  usable.reserve(ranks.size());
  for (const Rank& rank : ranks) usable.push_back(session.backend().usableBytes(rank.device->freeBytes()));
  const std::vector<std::vector<uint64_t>> all = job.gather(usable);

  std::map<std::string, uint64_t> sharers;
  for (const RankInfo& rank : session.info().ranks) ++sharers[rank.device.uuid];
  const uint64_t overhead = Buffers::overhead(*ranks[0].device, session.options().unalign);
  const uint64_t alignment = ranks[0].device->allocationAlignment();
  uint64_t capacity = wanted;
  job.together([&] {
    for (const RankInfo& rank : session.info().ranks) {
      const uint64_t share = all[rank.process][rank.rank % ranks.size()] / sharers[rank.device.uuid];
      if (share < overhead + 2 * alignment) {
        throw Error(kExitUnavailable,
                    format("device %d of host %s has no free memory", rank.device.ordinal, rank.node.c_str()));
      }
      capacity = std::min(capacity, (share - overhead) / 2 / alignment * alignment);
    }
  });
  return job.broadcast(capacity);
}

}  // namespace busbar
