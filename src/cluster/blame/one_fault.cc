#include "cluster/blame/one_fault.h"

#include <algorithm>
#include <iterator>
#include <set>

#include "cluster/judge/lists.h"

namespace busbar::cluster::blame {
namespace {

// A host has a finding for each of its faults. A switch has one, and so have congestion and pairs that fail.
bool areOneFault(const Finding& known, const Finding& next) {
  const Component& one = known.component;
  const Component& other = next.component;
  if (one.route != other.route) return false;
  if (known.symptom == Symptom::WrongData && next.symptom == Symptom::WrongData && !known.blamed && !next.blamed)
    return true;
  if (known.pattern == next.pattern) {
    if (known.pattern == Pattern::Congestion) return true;
    if (known.pattern == Pattern::CommonToPairs) return known.symptom == next.symptom;
    if (known.pattern == Pattern::Alike) return known.symptom == next.symptom && overlap(one.nodes, other.nodes);
  }
  if (one.nodes != other.nodes) return false;
  // Whether it is the host, its leaf or its uplinks is one open question.
  if (one.nodes.size() == 1 && !known.blamed && !next.blamed) return true;
  if (one.kind != other.kind) return false;
  return one.kind != ComponentKind::Host || (known.symptom == next.symptom && one.direction == other.direction);
}

void merge(Finding& known, const Finding& next) {
  Component& component = known.component;
  unite(component.rails, next.component.rails);
  if (component.direction != next.component.direction && component.direction) component.direction = Direction::Both;
  known.blamed |= next.blamed;
  if (known.blamed) known.alternatives.clear();
  std::set<NodePair> pairs(known.pairs.begin(), known.pairs.end());
  pairs.insert(next.pairs.begin(), next.pairs.end());
  known.pairs = {pairs.begin(), pairs.end()};
  if (component.nodes == next.component.nodes) return;
  known.runs += next.runs;
  known.failures += next.failures;
  known.alternatives.clear();
  if (known.pattern == Pattern::Congestion) {
    component = {ComponentKind::Spine, {}, "", {}, component.rails};
  } else {
    component.kind = ComponentKind::Group;
    unite(component.nodes, next.component.nodes);
  }
}

std::vector<Finding> merged(const std::vector<Finding>& all) {
  std::vector<Finding> findings;
  for (const Finding& next : all) {
    const auto isSame = [&](const Finding& known) { return areOneFault(known, next); };
    const auto known = std::find_if(findings.begin(), findings.end(), isSame);
    if (known == findings.end()) {
      findings.push_back(next);
    } else {
      merge(*known, next);
    }
  }
  return findings;
}

// How well the hosts of a finding match those that are listed under one leaf.
struct LeafMatch {
  const NodeSet* leaf;
  std::vector<int> strangers{};  // of the finding, but listed elsewhere
  std::vector<int> spared{};     // listed there, but not of the finding

  size_t errors() const { return strangers.size() + spared.size(); }
};

// Nothing if two leaves match alike.
std::optional<LeafMatch> bestLeafFor(const std::vector<int>& nodes, const Partition& leaves) {
  std::set<int> candidates;
  for (const int node : nodes) {
    if (!leaves.has(node)) return std::nullopt;
    candidates.insert(leaves.indexOf(node));
  }
  std::vector<LeafMatch> matches;
  for (const int leaf : candidates) {
    LeafMatch& match = matches.emplace_back(LeafMatch{&leaves.sets()[leaf]});
    std::copy_if(nodes.begin(), nodes.end(), std::back_inserter(match.strangers),
                 [&](int node) { return leaves.indexOf(node) != leaf; });
    std::copy_if(match.leaf->nodes.begin(), match.leaf->nodes.end(), std::back_inserter(match.spared),
                 [&](int node) { return !isAmong(node, nodes); });
  }
  std::sort(matches.begin(), matches.end(),
            [](const LeafMatch& a, const LeafMatch& b) { return a.errors() < b.errors(); });
  if (matches.size() > 1 && matches[0].errors() == matches[1].errors()) return std::nullopt;
  return matches[0];
}

// Of a small leaf, the hosts' own theories may win. Between two leaves, only its own pair shows its latency.
void nameWholeLeaf(Finding& finding, const Fabric& fabric) {
  Component& component = finding.component;
  const bool isLatePair = component.kind == ComponentKind::Pair && finding.symptom == Symptom::Latency;
  if (component.route != Route::Network || (finding.pattern != Pattern::Alike && !isLatePair) || fabric.size() == 2)
    return;
  const std::optional<LeafMatch> match = bestLeafFor(component.nodes, fabric.localSets(Route::Network));
  if (!match || match->strangers.size() > 1 || (isLatePair && match->errors() > 0)) return;
  // One host may be listed wrongly, or two swapped. That is likelier than that three fail alike.
  const size_t mostSpared = component.nodes.size() < 3 ? 0 : 1;
  if (match->spared.size() > mostSpared) {
    if (match->strangers.empty()) finding.alternatives = {{ComponentKind::Leaf, component.nodes, match->leaf->name}};
    return;
  }
  if (match->errors() > 0) finding.alternatives = {{ComponentKind::Group, component.nodes}};
  finding.otherNodes = match->strangers;
  finding.otherNodes.insert(finding.otherNodes.end(), match->spared.begin(), match->spared.end());
  finding.pattern = match->errors() == 0 ? Pattern::Plain : Pattern::WrongTopology;
  component.kind = ComponentKind::Leaf;
  component.name = match->leaf->name;
}

}  // namespace

std::vector<Finding> oneForEachFault(const std::vector<Finding>& ofTheories, const Fabric& fabric) {
  std::vector<Finding> findings = merged(ofTheories);
  for (Finding& finding : findings) nameWholeLeaf(finding, fabric);
  return merged(findings);
}

}  // namespace busbar::cluster::blame
