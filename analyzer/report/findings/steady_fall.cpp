#include "analyzer/report/findings/steady_fall.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace jobwake {
namespace {

double average(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double squares_around_mean(std::span<const double> values) {
  const double mean = average(values);
  double sum = 0;
  for (const double value : values) sum += (value - mean) * (value - mean);
  return sum;
}

/// What is left of the squares by the best line in the time to this power.
double squares_around_curve(std::span<const double> values, double power) {
  std::vector<double> places(values.size());
  for (size_t i = 0; i < places.size(); ++i) places[i] = std::pow(static_cast<double>(i + 1), power);
  const double mean_place = average(places);
  double product = 0;
  for (size_t i = 0; i < places.size(); ++i) product += (places[i] - mean_place) * values[i];
  return squares_around_mean(values) - product * product / squares_around_mean(places);
}

}  // namespace

Ends ends_of(std::span<const double> values) {
  const size_t quarter = (values.size() + 2) / 4;
  return {average(values.first(quarter)), average(values.last(quarter))};
}

bool falls_gradually(std::span<const double> values) {
  double by_curve = HUGE_VAL;
  for (const double power : {-1.0, -0.5, 0.3, 1.0, 2.0})
    by_curve = std::min(by_curve, squares_around_curve(values, power));
  for (size_t jump = 1; jump < values.size(); ++jump) {
    if (squares_around_mean(values.first(jump)) + squares_around_mean(values.subspan(jump)) <= by_curve)
      return false;
  }
  const Ends ends = ends_of(values);
  return ends.last < ends.first;
}

double deviations_of_fall(std::span<const double> parts, std::span<const double> wholes) {
  const double count = std::accumulate(wholes.begin(), wholes.end(), 0.0);
  if (count <= 0) return 0;
  const double share = std::accumulate(parts.begin(), parts.end(), 0.0) / count;
  // A share that is the inverse of a growing length falls fastest at first.
  const auto place_of = [](size_t i) { return std::log(static_cast<double>(i + 1)); };
  double mean_place = 0;
  for (size_t i = 0; i < wholes.size(); ++i) mean_place += place_of(i) * wholes[i] / count;
  double fall = 0;
  double variance = 0;
  for (size_t i = 0; i < wholes.size(); ++i) {
    const double offset = place_of(i) - mean_place;
    fall -= offset * parts[i];
    variance += offset * offset * wholes[i] * share * (1 - share);
  }
  return variance > 0 ? fall / std::sqrt(variance) : 0;
}

}  // namespace jobwake
