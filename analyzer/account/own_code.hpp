// Finds the program's own line in a call path, among the frames of runtimes and of the C and C++ libraries.
#pragma once

#include "analyzer/account/profile.hpp"

namespace jobwake {

/// The line from which the program left its own code on the way to `callee`; for a runtime's own thread, the
/// line that called it.
uint32_t program_line_above(const Profile& profile, const CallNode& callee);

/// `location`, which is a line of `node`, if that is the program's own; otherwise the one above.
uint32_t program_line_at(const Profile& profile, const CallNode& node, uint32_t location);

/// The same for a spot.
uint32_t program_line_of(const Profile& profile, uint32_t spot);
/// Times by spot as times by the program's own lines.
Times by_program_line(const Profile& profile, const Times& spots_us);
/// The program's own line from which a file was used longest; `no_location` if unknown.
uint32_t calling_line_of(const Profile& profile, const FileRow& row);

/// As lib/frames has it, with the node's longest callee.
bool is_startup(const Profile& profile, const CallNode& node);

/// The lines that lead to a node, innermost first.
std::vector<uint32_t> call_sites_above(const Profile& profile, uint32_t node);

/// Whether a spot's path has such a function.
bool leads_through(const Profile& profile, uint32_t spot, bool (*is_wanted)(const Function&));
/// The lines of a spot's path, innermost first.
std::vector<uint32_t> path_of(const Profile& profile, const Spot& spot);

}  // namespace jobwake
