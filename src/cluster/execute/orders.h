// What the first process and the others tell each other while probes run.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cluster/model/gpu_run.h"
#include "util/wire.h"

namespace busbar::cluster {

// One rank's part in one test.
struct Task {
  std::string collective{};  // from the catalog, or from peer_transfers.h
  int root = 0;              // a rank of the communicator
  uint64_t bytes = 0;
  bool inPlace = false;

  BUSBAR_FIELDS(collective, root, bytes, inPlace)
};

enum class Action : char {
  Rest,
  MakeId,
  Connect,
  Prepare,   // runs the task at a small size, which makes its connections
  Estimate,  // the same, and then times one operation of the full size
  Ping,      // times the task at a small size
  Run,
  Disconnect,
  KeepOpen,  // sets the communicator aside until the process ends
};

// One rank's part in a round that tests GPUs by themselves.
struct GpuOrder {
  GpuTest test = GpuTest::Compute;
  double timeoutSeconds = 0;
  bool mayFillMemory = false;

  // For Soak, whose round takes two orders.
  bool beginsRound = false;
  double holdSeconds = 0;  // of the second
  bool endsSoak = false;

  BUSBAR_FIELDS(test, timeoutSeconds, mayFillMemory, beginsRound, holdSeconds, endsSoak)
};

// What one rank does next.
struct Order {
  Action action = Action::Rest;

  // For Connect.
  std::string id{};
  std::vector<int> spans{};  // the members, as the first and last of each run of consecutive ranks
  bool holdsWholeNodes = false;
  double timeoutSeconds = 0;
  int stripes = 0;  // 0 leaves it to the library

  // For Prepare, Estimate, Ping and Run.
  Task task{};
  int iterations = 0;  // of Run
  int repeats = 1;     // of Run, each timed and checked

  std::optional<GpuOrder> gpu{};  // with Rest, as it needs no communicator

  BUSBAR_FIELDS(action, id, spans, holdsWholeNodes, timeoutSeconds, stripes, task, iterations, repeats, gpu)
};

enum class StepKind : char { Dismiss, Work, ReadHealth };

// What one process does next.
struct Step {
  StepKind kind = StepKind::Dismiss;
  std::string phase{};
  std::vector<Order> orders{};  // by rank of the process
  double timeoutSeconds = 0;    // the longest of any process's orders
  bool startsTogether = false;  // some rank of the job times something, so all meet once, even those that rest
  bool avoidsNvlink = false;    // for the communicators that this step connects
  bool endsRound = false;       // the planner may think for long after it

  BUSBAR_FIELDS(kind, phase, orders, timeoutSeconds, startsTogether, avoidsNvlink, endsRound)
};

// What came of an order, or of one repeat of Run.
struct Sample {
  ProbeStatus status = ProbeStatus::Ok;
  std::string detail{};
  double secondsPerOperation = 0;  // 0 if nothing was timed
  double busbw = 0;
  // Since the rank began the order. A failure at one rank soon causes others, and the first says the most.
  double startedAfter = 0;
  double endedAfter = 0;

  bool brokeCommunicator() const { return status == ProbeStatus::Hang || status == ProbeStatus::Error; }
  BUSBAR_FIELDS(status, detail, secondsPerOperation, busbw, startedAfter, endedAfter)
};

struct Outcome {
  std::vector<Sample> samples{};  // only the last can have broken the communicator
  std::string id{};               // from MakeId
  // Of the connections that the order made.
  ConnectionCounts connections{};
  std::vector<std::string> ports{};
  int sendChannels = 0;
  std::optional<GpuResult> gpu{};

  BUSBAR_FIELDS(samples, id, connections, ports, sendChannels, gpu)
};

// Every member gets the list of members, so its length would square the cost of a whole-cluster probe.
std::vector<int> toSpans(const std::vector<int>& members);
std::vector<int> fromSpans(const std::vector<int>& spans);

// Adds one rank's samples to those of the others in its probe: repeat by repeat, the slowest rank's figure, and wrong
// data or else the failure that came first. Nothing is kept after a repeat that broke the communicator.
void mergeSamples(std::vector<Sample>& all, const std::vector<Sample>& ofRank);

}  // namespace busbar::cluster
