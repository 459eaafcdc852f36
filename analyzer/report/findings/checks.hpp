// The checks behind the findings, one for each. docs/findings.md says what each looks for.
#pragma once

#include <optional>

#include "analyzer/report/findings/finding.hpp"
#include "analyzer/report/findings/step_view.hpp"

namespace jobwake {

/// Starting and ending outweigh the rest of a shorter step.
constexpr double shortest_step_us = 1e6;

// Of a job as a whole.
std::optional<Observation> collective_mismatch(const Profile& profile, const Thresholds& thresholds);
std::optional<Observation> no_gpu_machine_code(const Profile& profile, const Thresholds& thresholds);
std::optional<Observation> gpus_unused(const Profile& profile, const Thresholds& thresholds);
std::optional<Observation> gpu_debug_build(const Profile& profile, const Thresholds& thresholds);
std::optional<Observation> gpus_idle(const Profile& profile, const Thresholds& thresholds);
std::optional<Observation> gpu_spills(const Profile& profile, const Thresholds& thresholds);
std::optional<Observation> memory_unused(const Profile& profile, const Thresholds& thresholds);
std::optional<Observation> steps_in_turn(const Profile& profile, const Thresholds& thresholds);
std::optional<Observation> time_unused(const Profile& profile, const Thresholds& thresholds);
std::optional<Observation> too_short(const Profile& profile, const Thresholds& thresholds);
std::optional<Observation> unused_cpus(const Profile& profile, const Thresholds& thresholds);

// Of one step.
std::optional<Observation> communication_bound(const StepView& step);
std::optional<Observation> gil_bound(const StepView& step);
std::optional<Observation> idle_threads(const StepView& step);
std::optional<Observation> input_starved(const StepView& step);
std::optional<Observation> io_bound(const StepView& step);
std::optional<Observation> io_on_one_rank(const StepView& step);
std::optional<Observation> load_imbalance(const StepView& step);
std::optional<Observation> lock_wait(const StepView& step);
std::optional<Observation> memory_growing(const StepView& step);
std::optional<Observation> memory_near_limit(const StepView& step);
std::optional<Observation> node_pressure(const StepView& step);
std::optional<Observation> page_faults(const StepView& step);
std::optional<Observation> ranks_share_cores(const StepView& step);
std::optional<Observation> serial_section(const StepView& step);
std::optional<Observation> singleton_ranks(const StepView& step);
std::optional<Observation> slow_node(const StepView& step);
std::optional<Observation> slowing_down(const StepView& step);
std::optional<Observation> too_many_threads(const StepView& step);
std::optional<Observation> unoptimized_build(const StepView& step);
std::optional<Observation> waiting_for_cpu(const StepView& step);

/// The ranks' time blocked in page faults, on the nodes where they were short of memory.
double wait_for_memory_us(const StepView& step);

}  // namespace jobwake
