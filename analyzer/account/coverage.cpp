#include "analyzer/account/coverage.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/format/amounts.hpp"
#include "lib/sys/ranges.hpp"

namespace jobwake {
namespace {

/// What a cut or damage may have taken, judged by what the file still has.
std::string lost_parts(const Recording& recording) {
  if (recording.threads.empty()) return "the ranks' times and call paths are missing";
  if (recording.weights.empty() || recording.paths.size() <= first_path) return "the call paths are missing";
  if (recording.symbols.empty() || recording.modules.empty())
    return "function names are missing, and perhaps some call paths";
  return "some call paths, names or the timeline may be missing";
}

bool mostly_unsampled_thread(const Recording& recording) {
  const uint64_t period_us = recording.progress->sample_period_ns / 1000;
  std::map<uint32_t, uint64_t> sampled_us;
  for (const ThreadWeights& weights : recording.weights) {
    for (const uint64_t count : weights.samples.amounts) sampled_us[weights.thread] += count * period_us;
  }
  constexpr uint64_t notable_periods = 10;
  return std::ranges::any_of(recording.threads, [&](const Thread& thread) {
    const uint64_t missed_us =
        thread.times.running_us - std::min(thread.times.running_us, sampled_us[thread.id]);
    return thread.folded == 0 && missed_us > notable_periods * period_us &&
           missed_us > thread.times.running_us / 4;
  });
}

}  // namespace

void CoverageLedger::add_node_gap(const Step& step, const std::string& text, bool printed) {
  Where& where = gaps_[text];
  where.nodes.push_back(step.node);
  where.printed |= printed;
}

void CoverageLedger::add_file(const NodeRecording& file, const ReadRecording& read, Coverage& coverage,
                              Cost& cost) {
  const Recording& recording = read.recording;
  const Progress progress = recording.progress.value_or(Progress());
  nodes_with_file_[file.step.id].insert(file.step.node);
  cost.collector_cpu_us += progress.collector_cpu_us;
  cost.collector_peak_rss_bytes = std::max(cost.collector_peak_rss_bytes, progress.collector_peak_rss_bytes);
  coverage.lost_samples += progress.lost_samples;

  for (const Problem& problem : recording.problems) add_node_gap(file.step, problem.text, problem.printed);
  if (read.cut_off) add_damage(fmt::format("{} is truncated: {}", file.path.native(), lost_parts(recording)));
  if (read.damaged_bytes > 0) {
    add_damage(fmt::format("{} is damaged, and {} bytes were skipped: {}", file.path.native(),
                           read.damaged_bytes, lost_parts(recording)));
  }
  if (recording.threads.empty()) return;

  nodes_with_ranks_[file.step.id].insert(file.step.node);
  coverage.source = coverage.source.empty() || coverage.source == progress.source ? progress.source : "mixed";
  coverage.hz = std::max(coverage.hz, ratio(1'000'000'000, progress.sample_period_ns));
  coverage.kernel_time_sampled &= progress.kernel_time_sampled;
  if (progress.source == "signal" && mostly_unsampled_thread(recording)) {
    add_node_gap(file.step,
                 "the signal source missed much of some threads' CPU time: their program is static, has lost "
                 "LD_PRELOAD, or "
                 "blocks or handles SIGURG");
  }
  if (progress.finished) return;
  if (recording.exits.size() < recording.tasks.size()) {
    add_node_gap(file.step,
                 "the step had not ended when this was written: it still runs, or the node was lost");
  } else if (recording.problems.empty()) {
    add_node_gap(
        file.step,
        "the collector was killed with the ranks, so their last moments are missing (under a second)");
  }
}

void CoverageLedger::end_run(const JobOutline& job, const std::map<std::string, uint64_t>& ranks_by_step,
                             Coverage& coverage) {
  // An mpirun may keep some of its ranks on the script's own node, and start the others as a step.
  uint64_t in_script = 0;
  bool in_steps = false;
  for (const StepOutline& step : job.steps) {
    if (step.has_launched_ranks && step.is_script()) in_script = ranks_by_step.at(step.id);
    in_steps |= step.has_launched_ranks && !step.is_script();
  }
  for (const StepOutline& step : job.steps) {
    const uint64_t recorded = ranks_by_step.at(step.id);
    uint64_t expected = step.is_script() && job.steps.size() > 1 ? 0 : step.task_count;
    if (step.has_launched_ranks) {
      expected = step.is_script() && in_steps ? 0 : step.launched_rank_count;
      if (!step.is_script()) expected -= std::min(expected, in_script);
    }
    coverage.ranks_recorded += recorded;
    coverage.ranks_expected += std::max(expected, step.has_launched_ranks ? recorded : 0);
    for (const std::string& node : step.nodes()) {
      if (!nodes_with_ranks_[step.id].contains(node)) missing_nodes_.push_back(node);
      if (!nodes_with_file_[step.id].contains(node)) {
        gaps_["no recording: the node may lack the plugin or the store; its slurmd log has the cause"]
            .nodes.push_back(node);
      }
    }
  }
  nodes_with_file_.clear();
  nodes_with_ranks_.clear();
}

void CoverageLedger::finish(Coverage& coverage) {
  coverage.missing_nodes = format_node_list(missing_nodes_);
  for (const auto& [text, where] : gaps_)
    coverage.gaps.push_back({text, format_node_list(where.nodes), where.printed, where.is_damage});
}

}  // namespace jobwake
