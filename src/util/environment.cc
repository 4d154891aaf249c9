#include "util/environment.h"

#include <unistd.h>

#include <algorithm>
#include <vector>

#include "util/text.h"

namespace busbar {
namespace {

// perf_report has the same rules. Both are tested against tests/perf_report/setting_cases.txt.
bool affectsRun(const std::string& name) {
  static const std::vector<std::string> prefixes = split(
      "NCCL_ RCCL_ CUDA_ UCX_ FI_ OFI_ GDRCOPY_ SHARP_ MELLANOX_ MLX5_ NVSHMEM_ HSA_ HIP_ ROCR_ OMPI_MCA_pml "
      "OMPI_MCA_btl "
      "OMPI_MCA_mtl OMPI_MCA_coll LD_PRELOAD LD_LIBRARY_PATH NVIDIA_VISIBLE_DEVICES",
      ' ');
  return std::any_of(prefixes.begin(), prefixes.end(), [&](const auto& prefix) { return startsWith(name, prefix); });
}

bool namesASecret(const std::string& name) {
  for (const std::string& word : split(toUpper(name), '_')) {
    if (word == "PKEY" || word == "BYPASS" || word == "PASSTHROUGH") continue;
    for (const char* mark : {"TOKEN", "SECRET", "PASS", "PWD", "KEY", "CRED", "AUTH", "COOKIE", "PRIVATE", "BEARER"}) {
      if (contains(word, mark)) return true;
    }
  }
  return false;
}

std::string beforeLast(const std::string& text, char mark) {
  const size_t place = text.rfind(mark);
  return place == std::string::npos ? "" : text.substr(0, place);
}

// "Authorization: word", {"password":"word"} or --token word. A folder in a list of paths is no label.
bool labelsASecret(const std::string& value) {
  constexpr const char* kAfterLabel = ": \t\n\"'";
  for (size_t start = 0, end = 0; (end = value.find_first_of(kAfterLabel, start)) != std::string::npos;
       start = end + 1) {
    const std::string label = value.substr(start, end - start);
    if (!startsWith(label, "/") && namesASecret(label)) return true;
  }
  return false;
}

bool looksSecret(const std::string& name, const std::string& value) {
  const bool hasLogin = contains(beforeLast(value, '@'), ":");    // user:password@host, or https://token@host
  const bool hasQuery = contains(beforeLast(value, '?'), "://");  // a signed URL
  const std::string innerNames = beforeLast(value, '=');          // user=me,password=word
  return hasLogin || hasQuery || namesASecret(name) || namesASecret(innerNames) || labelsASecret(value);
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
