// The interfaces through which results leave. Only the first process has sinks.
#pragma once

#include <optional>
#include <string>

#include "model/cluster.h"
#include "model/failure.h"
#include "model/results.h"
#include "model/run_info.h"

namespace busbar {

// What every program reports. finish() comes last and may come from another thread, at any moment.
class RunSink {
 public:
  virtual ~RunSink() = default;

  virtual void begin(const RunInfo& run) = 0;
  virtual void warn(const std::string& text) = 0;  // worth seeing at once
  virtual void note(const std::string& text) = 0;  // can wait for the end
  virtual void finish(const std::optional<Failure>& failure) = 0;
};

class BenchSink : public RunSink {
 public:
  virtual void beginSweep(std::optional<uint64_t> reducedMaxBytes) = 0;
  virtual void skipSweep(const std::string& reason) = 0;
  virtual void row(const Row& row) = 0;
  virtual void soakProgress(const SoakResult& soFar) = 0;
  virtual void summary(const Summary& summary) = 0;
};

class ClusterSink : public RunSink {
 public:
  virtual void progress(const std::string& activity) = 0;
  // All that is known so far, after every round.
  virtual void results(const ClusterResults& soFar) = 0;
};

}  // namespace busbar
