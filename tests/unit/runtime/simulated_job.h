// A job of watchdogs with neither clocks nor processes. A step is a twentieth of a second, and a message takes one.
#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "job/watchdog_logic.h"
#include "util/text.h"

namespace busbar::test {

struct SimulatedProcess {
  WatchdogLogic logic;
  WatchEvents events;
  bool makesProgress = true;
  bool isRunning = true;

  std::vector<std::vector<std::string>> warnings;
  std::vector<Failure> reports;
  std::optional<int> exitCode;
  double reportedAt = 0;
  double exitedAt = 0;
  int messagesSent = 0;
};

class SimulatedJob {
 public:
  // Over TCP the end of a process is seen at once. MPI tells nobody.
  enum class Link { Tcp, Mpi };

  // The nodes are n0, n1 and so on, and their scheduler calls them s0, s1 and so on.
  explicit SimulatedJob(int nodes, int perNode = 1, Link link = Link::Tcp)
      : processes_(static_cast<size_t>(nodes) * perNode), link_(link) {
    Roster roster;
    for (int process = 0; process < size(); ++process) {
      const std::string node = format("n%d", process / perNode);
      roster.processes.push_back({1, node, node, node, node, node, "", format("s%d", process / perNode)});
    }
    for (int process = 0; process < size(); ++process) {
      WatchEvents& events = processes_[process].events;
      events.place = {process, size()};
      events.position = {"the sweep", 5};
      events.limitSeconds = 1800;
      events.roster = roster;
    }
    run(1);
  }

  SimulatedProcess& operator[](int process) { return processes_[process]; }
  int size() const { return static_cast<int>(processes_.size()); }
  double now() const { return now_; }

  void forAll(const std::function<void(SimulatedProcess&)>& change) {
    for (SimulatedProcess& process : processes_) change(process);
  }
  void hang() {
    forAll([](SimulatedProcess& process) { process.makesProgress = false; });
  }
  void setLimit(int seconds) {
    forAll([=](SimulatedProcess& process) { process.events.limitSeconds = seconds; });
  }
  // It stops or is cut off, and the others wait for it.
  void freeze(int process) {
    processes_[process].isRunning = false;
    hang();
  }
  void kill(int process) {
    freeze(process);
    closeConnections(process);
  }
  void signal(int process) { processes_[process].events.signal = Failure{143, "ended by SIGTERM"}; }
  void fail(int process, FailureKind kind, const std::string& cause) {
    processes_[process].events.failure = Failure{kind, cause};
    hang();
  }
  void suspend(double seconds) { now_ += seconds; }

  void run(double seconds) {
    constexpr double kStepSeconds = 0.05;
    for (const double end = now_ + seconds - kStepSeconds / 2; now_ < end;) {
      now_ += kStepSeconds;
      for (auto& [to, message] : std::exchange(inFlight_, {})) processes_[to].events.messages.push_back(message);
      for (int process = 0; process < size(); ++process) {
        if (processes_[process].isRunning) step(process);
      }
    }
  }

 private:
  void step(int rank) {
    SimulatedProcess& process = processes_[rank];
    if (process.makesProgress) ++process.events.ticks;
    const WatchActions actions = process.logic.step(now_, process.events);
    process.events.messages.clear();
    process.events.roster.reset();
    if (!actions.warning.empty()) process.warnings.push_back(actions.warning);
    if (actions.report) {
      process.reports.push_back(*actions.report);
      process.reportedAt = now_;
    }
    for (const Message& message : actions.send) {
      inFlight_.emplace_back(message.peer, Message{rank, message.topic, message.body});
      ++process.messagesSent;
    }
    if (!actions.exitCode) return;
    process.exitCode = actions.exitCode;
    process.exitedAt = now_;
    process.isRunning = false;
    closeConnections(rank);
  }

  void closeConnections(int rank) {
    for (int peer = 0; link_ == Link::Tcp && peer < size(); ++peer) {
      if ((peer == 0) != (rank == 0)) inFlight_.emplace_back(peer, Message{rank, Topic::Lost});
    }
  }

  std::vector<SimulatedProcess> processes_;
  Link link_;
  double now_ = 0;
  std::vector<std::pair<int, Message>> inFlight_;
};

}  // namespace busbar::test
