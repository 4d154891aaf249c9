// Which RDMA ports NCCL's numbered network devices stand for.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace busbar {

class NetDevices {
 public:
  // The text of an INFO line. NCCL and the plugins of HPC-X word these alike.
  void read(std::string_view text);

  // Such as "mlx5_0:1"; several for merged NICs, and none if the log has not named the device.
  std::vector<std::string> portsOf(const std::string& network, int device) const;

 private:
  using NamesByDevice = std::map<int, std::vector<std::string>>;

  void readList(std::string_view list);

  // A network lists its ports before the log gives its name. From 2.29.7, NCCL's own network may list them again, in
  // another order, after a plugin has been chosen.
  NamesByDevice lastListed_;
  std::map<std::string, NamesByDevice> listedByNetwork_;
  NamesByDevice merged_;  // names of NICs
};

}  // namespace busbar
