#include "model/results.h"

#include "util/text.h"

namespace busbar {

std::string describe(const WrongData& wrong) {
  return format("host %s rank %d, %s %s: %s, index %s: expected %s, found %s", wrong.host.c_str(), wrong.rank,
                humanBytes(static_cast<double>(wrong.size)).c_str(), wrong.inPlace ? "in place" : "out of place",
                wrong.where.c_str(), groupDigits(wrong.index).c_str(), wrong.expected.c_str(), wrong.found.c_str()) +
         (wrong.sourceRank ? format(", sent by rank %d", *wrong.sourceRank) : "");
}

}  // namespace busbar
