// Tells a series that falls all the time from one that is noisy, or that changes once.
#pragma once

#include <span>
#include <vector>

namespace jobwake {

/// The means of its first and last quarter.
struct Ends {
  double first = 0;
  double last = 0;
};

Ends ends_of(std::span<const double> values);

/// Whether a smooth fall fits it better than any one jump does.
bool falls_gradually(std::span<const double> values);

/// By how many standard deviations the share `parts[i] / wholes[i]` falls, as in Cochran and Armitage's test.
/// Both are counts of samples.
double deviations_of_fall(std::span<const double> parts, std::span<const double> wholes);

}  // namespace jobwake
