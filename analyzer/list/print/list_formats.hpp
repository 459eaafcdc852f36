// The list of jobs as text and as JSON.
#pragma once

#include "analyzer/list/job_list.hpp"

namespace jobwake {

std::string list_text(const std::vector<ListedJob>& jobs);
std::string list_json(const std::vector<ListedJob>& jobs);

}  // namespace jobwake
