// Takes the message queues and user-level threads of a node's ranks from its recording.
#pragma once

#include <set>
#include "analyzer/diagnose/stacks.hpp"

namespace jobwake {

/// `stacks` must be in use for the recording. Gives what there is to say of missing ones.
std::set<std::string> read_runtimes(const Recording& recording, const std::vector<RankPosition>& ranks,
                                    std::optional<uint64_t> moment_us, StackTable& stacks,
                                    Diagnosis& diagnosis);

/// Once all nodes are read, and the diagnosis has its stacks.
void merge_user_threads(Diagnosis& diagnosis);

}  // namespace jobwake
