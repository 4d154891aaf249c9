#include "cluster/discover/node_observer.h"

#include <algorithm>

#include "backend/nccl_log/nccl_settings.h"
#include "cluster/discover/amd_gpu_reader.h"
#include "cluster/discover/load_sampler.h"
#include "cluster/discover/nvml_gpu_reader.h"
#include "cluster/discover/pci_bus.h"
#include "cluster/discover/sysfs.h"
#include "runtime/consistency.h"
#include "util/clock.h"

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

}  // namespace

struct NodeObserver::State {
  explicit State(const SystemPaths& paths) : sys(paths.sys), vendor(*paths.vendor), nvml(paths.nvml) {}

  std::unique_ptr<GpuReader> readerOf(const DeviceInfo& device, bool onGpus) const {
    if (vendor.isAmd()) return std::make_unique<AmdGpuReader>(sys, device.pci + ".0");
    if (onGpus) return std::make_unique<NvmlGpuReader>(nvml, device.pci + ".0");
    return std::make_unique<NvmlGpuReader>(nvml, device.ordinal);
  }

  void addGpu(const DeviceInfo& device, bool onGpus) {
    Gpu& gpu = view.gpus.emplace_back();
    if (onGpus) gpu = {device.uuid, device.pci + ".0", device.model};
    const GpuReader& reader = *readers.emplace_back(readerOf(device, onGpus));
    if (reader.isKnown()) reader.readAll(gpu);
    gpu.rootPort = rootPortOf(resolved(sys + "/bus/pci/devices/" + gpu.pci));
    gpuErrorsAtStart.push_back(reader.isKnown() ? reader.readErrors() : ErrorCounts());
  }

  const std::string sys;
  const Vendor& vendor;
  const NvmlLibrary nvml;
  const double began = monotonicSeconds();
  ProcessView view;
  GpuReaders readers;
  std::vector<ErrorCounts> gpuErrorsAtStart;
  std::vector<ErrorCounts> portErrorsAtStart;
  std::optional<LoadSampler> sampler;
};

NodeObserver::NodeObserver(const RunInfo& run, const Environment& environment, const std::vector<DeviceInfo>& devices,
                           const std::string& unusableBecause, const SystemPaths& paths)
    : state_(std::make_unique<State>(paths)) {
  const bool onGpus = run.options.backend != BackendKind::Host;
  const int ranks = run.options.ranksPerProcess();
  ProcessView& view = state_->view;
  view.facts = factsOf(run, environment, devices, paths);
  view.unusableBecause = unusableBecause;
  view.gpusInMachine = countGpusOnBus(paths.sys, *paths.vendor);
  // Each rank has a thread that waits for it, and one of the library's that moves its data.
  view.coreUse = readCoreUse(paths.sys, 2 * ranks);
  view.ports = readRdmaPorts(paths.sys, paths.dev, ncclSetting(environment, "NCCL_IB_HCA", paths.etc));
  for (const RdmaPort& port : view.ports) state_->portErrorsAtStart.push_back(readPortErrors(paths.sys, port));
  for (const DeviceInfo& device : devices) state_->addGpu(device, onGpus);
  view.gpus.resize(ranks);
  state_->sampler.emplace(state_->readers);
}

NodeObserver::~NodeObserver() = default;

const ProcessView& NodeObserver::lastView() const { return state_->view; }

void NodeObserver::beginLoad(int rankInProcess) { state_->sampler->setBusy(rankInProcess, true); }

void NodeObserver::endLoad(int rankInProcess) { state_->sampler->setBusy(rankInProcess, false); }

ProcessView NodeObserver::view() {
  ProcessView& view = state_->view;
  // A rise is kept even if the counter is then reset, or can no longer be read.
  const auto keep = [](const ErrorRises& rises, ErrorRises& kept) {
    for (const auto& [name, rise] : rises) kept[name] = std::max(kept[name], rise);
  };
  for (size_t at = 0; at < view.ports.size(); ++at) {
    RdmaPort& port = view.ports[at];
    keep(risesBetween(state_->portErrorsAtStart[at], readPortErrors(state_->sys, port)), port.errorRises);
    // EFA and virtual functions have no such counter.
    if (port.isActive() && readPortState(state_->sys, port) != port.state) keep({{"link_downed", 1}}, port.errorRises);
  }
  for (size_t at = 0; at < state_->readers.size(); ++at) {
    const GpuReader& reader = *state_->readers[at];
    if (!reader.isKnown()) continue;
    Gpu& gpu = view.gpus[at];
    reader.readDamage(gpu);
    keep(risesBetween(state_->gpuErrorsAtStart[at], reader.readErrors()), gpu.errorRises);
    gpu.underLoad = state_->sampler->seenOf(static_cast<int>(at));
  }
  view.watchedSeconds = monotonicSeconds() - state_->began;
  return view;
}

}  // namespace busbar::cluster
