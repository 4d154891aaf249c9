// One rank of an NCCL communicator.
#pragma once

#include <functional>
#include <map>

#include "backend/backend.h"
#include "backend/nccl/cuda_device.h"
#include "backend/nccl/device_kernels.h"
#include "backend/nccl/nccl_api.h"
#include "backend/nccl_log/connection_watch.h"

namespace busbar {

class NcclCommunicator : public Communicator {
 public:
  // Call it inside a group; the communicator works once the group has ended.
  NcclCommunicator(Backend& backend, const Options& options, const CommunicatorSpec& spec, const Membership& member,
                   ConnectionWatch& watch);
  NcclCommunicator(Backend& backend, const Options& options, const Creation& creation);
  ~NcclCommunicator() override;

  void allReduce(const Call& call) override;
  void reduce(const Call& call) override;
  void broadcast(const Call& call) override;
  void allGather(const Call& call) override;
  void reduceScatter(const Call& call) override;
  void send(const char* from, size_t count, DataType type, int peer) override;
  void receive(char* into, size_t count, DataType type, int peer) override;
  void gather(const Call& call) override;
  void scatter(const Call& call) override;
  void allToAll(const Call& call) override;
  void put(const char* from, const char* to, size_t count, DataType type, const Signal& signal) override;
  void await(const std::vector<Signal>& signals) override;
  SignalLimits signalLimits() const override { return api_.signalLimits(options_); }

  void checkHealth() override { isSettled(); }
  void adopt(const Allocations& buffers) override;
  void prepareDeviceKernels(const std::string& collective) override;
  void requirePuts() override;
  void preparePuts() override;
  void end(Ending ending) override;
  NcclChoice predictChoice(const std::string& collective, size_t count, DataType type) override;

  ncclComm_t handle() const { return handle_; }

  // The calling thread's groups. The outermost end waits until non-blocking communicators have launched their work.
  static void beginGroup();
  static void endGroup();
  static void abandonGroups();
  // Has NCCL plan what `enqueue` starts, without running it.
  static void simulateGroup(const std::function<void()>& enqueue);

 private:
  void started(ncclResult_t status, const char* call);
  bool isSettled();
  void settle();
  ncclRedOp_t reduction(const Call& call);
  void launchOwnKernel(const Call& call);
  WindowPlace placeOf(const char* address) const;
  cudaStream_t stream() const { return device_.stream(); }

  const NcclApi& api_ = NcclApi::get();
  const Options& options_;
  CudaDevice& device_;
  std::optional<double> timeoutSeconds_;
  ConnectionWatch* watch_ = nullptr;  // where there is a timeout
  ncclComm_t handle_ = nullptr;
  std::map<DataType, ncclRedOp_t> mulSums_;
  Allocations buffers_{};
  void* registrations_[2] = {};  // of the input and the output
  std::unique_ptr<DeviceKernels> kernels_;
};

}  // namespace busbar
