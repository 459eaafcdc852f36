#include "analyzer/jobs/outline.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <map>

#include <set>
#include "analyzer/jobs/job_name.hpp"
#include "lib/sys/ranges.hpp"
#include "lib/sys/user.hpp"

namespace jobwake {
namespace {

/// From the mildest to the worst. A task that Slurm kills is mostly a consequence of another's failure.
enum class Gravity { completed, unfinished, torn_down, failed, killed };

Gravity gravity_of(const Ending& ending) {
  switch (ending.state) {
    case Ending::State::completed: return Gravity::completed;
    case Ending::State::unfinished: return Gravity::unfinished;
    case Ending::State::failed: return Gravity::failed;
    case Ending::State::killed: break;
  }
  return ending.signal == SIGKILL || ending.signal == SIGTERM ? Gravity::torn_down : Gravity::killed;
}

/// Keeps the earliest of the worst kind.
void combine(Ending& all, const Ending& more) {
  if (gravity_of(more) > gravity_of(all)) all = more;
}

void add_node(StepOutline& step, const NodeRecording& file) {
  for (const TaskExit& exit : file.exits) combine(step.ending, Ending::of_wait_status(exit.wait_status));
  if (file.unfinished()) combine(step.ending, {Ending::State::unfinished});
  ++step.recorded_node_count;
  step.elapsed_us = std::max(step.elapsed_us, file.elapsed_us());
  step.has_launched_ranks |= file.progress.has_launched_ranks;
  step.launched_rank_count = std::max(step.launched_rank_count, file.progress.launched_rank_count);
}

}  // namespace

Ending Ending::of_wait_status(uint32_t status) {
  if (WIFSIGNALED(status)) return {.state = State::killed, .signal = static_cast<int>(WTERMSIG(status))};
  const auto code = static_cast<int>(WEXITSTATUS(status));
  return {code == 0 ? State::completed : State::failed, code};
}

std::vector<std::string> StepOutline::nodes() const {
  // So the work on a job grows with its files, and not with what they claim.
  constexpr size_t most_nodes_per_file = 1024;
  if (node_count > most_nodes_per_file * std::max(1U, recorded_node_count)) return {};
  try {
    std::vector<std::string> all = expand_node_list(node_list, std::min<size_t>(node_count, max_nodes));
    // The list of a heterogeneous step has the nodes of all its components.
    if (all.size() != node_count) all.clear();
    return all;
  } catch (const std::runtime_error&) {
    return {};
  }
}

JobOutline outline_of_array(const std::vector<JobOutline>& tasks) {
  JobOutline array = tasks.front();
  array.job = leading_id(array.job);
  array.steps.clear();
  uint64_t ended_unix_us = 0;
  for (const JobOutline& task : tasks) {
    array.started_unix_us = std::min(array.started_unix_us, task.started_unix_us);
    ended_unix_us = std::max(ended_unix_us, task.started_unix_us + task.elapsed_us);
    array.node_count = std::max(array.node_count, task.node_count);
    array.task_count = std::max(array.task_count, task.task_count);
    combine(array.ending, task.ending);
    const bool is_worse = array.fate.verdict == Verdict::completed ||
                          (is_failure(task.fate.verdict) && !is_failure(array.fate.verdict));
    if (is_worse) array.fate.verdict = task.fate.verdict;
    array.fate.hides_failure |= task.fate.hides_failure;
    for (const StepOutline& step : task.steps) array.steps.emplace_back(step).id = task.job + "." + step.id;
  }
  array.elapsed_us = ended_unix_us - array.started_unix_us;
  return array;
}

JobOutline outline_of(const Run& run) {
  const NodeRecording& first = run.files.front();
  JobOutline job{.job = first.step.job,
                 .job_id = first.step.job_id,
                 .name = first.step.job_name,
                 .user = user_name(first.owner),
                 .cluster = first.step.cluster,
                 .partition = first.step.partition,
                 .account = first.step.account,
                 .directory = first.path.parent_path(),
                 .started_unix_us = run.started_unix_us()};
  std::map<std::string, size_t> positions;
  std::set<std::tuple<std::string, uint32_t, uint32_t>> components;
  for (const NodeRecording& file : run.files) {
    const Step& step = file.step;
    const auto [position, is_new] = positions.try_emplace(step.id, job.steps.size());
    if (is_new) job.steps.push_back({step.id, step.command, step.node_list, 0, 0, step.started_unix_us});
    StepOutline& outline = job.steps[position->second];
    if (components.emplace(step.id, step.job_id, step.task_offset).second) {
      outline.node_count += step.node_count;
      outline.task_count += step.task_count;
    }
    if (step.job != job.job) {
      job.job = without_component(job.job);
      job.job_id = std::min(job.job_id, step.job_id);
    }
    add_node(outline, file);
  }
  for (const StepOutline& step : job.steps) {
    job.elapsed_us = std::max(job.elapsed_us, step.started_unix_us - job.started_unix_us + step.elapsed_us);
    job.node_count = std::max(job.node_count, step.node_count);
    job.task_count = std::max(job.task_count, step.rank_count());
    combine(job.ending, step.ending);
  }
  return job;
}

}  // namespace jobwake
