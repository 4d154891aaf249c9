// The one screen that ends a cluster check. Scripts read its headings, and the start of its lines.
#include <algorithm>

#include "cluster/judge/finding_causes.h"
#include "cluster/model/names.h"
#include "cluster/report/check_wording.h"
#include "cluster/report/gpu_wording.h"
#include "cluster/report/heading.h"
#include "cluster/report/inventory_parts.h"
#include "cluster/report/renderers.h"
#include "cluster/report/wording.h"
#include "util/text.h"

namespace busbar::cluster {
namespace {

constexpr size_t kFindingsShown = 6;
constexpr size_t kPartsShown = 4;
constexpr size_t kWarningsShown = 8;
constexpr size_t kBadHostsShown = 16;

std::string moreLine(size_t count, size_t shown, const char* indent = "  ") {
  return count > shown ? format("%s... and %zu more; --record holds them all\n", indent, count - shown) : "";
}

std::string dipsText(const SoakLog& soak, bool isOfOneNode) {
  const auto dipped =
      std::count_if(soak.nodes.begin(), soak.nodes.end(), [](const NodeSoak& node) { return node.dippedMeetings > 0; });
  if (dipped == 0) return "no dips";
  return isOfOneNode ? "dips" : "dips in the pairs of " + counted(dipped, "node");
}

std::string soakLine(const SoakLog& soak, bool isOfOneNode) {
  if (soak.intervals.empty()) return soak.gpus.empty() ? "" : "\n";
  double sum = 0;
  double probes = 0;
  double lowest = soak.intervals[0].worstBusbw;
  for (const SoakInterval& interval : soak.intervals) {
    sum += interval.meanBusbw * static_cast<double>(interval.probes);
    probes += static_cast<double>(interval.probes);
    lowest = std::min(lowest, interval.worstBusbw);
  }
  return format("\nSoak: %.0f s, %s; %s GB/s %s on average, %s at the lowest; %s\n", soak.seconds,
                counted(soak.rounds, "round").c_str(), figureText(sum / std::max(probes, 1.0)).c_str(),
                isOfOneNode ? "inside the node" : "per rail", figureText(lowest).c_str(),
                dipsText(soak, isOfOneNode).c_str());
}

std::string findingLines(const Finding& finding, const CauseFinder& finder, const Evidence& evidence) {
  std::string text = screenLine(format("  [%s] ", name(finding.symptom)) + summaryOf(finding, evidence)) +
                     screenLine("    Next: " + nextStepOf(finding, evidence));
  for (const LikelyCause& cause : finder.causesOf(finding))
    text += screenLine((cause.support == LikelyCause::Support::Guess ? "    Maybe: " : "    Cause: ") + cause.text());
  const std::vector<Part> parts = partsOf(finding, evidence.nodes);
  for (size_t index = 0; index < std::min(parts.size(), kPartsShown); ++index)
    text += screenLine("    Part: " + describe(std::vector{parts[index]}, evidence.nodes));
  return text + moreLine(parts.size(), kPartsShown, "    ");
}

std::string findingList(const Assessment& assessment, const Evidence& evidence) {
  std::vector<Finding> findings = assessment.findings;
  if (findings.empty()) return "";
  std::stable_partition(findings.begin(), findings.end(), [](const Finding& finding) { return finding.blamed; });
  const CauseFinder finder(evidence, assessment);
  std::string text = "\nFindings\n";
  for (size_t index = 0; index < std::min(findings.size(), kFindingsShown); ++index)
    text += findingLines(findings[index], finder, evidence);
  return text + moreLine(findings.size(), kFindingsShown);
}

// A provider does not know the names of pods.
std::string machinesLine(const std::vector<int>& blamed, const std::vector<Node>& nodes) {
  std::vector<std::string> places;
  for (const int index : blamed) {
    const Node& node = nodes[index];
    if (!node.schedulerName.empty() && node.schedulerName != node.name)
      places.push_back(node.name + " is " + node.schedulerName);
  }
  return places.empty() ? "" : screenLine("To the scheduler: " + listSome(places, kBadHostsShown));
}

std::string remarkList(const char* title, const std::vector<std::string>& remarks, size_t most) {
  if (remarks.empty()) return "";
  std::string text = format("\n%s\n", title);
  for (size_t index = 0; index < std::min(remarks.size(), most); ++index) text += screenLine("  - " + remarks[index]);
  return text + moreLine(remarks.size(), most);
}

}  // namespace

std::string screenLine(std::string_view text) {
  std::string line(text);
  std::replace_if(
      line.begin(), line.end(), [](char letter) { return static_cast<unsigned char>(letter) < ' '; }, ' ');
  return line + "\n";
}

std::string renderSummary(const JudgedCheck& check, const RunReport& run) {
  const Evidence& evidence = check.evidence;
  const Assessment& assessment = check.assessment;
  std::vector<std::string> warnings = check.notes;
  warnings.erase(std::remove_if(warnings.begin(), warnings.end(), belongsInHeading), warnings.end());
  for (const Finding& warning : assessment.warnings) warnings.push_back(summaryOf(warning, evidence));
  std::vector<std::string> gaps;
  for (const Untested& line : untestedOf(assessment, evidence)) gaps.push_back(line.text);
  const std::vector<std::string> blamed = namesOf(assessment.blamedNodes(), evidence.nodes);

  std::string text =
      "\n" + screenLine(headlineOf(evidence)) + renderChecks(assessment.checks) + renderLadder(assessment);
  if (evidence.soak) text += soakLine(*evidence.soak, evidence.probedNodes().size() == 1) + gpuSoakLine(*evidence.soak);
  text += findingList(assessment, evidence);
  text += remarkList("Warnings", warnings, kWarningsShown);
  text += remarkList("Not tested", gaps, gaps.size());
  text += "\n";
  text += machinesLine(assessment.blamedNodes(), evidence.nodes);
  if (!blamed.empty()) text += screenLine("Bad hosts: " + listSome(blamed, kBadHostsShown));
  text += std::string("Verdict: ") + name(verdictOf(check, run).value());
  return text + (wasCutShort(check, run) ? " (the check was cut short)\n" : "\n");
}

}  // namespace busbar::cluster
