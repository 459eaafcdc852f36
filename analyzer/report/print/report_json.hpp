// A report for scripts. docs/reference.md lists the keys.
#pragma once

#include <string>

#include "analyzer/format/json.hpp"
#include "analyzer/report/report.hpp"

namespace jobwake {

/// Leaves out the functions, places and calls that have less than `min_share` of the time.
std::string report_json(const Report& report, double min_share);

Json findings_json(const Report& report);
Json mpi_calls_json(const Profile& profile);
Json files_json(const Profile& profile);
Json programs_json(const Profile& profile);

}  // namespace jobwake
