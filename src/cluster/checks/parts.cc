#include "cluster/checks/parts.h"

#include "cluster/judge/node_design.h"
#include "cluster/judge/statistics.h"

namespace busbar::cluster {

void Parts::add(const PartId& id, const Measurement& run) {
  const std::optional<double> figure = run.figure(metric_);
  const auto found = parts_.find(id);
  if (!run.endedWell() || !figure || found == parts_.end()) return;
  PartFigure& part = found->second;
  ++part.runs;
  if (part.run == nullptr || isBetter(*figure, part.figure)) {
    part.run = &run;
    part.figure = *figure;
  }
  if (worstRun_ == nullptr || isBetter(*worstRun_->figure(metric_), *figure)) worstRun_ = &run;
  if (!havePeers() && std::exchange(lastRun_, &run) != &run) setsOfNodes_.emplace(run.nodes.begin(), run.nodes.end());
}

void Parts::holdTo(const std::function<Standard(const Measurement&)>& standardOf) {
  // One collective can be the best run of a thousand nodes.
  std::map<const Measurement*, const PartFigure*> firstOfRun;
  for (auto& [id, part] : parts_) {
    if (part.run == nullptr) continue;
    const auto [first, isNew] = firstOfRun.try_emplace(part.run, &part);
    part.standard = isNew ? standardOf(*part.run) : first->second->standard;
  }
}

void Parts::evenOutSharedRails() {
  std::map<PartId, RunningMean> means;
  for (const auto& [id, part] : parts_) {
    if (part.run != nullptr) means[{id.node, PartId::kWholeNode, id.direction}].add(part.figure);
  }
  for (auto& [id, part] : parts_) {
    if (part.run != nullptr && railsDiffer(evidence_.nodes[id.node]))
      part.figure = means[{id.node, PartId::kWholeNode, id.direction}].value();
  }
}

}  // namespace busbar::cluster
