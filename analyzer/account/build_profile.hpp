// Reads a run's recordings, one at a time, into a profile.
#pragma once

#include "analyzer/account/profile.hpp"
#include "analyzer/jobs/lookup.hpp"

namespace jobwake {

struct ProfileOptions {
  bool read_dwarf = true;                      ///< And cubins.
  std::optional<std::vector<uint32_t>> ranks;  ///< Sorted. By default all.
  bool spot_times = false;                     ///< Of each rank.
  bool courses = false;                        ///< Likewise.
  bool largest_course = true;  ///< For the findings about memory. It costs a second reading of one file.
  std::function<void(size_t done, size_t all)> on_progress;  ///< In files.
  std::function<void(const NodeRecording&, const ReadRecording&)> on_read;
};

Profile build_profile(const FoundJob& job, const ProfileOptions& options);

}  // namespace jobwake
