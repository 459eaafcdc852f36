// One short text for each user who has something to mend, for the site to send.
#pragma once

#include "analyzer/jobs/store_choice.hpp"
#include "analyzer/nightly/night.hpp"

namespace jobwake {

/// As DIRECTORY/USER.txt. Those of an earlier night are removed, so that none is sent twice.
void write_digests(const Night& night, const StoreChoice& choice, const fs::path& directory);

}  // namespace jobwake
