#include "cluster/record/gpu_json.h"

#include "cluster/record/keys.h"

namespace busbar::cluster {
namespace {

constexpr Range kRounds{0, kMostRounds};

KeyWriter writerOfGpu(GpuId id, const std::vector<Node>& nodes) {
  KeyWriter writer;
  writer("host", nodes.at(id.node).name);
  writer("gpu", id.gpu);
  return writer;
}

GpuId gpuNamedBy(const JsonField& item, const std::vector<Node>& nodes, const NodesByName& byName) {
  const int node = nodeNamedBy(item["host"], byName);
  if (!nodes[node].takesProbes()) item["host"].refuse("a node that joined, with usable GPUs");
  return {node, static_cast<int>(item["gpu"].integer(0, nodes[node].gpus() - 1))};
}

}  // namespace

template <typename Visitor>
void visitKeys(GpuRun& run, Visitor& key) {
  key("test", run.test, namesFor(GpuTest{}));
  key.optional("round", run.round, kRounds);
  key.optional("alone", run.isAlone);
  key.optional("start_seconds", run.startSeconds, kFigure);
  key("status", run.result.status, namesFor(ProbeStatus{}));
  key.optional("figure", run.result.figure, kFigure);
  key.optional("shared", run.result.wasShared);
  key.optional("watts", run.result.watts, kFigure);
  key.optional("celsius", run.result.celsius, kFigure);
  if (run.test == GpuTest::Memory) {
    key.optional("checked_bytes", run.result.checkedBytes, kCount);
    key.optional("filled_memory", run.result.filledMemory);
  }
  if (run.test == GpuTest::HostLink) {
    key.optional("to_gpu", run.result.toGpu, kFigure);
    key.optional("from_gpu", run.result.fromGpu, kFigure);
    key.optional("pcie_generation", run.result.pcie.generation, Range{0, 64});
    key.optional("pcie_width", run.result.pcie.width, Range{0, 64});
  }
  key.optional("detail", run.result.detail);
}

template <typename Visitor>
void visitKeys(GpuInterval& interval, Visitor& key) {
  key.optional("start_seconds", interval.startSeconds, kFigure);
  key.optional("end_seconds", interval.endSeconds, kFigure);
  key.optional("reports", interval.reports, kFigure);
  key.optional("mean_tflops", interval.meanTeraflops, kFigure);
  key.optional("lowest_tflops", interval.lowestTeraflops, kFigure);
  key.optional("mean_watts", interval.meanWatts, kFigure);
  key.optional("mean_celsius", interval.meanCelsius, kFigure);
  key.optional("highest_celsius", interval.highestCelsius, kFigure);
}

template <typename Visitor>
void visitKeys(GpuSoak& soak, Visitor& key) {
  key.optional("rounds", soak.rounds, kRounds);
  key.optional("shared_rounds", soak.sharedRounds, kRounds);
  key.optional("slow_rounds", soak.slowRounds, kRounds);
  key.optional("longest_spell", soak.longestSpell, kRounds);
  key.optional("mean_tflops", soak.meanTeraflops, kFigure);
  key.optional("mean_watts", soak.meanWatts, kFigure);
  key.optional("highest_celsius", soak.highestCelsius, kFigure);
  key.optional("worst_tflops", soak.worstTeraflops, kFigure);
  key.optional("usual_tflops", soak.usualTeraflops, kFigure);
}

Json gpuRunsJson(const std::deque<GpuRun>& runs, const std::vector<Node>& nodes) {
  return Json::array(runs, [&](const GpuRun& run) {
    KeyWriter writer = writerOfGpu(run.id, nodes);
    writer.addKeysOf(run);
    writer("unit", infoOf(metricOf(run.test)).unit);
    return writer.object;
  });
}

std::deque<GpuRun> readGpuRuns(const JsonField& field, const std::vector<Node>& nodes, const NodesByName& byName) {
  std::deque<GpuRun> runs;
  for (const JsonField& item : field.items()) {
    GpuRun& run = runs.emplace_back();
    KeyReader::read(item, run);
    run.id = gpuNamedBy(item, nodes, byName);
    if (!run.result.figure && run.result.detail.empty()) item["figure"].refuse("a number, as no detail says why not");
  }
  return runs;
}

void addGpusOfSoak(const SoakLog& soak, const std::vector<Node>& nodes, Json& json) {
  json.add("gpu_intervals", KeyWriter::jsonOf(soak.gpuIntervals));
  json.add("gpus", Json::array(soak.gpus, [&](const auto& gpu) {
             KeyWriter writer = writerOfGpu(gpu.first, nodes);
             writer.addKeysOf(gpu.second);
             return writer.object;
           }));
}

void readGpusOfSoak(const JsonField& field, const std::vector<Node>& nodes, const NodesByName& byName, SoakLog& soak) {
  KeyReader::read(field["gpu_intervals"], soak.gpuIntervals);
  refuseMoreThan(kMostSoakIntervals, field["gpu_intervals"]);
  for (const JsonField& item : field["gpus"].items()) KeyReader::read(item, soak.gpus[gpuNamedBy(item, nodes, byName)]);
}

Json gpuFiguresJson(const Baseline& baseline) {
  Json models = Json::object();
  for (const auto& [model, figures] : baseline.gpuFigures) {
    Json tests = Json::object();
    for (const auto& [test, figure] : figures) tests.add(name(test), figure);
    models.add(model, tests);
  }
  return models;
}

void readGpuFigures(const JsonField& field, Baseline& baseline) {
  for (const auto& [model, figures] : field.members()) {
    for (const GpuTest test : {GpuTest::Compute, GpuTest::Memory, GpuTest::HostLink}) {
      if (const std::optional<double> figure = figureOf(figures[name(test)]))
        baseline.gpuFigures[model][test] = *figure;
    }
  }
}

}  // namespace busbar::cluster
