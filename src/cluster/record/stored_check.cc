#include "cluster/record/stored_check.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "cluster/record/earlier_record.h"
#include "cluster/record/evidence_json.h"
#include "cluster/record/gpu_json.h"
#include "cluster/record/measurement_json.h"
#include "runtime/record.h"
#include "util/files.h"

namespace busbar::cluster {
namespace {

void requireClusterRecord(const Json& record) {
  const auto require = [](bool holds, const char* reason) {
    if (!holds) throw Error(FailureKind::Usage, reason);
  };
  require(record["format"].asString() == kRecordFormat, "it is not a file of --record");
  require(record["version"].asNumber() == kRecordVersion, "its version is not one that this release reads");
  require(record["kind"].asString() == "cluster_check", "it is a benchmark's");
}

// All but the evidence and the judgement, so that keys which another tool added stay too.
Json runKeysOf(const Json& record) {
  static const std::set<std::string> kOthers{"probe_bytes", "iterations", "cut_short", "method",      "criteria",
                                             "nodes",       "soak",       "verdict",   "findings",    "measurements",
                                             "bad_hosts",   "warnings",   "ladder",    "untested",    "gaps",
                                             "judged",      "headline",   "checks",    "failed_runs", "gpu_runs"};
  Json run = Json::object();
  for (const auto& [key, value] : record.members()) {
    if (kOthers.count(key) == 0) run.add(key, value);
  }
  return run;
}

std::vector<std::string> runNotesOf(const JsonField& record) {
  std::set<std::string> warnings;
  for (const JsonField& warning : record["warnings"].items()) warnings.insert(warning["summary"].stringOrEmpty());
  std::vector<std::string> notes;
  for (const std::string& note : record["notes"].strings()) {
    if (warnings.count(note) == 0) notes.push_back(note);
  }
  return notes;
}

void readOutcome(const JsonField& record, StoredCheck& stored) {
  constexpr std::array kStatuses{"pass", "fail", "inconclusive", "error", "running"};
  const JsonField status = record["outcome"]["status"];
  if (status || !record["cut_short"]) stored.status = kStatuses[choiceOf(status, kStatuses)];
  stored.cutShort = record["cut_short"].booleanOr(false) || stored.status == "error" || stored.status == "running";
}

// With those of its alternatives.
std::vector<std::string> hostsOf(const JsonField& finding) {
  std::vector<std::string> hosts = finding["hosts"].strings();
  if (hosts.empty()) return hosts;
  for (const JsonField& other : finding["alternatives"].items()) {
    for (const std::string& host : other["hosts"].strings()) hosts.push_back(host);
  }
  return hosts;
}

StoredCheck storedCheckOf(const JsonField& record, MeasurementReader& measurements) {
  StoredCheck stored;
  readOutcome(record, stored);
  stored.run = runKeysOf(record.json());
  stored.notes = runNotesOf(record);
  for (const JsonField& finding : record["findings"].items()) stored.hostsOfFindings.push_back(hostsOf(finding));

  Evidence& evidence = stored.evidence;
  evidence.method = readMethod(record);
  evidence.criteria = readCriteria(record["criteria"]);
  NodesByName byName;
  evidence.nodes = readNodes(record["nodes"], byName);
  if (record["measurements"].json().type() != Json::Type::Array) record["measurements"].refuse("a list");
  evidence.measurements = measurements.takeFor(evidence, byName);
  if (record["soak"]) evidence.soak = readSoak(record["soak"], evidence.nodes, byName);
  evidence.failedRuns = readFailedRuns(record["failed_runs"], byName);
  evidence.gpuRuns = readGpuRuns(record["gpu_runs"], evidence.nodes, byName);
  completeEarlierRecord(record, stored);
  return stored;
}

// "" at the end. Only the last piece is short.
std::string nextPieceOf(int file) {
  std::string piece(1 << 16, '\0');
  size_t filled = 0;
  while (filled < piece.size()) {
    const ssize_t got = read(file, piece.data() + filled, piece.size() - filled);
    if (got == 0) break;
    if (got < 0 && errno != EINTR) throw Error(FailureKind::Usage, errnoText());
    if (got > 0) filled += got;
  }
  piece.resize(filled);
  return piece;
}

}  // namespace

StoredCheck parseStoredCheck(const Json::Source& source) try {
  MeasurementReader measurements;
  const Json record = Json::parse(source, {"measurements", [&](const Json& item) { measurements.read(item); }});
  requireClusterRecord(record);
  return storedCheckOf(JsonField(record), measurements);
} catch (const JsonError& error) {
  throw Error(FailureKind::Usage, error.what());
}

StoredCheck readStoredCheck(int descriptor) {
  std::string head = nextPieceOf(descriptor);
  if (head.empty()) throw Error(FailureKind::Usage, "it is empty");
  // UTF-8 is parsed as it comes, as a record may have gigabytes. What an editor saved as UTF-16 is converted whole.
  for (std::string piece; isUtf16(head) && !(piece = nextPieceOf(descriptor)).empty();) head += piece;
  head = asUtf8(std::move(head));
  return parseStoredCheck([&] { return head.empty() ? nextPieceOf(descriptor) : std::exchange(head, ""); });
}

StoredCheck readStoredCheck(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throw Error(FailureKind::Usage, errnoText());
  return readStoredCheck(file.get());
}

}  // namespace busbar::cluster
