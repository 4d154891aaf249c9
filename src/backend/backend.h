// The seam between the benchmarks and a collective library.
#pragma once

#include <memory>
#include <optional>

#include "backend/communicator.h"
#include "backend/creation.h"
#include "backend/device.h"
#include "job/job.h"
#include "model/transport.h"

namespace busbar {

class ChoiceObserver;
class ChoiceSteering;

struct CommunicatorSpec {
  std::string id;            // from newCommunicatorId() in any one process
  std::vector<int> members;  // their ranks in the job, in the communicator's order
  int maxPeers = 0;          // of one rank's sends and receives, if known to be few
  // Without it a call waits for ever, and the communicator is closed in step with the others. With it a call throws a
  // timeout after this many seconds without progress, and the communicator is aborted, whatever the others do.
  std::optional<double> timeoutSeconds{};
  int channelsPerNetworkPeer = 0;  // for sends and receives over the network; 0 leaves it to the library
  int stripes = 0;                 // connections that share the bytes between two ranks; 0 leaves it to the library
};

struct Membership {
  Device* device;
  int rank;  // in the communicator
};

struct Workload {
  std::string collective;
  DataType type;
  std::optional<ReduceOp> op;  // if it reduces
  int ranks;
};

class Backend {
 public:
  virtual ~Backend() = default;

  virtual Versions versions() = 0;
  virtual int deviceCount() = 0;
  virtual DeviceInfo describeDevice(int ordinal) = 0;
  virtual std::unique_ptr<Device> openDevice(int ordinal) = 0;

  // Whether its devices can be tested by themselves.
  virtual bool hasGpus() const { return false; }

  // Whether ranks may share a device, and the part of its free memory that their buffers may take.
  virtual bool allowsSharedDevices() const = 0;
  virtual uint64_t usableBytes(uint64_t freeBytes) const = 0;

  // Why this cannot run here, or "".
  virtual std::string objection(const Workload& workload, int ordinal) = 0;
  // The encoding in which that device computes the type. Only fp8 has two.
  virtual DataType encodingOf(DataType type, int /*ordinal*/) { return type; }

  // All processes call it once, before any communicator.
  virtual void joinJob(Job& /*job*/) {}
  virtual std::string newCommunicatorId() = 0;
  // Returns when all members have called it, or throws.
  virtual std::vector<std::unique_ptr<Communicator>> connect(const CommunicatorSpec& spec,
                                                             const std::vector<Membership>& local) = 0;

  // Throws if the library cannot make communicators in this way.
  virtual void requireCreation(CreationKind /*kind*/, bool /*sharesResources*/) {}
  // Called by the parent's first rank.
  virtual std::string newGrowthId(Communicator& /*parent*/) { return newCommunicatorId(); }
  // Returns when all members have called it. By default it connects them afresh, whatever the kind.
  virtual std::unique_ptr<Communicator> create(const Creation& creation);

  // For before the first communicator. Null if the library cannot do it.
  virtual ChoiceObserver* observeChoices() { return nullptr; }
  virtual ChoiceSteering* steerChoices() { return nullptr; }
  // Whether Communicator::predictChoice() has anyone to ask.
  virtual bool predictsChoices() const { return false; }

  // Operations between these are started together. Groups nest, and belong to the calling thread.
  virtual void beginGroup() = 0;
  virtual void endGroup() = 0;
  // Forgets the calling thread's open groups after an error.
  virtual void abandonGroups() = 0;

  template <typename Work>
  void inGroup(const Work& work) {
    beginGroup();
    work();
    endGroup();
  }

  // The connections made since the last call: all of them, or those of one device.
  virtual ConnectionCounts takeConnections(std::optional<int> ordinal = std::nullopt) = 0;
  // The RDMA ports, such as "mlx5_0:1", of one device's connections since the last call. A NIC whose ports are not
  // known has its network's name and its number there, such as "FasTrak/3".
  virtual std::vector<std::string> takePorts(int /*ordinal*/) { return {}; }
  // The most channels that one device has connected since the last call to or from one peer over the network: for
  // sends, or else for collectives.
  virtual int takeSendChannels(int /*ordinal*/) { return 0; }
  // Passes on what the library has logged so far. The watchdog calls it, so it must not enter the library.
  virtual void flushLog() {}
  // So that a later error is not put down to them.
  virtual void forgetWarnings() {}
};

struct BackendSettings {
  const Options& options;
  const Environment& environment;
  Progress& progress;
  bool watchTransports;
};

// These throw if an option is not available.
std::unique_ptr<Backend> makeBackend(const BackendSettings& settings);
std::unique_ptr<Backend> makeHostBackend(const BackendSettings& settings);
std::unique_ptr<Backend> makeNcclBackend(const BackendSettings& settings);

}  // namespace busbar
