#include "analyzer/live/debugging.hpp"

#include <algorithm>
#include <set>
#include <thread>

#include "analyzer/jobs/rank_process.hpp"
#include "analyzer/live/as_owner.hpp"
#include "analyzer/live/on_nodes.hpp"
#include "lib/sys/clock.hpp"
#include "lib/sys/error.hpp"
#include "lib/sys/installation.hpp"
#include "lib/sys/process.hpp"
#include "lib/sys/ranges.hpp"
#include "lib/sys/standard_streams.hpp"
#include "lib/sys/text.hpp"
#include "lib/sys/user.hpp"

namespace jobwake {
namespace {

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

/// The list in a heterogeneous step has the nodes of all components, but held ranks' nodes have a checkpoint.
std::vector<std::string> nodes_of(const Step& step, const Run& run) {
  if (!step.heterogeneous) return expand_node_list(step.node_list);
  std::set<std::string> nodes;
  for (const NodeRecording& file : run.files) {
    if (step_name(file.step) == step_name(step)) nodes.insert(file.step.node);
  }
  return {nodes.begin(), nodes.end()};
}

Run running_job(const JobRequest& request) {
  Run run = find_job(request).run;
  if (running_files(run).empty()) fail("job {} is not running", request.query.job);
  if (const uid_t owner = run.files.front().owner; owner != ::geteuid() && ::geteuid() != 0)
    fail("job {} is {}'s; only its owner and root can reach its ranks", request.query.job, user_name(owner));
  return run;
}

bool has_ended_since(const JobRequest& request, const Step& step) {
  const Run run = find_job(request).run;
  const auto is_of_step = [&](const NodeRecording& file) { return step_name(file.step) == step_name(step); };
  return std::ranges::any_of(run.files, is_of_step) &&
         std::ranges::none_of(running_files(run),
                              [&](const NodeRecording* file) { return is_of_step(*file); });
}

}  // namespace

void attach_to_rank(const JobRequest& request, uint32_t rank, const Words& gdb_options) {
  const auto [target, owner] = patiently([&](bool last) {
    const Run run = running_job(request);
    const auto found = find_rank_process(run, rank, running_files(run).front()->step.holds_ranks && !last);
    if (!found) fail("job {} has no living rank {}", request.query.job, rank);
    return std::pair(*found, run.files.front().owner);
  });
  say(fmt::format("attaching to rank {} on {}, pid {}.{}", rank, target.step.node, target.pid,
                  target.held ? " To let it go: set var *(int*)&MPIR_debug_gate = 1, then continue." : ""));
  Words words = on_nodes(target.step.job, target.step.job_id, {target.step.node});
  if (!words.empty() && ::isatty(STDIN_FILENO) && ::isatty(STDOUT_FILENO)) words.emplace_back("--pty");
  words = words + Words{Installation::of_this_code().node_helper(), "attach", step_name(target.step),
                        std::to_string(target.pid)};
  // The owner's start-up files must not decide what root is shown.
  if (owner != ::geteuid()) words.emplace_back("-nx");
  hand_over_to_owner(owner, words + gdb_options);
}

void release_ranks(const JobRequest& request) {
  const Run run = patiently([&](bool /*last*/) { return running_job(request); });
  std::set<std::string> released;
  for (const NodeRecording* file : running_files(run)) {
    const Step& step = file->step;
    if (!step.holds_ranks || !released.insert(step_name(step)).second) continue;
    const Words words = on_nodes(step.job, step.job_id, nodes_of(step, run)) +
                        Words{Installation::of_this_code().node_helper(), "release", step_name(step)};
    Child helper(words_as_owner(file->owner, words), variables_for_owner(file->owner));
    if (helper.finish(Clock::now() + 60s) == 0) {
      fmt::print("Released the ranks of {}.\n", printable(step_name(step)));
    } else if (has_ended_since(request, step)) {
      // Ranks that end as soon as they are let go end their job, and Slurm then aborts the helper's step.
      fmt::print("No rank of {} is held any more: the step has ended.\n", printable(step_name(step)));
    } else {
      fail("could not reach all nodes of {}: {}", step_name(step), trim(helper.err()));
    }
  }
  if (released.empty())
    fail("job {} holds no ranks: it was started without hold=start or hold=abort", request.query.job);
}

}  // namespace jobwake
