#include "backend/host/fabric.h"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <set>

#include "backend/interfaces.h"
#include "util/clock.h"
#include "util/text.h"

namespace busbar {
namespace {

class BufferChannel : public Channel {
 public:
  size_t push(const char* from, size_t most) override {
    constexpr size_t kCapacity = 256 << 10;
    const std::lock_guard lock(mutex_);
    const size_t count = std::min(most, kCapacity - bytes_.size());
    bytes_.append(from, count);
    return count;
  }

  size_t pull(char* into, size_t most) override {
    const std::lock_guard lock(mutex_);
    const size_t count = bytes_.copy(into, most, taken_);
    taken_ += count;
    if (taken_ == bytes_.size()) {
      bytes_.clear();
      taken_ = 0;
    }
    return count;
  }

 private:
  std::mutex mutex_;
  std::string bytes_;
  size_t taken_ = 0;
};

class SocketChannel : public Channel {
 public:
  SocketChannel(Fabric& fabric, const Route& route) : fabric_(fabric), route_(route) {}

  void dial(const std::string& address, int port, std::string greeting) {
    socket_ = startConnecting(resolve(address, port).at(0));
    if (!socket_) fail();
    greeting_ = std::move(greeting);
  }

  size_t push(const char* from, size_t most) override {
    if (!greeting_.empty()) greeting_.erase(0, checked(sendSome(socket_, greeting_)));
    return greeting_.empty() ? checked(sendSome(socket_, {from, most})) : 0;
  }

  size_t pull(char* into, size_t most) override {
    if (!socket_) socket_ = fabric_.claim(route_);
    return socket_ ? checked(receiveSome(socket_, into, most)) : 0;
  }

  int descriptor() const override { return socket_.get(); }

 private:
  [[noreturn]] void fail() const {
    throw Error(FailureKind::Nccl, format("the connection from rank %d to rank %d failed: %s", route_.from, route_.to,
                                          errnoText().c_str()));
  }
  size_t checked(std::optional<size_t> moved) const {
    if (!moved) fail();
    return *moved;
  }

  Fabric& fabric_;
  Route route_;
  Descriptor socket_;
  std::string greeting_;
};

std::string networkNamespace() {
  std::error_code unreadable;
  return readValue("/proc/sys/kernel/random/boot_id") +
         std::filesystem::read_symlink("/proc/self/ns/net", unreadable).string();
}

}  // namespace

Fabric::Fabric(int ranksPerProcess, std::string interfaceRule)
    : ranksPerProcess_(ranksPerProcess), interfaceRule_(std::move(interfaceRule)) {}

void Fabric::join(Job& job) {
  process_ = job.rank();
  if (job.size() == 1) return;
  const std::vector<std::string> namespaces = job.gather(networkNamespace());
  const bool oneNamespace = job.broadcast(std::set(namespaces.begin(), namespaces.end()).size() == 1);
  Endpoint mine;
  job.together([&] {
    raiseDescriptorLimit();
    if (oneNamespace && interfaceRule_.empty()) {
      mine.address = "127.0.0.1";
    } else {
      mine.address = chooseInterface(interfaceRule_, listInterfaces()).address;
    }
    listener_ = listenAt(mine.address, 0);
    if (!listener_) throw Error(FailureKind::Nccl, "cannot listen at " + mine.address + ": " + errnoText());
    mine.port = portOf(listener_);
  });
  endpoints_ = job.broadcast(job.gather(mine));
  // std::random_device would tie the wheel to the very newest glibc.
  if (getentropy(&token_, sizeof token_) != 0) throw Error(FailureKind::Internal, "getentropy: " + errnoText());
  token_ = job.broadcast(token_);
}

std::shared_ptr<Channel> Fabric::openToSend(const Route& route) {
  const std::lock_guard lock(mutex_);
  if (processOf(route.to) == process_) return openInMemory(route, route.from);
  const Endpoint& peer = endpoints_.at(processOf(route.to));
  countConnection(route.from, {"HOST/TCP", Medium::Tcp});
  int& stripes = stripes_[route.from % ranksPerProcess_];
  stripes = std::max(stripes, route.stripe + 1);
  auto channel = std::make_shared<SocketChannel>(*this, route);
  channel->dial(peer.address, peer.port, greetingFor(route));
  return channel;
}

std::shared_ptr<Channel> Fabric::openToReceive(const Route& route) {
  const std::lock_guard lock(mutex_);
  if (processOf(route.from) == process_) return openInMemory(route, route.to);
  countConnection(route.to, {"HOST/TCP", Medium::Tcp});
  return std::make_shared<SocketChannel>(*this, route);
}

// Whichever end comes first makes the buffer, and the other takes it.
std::shared_ptr<Channel> Fabric::openInMemory(const Route& route, int rank) {
  if (route.from != route.to) countConnection(rank, {"HOST/memory", Medium::SharedMemory});
  if (auto otherEnd = halfOpen_.extract(route)) return otherEnd.mapped();
  auto buffer = std::make_shared<BufferChannel>();
  halfOpen_[route] = buffer;
  return buffer;
}

void Fabric::countConnection(int rank, const Transport& transport) {
  ++connections_[rank % ranksPerProcess_][transport];
}

ConnectionCounts Fabric::takeConnections(std::optional<int> localRank) {
  const std::lock_guard lock(mutex_);
  return takeCounts(connections_, localRank);
}

int Fabric::takeStripes(int localRank) {
  const std::lock_guard lock(mutex_);
  return std::exchange(stripes_[localRank], 0);
}

Descriptor Fabric::claim(const Route& route) {
  const std::lock_guard lock(mutex_);
  while (Descriptor socket = acceptFrom(listener_)) callers_.push_back({std::move(socket), "", monotonicSeconds()});
  callers_.remove_if([this](Caller& caller) { return hearGreeting(caller); });
  auto found = unclaimed_.extract(route);
  return found ? std::move(found.mapped()) : Descriptor();
}

// True once the caller is dealt with.
bool Fabric::hearGreeting(Caller& caller) {
  constexpr double kGreetingTimeoutSeconds = 600;  // a sender greets with its first data, which may come late
  std::string rest(greetingFor({}).size() - caller.greeting.size(), '\0');
  const auto got = receiveSome(caller.socket, rest.data(), rest.size());
  if (!got) return true;
  caller.greeting.append(rest, 0, *got);
  if (*got < rest.size()) return monotonicSeconds() - caller.since > kGreetingTimeoutSeconds;
  WireReader greeting(caller.greeting);
  if (greeting.next<uint64_t>() == token_) unclaimed_[greeting.next<Route>()] = std::move(caller.socket);
  return true;
}

}  // namespace busbar
