#include "lib/upkeep/removal.hpp"

#include <fcntl.h>

#include "lib/recording/store.hpp"
#include "lib/sys/clock.hpp"
#include "lib/sys/error.hpp"

namespace jobwake {
namespace {

/// Sets errno if it gives none.
Fd try_open_below(const fs::path& store, const fs::path& directory) {
  Fd at(::open(store.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  for (const fs::path& name : directory.lexically_relative(store)) {
    if (at) at = Fd(::openat(at.get(), name.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  }
  return at;
}

}  // namespace

Fd open_below(const fs::path& store, const fs::path& directory) {
  Fd opened = try_open_below(store, directory);
  if (!opened) fail_errno("cannot open {}", directory.native());
  return opened;
}

bool remove_as_seen(const fs::path& store, const StoredFile& file) {
  const Fd directory = try_open_below(store, file.path.parent_path());
  const std::string name = file.path.filename();
  struct stat status {};
  if (directory && ::fstatat(directory.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0) {
    const bool is_same = status.st_ino == file.status.st_ino && status.st_uid == file.status.st_uid &&
                         modified_ns(status) == modified_ns(file.status);
    if (!is_same) return false;
    if (::unlinkat(directory.get(), name.c_str(), 0) == 0) return true;
  }
  if (errno != ENOENT) fail_errno("cannot remove {}", file.path.native());
  return true;
}

void remove_if_empty(const fs::path& store, const fs::path& directory) {
  if (const Fd parent = try_open_below(store, directory.parent_path()))
    ::unlinkat(parent.get(), directory.filename().c_str(), AT_REMOVEDIR);
}

void remove_emptied_job(const fs::path& store, const fs::path& directory) {
  remove_if_empty(store, directory);
  const fs::path day = directory.parent_path();
  if (intended_name(day.filename().native()) != utc_date(unix_now_us())) remove_if_empty(store, day);
}

}  // namespace jobwake
