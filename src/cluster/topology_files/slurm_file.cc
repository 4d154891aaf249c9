// Slurm's topology.conf, and what `scontrol show topology` prints: trees and blocks.
#include <algorithm>

#include "cluster/topology_files/readers.h"
#include "util/text.h"

namespace busbar::cluster {
namespace {

using NameSet = std::set<std::string>;

// Without comments, and with a line that ends in a backslash joined to the next.
std::vector<NumberedLine> statementsOf(const std::vector<NumberedLine>& lines) {
  std::vector<NumberedLine> statements;
  bool continues = false;
  for (const NumberedLine& line : lines) {
    std::string_view text = trim(std::string_view(line.text).substr(0, line.text.find('#')));
    if (text.empty()) continue;
    if (!continues) statements.push_back({line.number, ""});
    continues = endsWith(text, "\\");
    if (continues) text.remove_suffix(1);
    statements.back().text.append(statements.back().text.empty() ? "" : " ").append(text);
  }
  return statements;
}

// Key=value pairs, by key in lower case. A value runs up to the next key, so "Nodes=a, b" holds both.
Settings parametersOf(const NumberedLine& statement) {
  const std::vector<std::string> pieces = split(statement.text, '=');
  std::string key = lowerCase(trim(pieces[0]));
  Settings parameters;
  for (size_t index = 1; index < pieces.size(); ++index) {
    std::string_view value = trim(pieces[index]);
    std::string nextKey;
    if (index + 1 < pieces.size()) {
      const size_t keyStart = value.find_last_of(" \t") + 1;
      nextKey = lowerCase(value.substr(keyStart));
      value = trim(value.substr(0, keyStart));
    }
    if (value.size() > 1 && value.front() == '"' && value.back() == '"') value = value.substr(1, value.size() - 2);
    if (!parameters.emplace(key, value).second) refuseLine(statement.number, "it has " + quote(key) + " twice");
    key = nextKey;
  }
  return parameters;
}

class SlurmTopology {
 public:
  void read(const NumberedLine& statement) {
    Settings parameters = parametersOf(statement);
    if (parameters.count("switchname") > 0) return readSwitch(parameters, statement.number);
    if (parameters.count("blockname") > 0) return readBlock(parameters, statement.number);
    if (parameters.count("blocksizes") > 0 || parameters.count("aggregatedblock") > 0) return;
    if (startsWith(lowerCase(statement.text), "include"))
      refuseLine(statement.number, "Include is not followed; give the output of `scontrol show topology`");
    refuseLine(statement.number, quote(statement.text) + " has neither SwitchName= nor BlockName=");
  }

  HostLocations locations() {
    for (const auto& [name, entry] : switches_) {
      if (entry.line == 0)
        refuseLine(switches_[*entry.parents.begin()].line, "the switch " + quote(name) + " has no line of its own");
    }
    for (const auto& [name, entry] : switches_) raiseParentsOf(name);
    for (const auto& [host, leaves] : leavesOfHost_) {
      NameSet realLeaves;
      for (const std::string& leaf : leaves) {
        if (!isCatchAll(leaf)) realLeaves.insert(leaf);
      }
      hosts_[host].switches = pathFrom(realLeaves.empty() ? NameSet{*leaves.begin()} : realLeaves, 0);
    }
    return std::move(hosts_);
  }

 private:
  struct Switch {
    size_t line = 0;  // 0 if it is only mentioned
    size_t tier = 0;
    NameSet parents{};
  };

  void readSwitch(Settings& parameters, size_t line) {
    const std::string name = checkedName(parameters["switchname"], line);
    if (name.empty()) refuseLine(line, "the switch has no name");
    if (const size_t before = std::exchange(switches_[name].line, line); before > 0)
      refuseLine(line, "the switch " + quote(name) + " is already on line " + groupDigits(before));
    if (parameters.count("nodes") + parameters.count("switches") + parameters.count("level") == 0)
      refuseLine(line, "the switch " + quote(name) + " has neither Nodes= nor Switches=");
    const std::vector<std::string> children = expander_.expand(parameters["switches"], line);
    for (const std::string& child : children) switches_[child].parents.insert(name);
    // scontrol lists all the nodes below an upper switch too.
    const std::string& level = parameters["level"];
    if (!children.empty() || (!level.empty() && level != "0")) return;
    for (const std::string& host : expander_.expand(parameters["nodes"], line))
      leavesOfHost_[lowerCase(host)].insert(name);
  }

  void readBlock(Settings& parameters, size_t line) {
    const std::string name = checkedName(parameters["blockname"], line);
    if (name.empty()) refuseLine(line, "the block has no name");
    for (const std::string& host : expander_.expand(parameters["nodes"], line)) {
      std::string& block = hosts_[lowerCase(host)].block;
      if (!block.empty() && block != name) refuseLine(line, quote(host) + " is already in the block " + quote(block));
      block = name;
    }
  }

  // A switch's tier is one above that of its highest child.
  void raiseParentsOf(const std::string& name) {
    const Switch& child = switches_.at(name);
    for (const std::string& parentName : child.parents) {
      Switch& parent = switches_.at(parentName);
      if (parent.tier > child.tier) continue;
      parent.tier = child.tier + 1;
      if (parent.tier >= kMostSwitchTiers) {
        refuseLine(parent.line, format("the switch %s is in a loop, or above the limit of %zu tiers",
                                       quote(parentName).c_str(), kMostSwitchTiers));
      }
      raiseParentsOf(parentName);
    }
  }

  // A switch that skips a tier stands in for it too, so that every switch keeps its tier.
  const std::vector<std::string>& pathFrom(const NameSet& switches, size_t tier) {
    const auto [entry, isNew] = paths_[tier].try_emplace(switches);
    std::vector<std::string>& path = entry->second;
    if (!isNew) return path;
    NameSet next;
    for (const std::string& name : switches) {
      for (const std::string& parent : switches_.at(name).parents) {
        const size_t parentTier = switches_.at(parent).tier;
        if (parentTier == tier + 1) next.insert(parent);
        if (parentTier > tier + 1) next.insert(name);
      }
    }
    if (!next.empty()) path = pathFrom(next, tier + 1);
    path.insert(path.begin(), setNames_.nameOf(switches));
    return path;
  }

  NameExpander expander_;
  SwitchSetNames setNames_;
  std::map<std::string, Switch> switches_;
  std::map<std::string, NameSet> leavesOfHost_;
  std::map<size_t, std::map<NameSet, std::vector<std::string>>> paths_;  // by tier
  HostLocations hosts_;
};

}  // namespace

bool isSlurmTopology(const std::vector<NumberedLine>& lines) {
  return std::any_of(lines.begin(), lines.end(), [](const NumberedLine& line) {
    const std::string key = lowerCase(trim(std::string_view(line.text).substr(0, line.text.find('='))));
    return key == "switchname" || key == "blockname" || startsWith(key, "include /");
  });
}

Topology readSlurmTopology(const std::vector<NumberedLine>& lines) {
  SlurmTopology topology;
  for (const NumberedLine& statement : statementsOf(lines)) topology.read(statement);
  return topologyOf("Slurm's file", topology.locations());
}

}  // namespace busbar::cluster
