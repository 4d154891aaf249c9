// A run replaces its --record at once, so that an earlier one cannot pass for its own. But it may yet be refused, so
// the earlier one is kept in a copy until the run has results to put in its place.
#pragma once

#include <optional>
#include <string>

namespace busbar {

// Copies what `record` holds to RECORD.kept or, where that cannot be made, to the temporary folder. Returns the copy's
// name; nothing if there is nothing to lose, or no room anywhere.
std::optional<std::string> keepCopyOf(const std::string& record);

// False for an empty or missing file, and for the record of a run that measured and found nothing.
bool holdsResults(const std::string& record);

}  // namespace busbar
