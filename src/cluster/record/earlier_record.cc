#include "cluster/record/earlier_record.h"

#include <algorithm>

#include "cluster/judge/inventory/ports.h"
#include "util/numbers.h"
#include "util/text.h"

namespace busbar::cluster {
namespace {

// The last value in the command line. 0.1.0 took its gates only when spelled out, and from no variable.
std::optional<std::string> recordedOption(const JsonField& record, const std::string& option) {
  const std::vector<std::string> command = record["command"].strings();
  std::optional<std::string> value;
  for (size_t index = 1; index < command.size(); ++index) {
    if (command[index] == option && index + 1 < command.size()) value = command[index + 1];
    if (startsWith(command[index], option + "=")) value = command[index].substr(option.size() + 1);
  }
  return value;
}

std::optional<double> recordedAmount(const JsonField& record, const std::string& option, double least, double most) {
  std::optional<std::string> text = recordedOption(record, option);
  if (!text) return std::nullopt;
  if (endsWith(*text, "%")) text->pop_back();
  const std::optional<double> amount = parseAmount(*text);
  if (!amount || *amount < least || *amount > most) record["command"].refuse("one with a valid " + option);
  return amount;
}

bool devicesAreShared(const JsonField& record) {
  const std::vector<JsonField> devices = record["devices"].items();
  std::set<std::string> uuids;
  for (const JsonField& device : devices) uuids.insert(device["uuid"].stringOrEmpty());
  return uuids.size() < devices.size();
}

// 0.1.0 had no keys for the criteria and the method.
void readCommandLine(const JsonField& record, Evidence& evidence) {
  constexpr double kAny = std::numeric_limits<double>::max();
  Criteria& criteria = evidence.criteria;
  criteria.tolerance = recordedAmount(record, "--tolerance", 1, 99).value_or(15) / 100;
  criteria.minLineShare = recordedAmount(record, "--min-line-share", 0, 100).value_or(70) / 100;
  criteria.minIntraBusbw = recordedAmount(record, "--min-intra-busbw", 0, kAny);
  criteria.minRailBusbw = recordedAmount(record, "--min-rail-busbw", 0, kAny);

  const std::vector<std::string> command = record["command"].strings();
  evidence.method.allPairs = std::count(command.begin(), command.end(), "--all-pairs") > 0;
  evidence.method.ranksShareGpus = evidence.method.onGpus && devicesAreShared(record);
}

// A record without `watched_seconds` had its error counters watched at least until the last probe began.
void completeWatchedSeconds(Evidence& evidence) {
  double seconds = evidence.soak ? evidence.soak->seconds : 0;
  for (const Measurement& run : evidence.measurements) seconds = std::max<double>(seconds, run.startSeconds);
  for (Node& node : evidence.nodes) {
    Inventory& inventory = node.inventory;
    const auto rose = [](const auto& part) { return !part.errorRises.empty(); };
    const bool hasRises = std::any_of(inventory.gpus.begin(), inventory.gpus.end(), rose) ||
                          std::any_of(inventory.ports.begin(), inventory.ports.end(), rose);
    if (hasRises && inventory.watchedSeconds == 0) inventory.watchedSeconds = seconds;
  }
}

// Whether the node has all the ports that a list without addresses counts, if not as compute ports.
bool hasListedPorts(const Inventory& inventory, const PortTotals& listed) {
  std::set<std::string> cables;
  int atRate = 0;
  for (const RdmaPort& port : inventory.ports) {
    cables.insert(port.cable);
    if (port.isActive() && port.gigabits >= listed.gigabits) ++atRate;
  }
  const bool sharesCables = cables.size() < inventory.ports.size();
  return atRate >= listed.cables || (sharesCables && atRate > 0);
}

}  // namespace

Method earlierMethod() {
  Method method;
  method.hasExchanges = method.hasRetests = false;
  method.notMeasured =
      "what a record of 0.1.0 lacks: uplinks under full load, latency, NVLink domains, error counters and health under "
      "load";
  return method;
}

bool isEarlierMethod(const Method& method) { return !method.hasExchanges; }

void completeEarlierRecord(const JsonField& record, StoredCheck& stored) {
  Evidence& evidence = stored.evidence;
  completeWatchedSeconds(evidence);
  if (!isEarlierMethod(evidence.method)) return;
  if (!record["criteria"]) readCommandLine(record, evidence);
  if (!evidence.criteria.baseline) stored.missingBaseline = recordedOption(record, "--baseline").value_or("");
}

void fitEarlierBaseline(Evidence& evidence) {
  if (baselineInventory(evidence) == nullptr) return;
  Inventory& then = *evidence.criteria.baseline->inventory;
  const auto isDescribed = [](const RdmaPort& port) { return !port.pci.empty() || !port.linkLayer.empty(); };
  if (std::any_of(then.ports.begin(), then.ports.end(), isDescribed)) return;
  const Inventory& now = evidence.nodes[0].inventory;
  const PortTotals listed = portTotalsOf(then);
  if (portTotalsOf(now).rate() >= listed.rate() || !hasListedPorts(now, listed)) return;
  for (RdmaPort& port : then.ports) port.role = PortRole::Other;
}

}  // namespace busbar::cluster
