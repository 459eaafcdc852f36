// jobwake-collector collect|publish|conclude SPOOL UID GID [GROUP...], started by a launcher with a socket to
// it.

#include <sys/socket.h>

#include <fcntl.h>
#include <cstdio>

#include "spank_plugin/collector/privileges.hpp"
#include "spank_plugin/collector/serve.hpp"

int main(int argc, char** argv) {
  using namespace jobwake;
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  int type = 0;
  socklen_t size = sizeof type;
  if (arguments.empty() || ::getsockopt(helper_channel_fd, SOL_SOCKET, SO_TYPE, &type, &size) != 0) {
    std::fputs("jobwake-collector is started by `srun --profile-calls` and `jobwake run`, not by hand\n",
               stderr);
    return 2;
  }
  // What the collector starts runs code that the user chooses.
  ::fcntl(helper_channel_fd, F_SETFD, FD_CLOEXEC);
  MessageChannel launcher{Fd(helper_channel_fd)};
  try {
    const std::string& role = arguments[0];
    RingAllowance allowance = role == "collect" ? RingAllowance::open() : RingAllowance();
    become_job_user(std::span(arguments).subspan(1));
    if (role == "publish") serve_as_publisher(launcher);
    if (role == "conclude") conclude_job(launcher);
    serve_as_collector(launcher, std::move(allowance));
  } catch (const std::exception& error) {
    leave(launcher, error.what());
  }
}
