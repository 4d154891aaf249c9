// What is counted, and the targets.
#pragma once

#include <array>
#include <optional>

namespace busbar::cluster::test {

enum class Measure {
  FalseBlame,
  FalsePass,
  HealthyPasses,
  HostNamed,
  SingleHostNamedBlind,
  HostNamedBlind,
  SwitchNamed,
  // Those from here on are shown for all runs together.
  FalsePassOfFlapping,
  StaticPasses,
  ImageNamed,
  SpineNamed,
  TooManyRounds,
  SlowIfHealthy,
  SlowIfFaulty,
  HostOrLeaf,
  CongestionNamed,
  CollisionsNamed,
  WrongTopologyNamed,
  FalseCause,
  FlappingNamed,
  PairNamed,
  LoneHostBlamed,
  FalsePassOfHiddenSwitch,
  PassWithinFloor,
  StaticPassesBlind,
  SharedPasses,
  UplinksUnmet,
};

// Where a target must hold, besides in all runs together.
enum class Held { Overall, InEachWorld, AtEachSize };

struct MeasureInfo {
  const char* mistake;  // what a run that gets it wrong is listed as; "" if nobody is to blame
  const char* text;
  bool countsSuccess;
  std::optional<double> mostMistakes{};  // as a share
  Held held = Held::Overall;
  // Where the target is not met yet: the share of mistakes in all runs that is. Lower it as the judge improves.
  std::optional<double> reached{};
};

constexpr int kMostRoundsBetweenNodes = 12;
constexpr double kMostSecondsIfHealthy = 60;
constexpr double kMostSecondsIfFaulty = 120;

constexpr MeasureInfo kMeasures[] = {
    {"false-blame", "Blame a healthy host", false, 0.001, Held::InEachWorld},
    {"false-pass", "Pass despite a fault", false, 0.001, Held::InEachWorld, 0.003},
    {"false-alarm", "Healthy clusters pass", true, 0.005, Held::Overall, 0.014},
    {"host-missed", "Hosts named", true, 0.01, Held::AtEachSize, 0.017},
    {"single-host-missed-blind", "Single hosts named, no topology", true, 0.01, Held::Overall, 0.03},
    {"host-missed-blind", "All hosts named, no topology", true, 0.1},
    {"switch-missed", "Switches named", true, 0.02, Held::Overall, 0.17},
    {"flapping-passed", "Pass despite a host that comes and goes, met in two rounds", false, 0.001, Held::Overall,
     0.015},
    {"static-alarm", "Healthy clusters with static routes pass, with a topology", true, 0.1, Held::Overall, 0.15},
    {"image-missed", "Hosts named, where half or more have one fault, with a topology", true, 0.01, Held::Overall, 0.5},
    {"spine-missed", "An undeclared ratio is one finding, with a topology", true, 0.02, Held::Overall, 0.19},
    {"rounds", "Over 12 rounds between nodes", false, 0},
    {"slow-healthy", "Healthy, and 60 s or more to the verdict", false, 0, Held::Overall, 0.007},
    {"slow-faulty", "With a fault or tenants, and 120 s or more, hangs aside", false, 0, Held::Overall, 0.0008},
    {"no-host-or-leaf", "A lone host or its leaf: both are named, with a topology", true},
    {"congestion-unsaid", "Congestion is named", true},
    {"collisions-unsaid", "Collisions are named", true},
    {"topology-unsaid", "A topology that the figures contradict is said to be wrong", true},
    {"false-cause", "Congestion, collisions or a wrong topology are named, and there are none", false},
    {"flapping-missed", "A host that comes and goes is named", true},
    {"pair-missed", "A bad pair is named, with --all-pairs", true},
    {"",
     "A host behind a bad leaf, cable or route of its own is blamed, with no topology or one that lists it with others",
     false},
    {"", "Pass despite a bad switch, on a hashed or oversubscribed fabric, no topology", false},
    {"", "Pass with fewer than two healthy hosts, and a fault within the floor", false},
    {"", "Healthy clusters with static routes pass, no topology", true},
    {"", "Healthy clusters with tenants pass", true},
    {"", "Weak uplinks, cables and spines that no probe met", false},
};

constexpr size_t kMeasureCount = std::size(kMeasures);
static_assert(kMeasureCount == static_cast<size_t>(Measure::UplinksUnmet) + 1);
constexpr size_t kColumns = static_cast<size_t>(Measure::FalsePassOfFlapping);

}  // namespace busbar::cluster::test
