// What is published about the boards on which NVLink joins all GPUs. doc/contributing/judging.md gives the sources.
#pragma once

#include <optional>
#include <string>

namespace busbar {

struct Board {
  const char* inModel;  // a part of the name that the driver gives the GPU
  const char* name;
  int links;        // of each GPU
  double linkRate;  // GB/s of data, one way
  // The lowest all-reduce busbw at 256 MiB that was published for a healthy node of 4 and of 8 GPUs; 0 if none was.
  double healthyOfFour;
  double healthyOfEight;
  double mostNetworkRate;  // GB/s that one GPU can move through its PCIe link
  double teraflops;        // of dense bfloat16, by its data sheet
  bool isHopperOrLater;
  bool mayJoinNodes = false;  // as in an NVL72 rack

  double nvlinkRate() const { return links * linkRate; }
  std::optional<double> healthyAllReduce(int gpus) const;
};

// Null for PCIe cards, whose bridges are optional, and for models that are not known.
const Board* boardOf(const std::string& model);

}  // namespace busbar
