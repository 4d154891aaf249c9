#include "cluster/rejudge/rejudge.h"

#include <unistd.h>

#include <algorithm>

#include "cluster/record/baseline.h"
#include "cluster/record/earlier_record.h"
#include "cluster/topology_files/topology.h"
#include "util/text.h"

namespace busbar::cluster {
namespace {

StoredCheck readStandardInput() {
  if (isatty(STDIN_FILENO)) throw Error(FailureKind::Usage, "standard input is a terminal; pipe a record into it");
  return readStoredCheck(STDIN_FILENO);
}

StoredCheck readRecordToJudge(const std::string& path) try {
  StoredCheck stored = path == "-" ? readStandardInput() : readStoredCheck(path);
  if (!stored.evidence.nodes.empty()) return stored;
  const std::string why = stored.run["outcome"]["message"].asString();
  throw Error(FailureKind::Usage,
              "that run ended before it knew its nodes" + (why.empty() ? "" : ", with " + quote(why)));
} catch (const Error& error) {
  throw Error(FailureKind::Usage,
              "--judge is " + quote(path) + ", but takes the record of a cluster_check: " + error.what());
}

void dropNote(const std::string& note, StoredCheck& stored) {
  stored.notes.erase(std::remove(stored.notes.begin(), stored.notes.end(), note), stored.notes.end());
}

void replaceBaseline(const std::string& path, StoredCheck& stored) {
  std::optional<Baseline>& baseline = stored.evidence.criteria.baseline;
  if (const auto note = noteOn(baseline)) dropNote(*note, stored);
  baseline = readBaseline(path, stored.evidence);
  if (const auto note = noteOn(baseline)) stored.notes.push_back(*note);
}

// Returns a doubt if that baseline may be why the check did not pass.
std::optional<Failure> noteMissingBaseline(StoredCheck& stored) {
  if (stored.missingBaseline.empty()) return std::nullopt;
  const std::string note =
      "the record lacks the figures of its baseline, " + quote(stored.missingBaseline) + "; give --baseline again";
  dropNote(note, stored);
  if (stored.evidence.criteria.baseline) return std::nullopt;
  stored.notes.insert(stored.notes.begin(), note);
  if (stored.status == "pass") return std::nullopt;
  return Failure{FailureKind::Inconclusive, "inconclusive: " + note};
}

}  // namespace

RecordToJudge recordToJudge(const JudgeRequest& request) {
  // The small file first, so that a mistake in it is refused at once.
  std::optional<Topology> topology;
  if (!request.topologyFile.empty()) topology = readTopology(request.topologyFile);
  StoredCheck stored = readRecordToJudge(request.recordFile);
  Evidence& evidence = stored.evidence;
  if (topology) applyTopology(*topology, evidence.nodes);
  if (request.applyGivenGates) request.applyGivenGates(evidence.criteria);
  if (!request.baselineFile.empty()) replaceBaseline(request.baselineFile, stored);
  fitEarlierBaseline(evidence);
  const std::optional<Failure> doubt = noteMissingBaseline(stored);
  return {std::move(stored), doubt};
}

}  // namespace busbar::cluster
