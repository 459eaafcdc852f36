// Opens the files that a recording names. It may name any, and whoever reads it may have more rights than its
// owner.
#pragma once

#include "lib/sys/clock.hpp"
#include "lib/sys/file.hpp"

namespace jobwake {

/// Throws unless it is a regular file that both the caller and `owner` may read. Opens no FIFO and no device.
OpenFile open_named_file(const fs::path& path, uid_t owner);

struct NamedFile {
  std::string bytes;
  uint64_t modified_ns = 0;
};

/// Also throws if the file is larger than the limit, or its file system has not answered by the deadline.
NamedFile read_named_file(const fs::path& path, uid_t owner, size_t limit_bytes, Instant deadline);

}  // namespace jobwake
