// The parts of a job that the commands' JSON documents share.
#pragma once

#include "analyzer/account/profile.hpp"
#include "analyzer/format/json.hpp"

namespace jobwake {

/// Adds `state`, `exit_code` and `signal`.
void add_ending(Json& object, const Ending& ending);
Json job_json(const JobOutline& job);
/// With those before it, if it has been requeued.
Json runs_json(const JobOutline& job);
/// `{function, file, line, module}`, with null for what is unknown.
Json frame_json(const Names& names, uint32_t location);

Json coverage_json(const Profile& profile);

}  // namespace jobwake
