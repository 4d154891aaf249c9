#include "cluster/discover/node_observer.h"

#include "backend/nccl_log/nccl_settings.h"
#include "cluster/discover/amd_gpu_reader.h"
#include "cluster/discover/device_settings.h"
#include "cluster/discover/nvml_gpu_reader.h"
#include "cluster/discover/pci_bus.h"
#include "cluster/discover/sysfs.h"
#include "runtime/consistency.h"
#include "util/clock.h"
#include "util/files.h"

namespace busbar::cluster {
namespace {

Settings factsOf(const RunInfo& run, const Environment& environment, const std::vector<DeviceInfo>& devices,
                 const SystemPaths& paths) {
  RunInfo withFiles;
  withFiles.versions = run.versions;
  withFiles.settings = run.settings;
  withFiles.settings.merge(Environment(ncclFileSettings(environment, paths.etc)).runSettings());
  return comparableFacts(withFiles, devices);
}

std::unique_ptr<GpuReader> readerOf(const DeviceInfo& device, bool onGpus, const SystemPaths& paths,
                                    const NvmlLibrary& nvml) {
  if (paths.vendor->isAmd()) return std::make_unique<AmdGpuReader>(paths.sys, device.pci + ".0");
  if (onGpus) return std::make_unique<NvmlGpuReader>(nvml, device.pci + ".0");
  return std::make_unique<NvmlGpuReader>(nvml, device.ordinal);
}

}  // namespace

std::vector<GpuTenants> readTenants(const std::vector<DeviceInfo>& devices, bool onGpus, const SystemPaths& paths) {
  const NvmlLibrary nvml(paths.nvml);
  std::vector<GpuTenants> tenants;
  for (const DeviceInfo& device : devices) {
    const std::unique_ptr<GpuReader> reader = readerOf(device, onGpus, paths, nvml);
    tenants.push_back(reader->isKnown() ? reader->readTenants() : GpuTenants{});
  }
  return tenants;
}

NodeObserver::NodeObserver(const RunInfo& run, const Environment& environment, const std::vector<DeviceInfo>& devices,
                           const std::string& unusableBecause, const SystemPaths& paths)
    : paths_(paths), nvml_(paths.nvml), began_(monotonicSeconds()) {
  const bool onGpus = run.options.backend != BackendKind::Host;
  const int ranks = run.options.ranksPerProcess();
  view_.facts = factsOf(run, environment, devices, paths);
  view_.unusableBecause = unusableBecause;
  view_.gpusInMachine = countGpusOnBus(paths.sys, *paths.vendor);
  // Each rank has a thread that waits for it, and one of the library's that moves its data.
  view_.coreUse = readCoreUse(paths.sys, 2 * ranks);
  view_.ports = readRdmaPorts(paths.sys, paths.dev, ncclSetting(environment, "NCCL_IB_HCA", paths.etc));
  for (const RdmaPort& port : view_.ports) {
    portErrorsAtStart_.push_back(readPortErrors(paths.sys, port));
    lossesAtStart_.push_back(readPortLosses(paths.sys, port));
  }
  for (const DeviceInfo& device : devices) addGpu(device, onGpus);
  view_.gpus.resize(ranks);
  view_.settings = readSettings(view_, devices, environment, paths);
  view_.serial = readValue(paths.sys + "/class/dmi/id/product_serial");
  sampler_.emplace(readers_);
}

void NodeObserver::addGpu(const DeviceInfo& device, bool onGpus) {
  Gpu& gpu = view_.gpus.emplace_back();
  if (onGpus) gpu = {device.uuid, device.pci + ".0", device.model};
  gpu.memoryRate = device.memoryRate;
  GpuReader& reader = *readers_.emplace_back(readerOf(device, onGpus, paths_, nvml_));
  if (reader.isKnown()) reader.readAll(gpu);
  const std::filesystem::path function = functionAt(paths_.sys, gpu.pci);
  gpu.rootPort = rootPortOf(function);
  gpu.narrowestAbove = narrowestLinkAbove(function);
  gpuErrorsAtStart_.push_back(reader.isKnown() ? reader.readErrors() : ErrorCounts());
}

void NodeObserver::setTenants(const std::vector<GpuTenants>& byRank) {
  for (size_t rank = 0; rank < byRank.size(); ++rank) view_.gpus.at(rank).tenants = byRank[rank];
}

const ProcessView& NodeObserver::lastView() const { return view_; }

void NodeObserver::beginLoad(int rankInProcess) { sampler_->setBusy(rankInProcess, true); }

void NodeObserver::endLoad(int rankInProcess) { sampler_->setBusy(rankInProcess, false); }

void NodeObserver::setTested(int rankInProcess, bool isTested) { sampler_->setTested(rankInProcess, isTested); }

RecentLoad NodeObserver::takeRecentLoad(int rankInProcess) { return sampler_->takeRecentLoad(rankInProcess); }

std::string NodeObserver::coresBeside(int rankInProcess) const {
  return readValue(functionAt(paths_.sys, view_.gpus.at(rankInProcess).pci) / "local_cpulist");
}

// A rise is kept even if the counter is then reset, or can no longer be read.
ProcessView NodeObserver::view() {
  for (size_t at = 0; at < view_.ports.size(); ++at) {
    RdmaPort& port = view_.ports[at];
    keepHighest(risesBetween(portErrorsAtStart_[at], readPortErrors(paths_.sys, port)), port.errorRises);
    // EFA and virtual functions have no such counter.
    if (port.isActive() && readPortState(paths_.sys, port) != port.state)
      keepHighest({{"link_downed", 1}}, port.errorRises);
  }
  for (size_t at = 0; at < readers_.size(); ++at) {
    const GpuReader& reader = *readers_[at];
    if (!reader.isKnown()) continue;
    Gpu& gpu = view_.gpus[at];
    reader.readDamage(gpu);
    keepHighest(risesBetween(gpuErrorsAtStart_[at], reader.readErrors()), gpu.errorRises);
    gpu.underLoad = sampler_->seenOf(static_cast<int>(at));
  }
  if (const auto loss = readingOfLoss(view_.ports, lossesAtStart_, paths_.sys)) view_.settings["packet_loss"] = *loss;
  view_.watchedSeconds = monotonicSeconds() - began_;
  return view_;
}

}  // namespace busbar::cluster
