#include "backend/host/host_communicator.h"

#include <cstring>

#include "backend/host/arithmetic.h"
#include "backend/host/engine.h"
#include "backend/host/striped_channel.h"
#include "util/text.h"

namespace busbar {
namespace {

constexpr size_t kSliceBytes = 128 << 10;  // reduced at a time, so that the scratch space stays small and in cache

struct Span {
  size_t offset;  // in bytes
  size_t bytes;

  // Up to kSliceBytes of it, from `start`. Empty past its end.
  Span slice(size_t start) const {
    const size_t skipped = std::min(start, bytes);
    return {offset + skipped, std::min(bytes - skipped, kSliceBytes)};
  }
};

// A call only queues its transfers. They run when the outermost group ends.
class HostCommunicator : public Communicator {
 public:
  HostCommunicator(Backend& backend, Fabric& fabric, const CommunicatorSpec& spec, int rank)
      : Communicator(backend, rank, static_cast<int>(spec.members.size())), fabric_(fabric), spec_(spec) {}

  void allReduce(const Call& call) override {
    enqueue([&] {
      ringReduce(call, call.count, call.output + part(call, call.count, rank()).offset);
      ringGather(call, call.count);
    });
  }

  void reduceScatter(const Call& call) override {
    enqueue([&] { ringReduce(call, call.count * size(), call.output); });
  }

  void allGather(const Call& call) override {
    enqueue([&] {
      copy(call.output + rank() * call.bytes(), call.input, call.bytes());
      ringGather(call, call.count * size());
    });
  }

  // Each slice travels along the ring from the root.
  void broadcast(const Call& call) override {
    enqueue([&] {
      if (rank() == call.root) copy(call.output, call.input, call.bytes());
      for (size_t start = 0; start < call.bytes(); start += kSliceBytes) {
        const Span slice = Span{0, call.bytes()}.slice(start);
        char* data = call.output + slice.offset;
        if (rank() != call.root) receiveFromPrevious(data, slice.bytes);
        if (neighbour(1) != call.root) sendToNext(data, slice.bytes);
      }
    });
  }

  // Each slice starts at the rank after the root, and gathers every input on its way round to the root.
  void reduce(const Call& call) override {
    enqueue([&] {
      for (size_t start = 0; start < call.bytes(); start += kSliceBytes) {
        const Span slice = Span{0, call.bytes()}.slice(start);
        const bool startsChain = neighbour(-1) == call.root;
        if (!startsChain) receiveFromPrevious(incoming_.get(), slice.bytes);
        accumulate(call, slice, !startsChain);
        if (rank() == call.root) {
          store(call, call.output + slice.offset, slice.bytes);
        } else {
          sendToNext(partial_.get(), slice.bytes);
        }
      }
    });
  }

  void send(const char* from, size_t count, DataType type, int peer) override {
    if (count == 0) return;
    Channel* out = channelTo(peer);
    enqueue([&] { engine().add(&outgoing_[peer], {out, from, count * sizeOf(type)}); });
  }

  void receive(char* into, size_t count, DataType type, int peer) override {
    if (count == 0) return;
    Channel* in = channelFrom(peer);
    enqueue([&] { engine().add(&incomingFrom_[peer], {nullptr, nullptr, 0, in, into, count * sizeOf(type)}); });
  }

  // Failures surface in the call that meets them, as every call runs to its end.
  void checkHealth() override {}

 private:
  static Engine& engine() { return Engine::ofThisThread(); }

  template <typename Plan>
  void enqueue(const Plan& plan) {
    engine().setTimeout(spec_.timeoutSeconds);
    backend().inGroup(plan);
  }

  int neighbour(int distance) const { return (rank() + size() + distance) % size(); }

  // The share of `elements` that belongs to rank `owner`.
  Span part(const Call& call, size_t elements, int owner) const {
    const size_t first = elements * owner / size();
    return {first * sizeOf(call.type), (elements * (owner + 1) / size() - first) * sizeOf(call.type)};
  }

  Route routeBetween(int sender, int receiver) const {
    return {fingerprint(spec_.id), spec_.members[sender], spec_.members[receiver]};
  }

