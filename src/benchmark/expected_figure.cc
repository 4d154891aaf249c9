#include "benchmark/expected_figure.h"

#include <set>

#include "model/boards.h"
#include "model/expectations.h"
#include "util/text.h"

namespace busbar {
namespace {

// Null unless all ranks are in one group, and each has a GPU of its own on the same board.
const Board* boardOfRanks(const std::vector<RankInfo>& ranks) {
  std::set<std::string> gpus;
  for (const RankInfo& rank : ranks) {
    const RankInfo& first = ranks[0];
    if (rank.node != first.node || rank.group != first.group || rank.device.model != first.device.model) return nullptr;
    gpus.insert(rank.device.pci);
  }
  const bool fillsNvlink = gpus.size() == ranks.size() && gpus.size() >= kFewestGpusToFillNvlink;
  return fillsNvlink ? boardOf(ranks[0].device.model) : nullptr;
}

}  // namespace

std::optional<std::string> expectedFigure(std::string_view collective, uint64_t bytes, const RunInfo& run) {
  const Board* board = boardOfRanks(run.ranks);
  const bool isRestricted = !restrictionIn(run.settings).empty() || run.options.deviceKernel > 0;
  if (board == nullptr || bytes < kSmallestToFillNvlink || isRestricted) return std::nullopt;
  const auto gpus = static_cast<int>(run.ranks.size());
  const std::optional<double> published = board->healthyAllReduce(gpus);
  if (collective == "all_reduce") {
    const std::string floor = format("Expected busbw: at least %.0f GB/s, half of %d NVLinks x %g GB/s.",
                                     margins::kNvlinkRate.fails * board->nvlinkRate(), board->links, board->linkRate);
    if (!published) return floor;
    return floor + format(" Healthy nodes of %d %s reach %.0f or more from 256 MiB.", gpus, board->name, *published);
  }
  const double inside = published.value_or(kLeastHealthyShareOfNvlink * board->nvlinkRate());
  const std::optional<Prediction> prediction = predict(collective, {gpus, gpus, bytes, inside});
  if (!prediction) return std::nullopt;
  return format("Expected busbw: at least %.0f GB/s. The NVLink of %d %s predicts %.0f.",
                prediction->margin.fails * prediction->busbw, gpus, board->name, prediction->busbw);
}

}  // namespace busbar
