// Shares one link between the job's exchanges and the watchdog. A thread of its own keeps the link moving, so a
// process answers while its main thread is stuck, and the watchdog never enters MPI or the resolver.
#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <set>

#include "job/link.h"
#include "util/periodic.h"

namespace busbar {

enum class Topic : char {
  Data,     // an exchange of the job
  Query,    // to the others: where are you?
  Status,   // their answer
  Ping,     // to the first process: are you there?
  Alive,    // its answer
  Failed,   // to the first process: I cannot go on
  End,      // to the others: exit
  Goodbye,  // the connection is about to end in good order
  Lost,     // made locally: it ended without a goodbye
  Broken,   // made locally: the link threw
};

struct Message {
  int peer;
  Topic topic;
  std::string body{};
};

class Switchboard {
 public:
  void attach(std::unique_ptr<Link> link);
  int rank() const { return rank_; }
  int size() const { return size_; }

  // For the main thread. These use the link.
  void send(int to, const std::string& data);
  std::optional<std::string> receive(int from);
  // The next message of each process that has one.
  std::map<int, std::string> receiveFromAny();
  bool startBarrier();
  bool barrierDone();
  void close();

  // For the watchdog. These never wait for the link.
  void post(Message message);
  std::vector<Message> collect();
  std::string obstacle();
  // From the start of close(), no process can be asked anything.
  bool isClosed() const { return closed_; }

 private:
  void exchange();
  void sort(Arrival& arrival);

  std::atomic<int> rank_ = 0;
  std::atomic<int> size_ = 1;
  std::atomic<bool> closed_ = false;

  std::mutex linkMutex_;
  std::unique_ptr<Link> link_;
  bool broken_ = false;

  std::mutex queueMutex_;
  std::vector<Message> outbox_;
  std::vector<Message> control_;
  std::map<int, std::deque<std::string>> data_;
  std::set<int> departed_;
  std::string obstacle_;

  Periodic pump_{0.05, [this] { exchange(); }};
};

}  // namespace busbar
