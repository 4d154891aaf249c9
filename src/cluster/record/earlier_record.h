// What a record of 0.1.0 has no keys for, as far as its command line and its devices tell.
#pragma once

#include "cluster/model/evidence.h"
#include "util/json_field.h"

namespace busbar::cluster {

// Sets the criteria, and what it can of the method.
void completeEarlierRecord(const JsonField& record, Evidence& evidence);

// The last value of a long option in the record's command line.
std::optional<std::string> recordedOption(const JsonField& record, const std::string& option);

}  // namespace busbar::cluster
