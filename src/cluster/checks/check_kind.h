// A check is two pure functions, in one file and with one line in checks.def.
#pragma once

#include <functional>

#include "cluster/model/assessment.h"
#include "cluster/model/evidence.h"

namespace busbar::cluster {

struct GpuRules;

struct CheckKind {
  // Why it does not apply, or "" if it is owed. It goes by the nodes, the method and the criteria, and no measurement.
  std::string (*exemption)(const Evidence& evidence);
  // The check comes as not judged. The assessment holds the stages' findings; the check adds one if none explains it.
  void (*judge)(const Evidence& evidence, Assessment& assessment, Check& check);
  const GpuRules* ofGpus = nullptr;  // for a test of GPUs by themselves, which the planner runs by these rules
};

using FindingTest = std::function<bool(const Finding& finding)>;

// Makes a check fail, or warn, if there is a finding or a warning about it.
void heedFindings(const FindingTest& isAboutIt, const Assessment& assessment, Check& check);

// Whether a finding is about the speed of something, and not about its data, its transport or its inventory.
bool isOfSpeed(const Finding& finding);

// "70% of the line rate of 50.0".
std::string derivationOf(const Comparison& held);

// Gives a check its result, with the limit that decided it as the reason.
void setHeld(Result result, const Comparison& held, Check& check);

// The reason is `why`, followed by the names of the first few hosts.
void leaveUnjudged(const std::set<int>& hosts, const std::string& why, const Evidence& evidence, Check& check);

// One host, a pair or a group of them, or all nodes. Nobody is blamed.
Component componentOf(const std::set<int>& nodes, bool isOfLinks, const Evidence& evidence);

// Fewer cannot vouch for each other.
constexpr size_t kFewestPeers = 3;

constexpr const char* kNotInLogs = "logs do not show it";
constexpr const char* kOnlyOneNode = "there is only one node";
constexpr const char* kSeeFindings = "see the findings";

}  // namespace busbar::cluster
