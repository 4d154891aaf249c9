// Learns from NCCL's log, the only source there is, how each connection was made.
#pragma once

#include <string_view>

#include "model/transport.h"

namespace busbar {

class LogParser {
 public:
  void read(std::string_view line);
  ConnectionCounts take(std::optional<int> device) { return takeCounts(byDevice_, device); }

 private:
  Medium mediumOfNetwork(const std::string& name) const;

  std::string libfabricProvider_;
  std::map<int, ConnectionCounts> byDevice_;
};

}  // namespace busbar
