// Looks on the node for what a failure's message leaves out. It gives up on a file system that does not
// answer.
#pragma once

#include <sys/types.h>

#include "lib/causes/cause.hpp"
#include "lib/sys/file.hpp"

namespace jobwake {

/// As the living process sees them.
std::vector<Circumstance> examine_surroundings(const Cause& cause, pid_t process);

/// Why this program could not be started, if its file tells.
std::vector<Circumstance> examine_program(const std::string& program, const fs::path& working_directory);

/// Of a file that this process has mapped, for a SIGBUS at that offset.
std::vector<Circumstance> examine_mapped_file(const std::string& path, uint64_t offset, pid_t process);

}  // namespace jobwake
