#include "backend/nccl_log/log_parser.h"

#include <algorithm>

#include "util/numbers.h"
#include "util/text.h"

namespace busbar {
namespace {

std::string_view after(std::string_view text, std::string_view mark) {
  const size_t at = text.find(mark);
  return at == std::string_view::npos ? std::string_view() : text.substr(at + mark.size());
}

// From "host:pid:tid [3] NCCL INFO".
int deviceOf(std::string_view line) {
  const std::string_view prefix = line.substr(0, line.find("] NCCL INFO"));
  return static_cast<int>(parseInteger(prefix.substr(prefix.rfind('[') + 1)).value_or(0));
}

// From "Channel 03/1 : 0[0] -> 8[0] [send] via". Collectives use a channel's connection 0, and sends the others.
bool servesSends(std::string_view text) {
  const std::string_view index = after(text.substr(0, text.find(" : ")), "/");
  return parseInteger(index).value_or(0) > 0;
}

bool isLibfabric(const std::string& network) { return contains(network, "Libfabric") || network == "OFI"; }

bool startsWithAny(std::string_view text, std::initializer_list<const char*> prefixes) {
  return std::any_of(prefixes.begin(), prefixes.end(), [&](const char* prefix) { return startsWith(text, prefix); });
}

}  // namespace

Medium LogParser::mediumOfNetwork(const std::string& name, bool gpuDirect) const {
  if (name == "Socket") return Medium::Tcp;
  if (isLibfabric(name) && startsWithAny(libfabricProvider_, {"TCP", "SOCKETS"})) return Medium::Tcp;
  if (isLibfabric(name) && startsWithAny(libfabricProvider_, {"EFA", "VERBS", "CXI"})) return Medium::Rdma;
  if (gpuDirect || startsWithAny(name, {"IB", "gIB", "SHARP", "NCCL RDMA Plugin", "SPCX"})) return Medium::Rdma;
  return Medium::OtherNetwork;
}

std::vector<std::string> LogParser::takePorts(int device) {
  const std::set<std::string> ports = std::exchange(portsByDevice_[device], {});
  return {ports.begin(), ports.end()};
}

int LogParser::takeSendChannels(int device) {
  int ofSends = 0;
  int ofCollectives = 0;
  for (const auto& [use, channels] : std::exchange(sendChannelsByDevice_[device], {})) {
    int& most = use.second ? ofSends : ofCollectives;
    most = std::max(most, channels);
  }
  return ofSends > 0 ? ofSends : ofCollectives;
}

// "2(5)" is device 2, through the GPU of rank 5.
std::vector<std::string> LogParser::portsOf(const std::string& network, Medium medium,
                                            const std::string& netDevice) const {
  const std::optional<int64_t> number = parseInteger(netDevice.substr(0, netDevice.find('(')));
  if (!number) return {};
  std::vector<std::string> ports;
  // Libfabric numbers its devices in a way of its own.
  if (medium == Medium::Rdma && !isLibfabric(network)) ports = netDevices_.portsOf(network, static_cast<int>(*number));
  if (ports.empty()) ports.push_back(network + "/" + std::to_string(*number));
  return ports;
}

bool LogParser::read(std::string_view line) {
  const std::string_view text = after(line, " NCCL INFO ");
  if (startsWith(text, "NET/OFI")) {
    const std::string upper = toUpper(text);
    if (const auto provider = after(upper, "SELECTED PROVIDER IS "); !provider.empty()) libfabricProvider_ = provider;
  }
  netDevices_.read(text);
  if (!startsWithAny(text, {"Channel ", "CollNet ", "Ring "})) return false;
  // RCCL adds " comm 0x55d0 nRanks 08".
  const std::string_view path = trim(after(text.substr(0, text.find(" comm 0x")), " via "));
  const std::vector<std::string> parts = split(path, '/');
  if (parts.size() < 2) return false;
  Transport transport{parts[0] + "/" + parts[1]};
  if (parts[0] == "P2P") {
    transport.medium = Medium::PeerAccess;
  } else if (parts[0] == "SHM") {
    transport.medium = Medium::SharedMemory;
  } else {
    transport.gpuDirect = contains(path, "/GDRDMA");
    transport.medium = mediumOfNetwork(parts[1], transport.gpuDirect);
  }
  const int device = deviceOf(line);
  ++byDevice_[device][transport];
  if (!transport.isNetwork() || parts.size() < 3) return true;
  for (const std::string& port : portsOf(parts[1], transport.medium, parts[2])) portsByDevice_[device].insert(port);
  const std::string ranks(after(text.substr(0, text.find(" via ")), " : "));
  ++sendChannelsByDevice_[device][{ranks, servesSends(text)}];
  return true;
}

}  // namespace busbar
