// The subcommands that start something where a job runs. Slurm takes them to its nodes.

#include <spawn.h>
#include <sys/wait.h>

#include <algorithm>
#include <set>
#include <thread>

#include "analyzer/cli/commands.hpp"
#include "analyzer/jobs/lookup.hpp"
#include "analyzer/jobs/rank_process.hpp"
#include "config/settings_file.hpp"
#include "lib/sys/clock.hpp"
#include "lib/sys/error.hpp"
#include "lib/sys/installation.hpp"
#include "lib/sys/process.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

using Words = std::vector<std::string>;

Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

[[noreturn]] void become(Words words) {
  ::execvp(words.front().c_str(), argument_pointers(words).data());
  fail_errno("cannot run {}", words.front());
}

/// What to put before a command so that it runs once on each of these nodes of the step, unprofiled.
Words on_nodes(const Step& step, const std::string& nodes, uint32_t count) {
  if (step.job_id == 0) return {};
  // Inside an allocation, srun would take its defaults from these.
  Words inherited;
  for (char** variable = environ; *variable; ++variable) {
    const std::string_view name =
        std::string_view(*variable).substr(0, std::string_view(*variable).find('='));
    if (name.starts_with("SLURM_") && !name.starts_with("SLURM_CONF")) inherited.emplace_back(name);
  }
  for (const std::string& name : inherited) ::unsetenv(name.c_str());
  return {"srun",
          "--overlap",
          fmt::format("--jobid={}", step.job_id),
          "--nodelist=" + nodes,
          fmt::format("--nodes={}", count),
          fmt::format("--ntasks={}", count),
          "--ntasks-per-node=1",
          "--mpi=none",
          "--profile-calls=off"};
}

/// A rank says that it is held a moment before its node's checkpoint reaches the store. `attempt` is told
/// whether it is the last, and throws if it is too early.
auto patiently(const auto& attempt) {
  for (const Instant deadline = Clock::now() + 3s;; std::this_thread::sleep_for(100ms)) {
    const bool last = Clock::now() >= deadline;
    try {
      return attempt(last);
    } catch (const std::runtime_error&) {
      if (last) throw;
    }
  }
}

Run running_job(const Arguments& arguments) {
  Run run = find_job({arguments.job, arguments.run}, [&] { return arguments.site.store_path(); }).run;
  if (running_files(run).empty()) fail("job {} is not running", arguments.job);
  return run;
}

}  // namespace

void run_command(const Arguments& arguments) {
  become(Words{Installation::of_this_code().runner(), arguments.site.settings_file(),
               arguments.site.store_override(), arguments.options} +
         arguments.command);
}

void attach_command(const Arguments& arguments) {
  const RankProcess target = patiently([&](bool last) {
    const Run run = running_job(arguments);
    const auto found =
        find_rank_process(run, arguments.rank, running_files(run).front()->step.holds_ranks && !last);
    if (!found) fail("job {} has no living rank {}", arguments.job, arguments.rank);
    return *found;
  });
  fmt::print(stderr, "jobwake: attaching to rank {} on {}, pid {}.{}\n", arguments.rank,
             printable(target.step.node), target.pid,
             target.held ? " To let it go: set var *(int*)&MPIR_debug_gate = 1, then continue." : "");
  Words words = on_nodes(target.step, target.step.node, 1);
  if (!words.empty() && ::isatty(STDIN_FILENO) && ::isatty(STDOUT_FILENO)) words.emplace_back("--pty");
  become(words + Words{"gdb", "-q", "-p", std::to_string(target.pid)} + arguments.command);
}

void release_command(const Arguments& arguments) {
  const Run run = patiently([&](bool /*last*/) { return running_job(arguments); });
  std::set<std::string> released;
  for (const NodeRecording* file : running_files(run)) {
    const Step& step = file->step;
    if (!step.holds_ranks || !released.insert(step.id).second) continue;
    Words words = on_nodes(step, step.node_list, step.node_count) +
                  Words{Installation::of_this_code().node_helper(), "release", step_name(step)};
    pid_t child = 0;
    int status = 0;
    if ((errno = ::posix_spawnp(&child, words.front().c_str(), nullptr, nullptr,
                                argument_pointers(words).data(), environ)) != 0) {
      fail_errno("cannot run {}", words.front());
    }
    if (::waitpid(child, &status, 0) < 0 || status != 0)
      fail("could not reach all nodes of {}", step_name(step));
    fmt::print("Released the ranks of {}.\n", printable(step_name(step)));
  }
  if (released.empty()) fail("job {} holds no ranks: it was started without hold=start", arguments.job);
}

void recover_command(const Arguments& arguments) {
  become({Installation::of_this_code().node_helper(), "recover",
          load_settings(arguments.site.settings_file()).spool_path, arguments.site.store_path()});
}

}  // namespace jobwake
