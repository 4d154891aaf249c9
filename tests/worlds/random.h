// Seeded chance. The standard library's distributions differ between implementations, and the figures must not.
#pragma once

#include <cmath>
#include <initializer_list>
#include <numeric>
#include <random>
#include <vector>

namespace busbar::cluster::test {

// Chance that is the same whenever it is asked with the same keys: from 0 up to 1.
inline double chanceOf(std::initializer_list<int64_t> keys) {
  uint64_t state = 0;
  for (const int64_t key : keys) {
    state = (state + static_cast<uint64_t>(key) + 1) * 0x9e3779b97f4a7c15;
    state = (state ^ (state >> 32)) * 0xd6e8feb86659fd93;
    state ^= state >> 32;
  }
  return static_cast<double>(state >> 11) * 0x1p-53;
}

// Which of the spells of this length a moment is in. They begin at other times for each key.
inline int64_t spellAt(double seconds, double spellSeconds, int64_t key) {
  return static_cast<int64_t>(seconds / spellSeconds + chanceOf({key}));
}

class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  double uniform(double from = 0, double to = 1) {
    return from + (to - from) * (static_cast<double>(engine_() >> 11) * 0x1p-53);
  }
  int below(int count) { return static_cast<int>(uniform() * count); }
  bool coin() { return below(2) == 0; }
  template <typename T>
  T among(std::initializer_list<T> choices) {
    return choices.begin()[below(static_cast<int>(choices.size()))];
  }
  double gaussian() {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(2 * M_PI * uniform());
  }

  std::vector<int> order(int count, bool shuffled) {
    std::vector<int> places(count);
    std::iota(places.begin(), places.end(), 0);
    for (int left = count; shuffled && left > 1; --left) std::swap(places[left - 1], places[below(left)]);
    return places;
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace busbar::cluster::test
