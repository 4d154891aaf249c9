#include "util/environment.h"

#include <unistd.h>

#include <algorithm>

#include "util/text.h"

namespace busbar {
namespace {

bool affectsRun(const std::string& name) {
  const auto prefixes = {"NCCL_",
                         "CUDA_",
                         "UCX_",
                         "FI_",
                         "OFI_",
                         "GDRCOPY_",
                         "SHARP_",
                         "MELLANOX_",
                         "MLX5_",
                         "LD_PRELOAD",
                         "LD_LIBRARY_PATH",
                         "NVIDIA_VISIBLE_DEVICES"};
  return std::any_of(prefixes.begin(), prefixes.end(), [&](const char* prefix) { return startsWith(name, prefix); });
}

bool looksSecret(const std::string& name, const std::string& value) {
  if (contains(value, "://") && contains(value, "@")) return true;  // a URL with credentials
  for (const std::string& word : split(toUpper(name), '_')) {
    if (word == "PKEY" || word == "BYPASS") continue;
    for (const char* mark : {"TOKEN", "SECRET", "PASS", "PWD", "KEY", "CRED", "AUTH", "COOKIE", "PRIVATE"}) {
      if (contains(word, mark)) return true;
    }
  }
  return false;
}

}  // namespace

Environment::Environment(const Settings& variables) {
  for (const auto& [name, value] : variables) {
    if (!value.empty()) variables_[name] = value;
  }
}

Environment Environment::ofThisProcess() {
  Settings variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string pair = *entry;
    const size_t equals = pair.find('=');
    if (equals != std::string::npos) variables.emplace(pair.substr(0, equals), pair.substr(equals + 1));
  }
  return Environment(variables);
}

std::optional<std::string> Environment::get(const std::string& name) const {
  const auto found = variables_.find(name);
  return found == variables_.end() ? std::nullopt : std::optional(found->second);
}

Settings Environment::runSettings() const {
  Settings settings;
  for (const auto& [name, value] : variables_) {
    if (affectsRun(name) && !looksSecret(name, value)) settings[name] = value;
  }
  return settings;
}

}  // namespace busbar
