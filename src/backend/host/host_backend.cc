// The backend for machines without a GPU: CPU memory, and TCP between processes.
#include <atomic>

#include "backend/host/engine.h"
#include "backend/host/host_communicator.h"
#include "backend/host/host_device.h"
#include "util/text.h"

namespace busbar {
namespace {

class HostBackend : public Backend {
 public:
  explicit HostBackend(const BackendSettings& settings)
      : progress_(settings.progress),
        ranksPerProcess_(settings.options.ranksPerProcess()),
        fabric_(ranksPerProcess_, settings.environment.get("NCCL_SOCKET_IFNAME").value_or("")) {}

  Versions versions() override { return {}; }
  int deviceCount() override { return ranksPerProcess_; }
  DeviceInfo describeDevice(int ordinal) override {
    return {ordinal, "0000:00:00", "host-" + readValue("/proc/sys/kernel/random/boot_id"), "host memory"};
  }
  std::unique_ptr<Device> openDevice(int /*ordinal*/) override { return openHostDevice(); }
  bool allowsSharedDevices() const override { return true; }
  uint64_t usableBytes(uint64_t freeBytes) const override { return freeBytes / 2; }
  std::string objection(const Workload& /*workload*/, int /*ordinal*/) override { return ""; }

  void joinJob(Job& job) override {
    process_ = job.rank();
    fabric_.join(job);
  }
  std::string newCommunicatorId() override { return format("%d/%d", process_, ++communicators_); }

  std::vector<std::unique_ptr<Communicator>> connect(const CommunicatorSpec& spec,
                                                     const std::vector<Membership>& local) override {
    std::vector<std::unique_ptr<Communicator>> communicators;
    communicators.reserve(local.size());
    for (const Membership& member : local)
      communicators.push_back(openHostCommunicator(*this, fabric_, spec, member.rank));
    return communicators;
  }

  void beginGroup() override { Engine::ofThisThread().beginGroup(); }
  void endGroup() override { Engine::ofThisThread().endGroup(progress_); }
  void abandonGroups() override { Engine::ofThisThread() = {}; }
  ConnectionCounts takeConnections(std::optional<int> ordinal) override { return fabric_.takeConnections(ordinal); }

  int takeSendChannels(int ordinal) override { return fabric_.takeStripes(ordinal); }

 private:
  Progress& progress_;
  int ranksPerProcess_;
  int process_ = 0;
  std::atomic<int> communicators_ = 0;
  Fabric fabric_;
};

// The first such option that is given, or null.
const char* optionThatNeedsGpu(const Options& options) {
  if (options.graphLaunches > 0) return "-G (--cudagraph)";
  if (options.deviceKernel != 0) return "-D (--device_implementation)";
  if (options.registration != Registration::None) return "-R (--local_register)";
  if (options.ctaPolicy) return "-x (--cta_policy)";
  return nullptr;
}

}  // namespace

std::unique_ptr<Backend> makeHostBackend(const BackendSettings& settings) {
  if (const char* option = optionThatNeedsGpu(settings.options)) {
    throw Error(FailureKind::Unavailable, format("%s is not available with --backend host", option));
  }
  return std::make_unique<HostBackend>(settings);
}

}  // namespace busbar
