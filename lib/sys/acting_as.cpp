#include "lib/sys/acting_as.hpp"

#include <grp.h>
#include <pwd.h>
#include <sys/fsuid.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "lib/sys/error.hpp"

namespace jobwake {
namespace {

constexpr uid_t unchanged_id = -1;
constexpr gid_t group_of_nobody = 65534;
constexpr size_t passwd_entry_bytes = 1 << 16;

// The kernel keeps an identity for each thread. The C library's calls would change those of all threads.
bool set_thread_user(uid_t user) { return ::syscall(SYS_setresuid, unchanged_id, user, unchanged_id) == 0; }

bool set_thread_groups(const Identity& identity) {
  return ::syscall(SYS_setgroups, identity.groups.size(), identity.groups.data()) == 0 &&
         ::syscall(SYS_setresgid, unchanged_id, identity.group, unchanged_id) == 0;
}

Identity present_identity() {
  std::vector<gid_t> groups(std::max(0, ::getgroups(0, nullptr)));
  if (::getgroups(static_cast<int>(groups.size()), groups.data()) < 0)
    fail_errno("cannot read root's groups");
  return {::geteuid(), ::getegid(), std::move(groups)};
}

Identity look_up_identity(uid_t user) {
  std::vector<char> buffer(passwd_entry_bytes);
  passwd entry{};
  passwd* found = nullptr;
  ::getpwuid_r(user, &entry, buffer.data(), buffer.size(), &found);
  if (!found) return {user, group_of_nobody, {}};

  std::vector<gid_t> groups(::sysconf(_SC_NGROUPS_MAX));
  int count = static_cast<int>(groups.size());
  if (::getgrouplist(entry.pw_name, entry.pw_gid, groups.data(), &count) < 0) count = 0;
  return {user, entry.pw_gid, {groups.begin(), groups.begin() + count}};
}

bool is_root_for_another(uid_t user) { return ::geteuid() == 0 && user != 0; }

}  // namespace

const Identity& identity_of(uid_t user) {
  // A look-up may ask a directory server. Each thread has its own answers, so that a fork inherits no lock.
  thread_local std::map<uid_t, Identity> known;
  if (!known.contains(user)) known.emplace(user, look_up_identity(user));
  return known.at(user);
}

ActingAsUser::ActingAsUser(uid_t user) {
  if (!is_root_for_another(user)) return;
  if (user == unchanged_id) fail("cannot act as user {}: no user has that number", user);
  const Identity& wanted = identity_of(user);
  root_ = present_identity();
  file_user_ = ::setfsuid(unchanged_id);
  if (!set_thread_groups(wanted)) {
    const int cause = errno;
    set_thread_groups(*root_);
    errno = cause;
    fail_errno("cannot act as user {}", user);
  }
  if (!set_thread_user(user)) {
    return_to_root();
    fail_errno("cannot act as user {}", user);
  }
}

ActingAsUser::~ActingAsUser() { return_to_root(); }

void ActingAsUser::return_to_root() const {
  if (!root_) return;
  const int callers_error = errno;
  if (!set_thread_user(root_->user) || !set_thread_groups(*root_)) std::abort();
  ::setfsuid(file_user_);
  errno = callers_error;
}

void become_user(uid_t user) {
  if (!is_root_for_another(user)) return;
  if (user == unchanged_id) fail("cannot become user {}: no user has that number", user);
  const Identity& wanted = identity_of(user);
  const bool changed = ::setgroups(wanted.groups.size(), wanted.groups.data()) == 0 &&
                       ::setresgid(wanted.group, wanted.group, wanted.group) == 0 &&
                       ::setresuid(user, user, user) == 0;
  if (!changed) fail_errno("cannot become user {}", user);
}

}  // namespace jobwake
