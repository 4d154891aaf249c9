// The stores of an all-to-all: each part of the input goes to the output of the rank that owns it.
// A constructor only loads local input, so it may run before the peers are ready; finish() stores.
#pragma once

#include "backend/nccl/device_common.cuh"

namespace busbar {

// Bytes [begin, end) of the part for each rank that stores can reach, in tiles. Ranks start at different peers.
template <typename Word, int kWords>
class PeerCopy {
 public:
  __device__ explicit PeerCopy(const KernelArguments& arguments) : PeerCopy(arguments, 0, arguments.bytes) {}

  __device__ PeerCopy(const KernelArguments& arguments, size_t begin, size_t end)
      : arguments_(arguments),
        end_(end),
        input_(peerAddress(arguments.input, comm().lsaRank) + (comm().rank - comm().lsaRank) * arguments.bytes),
        turn_(blockIdx.x % comm().lsaSize),
        at_(begin + blockIdx.x / comm().lsaSize * kTileBytes + threadIdx.x * sizeof(Word)) {
    locateTile();
#pragma unroll
    for (uint32_t i = 0; i < kWords; ++i) load(i);
  }

  // Each register is reloaded from the next tile as soon as it is stored, so that loads and stores overlap.
  __device__ __forceinline__ void finish() {
    while (tile_.bytes > 0) {
      const Tile loaded = tile_;
      at_ += (turn_ + gridDim.x) / comm().lsaSize * kTileBytes;
      turn_ = (turn_ + gridDim.x) % comm().lsaSize;
      locateTile();
#pragma unroll
      for (uint32_t i = 0; i < kWords; ++i) {
        if (i * kStride < loaded.bytes) *reinterpret_cast<Word*>(loaded.to + i * kStride) = words_[i];
        load(i);
      }
    }
  }

 private:
  static constexpr uint32_t kStride = sizeof(Word) * kKernelThreads;
  static constexpr size_t kTileBytes = kStride * kWords;

  // From this thread's first word on.
  struct Tile {
    const char* from;
    char* to;
    uint32_t bytes;
  };

  __device__ const ncclDevComm& comm() const { return arguments_.comm; }

  __device__ __forceinline__ void locateTile() {
    const int peer = (comm().lsaRank + turn_) % comm().lsaSize;
    tile_.from = input_ + peer * arguments_.bytes + at_;
    tile_.to = peerAddress(arguments_.output, peer) + comm().rank * arguments_.bytes + at_;
    tile_.bytes = at_ < end_ ? min(end_ - at_, kTileBytes) : 0;
  }

  __device__ __forceinline__ void load(uint32_t i) {
    if (i * kStride < tile_.bytes) words_[i] = *reinterpret_cast<const Word*>(tile_.from + i * kStride);
  }

  const KernelArguments& arguments_;
  const size_t end_;
  const char* const input_;
  int turn_;
  size_t at_;
  Tile tile_{};
  Word words_[kWords] = {};
};

// Whole parts, in 16-byte words but for the unaligned ends.
class VectorCopy {
 public:
  __device__ explicit VectorCopy(const KernelArguments& arguments)
      : arguments_(arguments), span_(arguments), middle_(arguments, span_.begin, span_.end) {}

  __device__ __forceinline__ void finish() {
    middle_.finish();
    if (span_.begin > 0) PeerCopy<char, 1>(arguments_, 0, span_.begin).finish();
    if (span_.end < arguments_.bytes) PeerCopy<char, 1>(arguments_, span_.end, arguments_.bytes).finish();
  }

 private:
  const KernelArguments& arguments_;
  const AlignedSpan span_;
  PeerCopy<uint4, 20> middle_;  // as many as fit a thread's registers
};

}  // namespace busbar
