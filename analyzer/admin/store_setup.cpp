#include "analyzer/admin/store_setup.hpp"

#include <algorithm>

#include "analyzer/jobs/store_index.hpp"
#include "lib/sys/error.hpp"
#include "lib/sys/user.hpp"

namespace jobwake {
namespace {

bool is_of_a_store(const fs::path& entry) {
  const std::vector<std::string> names = list_directory(entry);
  return fs::is_directory(entry) && std::ranges::all_of(names, [](std::string_view name) {
           return is_date(name) || name.starts_with("binaries") || name.starts_with("cubins") ||
                  name.starts_with("nightly");
         });
}

}  // namespace

void set_up_store(const fs::path& store, gid_t admins) {
  ::umask(022);
  std::error_code error;
  fs::create_directories(store, error);
  if (error) fail("cannot create {}: {}", store.native(), error.message());
  struct stat status {};
  const bool was_store = ::stat(store.c_str(), &status) == 0 && (status.st_mode & 07777) == store_mode;
  for (const std::string& name : list_directory(store)) {
    if (!was_store && !is_of_a_store(store / name))
      fail("{} holds {}, which is no part of a store; name a directory of its own", store.native(), name);
  }
  if (::chown(store.c_str(), static_cast<uid_t>(-1), admins) != 0)
    fail_errno("cannot give {} to the group {}; that takes root, or its owner in that group", store.native(),
               group_name(admins));
  if (::chmod(store.c_str(), store_mode) != 0) fail_errno("cannot set the mode of {}", store.native());
  if (::stat(store.c_str(), &status) != 0 || (status.st_mode & 07777) != store_mode)
    fail("the file system of {} does not keep the mode 3777", store.native());
}

}  // namespace jobwake
