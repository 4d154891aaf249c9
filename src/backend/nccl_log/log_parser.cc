#include "backend/nccl_log/log_parser.h"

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

}  // namespace

Medium LogParser::mediumOfNetwork(const std::string& name) const {
  if (name == "Socket") return Medium::Tcp;
  if (startsWith(name, "IB") || name == "gIB" || name == "SHARP") return Medium::Rdma;
  if (!contains(name, "Libfabric") && name != "OFI") return Medium::OtherNetwork;
  if (startsWith(libfabricProvider_, "TCP") || startsWith(libfabricProvider_, "SOCKETS")) return Medium::Tcp;
  for (const char* provider : {"EFA", "VERBS", "CXI"}) {
    if (startsWith(libfabricProvider_, provider)) return Medium::Rdma;
  }
  return Medium::OtherNetwork;
}

void LogParser::read(std::string_view line) {
  const std::string_view text = after(line, " NCCL INFO ");
  if (startsWith(text, "NET/OFI")) {
    const std::string upper = toUpper(text);
    if (const auto provider = after(upper, "SELECTED PROVIDER IS "); !provider.empty()) libfabricProvider_ = provider;
  }
  if (!startsWith(text, "Channel ") && !startsWith(text, "CollNet ") && !startsWith(text, "Ring ")) return;
  const std::string_view path = trim(after(text, " via "));
  const std::vector<std::string> parts = split(path, '/');
  if (parts.size() < 2) return;
  Transport transport{parts[0] + "/" + parts[1]};
  if (parts[0] == "P2P") {
    transport.medium = Medium::PeerAccess;
  } else if (parts[0] == "SHM") {
    transport.medium = Medium::SharedMemory;
  } else {
    transport.medium = mediumOfNetwork(parts[1]);
    transport.gpuDirect = contains(path, "/GDRDMA");
  }
  ++byDevice_[deviceOf(line)][transport];
}

}  // namespace busbar
