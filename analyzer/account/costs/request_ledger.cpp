#include "analyzer/account/costs/request_ledger.hpp"

#include "lib/sys/clock.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

uint64_t number_in(const Step& step, std::string_view variable) {
  return parse_number<uint32_t>(variable_of(step, variable)).value_or(0);
}

const Process* process_of(const Recording& recording, const Thread& thread) {
  const auto found = std::ranges::lower_bound(recording.processes, thread.process, {}, &Process::id);
  return found != recording.processes.end() && found->id == thread.process ? &*found : nullptr;
}

/// The node's peak may have missed a moment between two surveys, and each process's own has not.
uint64_t memory_bound_of(const NodeRecording& file, const Recording& recording) {
  Overlaps bytes;
  for (const Thread& thread : recording.threads) {
    const Process* process = thread.main ? process_of(recording, thread) : nullptr;
    if (!process) continue;
    // Those that it stands for may have run at any time, and on all CPUs.
    const uint64_t at_once =
        std::min<uint64_t>(process->folded + uint64_t{1}, std::max(1U, file.step.allocated_cpus));
    const uint64_t length_us = process->folded > 0 ? file.elapsed_us() : thread.times.wall_us();
    bytes.add(thread.started_us, length_us, process->peak_rss_bytes * at_once);
  }
  uint64_t most = std::max(bytes.most(), file.progress.peak_memory_bytes);
  for (const TaskExit& exit : file.exits) most = std::max(most, exit.usage.peak_rss_bytes);
  return most + (recording.pressure ? recording.pressure->swapped_bytes : 0);
}

}  // namespace

void RequestLedger::add_request(const Step& step) {
  const uint64_t per_cpu_mib = number_in(step, "SLURM_MEM_PER_CPU");
  const uint64_t per_node_mib = number_in(step, "SLURM_MEM_PER_NODE");
  request_.is_memory_per_cpu = per_node_mib == 0;
  request_.memory_bytes = (per_node_mib == 0 ? per_cpu_mib : per_node_mib) << 20;
  array_size_ = number_in(step, "SLURM_ARRAY_TASK_COUNT");
}

void RequestLedger::add_sruns(const Recording& recording) {
  for (const Thread& thread : recording.threads) {
    const Process* process = thread.main && thread.folded == 0 ? process_of(recording, thread) : nullptr;
    if (!process || process->exec_count == 0 || base_name(process->program) != "srun") continue;
    run_.sruns.add(thread.started_us, thread.times.wall_us());
    run_.srun_us += thread.times.wall_us();
  }
}

void RequestLedger::add_file(const NodeRecording& file, const Recording& recording) {
  const Step& step = file.step;
  const bool is_first = run_.nodes.empty();
  const uint64_t memory_bytes = memory_bound_of(file, recording);
  Node& node = run_.nodes[step.node];
  node.memory_bytes.add(step.started_unix_us, file.elapsed_us(), memory_bytes);
  node.cpus = std::max<uint64_t>(node.cpus, step.allocated_cpus);
  request_.is_whole &= step.restart_count == 0 && file.progress.finished &&
                       step.job.find('+') == std::string::npos && step.id != "interactive";
  // A later step may have its own request.
  if (step.id == "batch" || is_first) add_request(step);
  if (step.id == "batch") {
    run_.script = step;
    add_sruns(recording);
    return;
  }
  run_.step_memory_bytes = std::max(run_.step_memory_bytes, memory_bytes);
  if (!run_.script || run_.script->node != step.node) return;
  run_.most_step_cpus = std::max<uint64_t>(run_.most_step_cpus, step.allocated_cpus);
  run_.most_step_memory_mib = std::max(run_.most_step_memory_mib, step.allocated_memory_mib);
}

void RequestLedger::find_queued_steps(const JobOutline& job) {
  Overlaps steps;
  uint64_t steps_us = 0;
  for (const StepOutline& step : job.steps) {
    if (step.is_script()) continue;
    steps.add(step.started_unix_us, step.elapsed_us);
    steps_us += step.elapsed_us;
  }
  // An srun outlives its step even if it runs alone. Only the time in which several were there can be a wait.
  const uint64_t sruns_together_us = elapsed(run_.sruns.covered_us(), run_.srun_us);
  const uint64_t steps_together_us = elapsed(steps.covered_us(), steps_us);
  const uint64_t waited_us = elapsed(steps_together_us, sruns_together_us);
  if (!run_.script || run_.sruns.most() <= steps.most()) return;
  queued_ = {.waited_us = queued_.waited_us + waited_us,
             .most_sruns = run_.sruns.most(),
             .most_steps = steps.most(),
             .step_takes_all_cpus = run_.most_step_cpus >= run_.script->allocated_cpus,
             .step_takes_all_memory = run_.most_step_memory_mib > 0 &&
                                      run_.most_step_memory_mib >= run_.script->allocated_memory_mib,
             .step_memory_bytes = std::max(queued_.step_memory_bytes, run_.step_memory_bytes),
             .node_memory_bytes = run_.script->allocated_memory_mib << 20};
}

void RequestLedger::end_run(const JobOutline& job) {
  for (auto& [name, node] : run_.nodes) {
    const uint64_t shares = request_.is_memory_per_cpu ? std::max<uint64_t>(1, node.cpus) : 1;
    request_.needed_memory_bytes = std::max(request_.needed_memory_bytes, node.memory_bytes.most() / shares);
  }
  request_.is_batch = run_.script.has_value();
  // Without the script, several steps are those of an salloc, whose shell may go on.
  request_.is_whole &= request_.is_batch || job.steps.size() == 1;
  request_.needed_time_s = std::max(request_.needed_time_s, job.elapsed_us / 1'000'000 + 1);
  // Slurm has these variables since 23.02.
  if (const uint64_t start_s = run_.script ? number_in(*run_.script, "SLURM_JOB_START_TIME") : 0;
      start_s > 0) {
    request_.time_limit_s = elapsed(start_s, number_in(*run_.script, "SLURM_JOB_END_TIME"));
    request_.needed_time_s = std::max(request_.needed_time_s,
                                      elapsed(start_s, (job.started_unix_us + job.elapsed_us) / 1'000'000));
  }
  find_queued_steps(job);
  ++run_count_;
  run_ = {};
}

void RequestLedger::finish(bool is_whole, Profile& profile) {
  const bool has_all_tasks = run_count_ == std::max<uint64_t>(1, array_size_);
  profile.request = request_;
  profile.request.is_whole &= is_whole && has_all_tasks && profile.job.job_id != 0 &&
                              profile.allocation.is_wholly_seen &&
                              profile.coverage.ranks_recorded >= profile.coverage.ranks_expected;
  if (is_whole && profile.allocation.is_wholly_seen) profile.queued_steps = queued_;
}

}  // namespace jobwake
