#include "cluster/model/finding.h"

namespace busbar::cluster {

std::optional<double> Finding::oversubscription() const {
  // Any other pattern names another reason why the spine is slow.
  const bool lacksCapacity = pattern == Pattern::Plain || pattern == Pattern::TooSmall;
  if (component.kind != ComponentKind::Spine || symptom != Symptom::Slow || !lacksCapacity) return std::nullopt;
  if (!comparison || comparison->measured <= 0) return std::nullopt;
  return comparison->expected / comparison->measured;
}

}  // namespace busbar::cluster
