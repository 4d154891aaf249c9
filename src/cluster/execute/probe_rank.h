// One rank's part in the probes. It reports what went wrong instead of throwing, so that the check can go on.
#pragma once

#include <functional>
#include <memory>

#include "cluster/execute/orders.h"
#include "measure/rank_batch.h"

namespace busbar::cluster {

// What a rank tells its process as it times something.
struct ProbeHooks {
  std::function<void()> startTogether;  // at most once per order
  std::function<void()> loadBegins;
  std::function<void()> loadEnds;
};

class ProbeRank {
 public:
  // `queuesWork` says that the device runs what is enqueued later, as a GPU does.
  ProbeRank(Backend& backend, Progress& progress, Rank& rank, bool queuesWork);

  // It leaves out what the outcome says of connections.
  Outcome carryOut(const Order& order, const ProbeHooks& hooks);

 private:
  void perform(const Order& order, const ProbeHooks& hooks, Outcome& outcome);
  void connect(const Order& order);
  void disconnect();
  RankBatch batchFor(const Task& task, uint64_t bytes);
  double estimate(const Task& task, const ProbeHooks& hooks);
  double ping(const Task& task);
  void run(const Order& order, const ProbeHooks& hooks, std::vector<Sample>& samples);
  double elapsed() const;

  Backend& backend_;
  Progress& progress_;
  Rank& rank_;
  bool queuesWork_;
  Traffic traffic_;
  double timeoutSeconds_ = 0;
  double orderBegan_ = 0;
  std::unique_ptr<Communicator> keptOpen_;
};

}  // namespace busbar::cluster
