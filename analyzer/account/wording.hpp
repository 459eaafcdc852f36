// How a job's places, endings and activities are written for people.
#pragma once

#include <string>

#include "analyzer/account/profile.hpp"

namespace jobwake {

/// FILE:LINE, or else the module's file name.
std::string place_text(const Profile& profile, uint32_t location);

/// As they follow "Job 1".
std::string_view verdict_words(Verdict verdict);
/// The same, with the exit code or the signal of a plain failure.
std::string ending_text(const Fate& fate, const Ending& ending);
/// For a table.
std::string fate_text(const Fate& fate);
std::string_view state_name(const Ending& ending);

struct ActivityWords {
  std::string_view key;     ///< In JSON.
  std::string_view label;   ///< In a table.
  std::string_view phrase;  ///< After "40% of the time".
};
const ActivityWords& words_for(Activity activity);
/// The same, but for a job that communicates without MPI.
const ActivityWords& words_for(Activity activity, const Profile& profile);

}  // namespace jobwake
