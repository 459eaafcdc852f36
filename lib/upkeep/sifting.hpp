// Sorts what lies in a directory into our files and the rest, without following a link.
#pragma once

#include "lib/upkeep/own_files.hpp"

namespace jobwake {

struct StoredFile {
  fs::path path;
  struct stat status {};

  /// Without its holes.
  uint64_t size_bytes() const { return std::min<uint64_t>(status.st_size, status.st_blocks * S_BLKSIZE); }
  /// Its owner can set the time of the last write ahead, but not that of the last change.
  uint64_t written_unix_us() const {
    const uint64_t changed_ns = status.st_ctim.tv_sec * 1'000'000'000ULL + status.st_ctim.tv_nsec;
    return std::min(modified_ns(status), changed_ns) / 1000;
  }
};

/// All in order of names.
struct Sifted {
  std::vector<StoredFile> ours;
  std::vector<StoredFile> drafts;
  std::vector<fs::path> others;
  std::vector<fs::path> closed;  ///< The caller cannot read them.
};

/// Only files of `owner` can be ours.
Sifted sift(const fs::path& directory, uid_t owner, OwnFileTest is_ours);

/// Whether the caller can list it and open what is in it.
bool is_open_to_caller(const fs::path& directory);

/// No writer takes so long, so it was killed.
bool is_abandoned(const StoredFile& draft);

}  // namespace jobwake
