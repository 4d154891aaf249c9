// The file of --record: the run, the judgement in data and in words, and the evidence. See doc/cluster-record.md.
#include "cluster/judge/finding_causes.h"
#include "cluster/record/evidence_json.h"
#include "cluster/record/gpu_json.h"
#include "cluster/record/measurement_json.h"
#include "cluster/report/check_wording.h"
#include "cluster/report/inventory_parts.h"
#include "cluster/report/issue_json.h"
#include "cluster/report/renderers.h"
#include "cluster/report/wording.h"
#include "runtime/record.h"

namespace busbar::cluster {
namespace {

void addFigures(Json& json, const Finding& finding) {
  const std::optional<Comparison>& comparison = finding.comparison;
  const InventoryIssue issue = finding.inventory.value_or(InventoryIssue{});
  json.add("measured", comparison ? comparison->measured : issue.measured);
  json.add("expected", comparison ? comparison->expected : issue.expected);
  json.add("unit", comparison ? Json(infoOf(comparison->metric).unit) : Json());
  json.add("reference", comparison ? Json(name(comparison->reference)) : Json());
  json.add("oversubscription", finding.oversubscription());
}

Json causeJson(const LikelyCause& cause) {
  constexpr std::array kSupportNames{"guess", "symptom", "reading", "contrast"};
  return Json::object({{"key", cause.key},
                       {"support", kSupportNames.at(static_cast<size_t>(cause.support))},
                       {"title", cause.title},
                       {"reading", Json::textOrNull(cause.reading)},
                       {"advice", cause.advice}});
}

Json findingJson(const Finding& finding, const CauseFinder& finder, const Evidence& evidence) {
  const std::vector<Node>& nodes = evidence.nodes;
  const Component& component = finding.component;
  const auto identifier = [&](const Part& part) { return describe(std::vector{part}, nodes); };
  const auto pairJson = [&](const std::pair<int, int>& pair) { return hostsJson({pair.first, pair.second}, nodes); };
  const auto alternativeJson = [&](const Component& other) {
    return Json::object(
        {{"kind", name(other.kind)}, {"name", Json::textOrNull(other.name)}, {"hosts", hostsJson(other.nodes, nodes)}});
  };
  Json json = Json::object({{"kind", name(finding.symptom)},
                            {"summary", summaryOf(finding, evidence)},
                            {"next_step", nextStepOf(finding, evidence)},
                            {"causes", Json::array(finder.causesOf(finding), causeJson)},
                            {"component", Json::object({{"kind", name(component.kind)},
                                                        {"name", Json::textOrNull(component.name)},
                                                        {"route", name(component.route)}})},
                            {"hosts", hostsJson(component.nodes, nodes)},
                            {"blamed", finding.blamed},
                            {"alternatives", Json::array(finding.alternatives, alternativeJson)},
                            {"gpus", Json::array(component.gpus)},
                            {"rails", Json::array(component.rails)},
                            {"direction", component.direction ? Json(name(*component.direction)) : Json()},
                            {"identifiers", Json::array(partsOf(finding, nodes), identifier)},
                            {"stage", name(finding.scope)},
                            {"test", *finding.test},
                            {"transport", finding.transport->label()},
                            {"detail", *finding.detail},
                            {"runs", finding.runs},
                            {"failures", finding.failures},
                            {"other_hosts", hostsJson(finding.otherNodes, nodes)},
                            {"pairs", Json::array(finding.pairs, pairJson)},
                            {"seconds", Json::array(finding.seconds)},
                            {"issue", finding.inventory ? issueJson(*finding.inventory) : Json()}});
  addFigures(json, finding);
  return json;
}

Json rungJson(const Rung& rung) {
  return Json::object({{"level", name(rung.level)},
                       {"test", *rung.test},
                       {"setting", *rung.setting},
                       {"transport", rung.transport->label()},
                       {"nodes", rung.nodes},
                       {"gpus", rung.gpus},
                       {"probes", rung.probes},
                       {"unit", infoOf(rung.metric).unit},
                       {"median", rung.median},
                       {"worst", rung.worst},
                       {"expected", rung.held ? Json(rung.held->expected) : Json()},
                       {"reference", rung.held ? Json(name(rung.held->reference)) : Json()},
                       {"without_culprits", rung.withoutCulprits}});
}

Json checkJson(const Check& check, const std::vector<Node>& nodes) {
  const std::optional<Figures>& figures = check.figures;
  const std::optional<Comparison>& held = check.held;
  return Json::object({{"key", check.key},
                       {"subject", check.subject},
                       {"over", check.over},
                       {"result", name(check.result)},
                       {"result_text", resultText(check)},
                       {"unit", figures ? Json(infoOf(check.metric).unit) : Json()},
                       {"median", figures ? Json(figures->median) : Json()},
                       {"worst", figures ? Json(figures->worst) : Json()},
                       {"expected", held ? Json(held->expected) : Json()},
                       {"limit", held ? Json(held->limit) : Json()},
                       {"reference", held ? Json(name(held->reference)) : Json()},
                       {"measured_text", measuredText(check)},
                       {"expected_text", expectedText(check)},
                       {"why", check.why},
                       {"hosts", hostsJson(check.hosts, nodes)}});
}

void addJudgement(Json& record, const Assessment& assessment, const Evidence& evidence) {
  const auto ofCheck = [&](const Check& check) { return checkJson(check, evidence.nodes); };
  const CauseFinder finder(evidence, assessment);
  const auto ofFinding = [&](const Finding& finding) { return findingJson(finding, finder, evidence); };
  const std::vector<Untested> untested = untestedOf(assessment, evidence);
  const auto gapText = [](const Untested& line) { return line.text; };
  const auto gapJson = [&](const Untested& line) {
    return Json::object({{"summary", line.text}, {"hosts", hostsJson(line.nodes, evidence.nodes)}});
  };
  record.add("headline", Json::textOrNull(headlineOf(evidence)));
  record.add("checks", Json::array(assessment.checks, ofCheck));
  record.add("bad_hosts", hostsJson(assessment.blamedNodes(), evidence.nodes));
  record.add("findings", Json::array(assessment.findings, ofFinding));
  record.add("warnings", Json::array(assessment.warnings, ofFinding));
  record.add("ladder", Json::array(assessment.ladder, rungJson));
  record.add("untested", Json::array(untested, gapText));
  record.add("gaps", Json::array(untested, gapJson));
}

// With --judge they stay those of the run that measured, but for the outcome of one that ended.
Json runKeys(const JudgedCheck& check, const RunReport& run) {
  const Json thisRun = recordOf(run, "cluster_check");
  Json record = check.storedRun.value_or(thisRun);
  Json judged;
  if (check.storedRun) {
    if (check.ranToItsEnd || record["outcome"].type() == Json::Type::Null) record.set("outcome", thisRun["outcome"]);
    judged = Json::object({{"command", thisRun["command"]}, {"time", thisRun["start_time"]}, {"busbar", kVersion}});
  }
  std::vector<std::string> notes = check.notes;
  for (const Finding& warning : check.assessment.warnings) notes.push_back(summaryOf(warning, check.evidence));
  record.set("notes", Json::array(notes));
  record.add("judged", judged);
  return record;
}

}  // namespace

void renderRecord(const JudgedCheck& check, const RunReport& run, const TextOut& out) {
  const Evidence& evidence = check.evidence;
  const std::optional<Verdict> verdict = verdictOf(check, run);
  Json record = runKeys(check, run);
  record.add("verdict", verdict ? Json(name(*verdict)) : Json());
  record.add("cut_short", wasCutShort(check, run));
  addJudgement(record, check.assessment, evidence);
  addMethod(record, evidence.method);
  record.add("criteria", criteriaJson(evidence.criteria));
  record.add("nodes", Json::array(evidence.nodes, nodeJson));
  record.add("soak", evidence.soak ? soakJson(*evidence.soak, evidence.nodes) : Json());
  record.add("failed_runs", failedRunsJson(evidence.failedRuns, evidence.nodes));
  record.add("gpu_runs", gpuRunsJson(evidence.gpuRuns, evidence.nodes));

  // The measurements take the place of the object's end, and pass through no tree.
  std::string text = record.dump();
  text.resize(text.rfind("\n}"));
  out(text + ",\n \"measurements\": [");
  const char* separator = "\n  ";
  for (const Measurement& measurement : evidence.measurements) {
    text = std::exchange(separator, ",\n  ");
    appendMeasurement(text, measurement, evidence.nodes);
    out(text);
  }
  out("\n ]\n}\n");
}

}  // namespace busbar::cluster
