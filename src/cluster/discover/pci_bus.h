// The PCI bus, as sysfs shows it. A function is the folder of one address, below that of the bridge it hangs from.
#pragma once

#include <filesystem>
#include <string>

#include "cluster/model/inventory.h"
#include "model/vendor.h"

namespace busbar::cluster {

// Empty if there is nothing there.
std::filesystem::path resolved(const std::filesystem::path& path);

// `pci` is such as "0000:3b:00.0". Empty if there is no such function.
std::filesystem::path functionAt(const std::string& sys, const std::string& pci);

// From "400 Gb/sec (4X NDR)" or "32.0 GT/s PCIe"; 0 for "Unknown".
double leadingNumberIn(const std::filesystem::path& file);

PcieLink currentLinkOf(const std::filesystem::path& function);
// What the card and the bridge above it both support. A link that has trained lower than that is a fault to be found.
PcieLink bestLinkOfSlot(const std::filesystem::path& function);
// Of the bridges above it. Those that a hypervisor makes up have one lane or the first generation, and do not count.
PcieLink narrowestLinkAbove(const std::filesystem::path& function);

// The address of the topmost bridge above a function, or its own if there is none; "" if it is on no PCI bus.
std::string rootPortOf(const std::filesystem::path& function);

int countGpusOnBus(const std::string& sys, const Vendor& vendor);

}  // namespace busbar::cluster
