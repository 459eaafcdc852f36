// How much a directory's disk and the caller's quotas still hold. We never take the last of either.
#pragma once

#include "lib/sys/file.hpp"

namespace jobwake {

/// A recording is the evidence, and small. Kept code is a convenience and large, so it gives way much sooner.
enum class Content { recording, code };

class Room {
 public:
  explicit Room(const Fd& directory);

  /// Throws, as a write to a full disk does, unless a new file of that size leaves enough for the job.
  void check(Content content, uint64_t size_bytes, const fs::path& shown) const;

  /// Of the smallest of the disk and the quotas; the largest number if none is known.
  uint64_t capacity_bytes() const;
  /// How much would have to be freed before any code may be kept.
  uint64_t shortage_for_code_bytes() const;

 private:
  struct Limit {
    uint64_t capacity = 0;
    uint64_t free = 0;
    int error = 0;  ///< What a write past it gives.
  };

  void add_quota(const Fd& directory, int kind, uint32_t id);

  std::vector<Limit> bytes_;
  std::vector<Limit> files_;
};

}  // namespace jobwake
