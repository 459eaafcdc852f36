// How times, sizes, counts and signals are written for people.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace jobwake {

/// Zero if the whole is.
inline double ratio(uint64_t part, uint64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

inline double to_seconds(uint64_t microseconds) { return static_cast<double>(microseconds) / 1e6; }

std::string duration_text(double microseconds);
/// As in "12.5 core-hours".
std::string core_time_text(double microseconds);
std::string bytes_text(double bytes);
std::string percent_text(double share, int decimals = 1);
/// With thousands separators.
std::string count_text(uint64_t count);
/// As in "1 rank" and "2,000 ranks".
std::string count_of(uint64_t count, std::string_view noun);
std::string local_time_text(uint64_t unix_us);
/// As in SIGSEGV.
std::string signal_name(int signal);

}  // namespace jobwake
