// Reading and writing whole files, safely in directories that others can write to.
#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "lib/sys/handles.hpp"

namespace jobwake {

namespace fs = std::filesystem;

struct OpenFile {
  Fd fd;
  struct stat status {};
};

inline uint64_t modified_ns(const struct stat& status) {
  return status.st_mtim.tv_sec * 1'000'000'000ULL + status.st_mtim.tv_nsec;
}

/// Never blocks on a FIFO or a device. Throws unless `path` is a regular file.
OpenFile open_regular(const fs::path& path, int extra_flags = 0);

/// Reads to the end of the file. Throws past `limit` bytes. `name` is for messages.
std::string read_all(const Fd& fd, size_t limit, const fs::path& name);

/// Fewer bytes only at the end of the file.
std::string read_part(const Fd& fd, uint64_t offset, size_t size, const fs::path& name);

/// For the kernel's files, which go with what they describe. Empty if it cannot be read.
std::string read_if_there(const fs::path& path);

void write_all(const Fd& fd, std::string_view bytes, const fs::path& name);

/// The names in a directory, in no order; none if it cannot be read.
std::vector<std::string> list_directory(const fs::path& path);

/// Whether an open file has been neither removed nor replaced. Its count of links cannot tell: NFS only
/// renames it for as long as it is open.
bool is_still_at(const fs::path& path, const Fd& file);

}  // namespace jobwake
