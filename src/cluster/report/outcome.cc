// The verdict as the failure of the run, which gives the exit code and the last line.
#include "cluster/report/check_wording.h"
#include "cluster/report/renderers.h"
#include "util/text.h"

namespace busbar::cluster {

std::optional<Failure> failureOfVerdict(const JudgedCheck& check) {
  const Assessment& assessment = check.assessment;
  if (assessment.verdict() == Verdict::Fail) {
    const std::vector<std::string> blamed = namesOf(assessment.blamedNodes(), check.evidence.nodes);
    const std::string cause =
        counted(assessment.findings.size(), "finding") + ", blaming " + (blamed.empty() ? "no host" : listSome(blamed));
    return Failure{FailureKind::Failed, std::string(trim(screenLine(cause)))};
  }
  const auto inconclusive = [](const std::string& why) {
    return Failure{FailureKind::Inconclusive, "inconclusive: " + why};
  };
  if (!check.ranToItsEnd) return inconclusive("the check was cut short");
  for (const Check& owed : assessment.checks) {
    if (owed.result == Result::NotJudged) return inconclusive(std::string(trim(screenLine(unjudgedText(owed)))));
  }
  if (assessment.verdict() == Verdict::Inconclusive) return inconclusive("nothing could be judged");
  return std::nullopt;
}

}  // namespace busbar::cluster
