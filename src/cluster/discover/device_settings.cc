#include "cluster/discover/device_settings.h"

#include <algorithm>
#include <set>

#include "backend/machine/host_readings.h"
#include "backend/nccl_log/nccl_settings.h"
#include "cluster/discover/pci_bus.h"
#include "cluster/discover/sysfs.h"
#include "model/boards.h"
#include "util/files.h"
#include "util/text.h"

namespace busbar::cluster {
namespace {

namespace fs = std::filesystem;

// The first port that is amiss gives the words.
void noteOfPort(const RdmaPort& port, bool isAmiss, const std::string& text, Reading& reading) {
  if (!reading.isAmiss && (isAmiss || reading.text.empty())) reading = {isAmiss, port.name + " " + text};
  if (isAmiss) reading.ports.push_back(port.name);
}

class SettingsReader {
 public:
  SettingsReader(const ProcessView& view, const std::vector<DeviceInfo>& devices, const Environment& environment,
                 const SystemPaths& paths)
      : devices_(devices), environment_(environment), paths_(paths), cores_(view.coreUse.cores) {
    inventory_.gpus = view.gpus;
    inventory_.ports = view.ports;
    inventory_.gpusInMachine = view.gpusInMachine;
    chooseComputePorts(inventory_);
    ports_ = activeComputeCablesOf(inventory_);
  }

  Readings read() {
    HostUnderReading host{environment_, root_};
    for (const Gpu& gpu : inventory_.gpus) host.functions.push_back(functionAt(paths_.sys, gpu.pci));
    for (const RdmaPort* port : ports_) host.functions.push_back(functionAt(paths_.sys, port->pci));
    if (!devices_.empty()) host.hasDmaBuf = devices_[0].hasDmaBuf;
    readings_ = readHost(host);
    for (const RdmaPort* port : ports_) {
      readNicLink(*port);
      if (port->linkLayer == "Ethernet") readRoce(*port);
    }
    if (!ports_.empty() && readings_.count("gid_index") == 0)
      readings_["gid_index"] = readings_["mtu"] = {false, "the ports are not RoCE"};
    for (const Gpu& gpu : inventory_.gpus) readBinding(gpu);
    if (!devices_.empty()) readNvlink(inventory_.gpus[0], devices_[0]);
    readTopologyFile();
    return readings_;
  }

 private:
  std::string setting(const char* name) const { return ncclSetting(environment_, name, paths_.etc); }

  // A link that is slower than its slot does no harm while it still carries the port.
  void readNicLink(const RdmaPort& port) {
    const fs::path function = functionAt(paths_.sys, port.pci);
    const PcieLink now = currentLinkOf(function);
    const PcieLink best = bestLinkOfSlot(function);
    if (function.empty() || now.rate() == 0 || port.linkLayer == "EFA") return;
    noteOfPort(port, now.rate() < std::min(best.rate(), port.gigabits / 8),
               format("has PCIe %d x%d, of %d x%d", now.generation, now.width, best.generation, best.width),
               readings_["nic_link"]);
  }

  void readRoce(const RdmaPort& port) {
    if (const std::string mtu = readPortMtu(paths_.sys, port); !mtu.empty()) {
      Reading& reading = readings_["mtu"];
      mtus_.insert(mtu);
      reading = {mtus_.size() > 1, "the MTU is " + join({mtus_.begin(), mtus_.end()}, " and ")};
    }
    const std::string index = setting("NCCL_IB_GID_INDEX");
    if (index.empty() || startsWith(index, "-")) {
      readings_["gid_index"] = {false, "NCCL chooses the index itself"};
      return;
    }
    const fs::path folder = folderOfPort(paths_.sys, port);
    const std::string gid = readValue(folder / "gids" / index);
    const std::string type = readValue(folder / "gid_attrs/types" / index);
    std::string fault;
    if (startsWith(gid, "fe80")) fault = "a link-local address";
    if (!type.empty() && type != "RoCE v2") fault = "an address of " + type;
    if (gid.find_first_not_of("0:") == std::string::npos) fault = "no address";
    noteOfPort(port, !fault.empty(),
               "has " + (fault.empty() ? "a RoCE v2 address" : fault) + " at NCCL_IB_GID_INDEX=" + index,
               readings_["gid_index"]);
  }

