// Makes a store that all may write to, and that only owners and one group can read.
#pragma once

#include "lib/sys/file.hpp"

namespace jobwake {

constexpr mode_t store_mode = 03777;

/// Also mends the modes of a store that exists. Throws rather than open up a directory that holds other
/// things.
void set_up_store(const fs::path& store, gid_t admins);

}  // namespace jobwake
