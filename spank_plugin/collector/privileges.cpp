#include "spank_plugin/collector/privileges.hpp"

#include <fcntl.h>
#include <grp.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "lib/sys/error.hpp"
#include "lib/sys/file.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

/// As far as the caller may.
void raise_limit(int resource, rlim_t wanted) {
  rlimit limit{};
  ::getrlimit(resource, &limit);
  const rlimit raised{std::max(limit.rlim_max, wanted), std::max(limit.rlim_max, wanted)};
  const rlimit allowed{limit.rlim_max, limit.rlim_max};
  if (::setrlimit(resource, &raised) != 0) ::setrlimit(resource, &allowed);
}

/// slurmstepd's score of -1000 would make the kernel kill a rank in the collector's place.
void offer_self_to_oom_killer() {
  const Fd score(::open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC));
  write_all(score, "1000", "/proc/self/oom_score_adj");
}

}  // namespace

void become_job_user(std::span<const std::string> arguments) {
  if (arguments.size() < 3) fail("the collector was started without its user");
  std::vector<gid_t> ids;
  for (const std::string& word : arguments.subspan(1)) ids.push_back(parse_number<gid_t>(word).value());
  const uid_t user = ids[0];
  const gid_t group = ids[1];

  // The store's modes must come out exactly; see OwnedDirectory.
  ::umask(0);
  offer_self_to_oom_killer();
  raise_limit(RLIMIT_NOFILE, 65536);
  raise_limit(RLIMIT_MEMLOCK, rlim_t{4} << 30);
  raise_limit(RLIMIT_FSIZE, RLIM_INFINITY);
  if (::geteuid() == 0) {
    if (!arguments[0].empty()) ::mkdir(arguments[0].c_str(), 01777);
    if (::setgroups(ids.size() - 2, ids.data() + 2) != 0 || ::setresgid(group, group, group) != 0 ||
        ::setresuid(user, user, user) != 0) {
      fail_errno("cannot become user {}", user);
    }
  }
  if (::geteuid() != user) fail("cannot become user {} without being root", user);
  // It holds descriptors that root opened, so its own user must not be able to attach to it.
  ::prctl(PR_SET_DUMPABLE, 0);
  ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
}

}  // namespace jobwake
