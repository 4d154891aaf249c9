#include "measure/compute_load.h"

#include <pthread.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "util/clock.h"
#include "util/text.h"

namespace busbar {
namespace {

// Far less than a full queue lasts.
constexpr double kSecondsBetweenPolls = 0.0005;

// "-1,042.25". Three decimals show a change of the last bit in all but the smallest.
std::string elementText(double element) {
  const double size = std::abs(element);
  if (!(size >= 1000 && size < 1e15)) return format("%.9g", element);
  const std::string fraction = size == std::floor(size) ? "" : format("%.3f", size - std::floor(size)).substr(1);
  return (element < 0 ? "-" : "") + groupDigits(static_cast<uint64_t>(size)) + fraction;
}

}  // namespace

std::string describe(const WrongProduct& wrong) {
  const std::string product = "matrix product " + groupDigits(wrong.number);
  const std::string column = ", column " + groupDigits(wrong.column);
  if (wrong.row < 0) return product + column + ": its sum is wrong";
  return product + ", row " + groupDigits(wrong.row) + column + ": expected " + elementText(wrong.expected) +
         ", found " + elementText(wrong.found);
}

ComputeLoad::ComputeLoad(Products& products, Progress& progress, std::optional<double> timeoutSeconds)
    : products_(products), progress_(progress), timeoutSeconds_(timeoutSeconds) {
  thread_ = std::thread([this] {
    pthread_setname_np(pthread_self(), "compute load");
    std::optional<Failure> failure = failureOf([&] { keepQueueFull(); });
    const std::lock_guard lock(mutex_);
    failure_ = std::move(failure);
    state_ = State::Over;
  });
}

ComputeLoad::~ComputeLoad() {
  state_ = State::Over;
  thread_.join();
}

// It reports no progress, which would hide a collective that hangs beside it.
void ComputeLoad::keepQueueFull() {
  for (int queued = 0; state_ != State::Over;) {
    for (; state_ == State::Running && queued < Products::kMostQueued; ++queued) products_.enqueue();
    if (queued == 0) return;
    const std::optional<double> seconds = products_.takeOldest();
    if (!seconds) {
      sleepSeconds(kSecondsBetweenPolls);
      continue;
    }
    --queued;
    const std::lock_guard lock(mutex_);
    ++totals_.products;
    totals_.seconds += *seconds;
    firstWrong_ = products_.firstWrong();
  }
}

// A long gap between two polls counts little, so that a job which was suspended does not find its GPU hung.
template <typename Condition>
void ComputeLoad::waitFor(const Condition& holds) {
  constexpr double kMostSecondsOfPoll = 0.05;
  double silence = 0;
  double polledAt = monotonicSeconds();
  for (int64_t heard = 0;; sleepSeconds(kSecondsBetweenPolls)) {
    const std::lock_guard lock(mutex_);
    if (failure_) throw Error(*failure_);
    if (holds()) return;
    const double now = monotonicSeconds();
    silence += std::min(now - std::exchange(polledAt, now), kMostSecondsOfPoll);
    if (std::exchange(heard, totals_.products) != totals_.products) {
      silence = 0;
      progress_.tick();
    }
    if (timeoutSeconds_ && silence > *timeoutSeconds_)
      throw Error(FailureKind::Timeout, format("no matrix product ended for %g s", *timeoutSeconds_));
  }
}

ProductTotals ComputeLoad::totals() {
  const std::lock_guard lock(mutex_);
  return totals_;
}

ProductTotals ComputeLoad::totalsPast(const ProductTotals& earlier) {
  waitFor([&] { return totals_.products > earlier.products; });
  return totals();
}

ProductTotals ComputeLoad::totalsAfter(double seconds) {
  const double end = monotonicSeconds() + seconds;
  waitFor([&] { return monotonicSeconds() >= end; });
  return totalsPast(totals());
}

void ComputeLoad::finish() {
  State running = State::Running;
  state_.compare_exchange_strong(running, State::Finishing);
  waitFor([&] { return state_ == State::Over; });
}

std::optional<WrongProduct> ComputeLoad::firstWrong() {
  const std::lock_guard lock(mutex_);
  return firstWrong_;
}

}  // namespace busbar
