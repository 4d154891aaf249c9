#include "verifiable/device.h"

#include <algorithm>

#include "verifiable/block_io.h"

namespace verifiable {
namespace {

constexpr int kThreads = 256;
constexpr int kBlocksPerThread = 4;  // independent 16-byte accesses in flight
constexpr uint64_t kTileBlocks = kThreads * kBlocksPerThread;

// A thread's share of one tile: blocks `first`, `first + kThreads` and so on, of `piece`.
struct Share {
  Piece piece;
  unsigned char* start;  // of the piece
  uint64_t first;
  bool vectorised;  // the tile is whole and aligned

  __device__ uint64_t block(int step) const { return first + step * kThreads; }
  __device__ uint64_t patternBlock(int step) const { return piece.origin / kBlockBytes + block(step); }
  __device__ unsigned char* address(int step) const { return start + block(step) * kBlockBytes; }
};

// The grid's y runs over pieces and its x over the tiles of a piece.
template <typename Visit>
__device__ __forceinline__ void forEachShare(const Region& region, const Visit& visit) {
  for (uint32_t index = blockIdx.y; index < detail::pieceCountOf(region); index += gridDim.y) {
    const Piece piece = detail::pieceOf(region, index);
    unsigned char* start = static_cast<unsigned char*>(region.base) + piece.offset;
    const bool aligned = reinterpret_cast<uintptr_t>(start) % kBlockBytes == 0;
    for (uint64_t tile = blockIdx.x * kTileBlocks; tile < detail::blockCount(piece); tile += gridDim.x * kTileBlocks) {
      visit(Share{piece, start, tile + threadIdx.x, aligned && (tile + kTileBlocks) * kBlockBytes <= piece.bytes});
    }
  }
}

template <Kind kKind>
__global__ void __launch_bounds__(kThreads) fillKernel(const Region region, const Pattern pattern) {
  forEachShare(region, [&](const Share& share) {
    if (share.vectorised) {
#pragma unroll
      for (int step = 0; step < kBlocksPerThread; ++step) {
        *reinterpret_cast<Block*>(share.address(step)) = blockAt<kKind>(pattern, share.patternBlock(step));
      }
      return;
    }
#pragma unroll 1
    for (int step = 0; step < kBlocksPerThread && share.block(step) < detail::blockCount(share.piece); ++step) {
      detail::storeBytes(share.address(step), blockAt<kKind>(pattern, share.patternBlock(step)),
                         detail::bytesInBlock(share.piece, share.block(step)));
    }
  });
}

template <Kind kKind>
__device__ __forceinline__ bool matchesExactly(const Share& share, const Pattern& pattern) {
  Block found[kBlocksPerThread];
#pragma unroll
  for (int step = 0; step < kBlocksPerThread; ++step) found[step] = *reinterpret_cast<Block*>(share.address(step));
  bool matches = true;
#pragma unroll
  for (int step = 0; step < kBlocksPerThread; ++step) {
    matches &= detail::same(found[step], blockAt<kKind>(pattern, share.patternBlock(step)));
  }
  return matches;
}

template <Kind kKind>
__global__ void __launch_bounds__(kThreads) checkKernel(const Region region, const Pattern pattern, Tally* total) {
  forEachShare(region, [&](const Share& share) {
    if (share.vectorised && matchesExactly<kKind>(share, pattern)) return;
    Tally mine{};
#pragma unroll 1
    for (int step = 0; step < kBlocksPerThread && share.block(step) < detail::blockCount(share.piece); ++step) {
      const uint32_t bytes = detail::bytesInBlock(share.piece, share.block(step));
      detail::tallyBlock(pattern, blockAt<kKind>(pattern, share.patternBlock(step)),
                         detail::loadBytes(share.address(step), bytes), bytes,
                         share.piece.offset + share.block(step) * kBlockBytes, mine);
    }
    if (mine.wrong == 0) return;
    atomicAdd(&total->wrong, mine.wrong);
    atomicMax(&total->firstComplement, mine.firstComplement);
  });
  if (blockIdx.x == 0 && blockIdx.y == 0 && threadIdx.x == 0) atomicAdd(&total->checksRun, 1ULL);
}

const void* fillKernelFor(Kind kind) {
  return withKind(kind, [](auto known) { return reinterpret_cast<const void*>(&fillKernel<decltype(known)::value>); });
}

const void* checkKernelFor(Kind kind) {
  return withKind(kind, [](auto known) { return reinterpret_cast<const void*>(&checkKernel<decltype(known)::value>); });
}

cudaError_t launch(const void* kernel, Region region, Pattern pattern, Tally* tally, cudaStream_t stream) {
  constexpr uint64_t kTileBytes = kTileBlocks * kBlockBytes;
  constexpr uint64_t kMaxGridX = 1 << 30;
  constexpr uint64_t kMaxGridY = 65535;
  const uint64_t pieces = std::max(detail::pieceCountOf(region), 1U);
  const uint64_t tiles = std::clamp<uint64_t>((region.bytes / pieces + kTileBytes - 1) / kTileBytes, 1, kMaxGridX);
  void* arguments[] = {&region, &pattern, &tally};
  return cudaLaunchKernel(kernel, dim3(tiles, std::min(pieces, kMaxGridY)), dim3(kThreads), arguments, 0, stream);
}

}  // namespace

cudaError_t loadKernels() {
  for (const Kind kind : kKinds) {
    for (const void* kernel : {fillKernelFor(kind), checkKernelFor(kind)}) {
      cudaFuncAttributes attributes;
      const cudaError_t status = cudaFuncGetAttributes(&attributes, kernel);
      if (status != cudaSuccess) return status;
    }
  }
  return cudaSuccess;
}

cudaError_t fillOnDevice(const Region& region, const Pattern& pattern, cudaStream_t stream) {
  return launch(fillKernelFor(pattern.kind), region, pattern, nullptr, stream);
}

cudaError_t checkOnDevice(const Region& region, const Pattern& pattern, Tally* tally, cudaStream_t stream) {
  return launch(checkKernelFor(pattern.kind), region, pattern, tally, stream);
}

}  // namespace verifiable
