#include "backend/nccl/nvml.h"

#include <dlfcn.h>

#include "util/text.h"

namespace busbar {
namespace {

using Count = unsigned long long;

// False if the library, the function or the answer is missing.
template <typename... Arguments>
bool ask(void* library, const char* name, Arguments... arguments) {
  auto* function = reinterpret_cast<int (*)(Arguments...)>(library != nullptr ? dlsym(library, name) : nullptr);
  return function != nullptr && function(arguments...) == 0;
}

void* nvml() {
  static void* const library = [] {
    void* opened = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
    return ask(opened, "nvmlInit_v2") ? opened : nullptr;
  }();
  return library;
}

// Idling and the power cap are normal, and left out.
std::string throttlingOf(Count reasons) {
  const std::pair<Count, const char*> faults[] = {
      {0x08, "hardware slowdown"}, {0x20, "heat"}, {0x40, "critical heat"}, {0x80, "power brake"}};
  std::vector<std::string> found;
  for (const auto& [bit, name] : faults) {
    if ((reasons & bit) != 0) found.emplace_back(name);
  }
  return found.empty() ? "none" : join(found);
}

}  // namespace

Settings readGpuHealth(const std::string& pciBusId) {
  Settings health;
  void* gpu = nullptr;
  if (!ask(nvml(), "nvmlDeviceGetHandleByPciBusId_v2", pciBusId.c_str(), &gpu)) return health;
  unsigned width = 0;
  if (ask(nvml(), "nvmlDeviceGetCurrPcieLinkWidth", gpu, &width)) health["pcie_width"] = std::to_string(width);
  if (ask(nvml(), "nvmlDeviceGetMaxPcieLinkWidth", gpu, &width)) health["pcie_max_width"] = std::to_string(width);

  constexpr unsigned kMostLinks = 36;
  int active = 0;
  for (unsigned link = 0; link < kMostLinks; ++link) {
    int state = 0;
    if (ask(nvml(), "nvmlDeviceGetNvLinkState", gpu, link, &state) && state == 1) ++active;
  }
  health["nvlinks_active"] = std::to_string(active);

  constexpr int kUncorrected = 1;
  constexpr int kSinceDriverLoad = 0;
  Count count = 0;
  if (ask(nvml(), "nvmlDeviceGetTotalEccErrors", gpu, kUncorrected, kSinceDriverLoad, &count)) {
    health["ecc_uncorrected"] = std::to_string(count);
  }
  if (ask(nvml(), "nvmlDeviceGetCurrentClocksThrottleReasons", gpu, &count)) health["throttling"] = throttlingOf(count);
  return health;
}

std::string readDriverVersion() {
  char version[96] = {};
  return ask(nvml(), "nvmlSystemGetDriverVersion", &version[0], unsigned{sizeof version}) ? version : "";
}

}  // namespace busbar