  void readBinding(const Gpu& gpu) {
    const std::string list = readValue(functionAt(paths_.sys, gpu.pci) / "local_cpulist");
    const std::vector<int> beside = coresIn(list);
    if (beside.empty() || cores_.empty() || readings_["far_socket"].isAmiss) return;
    const bool isFar = std::find_first_of(cores_.begin(), cores_.end(), beside.begin(), beside.end()) == cores_.end();
    readings_["far_socket"] = {isFar, "it has " + numbered("core", cores_) + ", and its GPU lies beside " + list};
  }

  void readNvlink(const Gpu& gpu, const DeviceInfo& device) {
    const Board* board = boardOf(gpu.model);
    if (board == nullptr) return;
    if (board->isHopperOrLater && setting("NCCL_NVLS_ENABLE") == "0") {
      readings_["nvls"] = {true, "NCCL_NVLS_ENABLE=0"};
    } else if (board->isHopperOrLater && device.hasMulticast && inventory_.gpusInMachine > 2) {
      readings_["nvls"] = {!*device.hasMulticast,
                           *device.hasMulticast ? "the GPU has multicast" : "the driver offers no multicast"};
    }
    if (board->mayJoinNodes) {
      const bool hasNone = listFolder(fs::path(paths_.dev) / "nvidia-caps-imex-channels").empty();
      readings_["imex"] = {hasNone, hasNone ? "the job has no channel" : "the job has a channel"};
    }
    for (const Gpu& each : inventory_.gpus) {
      if (!each.fabricFault.empty())
        readings_["fabric_health"] = {true, "GPU " + each.pci + " reports " + each.fabricFault};
    }
    if (gpu.fabricState == FabricState::Completed)
      readings_.try_emplace("fabric_health", Reading{false, "it reports no fault"});
  }

  // AWS's plugin brings its own file.
  void readTopologyFile() {
    if (ports_.size() < 2 || ports_[0]->linkLayer == "EFA") return;
    const auto liesBesideGpu = [&](const RdmaPort* port) { return port->rootPort == inventory_.gpus[0].rootPort; };
    const bool needsOne = isVirtualMachine(root_) && std::none_of(ports_.begin(), ports_.end(), liesBesideGpu);
    const std::string given = setting("NCCL_TOPO_FILE");
    const fs::path file = given.empty() ? root_ / "var/run/nvidia-topologyd/virtualTopology.xml" : fs::path(given);
    if (!needsOne || !resolved(file).empty()) {
      readings_["topology_file"] = {false, needsOne ? "NCCL has a file" : "the PCI bus shows it"};
    } else {
      readings_["topology_file"] = {true, given.empty() ? "NCCL_TOPO_FILE is unset" : given + " does not exist"};
    }
  }

  const std::vector<DeviceInfo>& devices_;
  const Environment& environment_;
  const SystemPaths& paths_;
  const fs::path root_ = fs::path(paths_.sys).parent_path();
  const std::vector<int>& cores_;
  Inventory inventory_;
  std::vector<const RdmaPort*> ports_;
  std::set<std::string> mtus_;
  Readings readings_;
};

}  // namespace

Readings readSettings(const ProcessView& view, const std::vector<DeviceInfo>& devices, const Environment& environment,
                      const SystemPaths& paths) {
  return SettingsReader(view, devices, environment, paths).read();
}

std::optional<Reading> readingOfLoss(const std::vector<RdmaPort>& ports, const std::vector<ErrorCounts>& before,
                                     const std::string& sys) {
  constexpr int64_t kLeastThatSlows = 100;  // each costs a retransmission, and a healthy port has a few
  std::optional<Reading> reading;
  for (size_t at = 0; at < ports.size(); ++at) {
    if (before[at].empty() || ports[at].isManagement) continue;
    const ErrorRises rises = risesBetween(before[at], readPortLosses(sys, ports[at]));
    const auto most =
        std::max_element(rises.begin(), rises.end(), [](const auto& a, const auto& b) { return a.second < b.second; });
    const bool isAmiss = most != rises.end() && most->second >= kLeastThatSlows;
    if (!reading) reading.emplace();
    noteOfPort(ports[at], isAmiss,
               isAmiss ? "counted " + groupDigits(most->second) + " more " + most->first : "counted few losses",
               *reading);
  }
  return reading;
}

}  // namespace busbar::cluster
