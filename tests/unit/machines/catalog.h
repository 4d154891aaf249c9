// Healthy machines, after the device lists that their makers and users have published. doc/contributing/stand-ins.md
// names the sources. Where those give no rate, PCI id or board id, a likely one stands in.
#pragma once

#include "tests/unit/machines/machine.h"

namespace busbar::test::machines {

struct KnownMachine {
  std::string name;
  Machine machine;
  std::optional<double> lineRate;  // what one rail can truly carry, in GB/s
};

const std::vector<KnownMachine>& knownMachines();
Machine known(const std::string& name);

}  // namespace busbar::test::machines
