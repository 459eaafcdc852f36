// Groups the tasks of an array by how they ended, and by why and where they failed.
#pragma once

#include <span>
#include <vector>

#include "analyzer/diagnose/diagnose.hpp"

namespace jobwake {

/// Failures first, and of those the most frequent.
std::vector<TaskGroup> group_tasks(std::span<const Evidence> tasks, Duration hang_time);

/// The place in `tasks` of the first of the first group.
size_t task_to_show(std::span<const Evidence> tasks, const std::vector<TaskGroup>& groups);

}  // namespace jobwake