  std::shared_ptr<Channel> open(std::shared_ptr<Channel> (Fabric::*openEnd)(const Route&), Route route) {
    if (spec_.stripes == 0) return (fabric_.*openEnd)(route);
    std::vector<std::shared_ptr<Channel>> stripes;
    for (; route.stripe < spec_.stripes; ++route.stripe) stripes.push_back((fabric_.*openEnd)(route));
    return std::make_shared<StripedChannel>(std::move(stripes));
  }

  Channel* channelTo(int peer) {
    std::shared_ptr<Channel>& channel = outgoing_[peer];
    if (!channel) channel = open(&Fabric::openToSend, routeBetween(rank(), peer));
    return channel.get();
  }

  Channel* channelFrom(int peer) {
    std::shared_ptr<Channel>& channel = incomingFrom_[peer];
    if (!channel) channel = open(&Fabric::openToReceive, routeBetween(peer, rank()));
    return channel.get();
  }

  // Sends to the next rank while it receives from the previous.
  void pass(const char* from, size_t toSend, char* into, size_t toReceive) {
    Transfer transfer{nullptr, from, toSend, nullptr, into, toReceive};
    if (toSend > 0) transfer.out = channelTo(neighbour(1));
    if (toReceive > 0) transfer.in = channelFrom(neighbour(-1));
    engine().add(this, std::move(transfer));
  }

  void sendToNext(const char* from, size_t bytes) { pass(from, bytes, nullptr, 0); }
  void receiveFromPrevious(char* into, size_t bytes) { pass(nullptr, 0, into, bytes); }

  // Runs the action once all that this rank has queued so far is done.
  void then(std::function<void()> action) {
    Transfer transfer;
    transfer.then = std::move(action);
    engine().add(this, std::move(transfer));
  }

  void copy(char* to, const char* from, size_t bytes) {
    if (to != from) then([=] { std::memcpy(to, from, bytes); });
  }

  // Puts this rank's slice of the input in partial_, combined with incoming_ if asked.
  void accumulate(const Call& call, Span slice, bool withIncoming) {
    then([=] {
      const Reducer reducer(call.type, call.op, size());
      reducer.load(partial_.get(), call.input + slice.offset, slice.bytes / sizeOf(call.type), rank());
      if (withIncoming) reducer.combine(partial_.get(), incoming_.get(), slice.bytes / sizeOf(call.type));
    });
  }

  void store(const Call& call, char* to, size_t bytes) {
    then([=] { Reducer(call.type, call.op, size()).store(to, partial_.get(), bytes / sizeOf(call.type)); });
  }

  // Each part goes once round the ring and ends at its owner.
  void ringReduce(const Call& call, size_t elements, char* result) {
    const size_t largestPart = (elements + size() - 1) / size() * sizeOf(call.type);
    for (size_t start = 0; start < largestPart; start += kSliceBytes) {
      Span held{0, 0};
      for (int hop = 1; hop <= size(); ++hop) {
        const Span next = part(call, elements, neighbour(-hop)).slice(start);
        if (hop > 1) pass(partial_.get(), held.bytes, incoming_.get(), next.bytes);
        if (next.bytes > 0) accumulate(call, next, hop > 1);
        held = next;
      }
      if (held.bytes > 0) store(call, result + start, held.bytes);
    }
  }

  // Each rank starts with its own part of the output, and passes on the part that it received last.
  void ringGather(const Call& call, size_t elements) {
    for (int hop = 1; hop < size(); ++hop) {
      const Span held = part(call, elements, neighbour(1 - hop));
      const Span next = part(call, elements, neighbour(-hop));
      pass(call.output + held.offset, held.bytes, call.output + next.offset, next.bytes);
    }
  }

  Fabric& fabric_;
  CommunicatorSpec spec_;
  std::map<int, std::shared_ptr<Channel>> outgoing_;  // an entry's address also names its lane
  std::map<int, std::shared_ptr<Channel>> incomingFrom_;
  std::unique_ptr<char[]> partial_ = std::make_unique<char[]>(kSliceBytes);
  std::unique_ptr<char[]> incoming_ = std::make_unique<char[]>(kSliceBytes);
};

}  // namespace

std::unique_ptr<Communicator> openHostCommunicator(Backend& backend, Fabric& fabric, const CommunicatorSpec& spec,
                                                   int rank) {
  return std::make_unique<HostCommunicator>(backend, fabric, spec, rank);
}

}  // namespace busbar
