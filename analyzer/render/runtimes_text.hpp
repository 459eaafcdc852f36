// Message queues and user-level threads, for people.
#pragma once

#include "analyzer/diagnosis/diagnosis.hpp"

namespace jobwake {

/// A sentence for each of the first cycles and near misses.
std::vector<std::string> wait_lines(const Diagnosis& diagnosis);

/// Each is a section with its heading, or empty.
std::string queues_text(const Diagnosis& diagnosis);
std::string user_threads_text(const Diagnosis& diagnosis);

}  // namespace jobwake
