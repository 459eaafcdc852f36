// Everything that the collector's program does as root, which is to stop being root.
#pragma once

#include <span>
#include <string>

namespace jobwake {

/// Takes SPOOL UID GID [GROUP...], all from the launcher and none from the job. Creates the spool's root if
/// it is missing, raises the limits that the collector needs, and becomes that user for good.
void become_job_user(std::span<const std::string> arguments);

}  // namespace jobwake
