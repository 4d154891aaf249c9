#include "runtime/kept_record.h"

#include <cerrno>
#include <filesystem>

#include "runtime/record.h"
#include "util/files.h"
#include "util/write_target.h"

namespace busbar {
namespace {

namespace fs = std::filesystem;

// To `wanted`, or else to WANTED.1 and so on.
std::optional<std::string> copyToFreeName(const fs::path& file, const std::string& wanted) {
  std::string name = wanted;
  std::error_code error;
  for (int suffix = 1; fs::exists(fs::symlink_status(name, error)); ++suffix)
    name = wanted + "." + std::to_string(suffix);
  if (fs::copy_file(file, name, error)) return name;
  if (error != std::errc::file_exists) fs::remove(name, error);  // the part that did fit
  return std::nullopt;
}

}  // namespace

bool holdsResults(const std::string& record) try {
  constexpr size_t kLargestWithoutResults = 16 << 20;  // it may still list thousands of nodes and devices
  const std::optional<std::string> text = readFile(record, kLargestWithoutResults);
  if (!text) return errno != ENOENT;
  if (text->empty()) return false;
  const Json json = Json::parse(*text);
  const std::string status = json["outcome"]["status"].asString();
  if (json["format"].asString() != kRecordFormat || (status != "error" && status != "running")) return true;
  return !json["rows"].members().empty() || !json["measurements"].members().empty() ||
         !json["findings"].members().empty();
} catch (const JsonError&) {
  return true;  // some other file, which its owner may want back all the more
}

std::optional<std::string> keepCopyOf(const std::string& record) {
  std::error_code error;
  if (!fs::is_regular_file(record, error) || writeTargetOf(record).isStream || !holdsResults(record))
    return std::nullopt;
  const fs::path beside = record + ".kept";
  if (auto copy = copyToFreeName(record, beside)) return copy;
  const fs::path temporary = fs::temp_directory_path(error);
  if (error) return std::nullopt;
  return copyToFreeName(record, temporary / beside.filename());
}

}  // namespace busbar
