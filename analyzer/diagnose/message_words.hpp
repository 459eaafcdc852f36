// How pending messages, and the deadlocks that they prove, are written for people.
#pragma once

#include <string>
#include <vector>

#include "analyzer/diagnose/diagnosis.hpp"

namespace jobwake {

std::string communicator_text(const PendingMessage& message);
std::string peer_text(const PendingMessage& message);
std::string tag_text(const PendingMessage& message);

/// A sentence for each of the first cycle, abandoned rank, near miss and mismatch.
std::vector<std::string> wait_lines(const Diagnosis& diagnosis);

}  // namespace jobwake
