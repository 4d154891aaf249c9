// Trials of the simulation that its CI share does not hold, and in which a plausible rule goes wrong.
// `simulation show WORLD NODES SEED` prints one in full.
#include "tests/unit/judge/checks.h"
#include "tests/worlds/trial.h"

namespace busbar::cluster::test::hard_trials {

struct Case {
  const char* world;
  int nodes;
  int seed;
  const char* scenario;  // so that a change to the worlds cannot leave the case without its point
  const char* point;
};

struct Outcome {
  std::vector<int> faulty;
  std::vector<int> blamed;
  Verdict verdict;
  size_t findings;
  bool movesHost = false;
  bool findsCongestion = false;
};

CheckedWorld checked(const Trial& trial) {
  CheckedWorld check(trial.world);
  check.evidence = trial.evidence();
  return check.run();
}

CheckedWorld checked(const char* world, int nodes, int seed) {
  return checked(makeTrial(*worldKindOf(world), nodes, seed));
}

Outcome outcomeOf(const Case& each) {
  const Trial trial = makeTrial(*worldKindOf(each.world), each.nodes, each.seed);
  EXPECT_STREQ(trial.scenario->name, each.scenario);
  const Assessment assessment = checked(trial).assessment;
  Outcome outcome{{}, assessment.blamedNodes(), assessment.verdict(), assessment.findings.size()};
  for (const Finding& warning : assessment.warnings) outcome.movesHost |= warning.pattern == Pattern::Misplaced;
  for (const Finding& finding : assessment.findings) outcome.findsCongestion |= finding.pattern == Pattern::Congestion;
  for (const Fault& fault : trial.world.faults) {
    if (fault.isOfHost()) outcome.faulty.push_back(fault.target);
  }
  return outcome;
}

TEST(HardTrials, BlameNoHealthyHost) {
  for (const Case& each : std::vector<Case>{
           {"jumbled", 17, 10505834, "spine", "it is misplaced, and a slow spine meets all that it receives"},
           {"jumbled", 8, 10405149, "spine", "its slow sends have the speed that a slow spine leaves to others"},
           {"down", 8, 10406795, "several", "its only mate was never faster, though too little shows a fault there"},
           {"jumbled", 17, 10505675, "several", "only the others behind its switch take it for their twin"},
           {"down", 17, 10505830, "cable", "a dead cable hangs it always, and many others now and then"},
           {"tenants", 8, 10406990, "half of the hosts", "half of the hosts are slow, and bursts strike the rest"},
           {"static", 5, 10305480, "cable", "its routes with its first partners all pass a slow cable"},
           {"cloud", 8, 10406485, "several", "its neighbour under a slow leaf has a worse fault of its own"},
           {"onenic", 8, 10405116, "cable", "a dead cable hangs all that it receives, and its mate now and then"},
           {"cloud", 17, 10505899, "cable", "the same, on both its rails and on one of its mates'"},
           {"tenants", 4, 10205018, "latency",
            "bursts strike one of its rails now and then, and another in the last rounds"},
           {"cloud", 36, 10609064, "several", "the declared ratio allows some of what weak uplinks leave it"},
           {"jumbled", 17, 10501536, "spine", "two swapped hosts pass a dead spine to their supposed neighbours"},
           {"jumbled", 17, 10506078, "spine", "so does one, and its supposed neighbour hangs in every probe"},
           {"static", 4, 10203059, "hang", "the rails that its slow one collides with are put down to a pair"},
           {"jumbled", 17, 10507502, "several", "behind one weak uplink, one host is steadily slow and one at times"},
           {"jumbled", 8, 10404962, "cable", "a dead cable hangs one host always, and its real neighbour at times"},
           {"sized", 8, 10401167, "healthy", "its rails collide on the few cables of its leaf, more so on the way in"},
           {"sized", 36, 10600281, "cable", "the same on the way out"},
           {"scattered", 4, 10200167, "leaf", "the peers are just over the floor, and one host just under it"},
           {"cloud", 3, 2000041, "spine", "a slow spine takes most flows, and for some rounds all of one host's"},
           {"down", 8, 10400838, "flapping", "it dips with its one mate, and only collides with the others"},
           {"new", 17, 10000894, "several switches", "the hosts of a second bad leaf pass for assorted faults"},
           {"cloud", 17, 20400085, "cable", "the hash spares one direction of one of the hosts behind it"},
           {"down", 17, 20400041, "several", "on few cables, it sinks far under its level even without load"},
           {"down", 36, 20500014, "several", "the same, and its receiving has a theory of its own"},
           {"ecmp", 4, 20000074, "pair, all pairs", "collisions elsewhere make a bad path look like two bad rails"},
           {"static", 4, 20100092, "midway", "inside its leaf it met only the bad rail of its mate"},
           {"tiers", 8, 20100197, "flapping, soak", "it dips with its one mate, and elsewhere only under load"},
           {"down", 4, 30000002, "spine", "the paths of the other hosts have just its speed, now and then"},
           {"jumbled", 17, 30400165, "spine", "it is misplaced, and its rail has a slow spine"},
           {"new", 8, 30200253, "pair, all pairs", "it has one bad path, and meets all others only under load"},
           {"onenic", 8, 30300298, "cable", "once, the hash spares what one of two hosts behind it sends"},
           {"ecmp", 5, 10300064, "cable", "one of two hosts behind it also has a theory of both directions"},
           {"static", 5, 10300211, "healthy", "a rail collides with its neighbour on every way out of the leaf"},
           {"static", 8, 10400411, "uplinks", "the same without a topology"},
           {"static", 64, 10700010, "several", "two pairs of one light round collide with each other"},
           {"static", 255, 10800028, "cable", "one cable slows what some hosts send and what others receive"},
           {"ecmp", 17, 10500165, "uplinks", "a host shares its fault on some rails only"},
           {"scattered", 17, 10500543, "spine", "a dead spine hangs every probe of some hosts"},
           {"misplaced", 8, 10400197, "latency", "the late leaf has a host that is listed elsewhere"},
           {"misplaced", 8, 10300154, "flapping, soak", "a misplaced host dips under the soak's own load"},
           {"leaves2", 4, 10100056, "healthy, soak", "so does a host behind a ratio that was found, not declared"},
           {"misplaced", 17, 10500512, "several", "the only fast host of a bad leaf is misplaced"},
           {"misplaced", 17, 10501268, "pair, all pairs", "a misplaced host's rails are a little slow by turns"},
           {"misplaced", 8, 10400970, "several", "one of them seems to turn slow for exchanges"},
           {"misplaced", 17, 10501173, "several", "it is fast only with its true neighbours"},
           {"tenants", 3, 10100310, "spine", "its rails trade places on one full link"},
           {"tenants", 17, 10500477, "uplinks", "a burst outlasts the check, while others come and go"},
           {"tenants", 8, 10400187, "healthy", "two bursts in a row leave a lone host different speeds"},
           {"tenants", 64, 10700097, "flapping", "the same, where the speed rises"},
           {"tenants", 17, 10500174, "healthy", "a burst pauses only between the first repeats of a hold"},
           {"tenants", 17, 10500020, "spine", "bursts slow other hosts even without load, and pass for collisions"},
           {"uneven", 8, 10400009, "leaf", "of two hosts with one fault, one is fitted for each direction apart"},
           {"misplaced", 17, 10500098, "uplinks", "another pair of the same retest fills its true uplinks"},
           {"scattered", 17, 10500099, "several", "it is behind one rail's weak uplinks, and never met a neighbour"},
           {"ecmp", 64, 10700101, "cable", "one cable leaves the hosts behind it different speeds"},
           {"leaves4", 17, 10500088, "several", "a round that is held under load makes many hosts look faulty"},
           {"jumbled", 17, 10500088, "leaf", "a host of the bad leaf was swapped with a healthy one"},
           {"jumbled", 8, 10400555, "leaf", "the same, where the bad leaf has two hosts"},
           {"jumbled", 17, 10500018, "thin uplinks", "one of those two never ran without the other"},
           {"jumbled", 36, 10600057, "thin uplinks", "they seem weaker than it, as its own flow took a part"},
           {"jumbled", 36, 10600947, "thin uplinks", "it never had them to itself"},
           {"jumbled", 36, 10600141, "cable", "its flows collide on the way to its supposed neighbours"},
           {"jumbled", 64, 10700135, "slow hosts", "only its exchanges do"},
           {"jumbled", 36, 10600256, "spine", "it is as slow as every flow between leaves"},
           {"jumbled", 17, 10500240, "leaf", "its only dips inside its leaf are with a misplaced host"},
           {"jumbled", 17, 10501134, "cable", "the hash picks a slow cable for it now and then"},
           {"jumbled", 5, 10100383, "cable",
            "it is slow on some connections and fast on others, but never both on one"},
           {"jumbled", 8, 10402089, "cable", "each of its slow sends has the speed that the cable leaves to others"},
           {"jumbled", 17, 10501396, "spine", "the same for a slow spine"},
           {"jumbled", 17, 10502077, "thin uplinks", "only one pair has shown its fault"},
           {"jumbled", 17, 10500145, "thin uplinks", "it has the speed of one hashed uplink, and not of all together"},
           {"jumbled", 17, 10500379, "thin uplinks", "flows that trade places there pass for jitter"},
           {"down", 4, 10200016, "spine", "another host names it as its twin, on one rail"},
           {"jumbled", 36, 600022, "uplinks", "its exchanges always ran beside those of its true neighbour"},
           {"cables", 36, 10600852, "uplinks", "others name it as their twin, and it is fitted for one direction"},
           {"onenic", 64, 700004, "cable", "the same, where it is fitted for both directions, and they for one"},
           {"cables", 17, 10500827, "cable", "a dead cable hangs one host both ways, and its neighbour one way"},
           {"ecmp", 8, 10400624, "spine", "a dead spine happens to hang every rail of its last two meetings"},
           {"static", 8, 10400576, "healthy", "the routes to all its rails collide with each other"},
           {"jumbled", 8, 400147, "leaf", "it is slow with the only other host of its true leaf, which is slow inside"},
           {"jumbled", 17, 2500207, "spine", "a dead spine hangs it with the hosts of a leaf that seems dead"},
           {"cables", 4, 10200707, "flapping, soak",
            "a finding with alternatives hides that the load slows the fabric"}}) {
    SCOPED_TRACE(each.point);
    const Outcome outcome = outcomeOf(each);
    EXPECT_THAT(outcome.blamed, testing::IsSubsetOf(outcome.faulty));
  }
}

TEST(HardTrials, DoNotPass) {
  for (const Case& each : std::vector<Case>{
           {"ecmp", 17, 10503033, "uplinks",
            "without a topology, weak hashed uplinks look like a host's own collisions"},
           {"down", 4, 10200394, "cable", "so does a slow cable where no striped load has run"},
           {"scattered", 3, 10103001, "midway", "the partners of a slow host look as if their rails collide"},
           {"rails1", 17, 10500249, "uplinks", "only two flows of one rail are slow, but each in a send too"},
           {"onenic", 4, 10200304, "pair, all pairs", "every run of the pair also passes its rival, the uplinks"},
           {"rails2", 5, 10300275, "most hosts", "the only healthy pair met under load, and was nearly fast"},
           {"cloud", 17, 10502250, "flapping, soak", "long spells on two rails look like their collisions"},
           {"tiers", 17, 10502289, "flapping, soak", "a spell ends between two stretches of a hold"},
           {"rails2", 17, 10501355, "uplinks", "one rail misses the declared ratio by less than uneven sharing can"},
           {"tiers", 17, 10500858, "uplinks", "the ratio of the whole path gives its larger peers no more cables"},
           {"leaves1", 36, 10600004, "flapping", "one host's dips and a few by chance look like busy cores"},
           {"uneven", 64, 10700155, "uplinks", "rails that trade places on a weak uplink look like busy cores"},
           {"leaves1", 4, 10200132, "flapping", "its first dip is under load, and too few peers have run"},
           {"static", 4, 10200027, "flapping", "its own dips set the level of the collisions"},
           {"ecmp", 8, 10400127, "flapping", "it dips twice with one mate"},
           {"onenic", 17, 10500662, "flapping", "it dips for much of a hold, among routes that collide"},
           {"cables", 8, 10400453, "flapping", "all its rails dip to one speed, though no further than others collide"},
           {"leaves2", 8, 10400132, "flapping, soak", "full uplinks hide its dips in the rounds between leaves"},
           {"scattered", 4, 10200321, "cable", "its slowest pair is too far apart to show the cable"},
           {"new", 36, 10001890, "several switches", "chance halves two of the flows that share a weak switch"},
           {"misplaced", 8, 10400093, "uplinks", "healthy pairs of a later round differ as if their routes collided"},
           {"tenants", 8, 10400005, "flapping", "bursts pass for such jitter that no dip counts"},
           {"leaves2", 5, 10300002, "flapping", "a host's own dips look like jitter"},
           {"leaves1", 8, 10400126, "flapping, soak", "one dip elsewhere makes six of one host look usual"},
           {"ecmp", 17, 10500058, "uplinks", "one leaf is weaker than hashing explains"},
           {"tiers", 17, 10500026, "uplinks", "a leaf lags its peers, within the declared ratio"},
           {"leaves4", 8, 10400054, "pair, all pairs", "the load of all pairs slows most of them"},
           {"tiers", 17, 10500104, "pair, all pairs", "its second look is under load too"},
           {"rails1", 8, 10400128, "flapping", "each dip strikes only some of a meeting's tests"},
           {"leaves4", 36, 10600066, "flapping", "the declared ratio allows as much, but nobody else dips"},
           {"static", 64, 10700003, "flapping", "collisions cost nearly as much"},
           {"misplaced", 8, 10400087, "uplinks", "in one round, a misplaced host spares the weak uplinks"},
           {"ecmp", 17, 10500029, "midway", "the survey last sees it where routes collide"},
           {"ecmp", 17, 10500000, "most hosts", "two healthy hosts have met only under load"},
           {"static", 4, 10100031, "latency", "rounds that are held repeat the late pings"},
           {"ecmp", 4, 10200043, "uplinks", "routes collide on weak uplinks, and no flow is lucky"},
           {"scattered", 17, 10500130, "uplinks", "one weak rail differs from the others, as collided flows do"},
           {"static", 8, 10400138, "flapping", "its dips would set the level of the collisions"},
           {"leaves4", 8, 10300038, "midway", "it turns slow in the survey's last round, under load"},
           {"leaves4", 8, 10300040, "most hosts", "one pair at a time, the two healthy hosts would never meet"},
           {"tiers", 17, 10500111, "half of the uplinks", "the slow pairs are fast again, but under a lighter load"},
           {"leaves1", 8, 10400090, "uplinks", "a rerun is as slow, but only just under its own sends"},
           {"misplaced", 8, 10400043, "uplinks", "three flows of a rail lose together what chance takes from one"},
           {"misplaced", 8, 10400203, "spine", "one rail stands out from the others, within a declared ratio"},
           {"misplaced", 8, 10300145, "uplinks", "one rail seems worse than all of them, and does better next time"},
           {"misplaced", 8, 10400391, "uplinks", "one run that chance slowed makes parallel flows differ"},
           {"static", 8, 10400094, "most hosts", "retests of collisions would leave no round for the search"},
           {"rails2", 8, 10400379, "most hosts", "the search's own pairs would fill the uplinks"},
           {"onenic", 4, 10200041, "half of the hosts", "slow hosts look like traffic that the ratio allows"},
           {"onenic", 4, 10200189, "uplinks", "two flows on one link swap fates, and no two are slow at once"},
           {"onenic", 17, 10500115, "cable", "the first lone flows all miss it"},
           {"onenic", 36, 10600137, "healthy", "an undeclared ratio's sums change too, but no pair is ever lucky"},
           {"ecmp", 8, 10400137, "uplinks", "its best round is within luck, and its mean is not"},
           {"ecmp", 17, 10500048, "uplinks", "its partners lag with it, which looks like more luck"},
           {"onenic", 4, 10200108, "uplinks", "two flows trade a few percent, and their sum stays"},
           {"onenic", 8, 10400166, "uplinks", "chance slows two flows, but not in the same test"},
           {"leaves4", 17, 10500045, "uplinks", "under a light load it carries as much as its one partner"},
           {"tiers", 17, 10500377, "half of the uplinks", "the same in a hold of its own flows"},
           {"tenants", 17, 10500405, "midway", "rails that trade places on a full link look like jitter"},
           {"static", 8, 10400269, "flapping", "its dips without load are no deeper than collisions under load"},
           {"uneven", 8, 10400357, "flapping", "a slight doubt about its uplinks would explain all its dips"},
           {"onenic", 4, 10100130, "flapping", "its dips look like jitter, and it has only one rail"},
           {"racks", 2, 10000054, "flapping", "so do the dips of one of two nodes"},
           {"leaves2", 4, 10200099, "flapping", "a pair that runs alone is slower than the ratio allows"},
           {"rails1", 8, 10400261, "uplinks", "the round with the lowest mean is not the one with the slow flows"},
           {"leaves1", 8, 10400044, "uplinks", "flows that share unevenly differ on new connections too"},
           {"jumbled", 5, 10000222, "uplinks", "two flows halve each other once, and one is listed inside a leaf"},
           {"cloud", 4, 10200128, "latency", "every pair between leaves passes the late one"},
           {"cloud", 3, 10100088, "slow hosts", "chance halves one send of the only healthy pair"},
           {"misplaced", 17, 20171899, "uplinks", "a retest flatters it, and another leaf lags by a hair"},
           {"ecmp", 8, 20080749, "uplinks",
            "its stripes carry as much as those of single cables, but no flow has luck"},
           {"rails2", 17, 20171512, "uplinks", "only striped flows share evenly enough to show the weak rail"},
           {"down", 4, 10200209, "uplinks", "without a topology, a flow counts once in the load of its stripes"},
           {"static", 36, 10600204, "uplinks", "the weak leaf has as many hosts as its peers"}}) {
    SCOPED_TRACE(each.point);
    EXPECT_NE(outcomeOf(each).verdict, Verdict::Pass);
  }
}

TEST(HardTrials, Pass) {
  for (const Case& each : std::vector<Case>{
           {"sized", 17, 10500269, "healthy", "one rail of one host gets a small part of the last load"},
           {"ecmp", 4, 10200057, "healthy", "every flow meets the fullest link"},
           {"ecmp", 8, 10400104, "healthy", "the same without a topology"},
           {"onenic", 17, 10500222, "healthy", "without a topology, a pair has no flow to differ from"},
           {"onenic", 17, 10500080, "healthy", "one leaf is unlucky twice, and its flows are alike"},
           {"onenic", 8, 10400203, "healthy", "one load treats its flows alike, and another does not"},
           {"ecmp", 8, 10400030, "healthy, all pairs", "one rail is unlucky twice"},
           {"static", 4, 10000009, "healthy", "every exchange collides in one of its ways, but not every send"},
           {"ecmp", 36, 10600074, "healthy", "new connections collide elsewhere, and one rail is the unluckiest"},
           {"onenic", 4, 10000018, "healthy", "every exchange collides, and only the sends change"},
           {"onenic", 8, 10400016, "healthy", "a collision halves the only rail, and so all rails"},
           {"ecmp", 4, 10100092, "healthy", "most rails collide, and the few that do not are far ahead"},
           {"leaves1", 36, 10600055, "healthy, soak", "a few of one leaf's thousands of probes dip by chance"},
           {"leaves4", 8, 10400415, "healthy, soak", "the soak fills the uplinks more than the survey did"},
           {"leaves2", 17, 10500213, "healthy, all pairs", "one leaf's last meetings are all second looks under load"},
           {"leaves2", 17, 10500210, "healthy, all pairs", "one host is in the fullest rounds"},
           {"leaves1", 17, 10500101, "healthy", "chance halves its last exchange, and the repeat is fast"},
           {"scattered", 255, 10800013, "healthy", "one rail is a little slow now and then"},
           {"cables", 17, 10500747, "healthy", "one rail collides in its last two meetings"},
           {"cloud", 36, 10600085, "healthy", "the fullest leaf loses most to collisions"},
           {"cloud", 8, 10400796, "healthy", "the same, where many queue pairs make its flows alike"}}) {
    SCOPED_TRACE(each.point);
    EXPECT_EQ(outcomeOf(each).verdict, Verdict::Pass);
  }
}

TEST(HardTrials, CollisionsThatStripesCannotRuleOutAreNamedBesideTooLittleCapacity) {
  const Trial trial = makeTrial(*worldKindOf("cables"), 4, 10200004);
  EXPECT_EQ(CheckedWorld(trial.world).run().verdict(), Verdict::Pass);
  CheckedWorld check(trial.world);
  check.run(leaveFourChannels);
  ASSERT_THAT(check.findings(), ElementsAre(testing::EndsWith("; or routes collide")));
  EXPECT_THAT(nextStepOf(check.assessment.findings[0], check.evidence), HasSubstr("NCCL_IB_QPS_PER_CONNECTION=32"));

  // That step does decide.
  Design design = trial.world.design();
  design.queuePairs = 32;
  EXPECT_EQ(CheckedWorld(design).run().verdict(), Verdict::Pass);
  design.oversubscription = 2;
  EXPECT_EQ(CheckedWorld(design).run().verdict(), Verdict::Fail);
}

TEST(HardTrials, ASwitchWithFewFlowsMayBeUnluckyUnlessItLosesNearlyAll) {
  const auto findingsOf = [](const char* world, int nodes, int seed) {
    return CheckedWorld(makeTrial(*worldKindOf(world), nodes, seed).world).run(leaveFourChannels).findings();
  };
  EXPECT_THAT(findingsOf("cables", 17, 10500973),
              ElementsAre(testing::AllOf(StartsWith("uplinks of leaf2"), HasSubstr("or routes collide"))));
  EXPECT_THAT(findingsOf("cloud", 17, 10500229),
              ElementsAre(testing::AllOf(StartsWith("uplinks of leaf0"), Not(HasSubstr("collide")))));
}

TEST(HardTrials, WeakUplinksThatAreToldFromTheirOtherEndLeaveTheTierAboveNoFinding) {
  EXPECT_THAT(checked("tiers", 17, 10500184).findings(), ElementsAre(StartsWith("uplinks of leaf4")));
}

TEST(HardTrials, ALeafThatMostFlowsPassIsNamedBesideTheSpineBeforeAnyRatioIsAdvised) {
  const CheckedWorld check = checked("down", 17, 10500005);
  ASSERT_THAT(check.findings(),
              ElementsAre(StartsWith("the spine or the uplinks of leaf0, rails 0-7: oversubscribed")));
  EXPECT_THAT(nextStepOf(check.assessment.findings[0], check.evidence),
              StartsWith("Run again without the hosts of leaf0."));
  EXPECT_THAT(CheckedWorld(leafAndSpine(18, 8, 6, true, 2)).run().findings(), ElementsAre(StartsWith("the spine, ")));
}

TEST(HardTrials, ALoneHostThatComesAndGoesIsNamedBesideItsUplinks) {
  EXPECT_THAT(checked("cloud", 4, 10200048).findings(), ElementsAre(StartsWith("uplinks of leaf1 (n2) or host n2")));
  const CheckedWorld check = checked("scattered", 3, 10100026);
  ASSERT_THAT(check.findings(), ElementsAre(StartsWith("the spine or host n0")));
  EXPECT_THAT(nextStepOf(check.assessment.findings[0], check.evidence), HasSubstr("run n0 again with two more hosts"));
}

TEST(HardTrials, APodThatTheOthersCannotFillIsListedAsNotTested) {
  EXPECT_THAT(checked("tiers", 36, 10600311).untested(),
              Contains(HasSubstr("full load of the uplinks above")).Times(1));
}

TEST(HardTrials, PairsAndRoutesThatADeadSpineHangsHaveNoFindingsOfTheirOwn) {
  EXPECT_THAT(checked("ecmp", 8, 10400355).findings(), ElementsAre(StartsWith("the spine, rails 0-7: hang")));
}

TEST(HardTrials, ADeadSpineIsOneFindingAndNotOneForEachLeaf) {
  // It hangs most flows; few, and on another rail each time; and every flow of a lone host.
  EXPECT_THAT(checked("cables", 17, 10500500).findings(), ElementsAre(StartsWith("the spine, rail 0: hang in ")));
  EXPECT_THAT(checked("cables", 17, 10502801).findings(), ElementsAre(StartsWith("the spine, rails 0-7: hang in ")));
  EXPECT_THAT(checked("cloud", 5, 10301895).findings(), ElementsAre(StartsWith("the spine, rail 1: hang in ")));
  EXPECT_THAT(checked("cloud", 17, 10500122).findings(), ElementsAre(StartsWith("the spine, rails 0-1: hang in ")));
}

TEST(HardTrials, ADeadSpineIsNoLackOfCapacityAndSaysHowManyOfItsProbesHung) {
  const CheckedWorld check = checked("static", 17, 10501924);
  ASSERT_THAT(check.findings(), ElementsAre(StartsWith("the spine, rail 0: hang in ")));
  EXPECT_EQ(check.assessment.check("uplinks").result, Result::Failed);
  // Routes are static over two spines.
  const Finding& finding = check.assessment.findings[0];
  EXPECT_NEAR(static_cast<double>(finding.failures) / static_cast<double>(finding.runs), 0.6, 0.2);
}

TEST(HardTrials, WithoutATopologyPathsThatHangNowAndThenAreNotPutDownToTheSettings) {
  Finding finding{Symptom::Hang, {ComponentKind::Cluster}};
  const Evidence evidence = CheckedWorld(6, 1).run().evidence;
  finding.runs = finding.failures = 54;
  EXPECT_THAT(nextStepOf(finding, evidence), HasSubstr("NCCL_SOCKET_IFNAME"));
  finding.failures = 29;
  EXPECT_THAT(nextStepOf(finding, evidence), HasSubstr("dead spine or cable"));
}

TEST(HardTrials, AHostBesideASlowerNeighbourIsNotCalledAlike) {
  EXPECT_THAT(checked("cloud", 8, 10406485).findings(),
              ElementsAre(StartsWith("host n6, rails 0-7"), StartsWith("host n7 or the fabric, rails 0-7")));
}

TEST(HardTrials, ADeadCableThatHangsAnotherRailEachTimeIsOneFinding) {
  EXPECT_THAT(checked("ecmp", 8, 10400188).findings(), ElementsAre(StartsWith("uplinks of leaf2 (n4, n5), rails ")));
}

TEST(HardTrials, AHostThatSpoilsDataKeepsNoWeakUplinksFromBeingNamed) {
  EXPECT_THAT(checked("scattered", 17, 10500165).findings(), Contains(StartsWith("uplinks of leaf8")));
}

TEST(HardTrials, ADoubtAboutASecondSwitchIsListedBesideTheFindingOfTheFirst) {
  const CheckedWorld check = checked("new", 36, 10600229);
  EXPECT_THAT(check.findings(), ElementsAre(StartsWith("uplinks of leaf1")));
  EXPECT_THAT(check.untested(), Contains(StartsWith("whether the uplinks of leaf3")));
}

TEST(HardTrials, ALoneHostWithTheFaultOfAnotherLeafIsNamedWithItsOwnToo) {
  EXPECT_THAT(checked("new", 17, 10000587).findings(),
              Contains(StartsWith("host n7 or leaf leaf1 or its leaf, leaf2, rails 0-3, both directions: the topology "
                                  "may be wrong, as it has the fault of leaf1: ")));
}

TEST(HardTrials, ALateHostInTheOnlyPairOfItsLeafSetsNoStandard) {
  EXPECT_THAT(checked("cloud", 3, 10100034).blamed(), ElementsAre(1));
}

TEST(HardTrials, WeakUplinksOfOneRailAreNoCongestionWithoutATopology) {
  EXPECT_THAT(checked("uneven", 8, 10400205).findings(), ElementsAre(HasSubstr("though alone on the uplinks")));
  EXPECT_THAT(checked("rails2", 8, 10400018).warnings(), Not(Contains(HasSubstr("congestion"))));
}

TEST(HardTrials, ASlowSpineIsNamedBesideALeafThatManyOfTheFlowsPass) {
  EXPECT_THAT(checked("cloud", 8, 10400070).findings(), ElementsAre(HasSubstr("or the fabric")));
}

TEST(HardTrials, MoreLoneFlowsTellASlowSpineFromSuchALeaf) {
  EXPECT_THAT(checked("cloud", 17, 10500154).findings(), ElementsAre(StartsWith("the spine, ")));
}

TEST(HardTrials, AHostThatIsSlowOneWayIsBlamedThoughChanceHalvesAnExchange) {
  EXPECT_THAT(checked("flat", 3, 10100178).blamed(), ElementsAre(1));
}

TEST(HardTrials, AHealthyLeafAmongWeakOnesIsNeverNamedAlone) {
  Design design = leafAndSpine(7, 1, 3, true);
  design.unfairness = 0;
  const CheckedWorld check = CheckedWorld(design)
                                 .with({Place::Uplink, 1, Fault::kEveryRail, 0.32})
                                 .with({Place::Uplink, 2, Fault::kEveryRail, 0.32})
                                 .run();
  EXPECT_EQ(check.verdict(), Verdict::Fail);
  EXPECT_THAT(check.findings(), Not(Contains(StartsWith("uplinks of leaf0 (n0, n1, n2), "))));
}

TEST(HardTrials, ALeafThatIsHeldBackIsNotFullForFlowsThatAreOnlyFarApart) {
  EXPECT_THAT(checked("leaves1", 64, 10700046).findings(), ElementsAre(StartsWith("uplinks of leaf2")));
}

TEST(HardTrials, ASlowLeafWithMoreCablesShowsNoOtherToLag) {
  EXPECT_THAT(checked("sized", 64, 10700099).findings(), ElementsAre(StartsWith("leaf leaf0")));
}

TEST(HardTrials, ABlamedHostHidesNoDoubtAboutUplinks) {
  const CheckedWorld check = checked("rails1", 17, 10500115);
  EXPECT_THAT(check.findings(), ElementsAre(StartsWith("host n11")));
  EXPECT_THAT(check.untested(), Contains(StartsWith("whether the uplinks of leaf4")));
}

TEST(HardTrials, ASlowCableThatOnlySomeFlowsTakeIsNoCongestion) {
  EXPECT_THAT(checked("scattered", 8, 10400564).findings(),
              ElementsAre(testing::AllOf(StartsWith("uplinks of leaf0"), HasSubstr("though alone on the uplinks"))));
}

TEST(HardTrials, TheWarningOfCollisionsNamesNoLeaf) {
  EXPECT_THAT(checked("jumbled", 8, 400168).warnings(), Contains(StartsWith("the spine: routes collide")));
}

TEST(HardTrials, TheChecksOwnLoadIsNoCongestion) {
  EXPECT_THAT(checked("cables", 4, 10200277).warnings(), Not(Contains(HasSubstr("congestion"))));
}

TEST(HardTrials, PooledUplinksThatCarryHalfAreNoCollision) {
  EXPECT_THAT(CheckedWorld(leafAndSpine(8, 8, 4, true, 2)).run().findings(),
              ElementsAre(testing::AllOf(HasSubstr("oversubscribed"), Not(HasSubstr("collide")))));
}

TEST(HardTrials, MoveNoHostOfARightTopology) {
  for (const Case& each : std::vector<Case>{
           {"static", 5, 10300114, "healthy", "two flows between leaves fit either way"},
           {"static", 8, 10400520, "healthy, all pairs", "the few exchanges fit a move, and the sends show collisions"},
           {"scattered", 17, 10500463, "all exchanges",
            "exchanges are slow everywhere, whatever their leaves carry"}}) {
    SCOPED_TRACE(each.point);
    EXPECT_FALSE(outcomeOf(each).movesHost);
  }
}

TEST(HardTrials, CallNoFaultOfHostsCongestion) {
  for (const Case& each :
       std::vector<Case>{{"flat", 17, 10500190, "most hosts", "some slow hosts meet too few fast ones"},
                         {"leaves1", 4, 10200038, "flapping", "the host's dips are most of what its uplinks lose"}}) {
    SCOPED_TRACE(each.point);
    const Outcome outcome = outcomeOf(each);
    EXPECT_EQ(outcome.verdict, Verdict::Fail);
    EXPECT_FALSE(outcome.findsCongestion);
  }
}

TEST(HardTrials, GiveAWeakSwitchOneFinding) {
  for (const Case& each : std::vector<Case>{
           {"rails1", 4, 10200037, "leaf", "between two leaves, the spine seems weak too"},
           {"scattered", 4, 10200032, "uplinks", "each partner's routes collide on them in another way"}}) {
    SCOPED_TRACE(each.point);
    EXPECT_EQ(outcomeOf(each).findings, 1U);
  }
}

TEST(HardTrials, NameTheHost) {
  for (const Case& each : std::vector<Case>{
           {"misplaced", 8, 10200001, "midway", "it was fast only with a host that is listed under another leaf"},
           {"ecmp", 17, 10500051, "slow hosts",
            "routes collide, but not on the only slow rail of a pair that runs alone"},
           {"leaves2", 4, 10200021, "slow hosts", "its only neighbour must clear the leaf, with room for one pair"},
           {"ecmp", 17, 10500270, "midway", "routes collide, but it stays slow with partner after partner"},
           {"leaves2", 8, 10400149, "slow hosts", "single rails of others get small parts of the full uplinks"},
           {"tenants", 8, 10400317, "midway", "other pairs' flows could have slowed its runs inside the leaf"},
           {"tenants", 8, 10400012, "slow hosts", "bursts strike everywhere, but not inside a leaf"},
           {"racks", 17, 10500016, "hang", "its hung sends fail the tests that follow them"},
           {"tenants", 17, 10500124, "slow hosts", "bursts on its uplinks are no sign of a leaf that comes and goes"},
           {"rails2", 8, 10400289, "slow hosts", "what the declared ratio takes from another host is no burst"},
           {"rails2", 36, 10600014, "most hosts", "few hosts of each leaf can vouch for the others"}}) {
    SCOPED_TRACE(each.point);
    const Outcome outcome = outcomeOf(each);
    EXPECT_THAT(outcome.blamed, testing::UnorderedElementsAreArray(outcome.faulty));
  }
}

TEST(HardTrials, WrongDataHasTheDirectionOfTheSendsThatItSpoils) {
  const auto findingsIf = [](bool whenSending, bool whenReceiving) {
    const auto spoil = [=](Measurement& run) {
      if (!isLinkOf(run, 2)) return;
      if (run.scope == Scope::Duplex || (run.nodes[0] == 2 ? whenSending : whenReceiving))
        run.status = ProbeStatus::WrongData;
    };
    return CheckedWorld(6, 1).run(spoil).findings();
  };
  EXPECT_THAT(findingsIf(true, false), ElementsAre(StartsWith("host n2, rail 0, sending")));
  EXPECT_THAT(findingsIf(false, true), ElementsAre(StartsWith("host n2, rail 0, receiving")));
  EXPECT_THAT(findingsIf(true, true), ElementsAre(StartsWith("host n2, rail 0, both directions")));
}

TEST(HardTrials, WrongDataEverywhereIsOneFinding) {
  CheckedWorld check(16, 4);
  check.run([](Measurement& run) {
    if (isLink(run)) run.status = ProbeStatus::WrongData;
  });
  EXPECT_THAT(check.findings(), ElementsAre(HasSubstr("wrong data")));
  EXPECT_THAT(check.blamed(), IsEmpty());
}

TEST(HardTrials, ARecordWithoutPortsStillHoldsEachHostToItsOwnLineRate) {
  CheckedWorld check(8, 2);
  for (int node = 0; node < 8; ++node) check.evidence.nodes[node].inventory.lineRate = node == 3 ? 25 : 50;
  check.with({Place::AllRails, 3, Fault::kEveryRail, 0.5}).run();
  EXPECT_THAT(check.blamed(), IsEmpty());
}

TEST(HardTrials, OneFastProbeSetsNoStandard) {
  bool isFirst = true;
  CheckedWorld check(leafAndSpine(8, 1, 4, true));
  check.run([&](Measurement& run) {
    if (isLink(run) && std::exchange(isFirst, false)) slow(run, 1.6);
  });
  EXPECT_EQ(check.verdict(), Verdict::Pass);
}

TEST(HardTrials, OverTcpSendsThatSeemFastSetNoStandardAndHideNoSlowHost) {
  for (const int slowHost : {-1, 4}) {
    int sends = 0;
    CheckedWorld check(leafAndSpine(9, 1, 3, true));
    check.run([&](Measurement& run) {
      if (isLink(run)) run.transport = Transport{"NET/Socket", Medium::Tcp};
      if (isLinkOf(run, slowHost)) return slow(run, 0.75);
      if (run.scope == Scope::Rail && ++sends % 8 == 0) slow(run, 1.6);
    });
    EXPECT_EQ(check.findings().size(), slowHost < 0 ? 0U : 1U);
    EXPECT_EQ(check.blamed(), slowHost < 0 ? std::vector<int>() : std::vector{slowHost});
  }
}

// As on real TCP, where two rails shared a NIC.
TEST(HardTrials, OverTcpARailWhoseSiblingHangsSetsNoStandard) {
  CheckedWorld check(leafAndSpine(9, 2, 3, true));
  check.run([](Measurement& run) {
    if (isLink(run)) run.transport = Transport{"NET/Socket", Medium::Tcp};
    if (!isLinkOf(run, 4)) return;
    if (run.gpus[0] == 0) return slow(run, 2);
    run.status = ProbeStatus::Hang;
    run.figures = {};
  });
  EXPECT_THAT(check.findings(), ElementsAre(StartsWith("host n4, rail 1, both directions: hang")));
}

// As on real TCP: the receiver's clock starts late, or an exchange waits for a core and the next finds a full bucket.
TEST(HardTrials, CoresThatStallNowAndThenDoNotSpareASlowHost) {
  for (const auto& [scope, factors] : std::vector<std::pair<Scope, std::vector<double>>>{
           {Scope::Rail, {1.1}}, {Scope::Duplex, {0.92, 0.93, 1.04}}, {Scope::Duplex, {1, 1, 1.1}}}) {
    size_t runs = 0;
    CheckedWorld check(5, 1);
    check.with({Place::AllRails, 3, Fault::kEveryRail, 0.5});
    check.run([&, &stalled = scope, &byRun = factors](Measurement& run) {
      if (run.scope == stalled && involves(run, 3) && run.round == 6 && runs < byRun.size()) slow(run, byRun[runs++]);
    });
    EXPECT_EQ(runs, factors.size());
    EXPECT_THAT(check.blamed(), ElementsAre(3)) << factors.back();
  }
}

// The figures are of NCCL over TCP with a throttled sender, whose exchanges have two speeds.
TEST(HardTrials, ExchangesThatSeemFasterThanTheirSteadySendsDoNotSpareASlowHost) {
  int exchanges = 0;
  CheckedWorld check(4, 1);
  check.run([&](Measurement& run) {
    if (run.scope == Scope::Rail && run.nodes[0] == 2) run.setFigure(Metric::Busbw, 4.02);
    if (run.scope == Scope::Duplex && involves(run, 2))
      run.setFigure(Metric::Busbw, ++exchanges % 16 < 4 ? 4.52 : 3.55);
  });
  EXPECT_THAT(check.blamed(), ElementsAre(2));
}

TEST(HardTrials, AHostWithOneNicThatDipsInOneTestOfEachRoundDoesNotPass) {
  for (const bool givesTopology : {true, false}) {
    int probes = 0;
    CheckedWorld check(leafAndSpine(9, 1, 3, givesTopology));
    check.run([&](Measurement& run) { slow(run, isLinkOf(run, 7) && ++probes % 3 == 0 ? 0.25 : 1); });
    ASSERT_EQ(check.verdict(), Verdict::Fail) << givesTopology;
    EXPECT_THAT(check.findings(), ElementsAre(StartsWith("host n7"))) << givesTopology;
  }
}

TEST(HardTrials, AHostWithOneNicThatWasSlowInTwoWholeMeetingsDoesNotPass) {
  CheckedWorld check(leafAndSpine(8, 1, 4, true, 2));
  check.evidence.criteria.oversubscription = 2;
  check.run([](Measurement& run) { slow(run, isLinkOf(run, 2) && (run.round == 1 || run.round == 4) ? 0.5 : 1); });
  EXPECT_NE(check.verdict(), Verdict::Pass);
}

TEST(HardTrials, OverTcpOneHostThatAlwaysSendsFasterSetsTheStandard) {
  const CheckedWorld check = CheckedWorld(4, 1).run([](Measurement& run) {
    if (isLink(run)) run.transport = Transport{"NET/Socket", Medium::Tcp};
    if (isLink(run) && (run.scope == Scope::Duplex || run.nodes[0] != 3)) slow(run, 0.7);
  });
  EXPECT_NE(check.verdict(), Verdict::Pass);
}

TEST(HardTrials, DipsInTheSecondExchangeOfARetestCount) {
  std::set<int> roundsWithExchange;
  const CheckedWorld check = CheckedWorld(5, 1).run([&](Measurement& run) {
    const bool isRepeat =
        run.scope == Scope::Duplex && involves(run, 4) && !roundsWithExchange.insert(run.round).second;
    slow(run, isLinkOf(run, 4) && (run.round == 4 || isRepeat) ? 0.5 : 1);
  });
  EXPECT_NE(check.verdict(), Verdict::Pass);
}

TEST(HardTrials, OneStallOfAllPairsPassesInWhicheverRoundAndALastingOneFails) {
  for (const int gpus : {1, 8}) {
    for (int round = 1; round <= 4; ++round) {
      const auto verdictIfSlowUntil = [&](int last) {
        return CheckedWorld(leafAndSpine(9, gpus, 3, true))
            .run([&](Measurement& run) {
              slow(run, run.scope == Scope::Duplex && run.round >= round && run.round <= last ? 0.65 : 1);
            })
            .verdict();
      };
      EXPECT_EQ(verdictIfSlowUntil(round), Verdict::Pass) << gpus << " " << round;
      if (round > 1) {
        EXPECT_EQ(verdictIfSlowUntil(12), Verdict::Fail) << gpus << " " << round;
      }
    }
  }
}

TEST(HardTrials, TwoShortDipsOfOneHostDoNotPassHoweverManyGoodRunsFollow) {
  for (const bool givesTopology : {true, false}) {
    CheckedWorld check(leafAndSpine(6, 2, 3, givesTopology));
    check.run([](Measurement& run) {
      const bool isToIt = run.scope == Scope::Rail && run.nodes[1] == 4;
      slow(run, isToIt && (run.round == 1 || run.round == 3) ? 0.3 : 1);
    });
    EXPECT_NE(check.verdict(), Verdict::Pass) << givesTopology;
  }
}

TEST(HardTrials, OneLatePingIsRetestedWhicheverProbeItIs) {
  for (int late = 0; late < 32; ++late) {
    int pings = 0;
    CheckedWorld check(leafAndSpine(16, 1, 4, true));
    check.run([&](Measurement& run) {
      if (run.scope == Scope::Duplex && pings++ == late) run.setFigure(Metric::Latency, 1200);
    });
    EXPECT_EQ(check.verdict(), Verdict::Pass) << late;
  }
}

TEST(HardTrials, OverTcpAHostIsLateOnlyIfItWasNeverPrompt) {
  const auto checkWith = [](int lateHost, uint64_t seed) {
    Random random(seed);
    return CheckedWorld(leafAndSpine(9, 1, 3, true)).run([&](Measurement& run) {
      if (isLink(run)) run.transport = Transport{"NET/Socket", Medium::Tcp};
      const double wait = random.below(10) == 0 ? random.uniform(1000, 5000) : 100;
      if (run.scope == Scope::Duplex) run.setFigure(Metric::Latency, wait + (involves(run, lateHost) ? 4000 : 0));
    });
  };
  for (uint64_t seed = 0; seed < 20; ++seed) {
    EXPECT_EQ(checkWith(-1, seed).verdict(), Verdict::Pass) << seed;
    EXPECT_THAT(checkWith(4, seed).blamed(), ElementsAre(4)) << seed;
  }
}

TEST(HardTrials, OverTcpTheLimitThatIsShownAllowsForTheWaitForACore) {
  const CheckedWorld check = CheckedWorld(6, 1).run([](Measurement& run) {
    if (isLink(run)) run.transport = Transport{"NET/Socket", Medium::Tcp};
    if (run.scope == Scope::Duplex) run.setFigure(Metric::Latency, involves(run, 2) ? 90 : 20);
  });
  const Check& latency = check.assessment.check("latency");
  EXPECT_EQ(latency.result, Result::Passed);
  EXPECT_THAT(latency.why, StartsWith("50 times the peers' 20.0"));
}

TEST(HardTrials, OverTcpARailThatTakesFromAnotherSetsNoStandard) {
  const auto checkWith = [](double ofSlowHost) {
    return CheckedWorld(8, 2).run([&](Measurement& run) {
      if (isLink(run)) run.transport = Transport{"NET/Socket", Medium::Tcp};
      if (run.scope == Scope::Rail && run.nodes[0] == 0) slow(run, run.gpus[0] == run.round % 2 ? 1.25 : 0.75);
      if (isLinkOf(run, 5)) slow(run, ofSlowHost);
    });
  };
  EXPECT_EQ(checkWith(1).verdict(), Verdict::Pass);
  EXPECT_THAT(checkWith(0.6).blamed(), ElementsAre(5));
}

TEST(HardTrials, RetestsTakeTurnsSoThatAllOfManyHostsRunWithoutLoad) {
  Design design = leafAndSpine(16, 2, 4, false, 4);
  design.isShuffled = true;
  CheckedWorld check(design);
  check.evidence.criteria.oversubscription = 4;
  EXPECT_EQ(check.run().verdict(), Verdict::Pass);
  std::map<float, std::set<int>> busyByTime;
  std::set<int> retested;
  for (const Measurement& run : check.evidence.measurements) {
    if (!isLink(run) || run.round != 5) continue;
    busyByTime[run.startSeconds].insert(run.nodes.begin(), run.nodes.end());
    retested.insert(run.nodes.begin(), run.nodes.end());
  }
  EXPECT_GE(retested.size(), 8);
  for (const auto& [seconds, nodes] : busyByTime) EXPECT_EQ(nodes.size(), 2) << seconds;
}

TEST(HardTrials, ADoubtAboutLatencyIsNoneAboutSpeed) {
  CheckedWorld check(8, 1);
  check.run();
  const auto isPing = [](const Measurement& run) { return run.scope == Scope::Duplex; };
  std::deque<Measurement>& runs = check.evidence.measurements;
  std::find_if(runs.begin(), runs.end(), isPing)->setFigure(Metric::Latency, 1200);
  const Assessment judged = assess(check.evidence);
  EXPECT_EQ(judged.check("latency").result, Result::NotJudged);
  EXPECT_TRUE(judged.check("rails").holds());
}

TEST(HardTrials, ASoakInWhichAllHostsKeepDippingFails) {
  CheckedWorld check(6, 1);
  check.evidence.method.soakSeconds = 60;
  check.run([&](Measurement& run) {
    if (run.round == 0 && run.startSeconds > 50) slow(run, 0.2);
  });
  EXPECT_EQ(check.verdict(), Verdict::Fail);
  EXPECT_THAT(check.blamed(), IsEmpty());
}

TEST(HardTrials, AWeakCoreThatTheTopologyLacksIsNoCollision) {
  Design design = leafAndSpine(16, 8, 4, true);
  design.leavesPerPod = 2;
  design.podOversubscription = 4;
  design.unfairness = 0;
  CheckedWorld check(design);
  for (Node& node : check.evidence.nodes) node.location.switches = {node.location.switches[0], "spine"};
  EXPECT_EQ(check.run().verdict(), Verdict::Fail);
  EXPECT_THAT(check.warnings(), Not(Contains(HasSubstr("routes collide"))));
}

TEST(HardTrials, TheLimitOfLatencyHoldsBetweenLeavesAndMoreSwitchesAreNoFault) {
  const auto verdictAt = [](double across, bool givesTopology) {
    CheckedWorld check(leafAndSpine(16, 2, 4, givesTopology));
    check.evidence.criteria.maxLatency = 20;
    check.run([&](Measurement& run) {
      if (run.scope != Scope::Duplex) return;
      const bool isNear = check.world.leafOf(run.nodes[0]) == check.world.leafOf(run.nodes[1]);
      run.setFigure(Metric::Latency, isNear ? 3 : across);
    });
    return check.verdict();
  };
  EXPECT_EQ(verdictAt(10, false), Verdict::Pass);
  EXPECT_EQ(verdictAt(900, true), Verdict::Fail);
  EXPECT_NE(verdictAt(900, false), Verdict::Pass);
}

// From 48 rounds on, hosts and switches are fitted to a sample of them.
TEST(HardTrials, AllPairsOfManyNodesGiveOneFindingForEachFault) {
  CheckedWorld check(leafAndSpine(128, 2, 16, true));
  check.evidence.method.allPairs = true;
  Fault pair{Place::Pair, 3, Fault::kEveryRail, 0.5};
  pair.other = 100;
  check.with({Place::AllRails, 40, Fault::kEveryRail, 0.3}).with({Place::Leaf, 5, 1, 0.7}).with(pair).run();
  EXPECT_THAT(check.findings(), testing::UnorderedElementsAre(StartsWith("host n40,"), StartsWith("leaf leaf5 "),
                                                              StartsWith("pair n3 and n100,")));
  EXPECT_THAT(check.blamed(), ElementsAre(40));
}

}  // namespace busbar::cluster::test::hard_trials
