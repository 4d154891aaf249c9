// One-way byte streams between ranks: a buffer within a process, a direct TCP connection between two.
#pragma once

#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <tuple>

#include "job/job.h"
#include "model/transport.h"
#include "util/sockets.h"

namespace busbar {

// Neither call waits. Both return the bytes moved, and throw if the connection fails.
class Channel {
 public:
  virtual ~Channel() = default;
  virtual size_t push(const char* from, size_t most) = 0;
  virtual size_t pull(char* into, size_t most) = 0;
  // What poll() can wait on, or -1.
  virtual int descriptor() const { return -1; }
};

// One direction between two ranks of a communicator.
struct Route {
  uint64_t communicator = 0;
  int from = 0;  // ranks in the job
  int to = 0;
  int stripe = 0;

  bool operator<(const Route& other) const {
    return std::tie(communicator, from, to, stripe) < std::tie(other.communicator, other.from, other.to, other.stripe);
  }
  BUSBAR_FIELDS(communicator, from, to, stripe)
};

// Safe for any number of threads.
class Fabric {
 public:
  Fabric(int ranksPerProcess, std::string interfaceRule);

  // Every process listens, and learns where the others do.
  void join(Job& job);
  // The sender's end of a route. Between processes, it is the sender that connects.
  std::shared_ptr<Channel> openToSend(const Route& route);
  std::shared_ptr<Channel> openToReceive(const Route& route);
  ConnectionCounts takeConnections(std::optional<int> localRank);

  // The most that a route of that rank has had since the last call.
  int takeStripes(int localRank);

  // The connection that the other end has made for this route, if it is there yet.
  Descriptor claim(const Route& route);

 private:
  struct Endpoint {
    std::string address{};
    int port = 0;

    BUSBAR_FIELDS(address, port)
  };
  // A connection that has been accepted, and has not yet said which route it is for.
  struct Caller {
    Descriptor socket;
    std::string greeting;  // as much as has arrived
    double since;
  };

  std::string greetingFor(const Route& route) const { return pack(token_) + pack(route); }
  bool hearGreeting(Caller& caller);
  int processOf(int rank) const { return rank / ranksPerProcess_; }
  void countConnection(int rank, const Transport& transport);
  std::shared_ptr<Channel> openInMemory(const Route& route, int rank);

  const int ranksPerProcess_;
  const std::string interfaceRule_;
  int process_ = 0;
  uint64_t token_ = 0;               // random, so that a caller from another job is ignored
  std::vector<Endpoint> endpoints_;  // by process

  std::mutex mutex_;
  Descriptor listener_;
  std::list<Caller> callers_;
  std::map<Route, Descriptor> unclaimed_;               // connections whose receiver has not asked for them yet
  std::map<Route, std::shared_ptr<Channel>> halfOpen_;  // buffers that only one of their ends has opened
  std::map<int, ConnectionCounts> connections_;         // by rank within the process
  std::map<int, int> stripes_;                          // likewise
};

}  // namespace busbar
