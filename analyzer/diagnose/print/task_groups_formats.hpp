// The tasks of an array by their endings, as `diagnose` and `report` print them.
#pragma once

#include <string>
#include <vector>

#include "analyzer/diagnose/diagnosis.hpp"
#include "analyzer/format/json.hpp"

namespace jobwake {

/// A section with its heading; empty without groups.
std::string task_groups_text(const std::vector<TaskGroup>& groups);
Json task_groups_json(const std::vector<TaskGroup>& groups);

}  // namespace jobwake
