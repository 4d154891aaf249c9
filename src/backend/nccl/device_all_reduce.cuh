// All-reduce for -D: each rank sums its share of the elements from every peer and writes the sums to every peer.
#pragma once

#include "backend/nccl/device_common.cuh"

namespace busbar {

template <typename T, int kLanes>
struct alignas(sizeof(T) * kLanes) Pack {
  T lane[kLanes];
};

// Calls visit(first byte) for the tiles of [begin, end) that fall to this rank and block, shifted to this thread.
template <typename Visit>
__device__ __forceinline__ void forEachTile(const ncclDevComm& comm, size_t begin, size_t end, size_t packBytes,
                                            int packs, const Visit& visit) {
  const size_t tileBytes = packBytes * packs * kKernelThreads;
  const size_t first = begin + (blockIdx.x * comm.lsaSize + comm.lsaRank) * tileBytes + threadIdx.x * packBytes;
  for (size_t at = first; at < end; at += tileBytes * gridDim.x * comm.lsaSize) visit(at);
}

// Loads of all kPacks are in flight before the first is used. Ranks start at different peers to spread the traffic.
template <typename T, int kLanes, int kPacks>
__device__ __forceinline__ void sumOverPeers(const KernelArguments& arguments, size_t begin, size_t end) {
  using Values = Pack<T, kLanes>;
  constexpr size_t kStride = sizeof(Values) * kKernelThreads;
  const ncclDevComm& comm = arguments.comm;
  const auto peerAt = [&](int turn) {
    return comm.lsaRank + turn - (comm.lsaRank + turn < comm.lsaSize ? 0 : comm.lsaSize);
  };
  forEachTile(comm, begin, end, sizeof(Values), kPacks, [&](size_t at) {
    const int packs = static_cast<int>(min((end - at + kStride - 1) / kStride, size_t{kPacks}));
    const auto load = [&](Values(&into)[kPacks], int turn) {
      const char* from = peerAddress(arguments.input, peerAt(turn)) + at;
#pragma unroll
      for (int i = 0; i < kPacks; ++i) {
        if (i < packs) into[i] = *reinterpret_cast<const Values*>(from + i * kStride);
      }
    };
    Values sums[kPacks] = {};
    load(sums, 0);
    for (int turn = 1; turn < comm.lsaSize; ++turn) {
      Values terms[kPacks] = {};
      load(terms, turn);
#pragma unroll
      for (int i = 0; i < kPacks * kLanes; ++i) {
        T& sum = sums[i / kLanes].lane[i % kLanes];
        sum = sum + terms[i / kLanes].lane[i % kLanes];
      }
    }
    for (int turn = 0; turn < comm.lsaSize; ++turn) {
      char* to = peerAddress(arguments.output, peerAt(turn)) + at;
#pragma unroll
      for (int i = 0; i < kPacks; ++i) {
        if (i < packs) *reinterpret_cast<Values*>(to + i * kStride) = sums[i];
      }
    }
  });
}

template <typename T>
__global__ void __launch_bounds__(kKernelThreads)
    allReduceByElement(const __grid_constant__ KernelArguments arguments) {
  betweenBarriers(arguments.comm, false, [&] { sumOverPeers<T, 1, 1>(arguments, 0, arguments.bytes); });
}

template <typename T>
__global__ void __launch_bounds__(kKernelThreads, 1)
    allReduceByVector(const __grid_constant__ KernelArguments arguments) {
  constexpr int kPacks = sizeof(T) == 1 ? 2 : 8;  // bytes take a register each
  betweenBarriers(arguments.comm, false, [&] {
    const AlignedSpan span(arguments);
    sumOverPeers<T, 1, 1>(arguments, 0, span.begin);
    sumOverPeers<T, kVectorBytes / sizeof(T), kPacks>(arguments, span.begin, span.end);
    sumOverPeers<T, 1, 1>(arguments, span.end, arguments.bytes);
  });
}

#if __CUDA_ARCH__ >= 900
inline __device__ void loadSum(Pack<float, 1>& sum, const char* from) {
  asm volatile("multimem.ld_reduce.relaxed.sys.global.add.f32 %0, [%1];" : "=f"(sum.lane[0]) : "l"(from) : "memory");
}
inline __device__ void loadSum(Pack<double, 1>& sum, const char* from) {
  asm volatile("multimem.ld_reduce.relaxed.sys.global.add.f64 %0, [%1];" : "=d"(sum.lane[0]) : "l"(from) : "memory");
}
inline __device__ void loadSum(Pack<float, 4>& sum, const char* from) {
  asm volatile("multimem.ld_reduce.relaxed.sys.global.add.v4.f32 {%0, %1, %2, %3}, [%4];"
               : "=f"(sum.lane[0]), "=f"(sum.lane[1]), "=f"(sum.lane[2]), "=f"(sum.lane[3])
               : "l"(from)
               : "memory");
}
inline __device__ void storeToAll(char* to, const Pack<float, 1>& sum) {
  asm volatile("multimem.st.relaxed.sys.global.f32 [%0], %1;" ::"l"(to), "f"(sum.lane[0]) : "memory");
}
inline __device__ void storeToAll(char* to, const Pack<double, 1>& sum) {
  asm volatile("multimem.st.relaxed.sys.global.f64 [%0], %1;" ::"l"(to), "d"(sum.lane[0]) : "memory");
}
inline __device__ void storeToAll(char* to, const Pack<float, 4>& sum) {
  asm volatile("multimem.st.relaxed.sys.global.v4.f32 [%0], {%1, %2, %3, %4};" ::"l"(to), "f"(sum.lane[0]),
               "f"(sum.lane[1]), "f"(sum.lane[2]), "f"(sum.lane[3])
               : "memory");
}

template <typename T, int kLanes, int kPacks>
__device__ __forceinline__ void sumInSwitch(const KernelArguments& arguments, size_t begin, size_t end) {
  constexpr size_t kStride = sizeof(Pack<T, kLanes>) * kKernelThreads;
  const auto multicast = [&](WindowPlace place) {
    return static_cast<char*>(ncclGetLsaMultimemPointer(windowOf(place), place.offset, arguments.comm));
  };
  const char* from = multicast(arguments.input);
  char* to = multicast(arguments.output);
  forEachTile(arguments.comm, begin, end, sizeof(Pack<T, kLanes>), kPacks, [&](size_t at) {
    Pack<T, kLanes> sums[kPacks] = {};
#pragma unroll
    for (int i = 0; i < kPacks; ++i) {
      if (at + i * kStride < end) loadSum(sums[i], from + at + i * kStride);
    }
#pragma unroll
    for (int i = 0; i < kPacks; ++i) {
      if (at + i * kStride < end) storeToAll(to + at + i * kStride, sums[i]);
    }
  });
}
#endif

template <typename T, bool kVectorised>
__global__ void __launch_bounds__(kKernelThreads, 1)
    allReduceByMultimem(const __grid_constant__ KernelArguments arguments) {
#if __CUDA_ARCH__ >= 900
  constexpr int kLanes = kVectorised && sizeof(T) == 4 ? 4 : 1;  // the instruction has no vectors of double
  betweenBarriers(arguments.comm, true, [&] {
    const AlignedSpan span(arguments);
    sumInSwitch<T, 1, 1>(arguments, 0, span.begin);
    sumInSwitch<T, kLanes, kVectorised ? 8 : 1>(arguments, span.begin, span.end);
    sumInSwitch<T, 1, 1>(arguments, span.end, arguments.bytes);
  });
#else
  __trap();  // built for an architecture without multimem
#endif
}

}  // namespace busbar
