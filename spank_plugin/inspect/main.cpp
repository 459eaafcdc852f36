// jobwake-inspect queues|threads MEMORY_BYTES PID..., started by the collector, which it answers on standard
// output. It is a process of its own because it runs an MPI library's code and reads much DWARF.

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdio>

#include "lib/sys/error.hpp"
#include "lib/sys/text.hpp"
#include "spank_plugin/collector/track/proc_files.hpp"
#include "spank_plugin/inspect/message_queues.hpp"
#include "spank_plugin/inspect/user_threads.hpp"
#include "spank_plugin/protocol/sized.hpp"

namespace jobwake {
namespace {

/// Keeps standard output from whatever a library prints.
Fd take_output() {
  Fd output(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  const Fd nowhere(::open("/dev/null", O_WRONLY | O_CLOEXEC));
  ::dup2(nowhere.get(), STDOUT_FILENO);
  ::dup2(nowhere.get(), STDERR_FILENO);
  return output;
}

void inspect(const std::vector<std::string>& words) {
  if (words.size() < 3 || (words[0] != "queues" && words[0] != "threads"))
    fail("jobwake-inspect is started by the collector, not by hand");
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlim_t memory_bytes = parse_number<rlim_t>(words[1]).value();
  const rlimit memory{memory_bytes, memory_bytes};
  const rlimit no_core{};
  ::setrlimit(RLIMIT_DATA, &memory);
  ::setrlimit(RLIMIT_CORE, &no_core);
  const Fd output = take_output();

  const bool of_queues = words[0] == "queues";
  const RuntimeDescriptors runtimes = of_queues ? RuntimeDescriptors() : load_runtime_descriptors();
  SharedFiles files;
  for (const std::string& pid : std::span(words).subspan(2)) {
    Target target(parse_number<pid_t>(pid).value(), files);
    Inspection found = of_queues ? Inspection{.queues = read_message_queues(target)}
                                 : read_user_threads(target, runtimes.sound);
    // What a process that is ending has lost is no finding.
    if (!read_program_path(target.pid()).empty()) found.time_ns = monotonic_now_ns();
    std::string bytes;
    append_sized(bytes, found);
    write_all(output, bytes, "the collector's pipe");
  }
}

}  // namespace
}  // namespace jobwake

int main(int argc, char** argv) {
  try {
    jobwake::inspect({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "jobwake: %s\n", error.what());
    return 1;
  }
}
