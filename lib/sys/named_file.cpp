#include "lib/sys/named_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <sys/xattr.h>

#include <algorithm>

#include "lib/sys/acting_as.hpp"
#include "lib/sys/error.hpp"
#include "lib/sys/in_time.hpp"

namespace jobwake {
namespace {

bool has_access_list(const Fd& fd) {
  const std::string path = fmt::format("/proc/self/fd/{}", fd.get());
  return ::getxattr(path.c_str(), "system.posix_acl_access", nullptr, 0) > 0;
}

/// Where the caller cannot act as the owner, the modes must tell. `right` is S_IROTH or S_IXOTH.
bool modes_allow(const OpenFile& file, uid_t owner, mode_t right) {
  if (owner == ::geteuid() || owner == 0 || file.status.st_uid == owner) return true;
  const bool others_may = file.status.st_mode & right;
  const bool group_may = file.status.st_mode & (right << 3);
  const std::vector<gid_t>& groups = identity_of(owner).groups;
  if (std::ranges::find(groups, file.status.st_gid) == groups.end()) return others_may;
  // With an access list, the group's bits are only the most that any entry allows.
  return group_may && (others_may || !has_access_list(file.fd));
}

/// The kernel's files show the state of whoever reads them.
bool is_kernels_file(const Fd& fd) {
  struct statfs system {};
  return ::fstatfs(fd.get(), &system) != 0 || system.f_type == PROC_SUPER_MAGIC;
}

[[noreturn]] void refuse_for_owner(const fs::path& path) {
  fail("the job's owner may not be allowed to read {}", path.native());
}

OpenFile open_step(const Fd& directory, const fs::path& name, int flags, const fs::path& path) {
  OpenFile file{Fd(::openat(directory.get(), name.c_str(), flags | O_NOFOLLOW | O_CLOEXEC))};
  if (!file.fd || ::fstat(file.fd.get(), &file.status) != 0) fail_errno("cannot open {}", path.native());
  return file;
}

/// Each step from the root is judged by its descriptor, so that no name can be swapped after its check.
OpenFile open_for_another(const fs::path& path, uid_t owner) {
  std::error_code error;
  const fs::path real = fs::canonical(path, error);
  if (error) fail("cannot open {}: {}", path.native(), error.message());
  OpenFile directory;
  bool allowed = true;
  for (const fs::path& name : real.parent_path()) {
    directory = open_step(directory.fd, name, O_PATH | O_DIRECTORY, path);
    allowed = allowed && modes_allow(directory, owner, S_IXOTH);
  }
  OpenFile file = open_step(directory.fd, real.filename(), O_RDONLY | O_NONBLOCK | O_NOCTTY, path);
  if (!S_ISREG(file.status.st_mode) || is_kernels_file(file.fd))
    fail("{} is not a regular file", path.native());
  if (!allowed || !modes_allow(file, owner, S_IROTH)) refuse_for_owner(path);
  return file;
}

}  // namespace

OpenFile open_named_file(const fs::path& path, uid_t owner) {
  const bool is_own = owner == ::geteuid();
  const ActingAsUser acting(owner);
  const bool acts_as_owner = !is_own && owner == ::geteuid();
  try {
    // Merely to open a device may set something off.
    struct stat status {};
    if (::stat(path.c_str(), &status) != 0) fail_errno("cannot open {}", path.native());
    if (!S_ISREG(status.st_mode)) fail("{} is not a regular file", path.native());
    return is_own ? open_regular(path) : open_for_another(path, owner);
  } catch (const std::system_error& error) {
    // "Permission denied" would puzzle root.
    if (acts_as_owner && error.code() == std::errc::permission_denied) refuse_for_owner(path);
    throw;
  }
}

NamedFile read_named_file(const fs::path& path, uid_t owner, size_t limit_bytes, Instant deadline) {
  std::optional<NamedFile> read = in_time(deadline, [=] {
    const OpenFile file = open_named_file(path, owner);
    if (static_cast<size_t>(file.status.st_size) > limit_bytes)
      fail("{} is larger than the limit of {} bytes", path.native(), limit_bytes);
    return NamedFile{read_all(file.fd, limit_bytes, path), modified_ns(file.status)};
  });
  if (!read) fail("{} could not be read in time", path.native());
  return std::move(*read);
}

}  // namespace jobwake
