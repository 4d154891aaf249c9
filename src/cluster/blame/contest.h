// The best theory takes its runs out, and the rest are fitted again. Each winner learns by how much it beats the best
// explanation without its part.
#pragma once

#include "cluster/blame/theory.h"

namespace busbar::cluster::blame {

class Contest {
 public:
  // The winners are added to `accepted`.
  Contest(std::deque<Theory> theories, const Scene& scene, std::vector<Theory>& accepted);

  // Faults that leave no doubt go first, so that their flows do not count against the uplinks.
  void acceptSteadyAndSure() { play(Pass::SteadyAndSure); }
  void acceptRest();

 private:
  enum class Pass { SteadyAndSure, Unbeaten, Any };

  void play(Pass pass);
  bool mustWait(const Theory& theory, Pass pass) const;
  bool isLateCluster(const Part& part) const;
  void accept(Theory& theory);
  void findRivals(Theory& theory);
  void handOver(Theory& theory, const std::vector<const Theory*>& others) const;

  std::deque<Theory> theories_;
  const Scene& scene_;
  std::vector<Theory>& accepted_;
  // By meeting.
  std::vector<std::vector<Theory*>> byWitness_;
  std::vector<bool> hasCulprit_;  // a host that is surely and steadily at fault could explain it
};

}  // namespace busbar::cluster::blame
