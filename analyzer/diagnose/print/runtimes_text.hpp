// Message queues and user-level threads, for people.
#pragma once

#include "analyzer/diagnose/diagnosis.hpp"

namespace jobwake {

/// Each is a section with its heading, or empty.
std::string queues_text(const Diagnosis& diagnosis);
std::string user_threads_text(const Diagnosis& diagnosis);

}  // namespace jobwake
