#include "analyzer/site/walk.hpp"

#include <fcntl.h>

#include "lib/sys/error.hpp"

namespace jobwake {

ActingAs::ActingAs(uid_t user, gid_t group) : acts_(::geteuid() == 0 && user != 0) {
  if (acts_ && (::setegid(group) != 0 || ::seteuid(user) != 0)) fail_errno("cannot act as user {}", user);
}

ActingAs::~ActingAs() {
  if (acts_ && (::seteuid(0) != 0 || ::setegid(own_group_) != 0)) std::abort();
}

Fd open_below(const fs::path& store, const fs::path& directory) {
  Fd at(::open(store.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  for (const fs::path& name : directory.lexically_relative(store)) {
    if (at) at = Fd(::openat(at.get(), name.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  }
  if (!at) fail_errno("cannot open {}", directory.native());
  return at;
}

void remove_file(const Fd& directory, const fs::path& file) {
  if (::unlinkat(directory.get(), file.filename().c_str(), 0) != 0 && errno != ENOENT)
    fail_errno("cannot remove {}", file.native());
}

void remove_directory(const fs::path& store, const fs::path& directory) {
  if (!fs::exists(directory)) return;
  const Fd inside = open_below(store, directory);
  for (const std::string& name : list_directory(directory)) {
    if (!fs::is_directory(fs::symlink_status(directory / name))) remove_file(inside, directory / name);
  }
  if (::unlinkat(open_below(store, directory.parent_path()).get(), directory.filename().c_str(),
                 AT_REMOVEDIR) != 0 &&
      errno != ENOENT)
    fail_errno("cannot remove {}", directory.native());
}

}  // namespace jobwake
