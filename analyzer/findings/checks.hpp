// The checks behind the findings. docs/findings.md says what each looks for.
#pragma once

#include "analyzer/findings/step_view.hpp"

namespace jobwake {

std::optional<Finding> slow_node(const StepView& step);
std::optional<Finding> io_on_one_rank(const StepView& step);
std::optional<Finding> load_imbalance(const StepView& step);

std::optional<Finding> communication_bound(const StepView& step);
std::optional<Finding> io_bound(const StepView& step);
std::optional<Finding> idle_openmp_threads(const StepView& step);

std::optional<Finding> crowded_cpus(const StepView& step);
std::optional<Finding> unused_cpus(const Profile& profile, const Thresholds& thresholds);

std::optional<Finding> memory_near_limit(const StepView& step);
std::optional<Finding> memory_growing(const StepView& step);

void add_gpu_findings(const Profile& profile, const Thresholds& thresholds, std::vector<Finding>& findings);

}  // namespace jobwake
