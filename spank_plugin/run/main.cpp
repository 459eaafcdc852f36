// jobwake-run SETTINGS_FILE STORE OPTIONS COMMAND...
// What `jobwake run` becomes once it has checked its arguments: slurmstepd's and srun's part, for one task.

#include <cstring>
#include <filesystem>

#include "config/options.hpp"
#include "config/policy.hpp"
#include "config/settings_file.hpp"
#include "config/store_location.hpp"
#include "lib/sys/cpus.hpp"
#include "lib/sys/error.hpp"
#include "lib/sys/process.hpp"
#include "lib/sys/secrets.hpp"
#include "lib/sys/standard_streams.hpp"
#include "lib/sys/text.hpp"
#include "spank_plugin/launch/assignment.hpp"
#include "spank_plugin/launch/closing_lines.hpp"
#include "spank_plugin/launch/supervisor.hpp"
#include "spank_plugin/run/command.hpp"

namespace jobwake {
namespace {

Step local_step(const char* program) {
  Step step;
  step.job = fmt::format("run-{}", ::getpid());
  step.id = "0";
  step.job_name = mask_secrets(base_name(program));
  step.node = step.node_list = host_name();
  step.node_count = step.task_count = 1;
  step.allocated_cpus = static_cast<uint32_t>(allowed_cpus(0).size());
  return step;
}

Identity own_identity() {
  Identity identity{::geteuid(), ::getegid(), std::vector<gid_t>(::getgroups(0, nullptr))};
  if (::getgroups(static_cast<int>(identity.groups.size()), identity.groups.data()) < 0)
    fail_errno("cannot list the groups");
  return identity;
}

int run(const Settings& settings, const std::string& settings_file, const Options& options,
        char* const* words) {
  const std::string store = store_of_caller(settings);
  Assignment assignment = make_assignment(local_step(words[0]), settings, words, Environment(environ));
  assignment.settings_file = settings_file.empty() ? "" : std::filesystem::absolute(settings_file);
  assignment.is_asked_for = true;
  Supervisor supervisor(std::move(assignment), options, own_identity(), [](const std::string& problem) {
    say(problem);
    return true;
  });
  Command command(words, [&] {
    for (const auto& [name, value] : supervisor.prepare_task(words, Environment(environ))) {
      value.empty() ? ::unsetenv(name.c_str()) : ::setenv(name.c_str(), value.c_str(), 1);
    }
  });
  supervisor.add_task(0, command.pid());
  supervisor.start();
  const int exec_error = command.release();
  const int status = command.wait();
  supervisor.add_exit({.wait_status = static_cast<uint32_t>(status)});
  const bool published = supervisor.finish();
  if (exec_error != 0) {
    say(fmt::format("cannot run {}: {}", words[0], std::strerror(exec_error)));
  } else if (published) {
    const std::string& job = supervisor.step().job;
    write_to_stderr(closing_lines(job, store, settings_file).value_or(report_hint(job, store)));
  }
  return status;
}

}  // namespace
}  // namespace jobwake

int main(int argc, char** argv) {
  using namespace jobwake;
  reserve_standard_descriptors();
  try {
    if (argc < 5) fail("jobwake-run is started by `jobwake run`, not by hand");
    const Options options = parse_options(argv[3]);
    const Decision decision = decide(options, load_settings(argv[1]), {.program = argv[4]});
    if (!decision.remark.empty()) say(decision.remark);
    if (!decision.settings) {
      ::execvp(argv[4], argv + 4);
      const int error = errno;
      say(fmt::format("cannot run {}: {}", argv[4], std::strerror(error)));
      return error == ENOENT ? 127 : 126;
    }
    Settings settings = *decision.settings;
    if (*argv[2]) settings.store_path = argv[2];
    exit_like(run(settings, argv[1], options, argv + 4));
  } catch (const std::exception& error) {
    say(error.what());
    return 125;
  }
}
