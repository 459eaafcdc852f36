// Starts a command that acts on a job with the rights of the job's owner, also for root.
#pragma once

#include "lib/sys/process.hpp"

namespace jobwake {

/// The words themselves if the caller is the owner. Slurm lets not even root start a step in another user's
/// job.
Words words_as_owner(uid_t owner, const Words& words);

/// The owner can read the variables of a process of theirs, and root's are none of their business.
Words variables_for_owner(uid_t owner);

/// Ends this process with the command's status. Throws if the command cannot be started.
[[noreturn]] void hand_over_to_owner(uid_t owner, const Words& words);

}  // namespace jobwake
