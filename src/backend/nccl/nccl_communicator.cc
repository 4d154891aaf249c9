#include "backend/nccl/nccl_communicator.h"

#include <set>
#include <utility>

#include "backend/nccl/host_rma.h"
#include "backend/nccl/nccl_creation.h"
#include "backend/nccl/rccl_choices.h"
#include "util/clock.h"
#include "util/text.h"
#include "verifiable/recipes.h"

namespace busbar {
namespace {

// NCCL keeps its groups per thread, so their shadow is too.
struct OpenGroups {
  int depth = 0;
  std::set<NcclCommunicator*> unsettled;
};
thread_local OpenGroups openGroups;

}  // namespace

NcclCommunicator::NcclCommunicator(Backend& backend, const Options& options, const CommunicatorSpec& spec,
                                   const Membership& member, ConnectionWatch& watch)
    : Communicator(backend, member.rank, static_cast<int>(spec.members.size())),
      options_(options),
      device_(static_cast<CudaDevice&>(*member.device)),
      timeoutSeconds_(spec.timeoutSeconds),
      watch_(&watch) {
  ncclConfig_t config = api_.configure(options, spec);
  if (timeoutSeconds_) config.blocking = 0;
  device_.select();
  started(ncclCommInitRankConfig(&handle_, size(), idFromBytes(spec.id), rank(), &config), "ncclCommInitRank");
}

NcclCommunicator::NcclCommunicator(Backend& backend, const Options& options, const Creation& creation)
    : Communicator(backend, creation.rank, static_cast<int>(creation.members.size())),
      options_(options),
      device_(static_cast<CudaDevice&>(*creation.device)) {
  const auto* parent = static_cast<const NcclCommunicator*>(creation.parent);
  device_.select();
  handle_ = createNcclCommunicator(creation, parent == nullptr ? nullptr : parent->handle_);
}

NcclCommunicator::~NcclCommunicator() {
  openGroups.unsettled.erase(this);
  if (handle_ == nullptr || (!timeoutSeconds_ && !mayRelease())) return;
  static_cast<void>(cudaSetDevice(device_.ordinal()));
  if (timeoutSeconds_) {
    ncclCommAbort(handle_);
    return;
  }
  kernels_.reset();
  const bool windows = options_.registration == Registration::Symmetric;
  for (void* registration : registrations_) {
    if (registration != nullptr) (windows ? api_.windowDeregister : api_.commDeregister).call(handle_, registration);
  }
  ncclCommDestroy(handle_);
}

void NcclCommunicator::end(Ending ending) {
  switch (ending) {
    case Ending::Finalize:
      return checkNccl(ncclCommFinalize(handle_), "ncclCommFinalize");
    case Ending::Destroy:
      return checkNccl(ncclCommDestroy(std::exchange(handle_, nullptr)), "ncclCommDestroy");
    case Ending::Abort:
      return checkNccl(ncclCommAbort(std::exchange(handle_, nullptr)), "ncclCommAbort");
  }
}

NcclChoice NcclCommunicator::predictChoice(const std::string& collective, size_t count, DataType type) {
  device_.select();
  return askRcclForChoice(handle_, collective, count, type);
}

void NcclCommunicator::beginGroup() {
  checkNccl(ncclGroupStart(), "ncclGroupStart");
  ++openGroups.depth;
}

void NcclCommunicator::endGroup() {
  --openGroups.depth;
  checkNccl(ncclGroupEnd(), "ncclGroupEnd");
  if (openGroups.depth > 0 || openGroups.unsettled.empty()) return;
  for (NcclCommunicator* communicator : std::exchange(openGroups.unsettled, {})) communicator->settle();
}

void NcclCommunicator::abandonGroups() {
  for (; openGroups.depth > 0; --openGroups.depth) ncclGroupEnd();
  openGroups.unsettled.clear();
}

void NcclCommunicator::simulateGroup(const std::function<void()>& enqueue) {
  struct {  // ncclSimInfo_t, which headers before 2.22 lack
    size_t size = sizeof(*this);
    unsigned magic = 0x74685283;
    unsigned version = 22200;
    float microseconds = -1;
  } estimate;
  beginGroup();
  enqueue();
  --openGroups.depth;
  checkNccl(NcclApi::get().groupSimulateEnd.call(&estimate), "ncclGroupSimulateEnd");
}

void NcclCommunicator::started(ncclResult_t status, const char* call) {
  checkNccl(status, call);
  if (!timeoutSeconds_) return;
  if (openGroups.depth == 0) return settle();
  openGroups.unsettled.insert(this);
}

bool NcclCommunicator::isSettled() {
  ncclResult_t state = ncclSuccess;
  checkNccl(ncclCommGetAsyncError(handle_, &state), "ncclCommGetAsyncError");
  checkNccl(state, "an operation in flight");
  return state == ncclSuccess;
}

void NcclCommunicator::settle() {
  const double began = monotonicSeconds();
  for (const Backoff backoff; !isSettled(); backoff.pause()) {
    if (!watch_->allowsWaiting(began, monotonicSeconds(), *timeoutSeconds_))
      throw Error(FailureKind::Timeout, format("NCCL did not connect within %g s", *timeoutSeconds_));
  }
}

ncclRedOp_t NcclCommunicator::reduction(const Call& call) {
  constexpr ncclRedOp_t kBuiltIn[] = {ncclSum, ncclProd, ncclMax, ncclMin, ncclAvg};
  if (call.op != ReduceOp::MulSum) return kBuiltIn[static_cast<size_t>(call.op)];
  const auto [entry, isNew] = mulSums_.try_emplace(call.type);
  if (isNew) {  // it goes with the communicator
    uint64_t scalar = verifiable::mulSumScalar(call.type, rank());
    checkNccl(ncclRedOpCreatePreMulSum(&entry->second, &scalar, toNccl(call.type), ncclScalarHostImmediate, handle_),
              "ncclRedOpCreatePreMulSum");
  }
  return entry->second;
}

void NcclCommunicator::allReduce(const Call& call) {
  if (kernels_) return launchOwnKernel(call);
  started(ncclAllReduce(call.input, call.output, call.count, toNccl(call.type), reduction(call), handle_, stream()),
          "ncclAllReduce");
}

void NcclCommunicator::reduce(const Call& call) {
  started(
      ncclReduce(call.input, call.output, call.count, toNccl(call.type), reduction(call), call.root, handle_, stream()),
      "ncclReduce");
}

void NcclCommunicator::broadcast(const Call& call) {
  started(ncclBroadcast(call.input, call.output, call.count, toNccl(call.type), call.root, handle_, stream()),
          "ncclBroadcast");
}

void NcclCommunicator::allGather(const Call& call) {
  started(ncclAllGather(call.input, call.output, call.count, toNccl(call.type), handle_, stream()), "ncclAllGather");
}

void NcclCommunicator::reduceScatter(const Call& call) {
  started(ncclReduceScatter(call.input, call.output, call.count, toNccl(call.type), reduction(call), handle_, stream()),
          "ncclReduceScatter");
}

void NcclCommunicator::send(const char* from, size_t count, DataType type, int peer) {
  started(ncclSend(from, count, toNccl(type), peer, handle_, stream()), "ncclSend");
}

void NcclCommunicator::receive(char* into, size_t count, DataType type, int peer) {
  started(ncclRecv(into, count, toNccl(type), peer, handle_, stream()), "ncclRecv");
}

void NcclCommunicator::gather(const Call& call) {
  if (api_.gather.call == nullptr) return Communicator::gather(call);
  started(api_.gather.call(call.input, call.output, call.count, toNccl(call.type), call.root, handle_, stream()),
          "ncclGather");
}

void NcclCommunicator::scatter(const Call& call) {
  if (api_.scatter.call == nullptr) return Communicator::scatter(call);
  started(api_.scatter.call(call.input, call.output, call.count, toNccl(call.type), call.root, handle_, stream()),
          "ncclScatter");
}

void NcclCommunicator::allToAll(const Call& call) {
  if (kernels_) return launchOwnKernel(call);
  if (api_.allToAll.call == nullptr) return Communicator::allToAll(call);
  started(api_.allToAll.call(call.input, call.output, call.count, toNccl(call.type), handle_, stream()),
          "ncclAlltoAll");
}

void NcclCommunicator::put(const char* from, const char* to, size_t count, DataType type, const Signal& signal) {
  const WindowPlace place = placeOf(to);
  started(api_.putSignal.call(from, count, toNccl(type), signal.peer, place.window, place.offset, signal.index,
                              signal.context, 0, handle_, stream()),
          "ncclPutSignal");
}

void NcclCommunicator::await(const std::vector<Signal>& signals) {
  std::vector<NcclApi::SignalWait> waits;
  for (const Signal& signal : signals) waits.push_back({1, signal.peer, signal.index, signal.context});
  started(api_.waitSignal.call(static_cast<int>(waits.size()), waits.data(), handle_, stream()), "ncclWaitSignal");
}

void NcclCommunicator::requirePuts() {
  if (registrations_[0] != nullptr && registrations_[1] != nullptr && maySupportHostRma(handle_)) return;
  Failure failure{FailureKind::Unavailable, "-H needs symmetric windows and one-sided operations between all ranks"};
  failure.stderrLine = "Host RMA is not supported on this system";
  throw Error(failure);
}

// NCCL sets up its signals in the first group that uses one, and all ranks must be in that group. A broadcast's puts
// come from the root alone, so every rank first signals itself.
void NcclCommunicator::preparePuts() {
  const Signal toItself{rank(), 0, 0};
  put(buffers_.input, buffers_.output, 1, DataType::Int8, toItself);
  await({toItself});
}

void NcclCommunicator::adopt(const Allocations& buffers) {
  buffers_ = buffers;
  device_.select();
  void** registration = registrations_;
  for (char* buffer : {buffers.input, buffers.output}) {
    if (options_.registration == Registration::Local) {
      started(api_.commRegister.call(handle_, buffer, buffers.bytes, registration++), "ncclCommRegister");
    } else if (options_.registration == Registration::Symmetric) {
      started(api_.windowRegister.call(handle_, buffer, buffers.bytes, registration++, NcclApi::kSymmetricWindow),
              "ncclCommWindowRegister");
    }
  }
}

void NcclCommunicator::prepareDeviceKernels(const std::string& collective) {
  if (options_.deviceKernel == 0) return;
  if (registrations_[0] == nullptr || registrations_[1] == nullptr) {
    throw Error(FailureKind::Unavailable, "-D needs symmetric windows, which this communicator does not support");
  }
  device_.select();
  kernels_ = makeDeviceKernels(handle_, {collective == "all_reduce", options_.deviceKernel, options_.deviceCtas});
}

void NcclCommunicator::launchOwnKernel(const Call& call) {
  device_.select();
  kernels_->launch(placeOf(call.input), placeOf(call.output), call.count, call.type, stream());
}

WindowPlace NcclCommunicator::placeOf(const char* address) const {
  const bool inInput = address >= buffers_.input && address < buffers_.input + buffers_.bytes;
  return {registrations_[inInput ? 0 : 1], static_cast<size_t>(address - (inInput ? buffers_.input : buffers_.output))};
}

}  // namespace busbar
