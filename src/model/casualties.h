// What became of the processes of a job that did not end in good order.
#pragma once

#include <string>
#include <vector>

namespace busbar {

enum class Fate {
  NeverJoined,
  Lost,       // it went without a word: killed or crashed
  Silent,     // it does not answer: stopped, cut off, or lost under MPI, which tells of no loss
  Behind,     // it answers, but the others wait for it
  Signalled,  // it said that a signal ended it
  Echo,       // it was lost or fell silent only after a signal or another loss, which explains it
};

struct Casualty {
  int process = 0;
  Fate fate = Fate::Lost;
  std::string node{};  // as diagnoses name it; empty if the process never joined
};

// A node that the job has to do without.
struct MissingNode {
  std::string name{};            // as diagnoses name it; empty if none of it came and no scheduler names it
  std::string schedulerName{};   // empty if unknown
  std::vector<int> processes{};  // those that are missing
  bool isFirst = false;          // the first process is on it, and is in the job all the same
  bool isGuess = false;   // it has fewer processes than others, but nothing says that the missing ones are its own
  bool isSilent = false;  // it never connected, or closed no connection, so it may only be cut off
};

// Only the first process knows these.
struct Casualties {
  std::vector<Casualty> processes{};
  bool anySignalled = false;
  // The nodes that can be blamed: each has a Lost or Silent process, and most nodes answered afterwards.
  std::vector<MissingNode> deadNodes{};
};

}  // namespace busbar
