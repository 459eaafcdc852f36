// Reads a run's recordings, one at a time, into a profile.
#pragma once

#include "analyzer/jobs/lookup.hpp"
#include "analyzer/profile/profile.hpp"

namespace jobwake {

struct ProfileOptions {
  bool read_dwarf = true;                      ///< And cubins.
  std::optional<std::vector<uint32_t>> ranks;  ///< Sorted. By default all.
};

Profile build_profile(const FoundJob& job, const ProfileOptions& options);

}  // namespace jobwake
