// The files of a cluster check.
#pragma once

#include "cluster/record/judged_check.h"
#include "runtime/file_sink.h"

namespace busbar::cluster {

// "" for a file that is not wanted.
struct OutputPaths {
  std::string record{};
  std::string badHosts{};
  std::string prometheus{};
};

// Every call reads the check, and nothing is left to be saved later. So the caller alone decides when that is safe.
class CheckFiles : private FileSink<RunSink, RunReport> {
 public:
  // Writes the files at once, so that those of an earlier run cannot pass for this one's. Throws if it cannot.
  CheckFiles(const RunReport& run, const OutputPaths& paths, const JudgedCheck& check);

  using FileSink::begin;
  using FileSink::finish;
  void save();
};

}  // namespace busbar::cluster
