// All-to-all for -D: each rank pushes its parts to their owners, by stores or through the network (GIN).
#pragma once

#include "backend/nccl/device_peer_copy.cuh"

#define BUSBAR_HAS_GIN (NCCL_VERSION_CODE >= 22807)

namespace busbar {

// The first loads hide the first barrier. Nothing is read from a peer, so that barrier needs no acquire.
template <typename Copy>
__global__ void __launch_bounds__(kKernelThreads, 1)
    allToAllByStores(const __grid_constant__ KernelArguments arguments) {
  ncclLsaBarrierSession<ncclCoopCta> barrier(ncclCoopCta(), arguments.comm, ncclTeamTagLsa(), blockIdx.x);
  barrier.arrive(ncclCoopCta(), cuda::memory_order_relaxed);
  Copy copy(arguments);
  barrier.wait(ncclCoopCta(), cuda::memory_order_relaxed);
  copy.finish();
  barrier.sync(ncclCoopCta(), cuda::memory_order_release);
}

template <typename Element>
constexpr Kernel kAllToAllByElement = allToAllByStores<PeerCopy<Element, 1>>;

#if BUSBAR_HAS_GIN
#if NCCL_VERSION_CODE >= 23007
using ArrivalSignal = ncclGin_WeakSignalInc;
#else
using ArrivalSignal = ncclGin_SignalInc;
#endif

// Block b puts slice b of each part, and counts the slices b that arrive with signal b.
template <bool kStoreWithinNode>
__global__ void __launch_bounds__(kKernelThreads, 1)
    allToAllByNetwork(const __grid_constant__ KernelArguments arguments) {
  const ncclDevComm& comm = arguments.comm;
  const ncclGin gin(comm, 0);
  const uint64_t arrivedBefore = gin.readSignal(blockIdx.x);
  ncclBarrierSession<ncclCoopCta> barrier(ncclCoopCta(), ncclTeamTagWorld(), gin, blockIdx.x);
  barrier.sync(ncclCoopCta(), cuda::memory_order_acq_rel, ncclGinFenceLevel::Relaxed);

  constexpr size_t kSliceUnit = 64 << 10;  // small messages go as one put
  const size_t slice = (arguments.bytes + kSliceUnit * gridDim.x - 1) / (kSliceUnit * gridDim.x) * kSliceUnit;
  const size_t begin = min(blockIdx.x * slice, arguments.bytes);
  const size_t bytes = min(slice, arguments.bytes - begin);
  const int firstStored = comm.rank - comm.lsaRank;
  const int stored = kStoreWithinNode ? comm.lsaSize : 0;
  for (int peer = threadIdx.x; bytes > 0 && peer < comm.nRanks; peer += kKernelThreads) {
    if (peer >= firstStored && peer < firstStored + stored) continue;
    gin.put(ncclTeamWorld(comm), peer, windowOf(arguments.output),
            arguments.output.offset + comm.rank * arguments.bytes + begin, windowOf(arguments.input),
            arguments.input.offset + peer * arguments.bytes + begin, bytes, ArrivalSignal{blockIdx.x});
  }
  if (kStoreWithinNode) VectorCopy(arguments).finish();
  if (bytes > 0) gin.waitSignal(ncclCoopCta(), blockIdx.x, arrivedBefore + comm.nRanks - stored);
  gin.flush(ncclCoopCta());
  barrier.sync(ncclCoopCta(), cuda::memory_order_acq_rel, ncclGinFenceLevel::Relaxed);
}
#endif

}  // namespace busbar
