// What the kernels of -D share.
#pragma once

#include <nccl_device.h>

#include "backend/nccl/device_kernels.h"

namespace busbar {

constexpr int kKernelThreads = 512;
constexpr int kVectorBytes = 16;

struct KernelArguments {
  ncclDevComm comm;
  WindowPlace input;
  WindowPlace output;
  size_t bytes;  // of the whole buffer in an all-reduce, of one part in an all-to-all
};

using Kernel = void (*)(KernelArguments);

inline __device__ ncclWindow_t windowOf(WindowPlace place) { return static_cast<ncclWindow_t>(place.window); }

inline __device__ char* peerAddress(WindowPlace place, int peer) {
  return static_cast<char*>(ncclGetLsaPointer(windowOf(place), place.offset, peer));
}

// The part of a buffer that 16-byte accesses can cover in both the input and the output.
struct AlignedSpan {
  size_t begin;
  size_t end;

  __device__ explicit AlignedSpan(const KernelArguments& arguments) {
    const bool alike = (arguments.input.offset - arguments.output.offset) % kVectorBytes == 0;
    begin = alike ? min(-arguments.input.offset % kVectorBytes, arguments.bytes) : arguments.bytes;
    end = begin + (arguments.bytes - begin) / kVectorBytes * kVectorBytes;
  }
};

// No rank touches a peer's buffers before the peer has begun, or ends before its peers have finished with its own.
// An acquire costs about a microsecond, and the second barrier needs none: the next kernel's start is one.
template <typename Work>
__device__ __forceinline__ void betweenBarriers(const ncclDevComm& comm, bool multimem, const Work& work) {
  ncclLsaBarrierSession<ncclCoopCta> barrier(ncclCoopCta(), comm, ncclTeamTagLsa(), blockIdx.x, multimem);
  barrier.sync(ncclCoopCta(), cuda::memory_order_acquire);
  work();
  barrier.sync(ncclCoopCta(), cuda::memory_order_release);
}

}  // namespace busbar
