#include "cluster/judge/transports.h"

#include <algorithm>

namespace busbar::cluster {

const Transport* usualTransport(const std::map<Interned<Transport>, int64_t>& probesByTransport) {
  std::vector<std::pair<const Transport*, int64_t>> known;
  int64_t probes = 0;
  for (const auto& [transport, count] : probesByTransport) {
    if (transport->name.empty()) continue;
    known.emplace_back(&*transport, count);
    probes += count;
  }
  std::stable_sort(known.begin(), known.end(),
                   [](const auto& a, const auto& b) { return a.first->grade() > b.first->grade(); });
  // One bad host of three is in two probes of three, so a fifth is enough to set the standard.
  int64_t better = 0;
  for (const auto& [transport, count] : known) {
    better += count;
    if (5 * better >= probes) return transport;
  }
  return nullptr;
}

bool isWeaker(const Transport& transport, const Transport* usual) {
  if (usual == nullptr || transport.name.empty()) return false;
  if (!transport.showsGpuDirect && transport.medium != Medium::Tcp) return false;
  if (usual->gpuDirect && transport.isNetwork() && !transport.gpuDirect) return true;
  return transport.grade() > 0 && transport.grade() < usual->grade();
}

}  // namespace busbar::cluster
