// The texts that are made from a cluster check.
#pragma once

#include "cluster/record/judged_check.h"
#include "runtime/output_file.h"

namespace busbar::cluster {

// The one screen that ends a check.
std::string renderSummary(const JudgedCheck& check, const RunReport& run);
std::string renderLadder(const Assessment& assessment);
// The text with a line end, and with a blank for each control character: a name cannot forge a "Verdict:" line.
std::string screenLine(std::string_view text);

// Why the check does not pass, if it does not.
std::optional<Failure> failureOfVerdict(const JudgedCheck& check);

std::string renderBadHosts(const JudgedCheck& check);
std::string renderPrometheus(const JudgedCheck& check, const RunReport& run);
void renderRecord(const JudgedCheck& check, const RunReport& run, const TextOut& out);

}  // namespace busbar::cluster
