// A host's RDMA ports, from sysfs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "util/wire.h"

namespace busbar {

struct RdmaPort {
  std::string name{};   // "mlx5_0:1"
  std::string state{};  // "ACTIVE", "DOWN" and so on
  double gigabits = 0;

  bool isActive() const { return state == "ACTIVE"; }
  BUSBAR_FIELDS(name, state, gigabits)
};

// Those that `rule`, a value of NCCL_IB_HCA, lets NCCL use.
std::vector<RdmaPort> readRdmaPorts(const std::string& rule, const std::string& folder = "/sys/class/infiniband");

// In GB/s: the commonest rate of the active ports, shared if there are more rails than such ports. Spare ports do not
// raise it, as they often serve storage.
std::optional<double> lineRateOfRail(const std::vector<RdmaPort>& ports, int rails);

}  // namespace busbar
