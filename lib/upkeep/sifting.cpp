#include "lib/upkeep/sifting.hpp"

#include <fcntl.h>

#include "lib/sys/clock.hpp"

namespace jobwake {
namespace {

void sift_entry(const fs::path& path, uid_t owner, OwnFileTest is_ours, Sifted& sifted) {
  struct stat status {};
  if (::lstat(path.c_str(), &status) != 0) return;
  if (!S_ISREG(status.st_mode) || status.st_uid != owner) {
    sifted.others.push_back(path);
    return;
  }
  const OpenFile file = open_regular(path, O_NOFOLLOW);
  if (file.status.st_uid != owner) return;
  if (is_own_draft(file, path)) {
    sifted.drafts.push_back({path, file.status});
  } else if (is_ours(file, path)) {
    sifted.ours.push_back({path, file.status});
  } else {
    sifted.others.push_back(path);
  }
}

}  // namespace

bool is_open_to_caller(const fs::path& directory) {
  // access() would judge by other ids than those that the file system sees.
  const Fd opened(::open((directory / ".").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  return opened || errno == ENOENT;
}

Sifted sift(const fs::path& directory, uid_t owner, OwnFileTest is_ours) {
  if (!is_open_to_caller(directory)) return {.closed = {directory}};
  std::vector<std::string> names = list_directory(directory);
  std::ranges::sort(names);
  Sifted sifted;
  for (const std::string& name : names) {
    try {
      sift_entry(directory / name, owner, is_ours, sifted);
    } catch (const std::system_error& error) {
      if (error.code() != std::errc::no_such_file_or_directory) sifted.closed.push_back(directory / name);
    } catch (const std::runtime_error&) {
      sifted.others.push_back(directory / name);
    }
  }
  return sifted;
}

bool is_abandoned(const StoredFile& draft) { return draft.written_unix_us() + to_us(1h) < unix_now_us(); }

}  // namespace jobwake
