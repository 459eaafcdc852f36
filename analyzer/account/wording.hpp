// How a job's places, endings and activities are written for people.
#pragma once

#include <string>

#include "analyzer/account/profile.hpp"

namespace jobwake {

/// FILE:LINE, or else the module's file name.
std::string place_text(const Profile& profile, uint32_t location);

std::string ending_text(const Ending& ending);
std::string_view state_name(const Ending& ending);

struct ActivityWords {
  std::string_view key;     ///< In JSON.
  std::string_view label;   ///< In a table.
  std::string_view phrase;  ///< After "40% of the time".
};
const ActivityWords& words_for(Activity activity);

}  // namespace jobwake
