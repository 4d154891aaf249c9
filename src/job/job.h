// The processes of one run, and the exchanges between them. Every process makes the same calls in the same order,
// from one thread at a time. None has a deadline of its own: the watchdog keeps that.
#pragma once

#include "job/identity.h"
#include "job/progress.h"
#include "job/switchboard.h"
#include "job/whole_nodes.h"
#include "model/failure.h"
#include "util/clock.h"

namespace busbar {

// A failure that every process knows of, so that the job can end in good order. It is no std::exception, so that it
// passes failureOf().
struct Refusal {
  Failure failure;
};

class Job {
 public:
  Job(Progress& progress, Switchboard& switchboard) : progress_(progress), switchboard_(switchboard) {}

  struct Forming {
    Identity self;
    int ranksPerProcess = 1;
    std::function<void(const Roster&)> onRoster;  // hears of the identities as they become known
    // With a limit, the job then goes on with the processes that `choose` picks from those that came.
    std::optional<double> limitSeconds{};
    std::function<WholeNodes(const Roster&)> choose{};
  };
  // Exchanges identities. False if the job goes on without this process.
  bool form(const Forming& forming);

  int rank() const { return switchboard_.rank(); }
  int size() const { return switchboard_.size(); }
  bool isFirst() const { return rank() == 0; }
  int localRank() const { return localRank_; }
  const Roster& roster() const { return roster_; }
  void setRanksPerProcess(int count) { roster_.ranksPerProcess = count; }
  // In the first process, the nodes that --join-timeout left out, with the launcher's numbers for their processes.
  const std::vector<MissingNode>& absentNodes() const { return absentNodes_; }
  Progress& progress() { return progress_; }

  void barrier(Waiting waiting = Waiting::MaySleep);

  // Tells the first process at once, from any thread, of something that must not be lost if the job then hangs. It
  // arrives before this process's later exchanges.
  void announce(const std::string& notice) { switchboard_.announce(notice); }
  // The listener runs in any thread, and must neither block nor use the job. Pass {} before what it uses goes.
  void listen(std::function<void(const std::string&)> listener) { switchboard_.listen(std::move(listener)); }

  // Everyone's value in the first process; nothing in the others.
  template <typename T>
  std::vector<T> gather(const T& mine) {
    std::vector<T> all;
    gatherBytes(pack(mine), [&](const std::string& bytes) { all.push_back(unpack<T>(bytes)); });
    return all;
  }

  // The first process gives one value for each process.
  template <typename T>
  T scatter(const std::vector<T>& each) {
    return unpack<T>(scatterBytes([&](int process) { return pack(each.at(process)); }));
  }

  template <typename T>
  T broadcast(const T& value) {
    const std::string bytes = pack(value);
    return unpack<T>(scatterBytes([&](int) { return std::string(bytes); }));
  }

  // Throws Refusal in every process if any has a failure.
  void refuseIfAny(const std::optional<Failure>& mine);

  // Runs `work` in every process, and refuses if it throws in any.
  template <typename Work>
  void together(const Work& work) {
    refuseIfAny(failureOf(work));
  }

 private:
  void gatherIdentities(const Forming& forming);
  void leaveOutIncompleteNodes(const Forming& forming);
  void gatherBytes(const std::string& mine, const std::function<void(const std::string&)>& take,
                   Waiting waiting = Waiting::MaySleep);
  std::string scatterBytes(const std::function<std::string(int)>& bytesFor, Waiting waiting = Waiting::MaySleep);
  std::string await(int from, Waiting waiting);

  Progress& progress_;
  Switchboard& switchboard_;
  Roster roster_;
  std::vector<MissingNode> absentNodes_;
  int localRank_ = 0;
  double secondsPerRelease_ = 0;
};

}  // namespace busbar
