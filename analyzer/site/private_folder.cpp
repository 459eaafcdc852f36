#include "analyzer/site/private_folder.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "analyzer/jobs/store_index.hpp"
#include "lib/sys/error.hpp"

namespace jobwake {
namespace {

std::optional<gid_t> readers_of(const fs::path& store) {
  struct stat status {};
  const bool has_admins = ::stat(store.c_str(), &status) == 0 && (status.st_mode & S_ISGID) != 0;
  return has_admins && whose_to_oversee(store) == Whose::everyones ? std::optional(status.st_gid)
                                                                   : std::nullopt;
}

}  // namespace

PrivateFolder::PrivateFolder(const fs::path& path, const fs::path& store)
    : PrivateFolder(path, readers_of(store)) {}

PrivateFolder::PrivateFolder(fs::path path, std::optional<gid_t> group)
    : path_(std::move(path)), group_(group) {
  if (::mkdir(path_.c_str(), S_IRWXU) == 0) {
    give_rights(Fd(::open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)), S_IRWXU,
                S_IRGRP | S_IXGRP);
  } else if (errno != EEXIST || !fs::is_directory(path_)) {
    fail_errno("cannot create the directory {}", path_.native());
  }
}

void PrivateFolder::give_rights(const Fd& file, mode_t own, mode_t of_group) const {
  const bool is_shared = group_ && ::fchown(file.get(), static_cast<uid_t>(-1), *group_) == 0;
  ::fchmod(file.get(), is_shared ? own | of_group : own);
}

std::optional<OpenFile> PrivateFolder::own_file(const std::string& name, std::string_view mark) const {
  constexpr size_t start_bytes = 512;
  try {
    OpenFile file = open_regular(path_ / name, O_NOFOLLOW);
    const bool has_mark = read_part(file.fd, 0, start_bytes, path_ / name).find(mark) != std::string::npos;
    return has_mark ? std::optional(std::move(file)) : std::nullopt;
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

void PrivateFolder::write(const std::string& name, std::string_view bytes, std::string_view mark) const {
  const fs::path target = path_ / name;
  const std::optional<OpenFile> old = own_file(name, mark);
  if (!old && fs::exists(fs::symlink_status(target)))
    fail("will not replace {}, which jobwake has not written", target.native());
  if (old && read_part(old->fd, 0, bytes.size() + 1, target) == bytes) return;

  std::string draft = path_ / ("." + name + ".XXXXXX");
  const Fd file(::mkostemp(draft.data(), O_CLOEXEC));
  if (!file) fail_errno("cannot write to {}", path_.native());
  try {
    give_rights(file, S_IRUSR | S_IWUSR, S_IRGRP);
    write_all(file, bytes, target);
    if (::rename(draft.c_str(), target.c_str()) != 0) fail_errno("cannot write {}", target.native());
  } catch (const std::runtime_error&) {
    ::unlink(draft.c_str());
    throw;
  }
}

void PrivateFolder::remove(const std::string& name, std::string_view mark) const {
  if (own_file(name, mark)) ::unlink((path_ / name).c_str());
}

}  // namespace jobwake
