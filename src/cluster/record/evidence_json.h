// The parts of the evidence other than its measurements, to JSON and back. The readers throw a JsonError.
#pragma once

#include "cluster/record/fields.h"

namespace busbar::cluster {

// Adds `probe_bytes`, `iterations` and `method` to a record.
void addMethod(Json& record, const Method& method);
Method readMethod(const JsonField& record);

Json criteriaJson(const Criteria& criteria);
Criteria readCriteria(const JsonField& criteria);

Json nodeJson(const Node& node);
std::vector<Node> readNodes(const JsonField& nodes, NodesByName& byName);

Json failedRunsJson(const std::vector<FailedRun>& runs, const std::vector<Node>& nodes);
std::vector<FailedRun> readFailedRuns(const JsonField& runs, const NodesByName& byName);

Json soakJson(const SoakLog& soak, const std::vector<Node>& nodes);
SoakLog readSoak(const JsonField& soak, const std::vector<Node>& nodes, const NodesByName& byName);

}  // namespace busbar::cluster
