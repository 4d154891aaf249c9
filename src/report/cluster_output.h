// The screen and the files of a cluster check.
#pragma once

#include "report/fan_out.h"

namespace busbar {

class ClusterOutput : public FanOut<ClusterSink> {
 public:
  // Throws if a file cannot be written.
  void open(const RunInfo& run);

  void progress(const std::string& activity) override { forEach(&ClusterSink::progress, activity); }
  void results(const ClusterResults& soFar) override { forEach(&ClusterSink::results, soFar); }
};

}  // namespace busbar
