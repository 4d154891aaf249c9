#include "tests/simulation/naming.h"

#include <algorithm>

namespace busbar::cluster::test {
namespace {

bool isHost(const Component& part) { return part.kind <= ComponentKind::Host; }
bool isLeafOrUplinks(const Component& part) {
  return part.kind == ComponentKind::Leaf || part.kind == ComponentKind::Uplinks;
}

std::vector<Component> candidatesOf(const Finding& finding) {
  std::vector<Component> parts = finding.alternatives;
  for (Component& part : parts) part.rails = finding.component.rails;
  parts.push_back(finding.component);
  return parts;
}

std::set<int> setOf(const std::vector<int>& numbers) { return {numbers.begin(), numbers.end()}; }

bool hasRailsOf(const Component& part, const Fault& fault, const Design& design) {
  if (fault.index != Fault::kEveryRail) return part.rails == std::vector{fault.index};
  // Only some rails may be routed over one cable or spine.
  if (fault.place == Place::Cable || fault.place == Place::Spine) return true;
  return part.rails.empty() || static_cast<int>(part.rails.size()) == design.gpus;
}

// Its true members, or those that the topology lists.
bool hasMembersOf(const Component& part, int tier, int number, const Floorplan& floorplan) {
  const std::set<int> members = setOf(floorplan.membersOf(tier, number));
  std::set<int> listed = members;
  for (const int node : floorplan.misplacedNodes()) {
    if (tier != kLeafTier) break;
    listed.erase(node);
    if (floorplan.listedLeafOf(node) == number) listed.insert(node);
  }
  return setOf(part.nodes) == members || setOf(part.nodes) == listed;
}

bool isPartOf(const Component& part, const Fault& fault, const World& world, bool acceptsEitherKind) {
  if (!hasRailsOf(part, fault, world.design())) return false;
  const int tier = fault.place == Place::PodUplink ? kPodTier : kLeafTier;
  // Between only two switches, the uplinks of one cannot be told from those of the other.
  const bool isOneOfTwo = fault.isOfUplinks() && world.floorplan().switches(tier) == 2;
  if (part.kind == ComponentKind::Spine) return fault.place == Place::Spine || isOneOfTwo;
  if (fault.place == Place::Spine || !hasMembersOf(part, tier, fault.target, world.floorplan())) return false;
  if (fault.place == Place::Domain) return part.kind == ComponentKind::Domain;
  if (acceptsEitherKind) return isLeafOrUplinks(part);
  return fault.place == Place::Leaf ? part.kind == ComponentKind::Leaf
                                    : part.kind == ComponentKind::Uplinks && !isOneOfTwo;
}

// An alternative counts only where no probe could have decided.
bool isAbout(const Finding& finding, const Fault& fault, const World& world, const Truth& truth) {
  const bool isOpen = fault.isOfLeaf() && fault.place != Place::Domain && !truth.canTellLeafFromUplinks(fault.target);
  const bool mayBeRoute = world.design().routing == Routing::Static && fault.isOfUplinks();
  const bool mayBeOtherEnd = fault.place == Place::Uplink && truth.isOneOfTwoInPod(fault.target);
  const bool mayBeLoneHost = fault.isOfUplinks() && truth.doAllPathsPassLoneHost();
  const std::vector<Component> parts =
      isOpen || mayBeRoute || mayBeOtherEnd || mayBeLoneHost ? candidatesOf(finding) : std::vector{finding.component};
  return std::any_of(parts.begin(), parts.end(),
                     [&](const Component& part) { return isPartOf(part, fault, world, isOpen); });
}

bool offersBadHost(const Finding& finding, const Truth& truth) {
  const std::vector<Component> parts = candidatesOf(finding);
  return std::any_of(parts.begin(), parts.end(), [&](const Component& part) {
    return isHost(part) && part.nodes.size() == 1 && !truth.isHealthy(part.nodes[0]);
  });
}

}  // namespace

bool namesSwitchOnce(const Fault& fault, const World& world, const Truth& truth, const Assessment& assessment) {
  int right = 0;
  for (const Finding& finding : assessment.findings) {
    const bool hasOwnCause = finding.pattern == Pattern::WrongTopology ||
                             (finding.pattern == Pattern::Congestion && world.design().hasTenants());
    const auto isOfSwitch = [&](const Fault& any) { return !any.isOfHost() && isAbout(finding, any, world, truth); };
    if (isAbout(finding, fault, world, truth)) {
      ++right;
    } else if (!finding.blamed && !hasOwnCause && !offersBadHost(finding, truth) &&
               std::none_of(world.faults.begin(), world.faults.end(), isOfSwitch)) {
      return false;
    }
  }
  return right == 1;
}

bool namesHostOrLeaf(int node, const Assessment& assessment) {
  const auto isItsHost = [&](const Component& part) { return isHost(part) && part.nodes == std::vector{node}; };
  const auto isItsLeaf = [&](const Component& part) {
    return isLeafOrUplinks(part) && part.nodes == std::vector{node};
  };
  return std::any_of(assessment.findings.begin(), assessment.findings.end(), [&](const Finding& finding) {
    const std::vector<Component> parts = candidatesOf(finding);
    return !finding.blamed && std::any_of(parts.begin(), parts.end(), isItsHost) &&
           std::any_of(parts.begin(), parts.end(), isItsLeaf);
  });
}

bool namesPair(const Fault& fault, const Assessment& assessment) {
  return std::any_of(assessment.findings.begin(), assessment.findings.end(), [&](const Finding& finding) {
    const Component& part = finding.component;
    return part.kind == ComponentKind::Pair && setOf(part.nodes) == std::set{fault.target, fault.other};
  });
}

bool mentions(Pattern pattern, const Assessment& assessment) {
  const auto hasIt = [&](const Finding& finding) { return finding.pattern == pattern; };
  return std::any_of(assessment.findings.begin(), assessment.findings.end(), hasIt) ||
         std::any_of(assessment.warnings.begin(), assessment.warnings.end(), hasIt);
}

}  // namespace busbar::cluster::test
