#include "tests/worlds/trial.h"

#include "util/text.h"

namespace busbar::cluster::test {
namespace {

Declared declarationFor(const World& world, Random& random) {
  const Design& design = world.design();
  // A job that cannot fill the uplinks does not know their ratio.
  if (design.pathRatio() == 1 || design.spread == Spread::Scattered) return Declared::Nothing;
  // An undeclared spine fails the check anyway, which would hide a fault that was missed.
  if (world.faults.empty() && random.below(3) == 0) return Declared::Nothing;
  return design.leavesPerPod > 0 && random.coin() ? Declared::EachTier : Declared::WholePath;
}

std::string describeDesign(const Trial& trial, const Evidence& evidence) {
  constexpr const char* kWirings[] = {"flat", "leaf and spine", "rail-optimised", "racks"};
  constexpr const char* kDeclarations[] = {"undeclared", "declared", "declared by tier"};
  const World& world = trial.world;
  const Design& design = world.design();
  std::vector<std::string> parts{kWirings[static_cast<int>(design.wiring)],
                                 format("%d leaves for %d", world.leaves(), design.leafSize),
                                 format("%g:1", design.oversubscription)};
  if (design.leavesPerPod > 0)
    parts.push_back(format("%d pods at %g:1", world.floorplan().switches(kPodTier), design.podOversubscription));
  if (design.pathRatio() > 1) parts.emplace_back(kDeclarations[static_cast<int>(trial.declared)]);
  if (design.routing == Routing::Ecmp)
    parts.push_back(format("ECMP of %d queue pairs over %d spines", design.queuePairs, world.clos().spines()));
  if (design.cablesPerSpine > 1) parts.push_back(format("up to %d cables to each", design.cablesPerSpine));
  if (design.routing == Routing::Static) parts.push_back(format("static over %d spines", world.clos().spines()));
  if (design.unfairness > 0) parts.push_back(format("unfair by %g", design.unfairness));
  if (design.hasTenants())
    parts.push_back(format("bursts of %g s, %.0f%%", design.tenants.spellSeconds, 100 * design.tenants.burstChance));
  parts.emplace_back(design.givesTopology ? "topology" : "no topology");
  for (const int node : world.floorplan().misplacedNodes()) {
    parts.push_back(format("%s of leaf%d listed under leaf%d", evidence.nodes[node].name.c_str(), world.leafOf(node),
                           world.floorplan().listedLeafOf(node)));
  }
  if (design.spread == Spread::Uneven) parts.push_back(counted(design.gpus, "GPU"));
  if (design.isShuffled) parts.emplace_back("shuffled");
  if (!design.hasInventory) parts.emplace_back("no inventory");
  if (!design.canAvoidNvlink) parts.emplace_back("NVLink unavoidable");
  return join(parts);
}

std::string describeTarget(const Fault& fault, const World& world, const Evidence& evidence) {
  const auto names = [&](const std::vector<int>& nodes) { return listSome(namesOf(nodes, evidence.nodes), 4); };
  if (fault.isOfImage) return counted(world.faults.size(), "host");
  if (fault.isOfHost()) return names({fault.target}) + format(" in leaf%d", world.leafOf(fault.target));
  if (fault.isOfLeaf()) return format("leaf%d (%s)", fault.target, names(world.membersOf(fault.target)).c_str());
  if (fault.place == Place::PodUplink) return format("pod%d", fault.target);
  return fault.place == Place::Pair ? names({fault.target, fault.other}) : "all";
}

std::string describeFault(const Fault& fault, const World& world, const Evidence& evidence) {
  constexpr const char* kPlaces[] = {"GPU",    "NICs",      "NICs",  "sending", "receiving",
                                     "NVLink", "tray left", "leaf",  "uplinks", "domain",
                                     "cable",  "uplinks",   "spine", "pair",    "exchanges"};
  constexpr const char* kEffects[] = {"slow", "hang", "wrong data", "late"};
  std::string text =
      format("%s of %s", kPlaces[static_cast<int>(fault.place)], describeTarget(fault, world, evidence).c_str());
  if (fault.index != Fault::kEveryRail) text += format(", index %d", fault.index);
  if (fault.rails > 1) text += format("-%d", fault.index + fault.rails - 1);
  text += format(": %s %.2f", kEffects[static_cast<int>(fault.effect)], fault.share);
  if (fault.cablesLeft > 0) text += ", with " + counted(fault.cablesLeft, "cable") + " left";
  if (fault.fromRound > 0) text += format(" from round %d", fault.fromRound);
  if (fault.spellSeconds > 0) text += format(" in spells of %g s", fault.spellSeconds);
  return text + ", met in " + counted(fault.roundsMet, "round");
}

}  // namespace

Evidence Trial::evidence() const {
  const Design& design = world.design();
  Evidence evidence = world.evidence();
  evidence.method.soakSeconds = scenario->soakSeconds;
  evidence.method.allPairs = scenario->allPairs;
  if (declared == Declared::WholePath) evidence.criteria.oversubscription = design.pathRatio();
  if (declared == Declared::EachTier) {
    evidence.criteria.oversubscription = design.oversubscription;
    evidence.criteria.upperRatios = {design.podOversubscription};
  }
  return evidence;
}

Trial makeTrial(const WorldKind& kind, int nodes, uint64_t seed) {
  Random random(fingerprint(kind.key) + (static_cast<uint64_t>(nodes) << 32) + seed);
  const Design design = kind.draw(nodes, random);
  World world(design, random.below(1 << 30));
  const Scenario& scenario = drawScenario(world, random);
  scenario.plant(world, random);
  const Declared declared = declarationFor(world, random);
  return {&kind, std::move(world), &scenario, declared};
}

Trial makeTrial(int nodes, uint64_t seed) {
  const WorldKind& kind = worldKinds()[seed % kPlainKinds];
  return makeTrial(nodes < kind.fewestNodes ? worldKinds().front() : kind, nodes, seed);
}

std::vector<std::string> describe(const Trial& trial, const Evidence& evidence) {
  std::vector<std::string> lines{describeDesign(trial, evidence)};
  for (const Fault& fault : trial.world.faults) {
    lines.push_back(describeFault(fault, trial.world, evidence));
    if (fault.isOfImage) break;
  }
  return lines;
}

}  // namespace busbar::cluster::test
