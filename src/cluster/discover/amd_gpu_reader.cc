#include "cluster/discover/amd_gpu_reader.h"

#include <algorithm>

#include "cluster/discover/pci_bus.h"
#include "model/vendor.h"
#include "util/files.h"
#include "util/numbers.h"
#include "util/text.h"

namespace busbar::cluster {
namespace {

// A GPU sits behind a PCIe switch of its own, and the links inside its package show nothing of the slot's.
std::filesystem::path outermostPortOf(std::filesystem::path function) {
  while (readValue(function.parent_path() / "vendor") == kAmd.pciId) function = function.parent_path();
  return function;
}

}  // namespace

AmdGpuReader::AmdGpuReader(const std::string& sys, const std::string& pci)
    : function_(functionAt(sys, pci)),
      isKnown_(!function_.empty() && resolved(function_ / "driver").filename() == "amdgpu") {
  if (isKnown_) slotPort_ = outermostPortOf(function_);
}

// The file begins "ue: 0", and counts from the driver's loading. Newer GPUs have the second name.
std::optional<int64_t> AmdGpuReader::uncorrectedErrorsOf(const std::string& block) const {
  constexpr std::string_view kUncorrected = "ue: ";
  for (const std::string& file : {block + "_err_count", "aca_" + block}) {
    for (const std::string& line : split(readValue(function_ / "ras" / file), '\n')) {
      if (startsWith(line, kUncorrected)) return parseInteger(line.substr(kUncorrected.size()));
    }
  }
  return std::nullopt;
}

// The file has a hexadecimal count for each GPU of the board, such as "00 01 01 01", as the driver found them when it
// was loaded. xgmi_error is left alone, since reading it clears it.
int AmdGpuReader::xgmiLinks() const {
  uint64_t links = 0;
  for (const std::string& count : split(readValue(function_ / "xgmi_num_links"), ' '))
    links += parseDigits(count, 16).value_or(0);
  return static_cast<int>(links);
}

void AmdGpuReader::readAll(Gpu& gpu) {
  gpu.hasReadings = true;
  gpu.pcieAtRest = sample().pcie;
  gpu.pcieMost = bestLinkOfSlot(slotPort_);
  gpu.activeNvlinks = xgmiLinks();
  readDamage(gpu);
  if (!uncorrectedErrorsOf("umc")) gpu.notRead.emplace_back(kEccReading);
  // A virtual machine may be told of no links although it has them.
  if (gpu.activeNvlinks == 0) gpu.notRead.emplace_back(kLinksReading);
  if (gpu.pcieAtRest.rate() == 0) gpu.notRead.emplace_back(kPcieReading);
  gpu.notRead.emplace_back(kThrottlingReading);
}

void AmdGpuReader::readDamage(Gpu& gpu) const {
  int64_t errors = 0;
  for (const char* block : {"umc", "gfx", "sdma", "mmhub"}) errors += uncorrectedErrorsOf(block).value_or(0);
  // A GPU that is being reset does not answer.
  gpu.uncorrectedEccErrors = std::max(gpu.uncorrectedEccErrors, errors);
}

ErrorCounts AmdGpuReader::readErrors() const {
  ErrorCounts counts;
  if (const auto replays = parseInteger(readValue(function_ / "pcie_replay_count"))) counts[kPcieReplays] = *replays;
  if (const auto errors = uncorrectedErrorsOf("xgmi_wafl")) counts["xgmi_uncorrected"] = *errors;
  return counts;
}

LoadSample AmdGpuReader::sample() const {
  LoadSample sample;
  sample.pcie = currentLinkOf(slotPort_);
  // Each model has one of the two files of power, in microwatts. The second sensor is the junction's, in millidegrees.
  for (const std::string& name : listFolder(function_ / "hwmon")) {
    const std::filesystem::path sensors = function_ / "hwmon" / name;
    sample.watts =
        std::max(leadingNumberIn(sensors / "power1_input"), leadingNumberIn(sensors / "power1_average")) / 1e6;
    sample.celsius = leadingNumberIn(sensors / "temp2_input") / 1e3;
  }
  return sample;
}

GpuTenants AmdGpuReader::readTenants() const {
  return {{},
          static_cast<int64_t>(leadingNumberIn(function_ / "mem_info_vram_used")),
          static_cast<int>(leadingNumberIn(function_ / "gpu_busy_percent"))};
}

}  // namespace busbar::cluster
