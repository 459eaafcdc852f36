#include "analyzer/account/allocation.hpp"

#include <algorithm>

#include "lib/sys/ranges.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

/// From Slurm's form, as in 4(x2),8.
std::vector<uint32_t> counts_by_node(std::string_view text, size_t node_count) {
  std::vector<uint32_t> counts;
  for (const std::string_view piece : split(text, ',')) {
    const size_t mark = piece.find("(x");
    const auto times =
        mark == std::string::npos ? 1 : parse_number<size_t>(piece.substr(mark + 2, piece.size() - mark - 3));
    const auto count = parse_number<uint32_t>(piece.substr(0, mark));
    if (!times || !count || *times > node_count - counts.size()) return {};
    counts.insert(counts.end(), *times, *count);
  }
  return counts.size() == node_count ? counts : std::vector<uint32_t>();
}

}  // namespace

void CoreUse::add_jobs_nodes(const Step& step) {
  const std::string list = variable_of(step, "SLURM_JOB_NODELIST");
  if (step.job_id == 0 || !seen_node_lists_.insert(list).second) return;
  try {
    // More than any job has had, and few enough that a false list costs milliseconds.
    constexpr size_t most_nodes = 16'384;
    const std::vector<std::string> names = expand_node_list(list, most_nodes);
    const std::vector<uint32_t> counts =
        counts_by_node(variable_of(step, "SLURM_JOB_CPUS_PER_NODE"), names.size());
    for (size_t i = 0; i < counts.size(); ++i)
      nodes_[names[i]].cpus = std::max<uint64_t>(nodes_[names[i]].cpus, counts[i]);
  } catch (const std::runtime_error&) {
    return;  // The steps' own nodes still count.
  }
}

void CoreUse::add_node(const NodeRecording& file) {
  constexpr uint32_t most_threads_per_core = 8;
  const Step& step = file.step;
  if (whole_job_) add_jobs_nodes(step);
  Node& node = nodes_[step.node];
  node.cpus = std::max<uint64_t>(node.cpus, step.allocated_cpus);
  node.threads_per_core = std::clamp(step.threads_per_core, 1U, most_threads_per_core);
  is_of_a_script_ |= variable_of(step, "ENVIRONMENT") == "BATCH";
  if (StepOutline{.id = step.id}.is_script()) {
    node.scripts_paused_us = file.progress.paused_us;
  } else {
    node.steps_core_us += step.allocated_cpus * file.elapsed_us();
    node.steps_paused_us += file.progress.paused_us;
  }
}

void CoreUse::count_sruns(const Recording& recording) {
  for (const Process& process : recording.processes) {
    if (process.exec_count > 0 && base_name(process.program) == "srun")
      srun_count_ += uint64_t{1} + process.folded;
  }
}

bool CoreUse::is_wholly_seen(const JobOutline& job) const {
  uint64_t recorded_steps = 0;
  uint64_t numbered_steps = 0;
  for (const StepOutline& step : job.steps) {
    if (step.recorded_node_count < step.node_count) return false;
    if (step.is_script()) continue;
    ++recorded_steps;
    numbered_steps =
        std::max<uint64_t>(numbered_steps, parse_number<uint32_t>(step.id).value_or(0) + uint64_t{1});
  }
  const bool lacks_its_script = is_of_a_script_ && recorded_steps == job.steps.size();
  return !whole_job_ || (!lacks_its_script && recorded_steps >= std::max(numbered_steps, srun_count_));
}

void CoreUse::add_thread(const Step& step, const Thread& thread) {
  nodes_[step.node].threads.add(step.started_unix_us + thread.started_us, thread.times.wall_us());
}

void CoreUse::finish(const JobOutline& job, Allocation& total) {
  const uint64_t elapsed_us = job.elapsed_us;
  const bool wholly_seen = is_wholly_seen(job);
  total.is_wholly_seen &= wholly_seen;
  std::vector<std::string> unused_nodes;
  for (auto& [name, node] : nodes_) {
    const uint64_t most = node.threads.most();
    total.cpus += node.cpus;
    total.unused_cpus += node.cpus - std::min<uint64_t>(node.cpus, most * node.threads_per_core);
    total.core_us += node.cpus * elapsed_us;
    total.threads_per_core = std::max(total.threads_per_core, node.threads_per_core);
    total.paused_core_us +=
        node.cpus * std::min(elapsed_us, std::max(node.scripts_paused_us, node.steps_paused_us));
    if (!wholly_seen)
      total.unseen_core_us += node.cpus * elapsed_us - std::min(node.cpus * elapsed_us, node.steps_core_us);
    if (most == 0) unused_nodes.push_back(name);
  }
  if (total.unused_nodes.empty()) total.unused_nodes = format_node_list(unused_nodes);
}

}  // namespace jobwake
