// Brings what earlier releases stored into today's terms, so that no stage and no judge knows a version.
#pragma once

#include "cluster/record/stored_check.h"
#include "util/json_field.h"

namespace busbar::cluster {

// That of 0.1.0, before the record's keys are read into it.
Method earlierMethod();
bool isEarlierMethod(const Method& method);

// Once all keys are read, fills in what the record has none for, as far as the rest of it tells.
void completeEarlierRecord(const JsonField& record, StoredCheck& stored);

// Of a port 0.1.0 stored only the name and the rate, so virtual functions and storage ports may read back as compute
// cables. If a lone node falls short of such a baseline only by those, this withdraws the guessed roles, and the ports
// are compared by name alone. Call it once the evidence has both its baseline and its inventory.
void fitEarlierBaseline(Evidence& evidence);

}  // namespace busbar::cluster
