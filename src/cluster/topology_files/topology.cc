#include "cluster/topology_files/topology.h"

#include <algorithm>
#include <cerrno>
#include <functional>

#include "cluster/topology_files/matching.h"
#include "cluster/topology_files/readers.h"
#include "model/failure.h"
#include "util/files.h"
#include "util/text.h"

namespace busbar::cluster {
namespace {

// A no-break space, as text copied from a web page has, is a blank.
std::string withPlainBlanks(std::string_view text) {
  std::string plain;
  for (size_t at = 0; (at = text.find("\xc2\xa0")) != std::string_view::npos; text.remove_prefix(at + 2))
    plain.append(text.substr(0, at)).append(" ");
  return plain.append(text);
}

// The lines that are not empty.
std::vector<NumberedLine> numberedLinesOf(std::string_view text) {
  constexpr size_t kLongestLine = 1 << 20;
  constexpr size_t kMostLines = 1 << 20;
  constexpr size_t kLargestText = 64 << 20;
  if (text.size() > kLargestText)
    throw Error(FailureKind::Usage,
                "it is past the limit of " + humanBytes(kLargestText) + " for a file that is not JSON");
  std::vector<NumberedLine> lines;
  for (size_t number = 1; !text.empty(); ++number) {
    const size_t length = std::min(text.find_first_of("\r\n"), text.size());
    if (length > kLongestLine) refuseLine(number, "it is past the limit of " + humanBytes(kLongestLine) + " per line");
    std::string line = withPlainBlanks(text.substr(0, length));
    text.remove_prefix(std::min(length + (startsWith(text.substr(length), "\r\n") ? 2 : 1), text.size()));
    if (line.find('\0') != std::string::npos) refuseLine(number, "this is not text; save a spreadsheet as CSV");
    if (!trim(line).empty()) lines.push_back({number, std::move(line)});
    if (lines.size() > kMostLines)
      refuseLine(number, "the file is past the limit of " + groupDigits(kMostLines) + " lines");
  }
  return lines;
}

Topology readAnyFormat(const std::string& text) try {
  if (trim(text).find_first_of("{[") == 0) return readKubernetesNodes(Json::parse(text));
  const std::vector<NumberedLine> lines = numberedLinesOf(text);
  if (isIbnetdiscover(lines)) return readIbnetdiscover(lines);
  refuseOtherFormats(lines);
  return isSlurmTopology(lines) ? readSlurmTopology(lines) : readHostTable(lines);
} catch (const JsonError& error) {
  throw Error(FailureKind::Usage, error.what());
}

std::vector<Location> locationsByName(const Topology& topology, const std::vector<Node>& nodes) {
  const auto isSamePlace = [](const Location& one, const Location& other) {
    return one.switches == other.switches && one.domain == other.domain && one.block == other.block;
  };
  std::vector<Location> locations;
  for (const Node& node : nodes) {
    const Location* location = findHost(topology.hosts, node, isSamePlace);
    locations.push_back(location != nullptr ? *location : Location{});
  }
  return locations;
}

bool isListedWithoutPlace(const Topology& topology, const Node& node) {
  return findHost(topology.placeless, node, [](const Location&, const Location&) { return true; }) != nullptr;
}

// Why no node matches.
std::string mismatchOf(const Topology& topology, const Node& first) {
  std::string example;
  if (topology.subnet) {
    for (const SubnetPort& port : topology.subnet->ports) {
      if (example.empty()) example = port.host;
    }
  } else {
    example = (topology.hosts.empty() ? topology.placeless : topology.hosts).begin()->first;
  }
  return (example.empty() ? "it has NICs without host names" : "it has hosts such as " + quote(example)) +
         ", and none of this check's, such as " + quote(first.nameForScheduler()) +
         (topology.subnet ? ", by name or by the GUID of a compute NIC. Run ibnetdiscover with -C and such a NIC"
                          : ". In a pod, set NODE_NAME to the name of its node");
}

[[noreturn]] void refuseTopology(const std::string& path, const std::string& problem) {
  throw Error(FailureKind::Usage, "--topology is " + quote(path) + ", but cannot be used: " + problem);
}

}  // namespace

Topology parseTopology(const std::string& contents) {
  Topology topology = readAnyFormat(asUtf8(contents));
  if (topology.hosts.empty() && topology.placeless.empty() && !topology.subnet)
    throw Error(FailureKind::Usage, "it places no host under a switch, a block or a domain");
  return topology;
}

Topology readTopology(const std::string& path) try {
  constexpr size_t kLargestFile = 256 << 20;
  const std::optional<std::string> contents = readFile(path, kLargestFile);
  if (!contents && errno == EFBIG)
    throw Error(FailureKind::Usage, "it is past the limit of " + humanBytes(kLargestFile));
  if (!contents) throw Error(FailureKind::Usage, errnoText());
  Topology topology = parseTopology(*contents);
  topology.path = path;
  return topology;
} catch (const Error& error) {
  refuseTopology(path, error.what());
}

void applyTopology(const Topology& topology, std::vector<Node>& nodes) {
  std::vector<Location> locations = topology.subnet
                                        ? locationsIn(*topology.subnet, portsOfNodes(*topology.subnet, nodes))
                                        : locationsByName(topology, nodes);
  const auto isListed = [&](const Node& node) { return isListedWithoutPlace(topology, node); };
  const bool matchesSome = std::any_of(locations.begin(), locations.end(), std::mem_fn(&Location::isKnown)) ||
                           std::any_of(nodes.begin(), nodes.end(), isListed);
  if (!nodes.empty() && !matchesSome) refuseTopology(topology.path, mismatchOf(topology, nodes[0]));
  for (size_t index = 0; index < nodes.size(); ++index) {
    nodes[index].location = std::move(locations[index]);
    nodes[index].location.source = topology.source;
  }
}

}  // namespace busbar::cluster
