#include "cluster/discover/pci_bus.h"

#include <algorithm>

#include "util/files.h"
#include "util/numbers.h"
#include "util/text.h"

namespace busbar::cluster {
namespace {

namespace fs = std::filesystem;

// `which` is "max" or "current".
PcieLink linkOf(const fs::path& function, const std::string& which) {
  const double gigatransfers = leadingNumberIn(function / (which + "_link_speed"));
  PcieLink link{0, static_cast<int>(leadingNumberIn(function / (which + "_link_width")))};
  for (const double speed : {2.5, 5.0, 8.0, 16.0, 32.0, 64.0, 128.0}) {
    if (gigatransfers >= speed) ++link.generation;
  }
  return link;
}

}  // namespace

fs::path resolved(const fs::path& path) {
  std::error_code ignored;
  return fs::canonical(path, ignored);
}

fs::path functionAt(const std::string& sys, const std::string& pci) {
  return pci.empty() ? fs::path() : resolved(fs::path(sys) / "bus/pci/devices" / pci);
}

double leadingNumberIn(const fs::path& file) {
  const std::string text = readValue(file);
  return parseAmount(text.substr(0, text.find(' '))).value_or(0);
}

PcieLink currentLinkOf(const fs::path& function) {
  const PcieLink link = linkOf(function, "current");
  return link.rate() > 0 ? link : PcieLink{};
}

PcieLink bestLinkOfSlot(const fs::path& function) {
  const PcieLink card = linkOf(function, "max");
  const PcieLink bridge = linkOf(function.parent_path(), "max");
  if (bridge.rate() == 0) return card;
  return {std::min(card.generation, bridge.generation), std::min(card.width, bridge.width)};
}

// The width is the one that a link has now, as a bridge may be wired to fewer lanes than it has. The speed is its best,
// as that drops at rest.
PcieLink narrowestLinkAbove(const fs::path& function) {
  PcieLink narrowest;
  for (fs::path bridge = function.parent_path(); bridge.has_relative_path(); bridge = bridge.parent_path()) {
    const PcieLink link{linkOf(bridge, "max").generation, linkOf(bridge, "current").width};
    if (link.generation > 1 && link.width > 1 && (narrowest.rate() == 0 || link.rate() < narrowest.rate()))
      narrowest = link;
  }
  return narrowest;
}

// As in /sys/devices/pci0000:15/0000:15:01.0/0000:16:00.0, it follows the name of the root bus.
std::string rootPortOf(const fs::path& function) {
  for (fs::path below = function; below.has_relative_path(); below = below.parent_path()) {
    const std::string above = below.parent_path().filename();
    if (startsWith(above, "pci") && contains(above, ":")) return below.filename();
  }
  return "";
}

int countGpusOnBus(const std::string& sys, const Vendor& vendor) {
  constexpr const char* kDisplayClass = "0x03";
  constexpr const char* kAcceleratorClass = "0x12";  // as of an MI300
  const fs::path devices = fs::path(sys) / "bus/pci/devices";
  int gpus = 0;
  for (const std::string& address : listFolder(devices)) {
    if (readValue(devices / address / "vendor") != vendor.pciId) continue;
    const std::string kind = readValue(devices / address / "class");
    if (startsWith(kind, kDisplayClass) || startsWith(kind, kAcceleratorClass)) ++gpus;
  }
  return gpus;
}

}  // namespace busbar::cluster
