// Removes files from a user's part of the store, where that user may swap any name for a link at any time.
#pragma once

#include "lib/upkeep/sifting.hpp"

namespace jobwake {

/// Follows no link below the store's root. Throws if that does not lead to a directory.
Fd open_below(const fs::path& store, const fs::path& directory);

/// False if it has been replaced, written or used since it was seen, and so stays. Throws if it cannot go.
bool remove_as_seen(const fs::path& store, const StoredFile& file);

/// For a directory that the caller has taken our files from. One that holds anything else stays.
void remove_if_empty(const fs::path& store, const fs::path& directory);

/// The same for a job's directory, and then for its day's unless steps still start on that day.
void remove_emptied_job(const fs::path& store, const fs::path& directory);

}  // namespace jobwake
