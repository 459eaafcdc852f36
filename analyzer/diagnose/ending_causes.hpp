// The causes that need no words: a fault, a limit, a lost node.
#pragma once

#include <optional>

#include "analyzer/diagnose/diagnosis.hpp"

namespace jobwake {

/// `more_memory_bytes`: what the ranks of a node that ran out of memory had reserved and not yet used.
std::optional<Cause> cause_of_ending(const Diagnosis& diagnosis, uint64_t more_memory_bytes);

/// As in "SIGFPE (division by zero) at address 0x10".
std::string fault_text(const FirstFailure& failure);

}  // namespace jobwake
