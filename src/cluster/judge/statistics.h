// Summaries of figures. The list must not be empty.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <vector>

namespace busbar::cluster {

// By nearest rank.
inline double quantile(std::vector<double> values, double share) {
  const auto place = static_cast<ptrdiff_t>(std::max(std::ceil(share * static_cast<double>(values.size())), 1.0)) - 1;
  std::nth_element(values.begin(), values.begin() + place, values.end());
  return values.at(place);
}

inline double median(std::vector<double> values) { return quantile(std::move(values), 0.5); }

// What peers reach. In a small cluster one bad node would move the median.
inline double upperQuartile(std::vector<double> values) { return quantile(std::move(values), 0.75); }

inline double mean(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

// Of their differences from their means.
inline double sumOfProducts(const std::vector<double>& one, const std::vector<double>& other) {
  const double centreOfOne = mean(one);
  const double centreOfOther = mean(other);
  double sum = 0;
  for (size_t place = 0; place < one.size(); ++place)
    sum += (one[place] - centreOfOne) * (other[place] - centreOfOther);
  return sum;
}

// Of a sample; 0 for fewer than two figures.
inline double varianceOf(const std::vector<double>& values) {
  return values.size() < 2 ? 0 : sumOfProducts(values, values) / static_cast<double>(values.size() - 1);
}

// A mean that is built up one figure at a time.
struct RunningMean {
  double sum = 0;
  int count = 0;

  void add(double value) {
    sum += value;
    ++count;
  }
  double value() const { return count > 0 ? sum / count : 0; }
};

}  // namespace busbar::cluster
