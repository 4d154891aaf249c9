// The gauges of --prometheus. doc/prometheus.md lists them.
#include <algorithm>
#include <cstring>
#include <ctime>

#include "cluster/model/names.h"
#include "cluster/report/gauge.h"
#include "cluster/report/renderers.h"
#include "cluster/report/wording.h"

namespace busbar::cluster {
namespace {

constexpr double kBytesPerGigabyte = infoOf(Metric::Busbw).inBaseUnits;
constexpr double kSecondsPerMicrosecond = infoOf(Metric::Latency).inBaseUnits;

// With --judge, that of the run that measured. A tool that saved its record again may have put it in local time.
std::optional<std::time_t> startTimeOf(const JudgedCheck& check, const RunReport& run) {
  if (!check.storedRun) return run.run.startTime;
  const std::string text = (*check.storedRun)["start_time"].asString();
  std::tm local{};
  const char* rest = strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S", &local);
  if (rest == nullptr) return std::nullopt;
  std::tm zone{};  // UTC, unless the text goes on to say otherwise
  strptime(rest + std::strspn(rest, ".0123456789"), "%z", &zone);
  return timegm(&local) - zone.tm_gmtoff;
}

std::string verdictGauges(const JudgedCheck& check, const RunReport& run) {
  Gauge verdicts("verdict", "1 for the verdict of the last check; all are 0 while it runs.");
  for (const Verdict verdict : {Verdict::Pass, Verdict::Fail, Verdict::Inconclusive})
    verdicts.raise({{"verdict", name(verdict)}}, verdictOf(check, run) == verdict ? 1 : 0);
  Gauge started("start_timestamp_seconds", "When the last check began.");
  if (const auto time = startTimeOf(check, run)) started.raise({}, static_cast<double>(*time));
  Gauge cutShort("cut_short", "1 if the check has not run to its end.");
  cutShort.raise({}, wasCutShort(check, run) ? 1 : 0);
  Gauge untested("untested", "The number of things that were not tested, or not judged.");
  untested.raise({}, static_cast<double>(untestedOf(check.assessment, check.evidence).size()));
  return verdicts.text() + started.text() + cutShort.text() + untested.text();
}

std::string checkGauges(const std::vector<Check>& checks) {
  Gauge results("check", "Always 1. Its labels give a check of the verdict, and its result.");
  Gauge figures("check_figure", "A figure of a check: the median or the worst part, what was expected, or the limit.");
  for (const Check& check : checks) {
    results.raise({{"check", check.key}, {"subject", check.subject}, {"result", name(check.result)}}, 1);
    const MetricInfo& metric = infoOf(check.metric);
    const auto add = [&](const char* statistic, double figure) {
      figures.raise(
          {{"check", check.key}, {"subject", check.subject}, {"unit", metric.baseUnit}, {"statistic", statistic}},
          figure * metric.inBaseUnits);
    };
    if (check.figures) {
      add("median", check.figures->median);
      add("worst", check.figures->worst);
    }
    if (check.held) {
      add("expected", check.held->expected);
      add("limit", check.held->limit);
    }
  }
  return results.text() + figures.text();
}

std::string findingGauges(const Assessment& assessment, const std::vector<Node>& nodes) {
  Gauge findings("findings", "The number of findings of a kind.");
  Gauge warnings("warnings", "The number of warnings of a kind.");
  Gauge components("component_findings",
                   "The number of findings on a kind of component, or on a named switch or domain.");
  Gauge hosts("host_findings", "The number of findings of a kind that blame the host.");
  Gauge ratio("oversubscription_ratio", "Of the spine, if it is more than was allowed: 2 for 2:1.");
  for (const char* kind : namesFor(Symptom{})) {
    findings.raise({{"kind", kind}}, 0);
    warnings.raise({{"kind", kind}}, 0);
  }
  for (const Finding& warning : assessment.warnings) warnings.count({{"kind", name(warning.symptom)}});
  for (const Finding& finding : assessment.findings) {
    const char* kind = name(finding.symptom);
    const Component& component = finding.component;
    findings.count({{"kind", kind}});
    components.count({{"kind", kind}, {"component", name(component.kind)}, {"name", component.name}});
    if (const auto oversubscription = finding.oversubscription()) ratio.raise({}, *oversubscription);
    if (!finding.blamed) continue;
    for (const int node : component.nodes) hosts.count({{"host", nodes[node].name}, {"kind", kind}});
  }
  return findings.text() + warnings.text() + components.text() + hosts.text() + ratio.text();
}

std::string hostGauges(const Assessment& assessment, const std::vector<Node>& nodes) {
  Gauge blamed("host_blamed", "1 if the check blames the host.");
  Gauge info("host_info", "Always 1. Its labels give the name that the scheduler has for the host, and its place.");
  for (const Node& node : nodes) {
    const Location& location = node.location;
    blamed.raise({{"host", node.name}}, 0);
    info.raise({{"host", node.name},
                {"scheduler_name", node.nameForScheduler()},
                {"leaf", location.switches.empty() ? "" : location.switches[0]},
                {"block", location.block},
                {"domain", location.domain.empty() ? node.inventory.nvlinkDomain : location.domain}},
               1);
  }
  for (const int node : assessment.blamedNodes()) blamed.raise({{"host", nodes[node].name}}, 1);
  return blamed.text() + info.text();
}

double bytesPerSecond(const Measurement& run) { return run.endedWell() ? run.busbw() * kBytesPerGigabyte : 0; }

std::string collectiveGauges(const Evidence& evidence) {
  Gauge inside("node_bytes_per_second", "The best all-reduce busbw inside a node.");
  Gauge loops("nic_loop_bytes_per_second", "The best rate out of a rail's NIC and into another of the same node.");
  Gauge whole("collective_bytes_per_second", "The busbw of a collective over the cluster.");
  const size_t probedNodes = evidence.probedNodes().size();
  for (const Measurement& run : evidence.measurements) {
    const Node& first = evidence.nodes[run.nodes[0]];
    if (run.scope == Scope::Cluster) {
      whole.raise({{"collective", *run.test}, {"nodes", run.nodes.size() >= probedNodes ? "all" : "unblamed"}},
                  bytesPerSecond(run));
    } else if (run.scope == Scope::Loop) {
      loops.raise({{"host", first.name}, {"rail", std::to_string(run.gpus[0])}}, bytesPerSecond(run));
    } else if (run.scope == Scope::Node && *run.test == "all_reduce" && run.gpus.size() == first.ranks.size()) {
      inside.raise({{"host", first.name}}, bytesPerSecond(run));
    }
  }
  return inside.text() + loops.text() + whole.text();
}

std::string gpuGauges(const Evidence& evidence) {
  Gauge figures("gpu_figure", "The best figure of a test of a GPU by itself; 0 if it failed.");
  for (const GpuRun& run : evidence.gpuRuns) {
    if (run.test == GpuTest::Soak || !(run.result.figure || run.failed())) continue;
    const MetricInfo& metric = infoOf(metricOf(run.test));
    figures.raise({{"host", evidence.nodes[run.id.node].name},
                   {"gpu", std::to_string(run.id.gpu)},
                   {"test", name(run.test)},
                   {"unit", metric.baseUnit}},
                  run.failed() ? 0 : run.result.figure.value() * metric.inBaseUnits);
  }
  return figures.text();
}

// The best figures of one rail of one node, by one route.
struct RailBests {
  std::optional<double> send{};
  std::optional<double> receive{};
  std::optional<double> latency{};
};

struct RailBestsByRoute {
  RailBests network{};
  RailBests nvlink{};
};

// By node, then by rail. Numbers first and labels later, as there may be millions of measurements.
std::vector<std::vector<RailBestsByRoute>> railBestsOf(const Evidence& evidence) {
  std::vector<std::vector<RailBestsByRoute>> bests;
  bests.reserve(evidence.nodes.size());
  for (const Node& node : evidence.nodes) bests.emplace_back(node.gpus());
  for (const Measurement& run : evidence.measurements) {
    if (run.scope != Scope::Rail && run.scope != Scope::Duplex) continue;
    for (const size_t end : {0, 1}) {
      RailBestsByRoute& routes = bests.at(run.nodes[end]).at(run.gpus[0]);
      RailBests& best = run.route == Route::Nvlink ? routes.nvlink : routes.network;
      std::optional<double>& rate = end == 0 ? best.send : best.receive;
      if (run.scope == Scope::Rail) rate = std::max(rate.value_or(0), bytesPerSecond(run));
      if (const auto latency = run.figure(Metric::Latency))
        best.latency = std::min(best.latency.value_or(*latency), *latency);
    }
  }
  return bests;
}

std::string railGauges(const Evidence& evidence) {
  Gauge rails("rail_bytes_per_second",
              "The best rate of one direction of a rail, with any partner; 0 if it never ran.");
  Gauge nvlink("nvlink_bytes_per_second", "The same over NVLink, with any partner in the node's domain.");
  Gauge latency("rail_latency_seconds", "The shortest time of a small message on a rail, with any partner.");
  const auto bests = railBestsOf(evidence);
  for (size_t node = 0; node < bests.size(); ++node) {
    for (size_t number = 0; number < bests[node].size(); ++number) {
      const std::string& host = evidence.nodes[node].name;
      const std::string rail = std::to_string(number);
      const auto addRates = [&](Gauge& gauge, const RailBests& best) {
        if (best.send) gauge.raise({{"host", host}, {"rail", rail}, {"direction", "send"}}, *best.send);
        if (best.receive) gauge.raise({{"host", host}, {"rail", rail}, {"direction", "receive"}}, *best.receive);
      };
      const auto addLatency = [&](Route route, const RailBests& best) {
        if (!best.latency) return;
        latency.raise({{"host", host}, {"rail", rail}, {"route", name(route)}}, *best.latency * kSecondsPerMicrosecond);
      };
      const RailBestsByRoute& best = bests[node][number];
      // NVLink's rate would hide a slow NIC, so it counts as the rail's only where the NIC carried nothing.
      addRates(rails, best.network.send || best.network.receive ? best.network : best.nvlink);
      addRates(nvlink, best.nvlink);
      addLatency(Route::Network, best.network);
      addLatency(Route::Nvlink, best.nvlink);
    }
  }
  return rails.text() + nvlink.text() + latency.text();
}

std::string ladderGauges(const std::vector<Rung>& ladder) {
  Gauge rates("ladder_bytes_per_second", "A rate of the summary: the median, the worst probe, or what was expected.");
  Gauge latencies("ladder_latency_seconds", "A latency of the summary: the median, or the worst probe.");
  for (const Rung& rung : ladder) {
    const auto add = [&](const char* statistic, double figure) {
      const Gauge::Labels labels{{"level", name(rung.level)},         {"test", *rung.test},
                                 {"setting", *rung.setting},          {"transport", rung.transport->label()},
                                 {"gpus", std::to_string(rung.gpus)}, {"statistic", statistic}};
      if (rung.metric == Metric::Busbw) rates.raise(labels, figure * kBytesPerGigabyte);
      if (rung.metric == Metric::Latency) latencies.raise(labels, figure * kSecondsPerMicrosecond);
    };
    add("median", rung.median);
    add("worst", rung.worst);
    if (rung.held) add("expected", rung.held->expected);
  }
  return rates.text() + latencies.text();
}

std::string soakGauges(const SoakLog& soak, const std::vector<Node>& nodes) {
  Gauge seconds("soak_seconds", "How long the soak ran.");
  seconds.raise({}, soak.seconds);
  Gauge dips("soak_dips", "The number of the soak's rounds in which the host and its partner dipped or stalled.");
  for (size_t node = 0; node < soak.nodes.size(); ++node)
    dips.raise({{"host", nodes.at(node).name}}, static_cast<double>(soak.nodes[node].dippedMeetings));
  return seconds.text() + dips.text();
}

}  // namespace

std::string renderPrometheus(const JudgedCheck& check, const RunReport& run) {
  const Evidence& evidence = check.evidence;
  std::string text = verdictGauges(check, run) + checkGauges(check.assessment.checks) +
                     findingGauges(check.assessment, evidence.nodes) + hostGauges(check.assessment, evidence.nodes) +
                     gpuGauges(evidence) + collectiveGauges(evidence) + railGauges(evidence) +
                     ladderGauges(check.assessment.ladder);
  if (evidence.soak) text += soakGauges(*evidence.soak, evidence.nodes);
  return text;
}

}  // namespace busbar::cluster
