// Files that people have at hand, and that would be misread as a table or refused as something else.
#include "cluster/topology_files/readers.h"
#include "util/text.h"

namespace busbar::cluster {
namespace {

struct OtherFormat {
  const char* start;  // of one of its lines
  const char* mark;   // further on in that line
  const char* advice;
};

constexpr const char* kJsonAfterText = "this is JSON, but other text stands before it";
constexpr const char* kPortList = "this is `ibnetdiscover -p`; give the output of `ibnetdiscover` without -p";
constexpr const char* kDeviceList =
    "this lists InfiniBand devices without their cables; give the output of `ibnetdiscover` with no option";

constexpr OtherFormat kOtherFormats[] = {
    {"apiVersion:", "", "this is YAML; use `kubectl get nodes -o json`"},
    {"\"metadata\":", "", kJsonAfterText},
    {"{", "\"metadata\":", kJsonAfterText},
    {"- topology:", "", "this is topology.yaml; give the output of `scontrol show topology`"},
    {"RingName=", "", "Slurm's rings name no switches; write a table of hosts and leaf switches"},
    {"CA ", "' - '", kPortList},
    {"SW ", "' - '", kPortList},
    {"", "] ==(", "this is `iblinkinfo`; give the output of `ibnetdiscover`"},
    {"Ca\t: 0x", " ports ", kDeviceList},
    {"Ca ", " : 0x", kDeviceList},
    {"Switch\t: 0x", " ports ", kDeviceList},
    {"Switch ", " : 0x", kDeviceList},
    {"Port GUID: 0x", "", kDeviceList},
    {"NETWORKNODES\t", "", kInstanceTopologyAdvice},
};

}  // namespace

void refuseOtherFormats(const std::vector<NumberedLine>& lines) {
  for (const NumberedLine& line : lines) {
    const std::string text = lowerCase(trim(line.text));
    if (startsWith(text, "#")) continue;
    for (const OtherFormat& other : kOtherFormats) {
      if (startsWith(text, lowerCase(other.start)) && contains(text, lowerCase(other.mark)))
        refuseLine(line.number, other.advice);
    }
  }
}

}  // namespace busbar::cluster
