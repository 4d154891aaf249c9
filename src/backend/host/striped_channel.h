// One stream of bytes that takes several channels by turns, as NCCL shares a transfer among its own.
#pragma once

#include <memory>
#include <vector>

#include "backend/host/fabric.h"

namespace busbar {

class StripedChannel : public Channel {
 public:
  explicit StripedChannel(std::vector<std::shared_ptr<Channel>> stripes) : stripes_(std::move(stripes)) {}

  size_t push(const char* from, size_t most) override { return note(current().push(from, withinBlock(most))); }
  size_t pull(char* into, size_t most) override { return note(current().pull(into, withinBlock(most))); }
  int descriptor() const override { return current().descriptor(); }

 private:
  static constexpr size_t kBlockBytes = 32 << 10;

  Channel& current() const { return *stripes_[position_ / kBlockBytes % stripes_.size()]; }
  size_t withinBlock(size_t bytes) const { return std::min(bytes, kBlockBytes - position_ % kBlockBytes); }
  size_t note(size_t moved) {
    position_ += moved;
    return moved;
  }

  std::vector<std::shared_ptr<Channel>> stripes_;
  size_t position_ = 0;  // in the stream
};

}  // namespace busbar
