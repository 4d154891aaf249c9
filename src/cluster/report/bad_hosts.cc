// The file of --bad-hosts, which people pipe into xargs.
#include "cluster/report/renderers.h"

namespace busbar::cluster {
namespace {

// A record may come from anywhere. No name in it may become two arguments, or an option.
std::string asOneArgument(std::string name) {
  for (char& letter : name) {
    const bool splits = static_cast<unsigned char>(letter) <= ' ' || letter == ',';
    if (splits || letter == '"' || letter == '\'' || letter == '\\') letter = '?';
  }
  if (!name.empty() && name[0] == '-') name[0] = '?';
  return name;
}

}  // namespace

std::string renderBadHosts(const JudgedCheck& check) {
  std::set<std::string> seen;
  std::string text;
  for (const int index : check.assessment.blamedNodes()) {
    const std::string& host = check.evidence.nodes.at(index).nameForScheduler();
    if (seen.insert(host).second) text += asOneArgument(host) + "\n";
  }
  return text;
}

}  // namespace busbar::cluster
