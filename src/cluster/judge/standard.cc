#include "cluster/judge/standard.h"

#include "cluster/model/check.h"
#include "util/text.h"

namespace busbar::cluster {

void Standard::add(Limit limit) { limits_.push_back(std::move(limit)); }

void Standard::addGate(const Gate& gate, const Criteria& criteria) {
  const std::optional<double> value = criteria.*gate.value;
  if (!value) return;
  const std::string option = flagOf(gate);
  add({Reference::Option, *value, {0, 1}, option + format(" %g", *value), option});
}

void Standard::addBaseline(std::optional<double> figure, Margin margin) {
  if (figure) add({Reference::Baseline, *figure, margin, "the baseline's " + figureText(*figure), kBaselineOption});
}

std::optional<Comparison> Standard::strictest(double Margin::*sort, double figure) const {
  std::optional<Comparison> found;
  for (const Limit& limit : limits_) {
    const double bound = limit.expected * limit.margin.*sort;
    if (limit.margin.*sort == 0 || (found && !isBetter(bound, found->limit))) continue;
    found = Comparison{metric_, figure, limit.expected, limit.reference, bound, limit.derivation};
  }
  return found;
}

std::optional<Comparison> Standard::missOf(double Margin::*sort, double figure) const {
  std::optional<Comparison> comparison = strictest(sort, figure);
  if (comparison && !isBetter(comparison->limit, figure)) comparison.reset();
  return comparison;
}

std::optional<Comparison> Standard::failureOf(double figure) const { return missOf(&Margin::fails, figure); }
std::optional<Comparison> Standard::warningOf(double figure) const { return missOf(&Margin::warns, figure); }

std::optional<Comparison> Standard::doubtOf(double figure) const {
  return strictest(&Margin::fails, figure) ? std::nullopt : missOf(&Margin::doubts, figure);
}

std::optional<Comparison> Standard::compare(double figure) const {
  const std::optional<Comparison> failing = strictest(&Margin::fails, figure);
  return failing ? failing : strictest(&Margin::warns, figure);
}

bool Standard::decides(double figure) const {
  return strictest(&Margin::fails, figure) || (compare(figure) && !warningOf(figure));
}

Limit limitOfPeers(double figure, Margin margin) {
  return {Reference::Peers, figure, margin, "the peers' " + figureText(figure), "", true};
}

}  // namespace busbar::cluster
