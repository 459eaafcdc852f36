// How numbers, names and states are written for people.
#pragma once

#include <string>

#include "analyzer/profile/profile.hpp"
#include "analyzer/symbols/short_name.hpp"

namespace jobwake {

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

/// FILE:LINE without the directory; empty if unknown.
std::string line_text(const Names& names, uint32_t location);
/// As in "solve (ocean.f90:12)".
std::string function_and_line(const Names& names, uint32_t location);
/// FILE:LINE, or else the module's file name.
std::string place_text(const Profile& profile, uint32_t location);

/// As in SIGSEGV.
std::string signal_name(int signal);
std::string ending_text(const Ending& ending);
std::string_view state_name(const Ending& ending);

struct ActivityWords {
  std::string_view key;     ///< In JSON.
  std::string_view label;   ///< In a table.
  std::string_view phrase;  ///< After "40% of the time".
};
const ActivityWords& words_for(Activity activity);

}  // namespace jobwake
