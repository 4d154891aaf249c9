// Reads what one process can see of its node: at the start, while probes run, and whenever it is asked again.
#pragma once

#include <optional>

#include "backend/nvml/nvml_library.h"
#include "cluster/discover/cores.h"
#include "cluster/discover/load_sampler.h"
#include "cluster/model/inventory.h"
#include "model/run_info.h"
#include "model/vendor.h"

namespace busbar::cluster {

struct SystemPaths {
  std::string sys = "/sys";
  std::string dev = "/dev";
  std::string etc = "/etc";
  std::string nvml = kNvmlLibrary;
  const Vendor* vendor = &builtFor();  // whose GPUs are looked for there
};

struct ProcessView {
  Settings facts{};
  std::string unusableBecause{};
  std::vector<Gpu> gpus{};  // one per rank
  int gpusInMachine = 0;
  std::vector<RdmaPort> ports{};
  CoreUse coreUse{};
  double watchedSeconds = 0;  // between the first and the latest reading of the error counters
  Readings settings{};
  std::string serial{};

  BUSBAR_FIELDS(facts, unusableBecause, gpus, gpusInMachine, ports, coreUse, watchedSeconds, settings, serial)
};

// The views of a node's processes, in the order of their ranks.
Inventory inventoryOf(const std::vector<ProcessView>& views);

// For before the job opens any GPU, when whatever shows is somebody else's: inside a container, the driver's ids of
// processes cannot be matched with the job's.
std::vector<GpuTenants> readTenants(const std::vector<DeviceInfo>& devices, bool onGpus, const SystemPaths& paths = {});

class NodeObserver {
 public:
  // `devices` has those of the process's ranks, or none if they are unusable. With the host backend, the GPU of a
  // device is the one that NVML numbers as its ordinal.
  NodeObserver(const RunInfo& run, const Environment& environment, const std::vector<DeviceInfo>& devices,
               const std::string& unusableBecause, const SystemPaths& paths = {});

  void setTenants(const std::vector<GpuTenants>& byRank);

  // As it was last read. It costs nothing, whereas view() asks NVML about every link.
  const ProcessView& lastView() const;

  // Between these calls, a thread of the observer samples the GPU of that rank of the process. Any thread may call
  // them, and they return at once.
  void beginLoad(int rankInProcess);
  void endLoad(int rankInProcess);
  // The same for a test of the GPU itself.
  void setTested(int rankInProcess, bool isTested);
  RecentLoad takeRecentLoad(int rankInProcess);

  // Such as "0-47,96-143"; "" if unknown.
  std::string coresBeside(int rankInProcess) const;

  // The first reading, with all that has gone wrong since: error counters, damage, and the samples under load.
  ProcessView view();

 private:
  void addGpu(const DeviceInfo& device, bool onGpus);

  const SystemPaths paths_;
  const NvmlLibrary nvml_;
  const double began_;
  ProcessView view_;
  GpuReaders readers_;
  std::vector<ErrorCounts> gpuErrorsAtStart_;
  std::vector<ErrorCounts> portErrorsAtStart_;
  std::vector<ErrorCounts> lossesAtStart_;
  std::optional<LoadSampler> sampler_;  // last, as its thread uses the readers
};

}  // namespace busbar::cluster
