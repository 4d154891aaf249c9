// All-to-all for -D: each rank pushes its parts to their owners, by stores or through the network (GIN).
#pragma once

#include "backend/nccl/device_common.cuh"

#define BUSBAR_HAS_GIN (NCCL_VERSION_CODE >= 22807)

namespace busbar {

// Copies [begin, end) of the part for each rank that stores can reach. Ranks start at different peers.
template <typename Word, int kWords>
__device__ __forceinline__ void storeToPeers(const KernelArguments& arguments, size_t begin, size_t end) {
  constexpr size_t kStride = sizeof(Word) * kKernelThreads;
  const ncclDevComm& comm = arguments.comm;
  const size_t tiles = (end - begin + kStride * kWords - 1) / (kStride * kWords) * comm.lsaSize;
  const char* input = peerAddress(arguments.input, comm.lsaRank) + (comm.rank - comm.lsaRank) * arguments.bytes;
  int turn = blockIdx.x % comm.lsaSize;
  size_t at = begin + blockIdx.x / comm.lsaSize * kStride * kWords + threadIdx.x * sizeof(Word);
  for (size_t tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
    const int peer = (comm.lsaRank + turn) % comm.lsaSize;
    const char* from = input + peer * arguments.bytes + at;
    char* to = peerAddress(arguments.output, peer) + comm.rank * arguments.bytes + at;
    Word words[kWords] = {};
#pragma unroll
    for (int i = 0; i < kWords; ++i) {
      if (at + i * kStride < end) words[i] = *reinterpret_cast<const Word*>(from + i * kStride);
    }
#pragma unroll
    for (int i = 0; i < kWords; ++i) {
      if (at + i * kStride < end) *reinterpret_cast<Word*>(to + i * kStride) = words[i];
    }
    at += (turn + gridDim.x) / comm.lsaSize * kStride * kWords;
    turn = (turn + gridDim.x) % comm.lsaSize;
  }
}

inline __device__ void storeVectorsToPeers(const KernelArguments& arguments) {
  const AlignedSpan span(arguments);
  storeToPeers<uint4, 16>(arguments, span.begin, span.end);
  if (span.begin > 0) storeToPeers<char, 1>(arguments, 0, span.begin);
  if (span.end < arguments.bytes) storeToPeers<char, 1>(arguments, span.end, arguments.bytes);
}

template <typename Element>
__global__ void __launch_bounds__(kKernelThreads) allToAllByElement(const __grid_constant__ KernelArguments arguments) {
  betweenBarriers(arguments.comm, PeerAccess::Stores, [&] { storeToPeers<Element, 1>(arguments, 0, arguments.bytes); });
}

static __global__ void __launch_bounds__(kKernelThreads, 1)
    allToAllByVector(const __grid_constant__ KernelArguments arguments) {
  betweenBarriers(arguments.comm, PeerAccess::Stores, [&] { storeVectorsToPeers(arguments); });
}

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
  if (kStoreWithinNode) storeVectorsToPeers(arguments);
  if (bytes > 0) gin.waitSignal(ncclCoopCta(), blockIdx.x, arrivedBefore + comm.nRanks - stored);
  gin.flush(ncclCoopCta());
  barrier.sync(ncclCoopCta(), cuda::memory_order_acq_rel, ncclGinFenceLevel::Relaxed);
}
#endif

}  // namespace busbar
