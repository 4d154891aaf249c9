// Learns from NCCL's log, the only source there is, how each connection was made.
#pragma once

#include <set>
#include <string_view>

#include "backend/nccl_log/net_devices.h"
#include "model/transport.h"

namespace busbar {

class LogParser {
 public:
  // Returns whether the line is that of a new connection.
  bool read(std::string_view line);
  ConnectionCounts take(std::optional<int> device) { return takeCounts(byDevice_, device); }
  // These two are as Backend's.
  std::vector<std::string> takePorts(int device);
  int takeSendChannels(int device);

 private:
  Medium mediumOfNetwork(const std::string& name, bool gpuDirect) const;
  std::vector<std::string> portsOf(const std::string& network, Medium medium, const std::string& netDevice) const;

  std::string libfabricProvider_;
  std::map<int, ConnectionCounts> byDevice_;
  NetDevices netDevices_;
  std::map<int, std::set<std::string>> portsByDevice_;
  // Then by the two ranks, and by whether they serve sends or collectives.
  std::map<int, std::map<std::pair<std::string, bool>, int>> sendChannelsByDevice_;
};

}  // namespace busbar
