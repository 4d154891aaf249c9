#include "cluster/standard.h"

#include <algorithm>
#include <cmath>

#include "util/text.h"

namespace busbar {

double quantile(std::vector<double> values, double share) {
  const auto place = static_cast<ptrdiff_t>(std::max(std::ceil(share * static_cast<double>(values.size())), 1.0)) - 1;
  std::nth_element(values.begin(), values.begin() + place, values.end());
  return values.at(place);
}

Standard::Standard(const std::vector<double>& bests, double tolerance)
    : peers_(bests.empty() ? 0 : upperQuartile(bests)), tolerance_(tolerance) {}

void Standard::add(Floor floor) {
  if (floor.least > (floor_ ? floor_->least : 0)) floor_ = std::move(floor);
}

void Standard::addOption(const char* option, std::optional<double> least) {
  if (least) add({*least, *least, format("under %s %g", option, *least)});
}

void Standard::addBaseline(std::optional<double> figure) {
  if (figure) add({*figure * (1 - tolerance_), *figure, "against " + rateText(*figure) + " in the baseline"});
}

void Standard::addLineRate(double rate, double share) {
  add({rate * share, rate, format("under %g%% of the line rate of %s", 100 * share, rateText(rate).c_str())});
}

std::string Standard::explain(double busbw, Finding& finding) const {
  const bool byPeers = lagsPeers(busbw) || !floor_;
  finding.onlyLagsPeers = !missesFloor(busbw);
  finding.measured = busbw;
  finding.expected = byPeers ? peers_ : floor_->figure;
  const std::string figure = rateText(busbw) + " GB/s, ";
  if (byPeers) return figure + "against " + rateText(peers_) + " for its peers";
  return figure + floor_->words + (busbw < peers_ ? " (its peers: " + rateText(peers_) + ")" : "");
}

}  // namespace busbar
