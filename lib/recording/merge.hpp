// Puts the partial recordings of a file together.
#pragma once

#include "lib/recording/recording.hpp"

namespace jobwake {

/// Adds a later part. Throws, leaving `whole` as it was, if the part contradicts the format.
void append_part(Recording& whole, Recording part);

/// Keeps the latest version of each record, sorts records by id, and removes what refers to lost ones.
/// Afterwards every id of a site or path is in range, and no path is deeper than `max_path_depth`.
void settle(Recording& whole);

}  // namespace jobwake
