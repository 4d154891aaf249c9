// How data travels between ranks.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "model/options.h"
#include "util/wire.h"

namespace busbar {

enum class Medium {
  PeerAccess,    // NVLink or PCIe
  SharedMemory,  // through the host's memory
  Rdma,
  Tcp,
  OtherNetwork,  // a plugin of which we cannot tell
};

struct Transport {
  std::string name{};  // "NET/IB", "P2P/CUMEM"
  Medium medium = Medium::OtherNetwork;
  bool gpuDirect = false;
  bool showsGpuDirect = true;  // false for a log that names the network, but lists no connection

  bool isNetwork() const { return medium != Medium::PeerAccess && medium != Medium::SharedMemory; }
  // Higher is better; 0 if it cannot be told.
  int grade() const {
    if (medium == Medium::OtherNetwork) return 0;
    if (medium == Medium::Tcp) return 1;
    if (medium == Medium::Rdma) return gpuDirect ? 3 : 2;
    return medium == Medium::SharedMemory ? 4 : 5;
  }
  std::string label() const { return gpuDirect ? name + "/GDRDMA" : name; }
  // By label, so that lists of them read well. One name can have two media, as libfabric's has.
  bool operator<(const Transport& other) const {
    return std::tuple(label(), medium, gpuDirect, showsGpuDirect) <
           std::tuple(other.label(), other.medium, other.gpuDirect, other.showsGpuDirect);
  }

  BUSBAR_FIELDS(name, medium, gpuDirect)
};

// Whether enough is known of a transport to hold it to --require-transport.
inline bool canTell(const Transport& transport, RequiredTransport required) {
  const bool hidesGpuDirect = transport.medium == Medium::Rdma && !transport.showsGpuDirect;
  return !transport.name.empty() && !(required == RequiredTransport::Gdr && hidesGpuDirect);
}

inline bool meets(const Transport& transport, RequiredTransport required) {
  if (required == RequiredTransport::Any) return true;
  if (required == RequiredTransport::P2p) return transport.medium == Medium::PeerAccess;
  return transport.medium == Medium::Rdma && (required == RequiredTransport::Rdma || transport.gpuDirect);
}

using ConnectionCounts = std::map<Transport, int>;

// Removes and adds up the counts of one device, or of all.
inline ConnectionCounts takeCounts(std::map<int, ConnectionCounts>& byDevice, std::optional<int> device) {
  ConnectionCounts taken;
  for (auto& [owner, counts] : byDevice) {
    if (device.value_or(owner) != owner) continue;
    for (const auto& [transport, count] : std::exchange(counts, {})) taken[transport] += count;
  }
  return taken;
}

struct TransportUse {
  Transport transport;
  int connections = 0;
  std::vector<std::string> hosts;
};

}  // namespace busbar
